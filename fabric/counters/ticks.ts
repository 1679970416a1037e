/** What one count of PortXmitWait is worth. It depends on the chip and on the link, so one port speaks for its peers. */
import { memoized } from "../../base/collections.ts";
import { PortSamplesControl } from "../../mad/attributes/optional_counters.ts";
import { selectPort } from "../../mad/clients/performance.ts";
import { lidRoute } from "../../mad/wire/route.ts";
import type { Capture } from "../capture/capture.ts";
import type { Recorder } from "../capture/recorder.ts";
import { briefly, scoutsOf } from "../capture/scouts.ts";
import type { AttributeStore } from "../capture/store.ts";
import { activeMode, activeSpeed, activeWidth, byteRates, nominalByteRate } from "../topology/link.ts";
import type { FabricPort } from "../topology/topology.ts";
import type { Readings } from "./sweep.ts";

/**
 * By the specification a tick is Tick + 1 byte times on each lane. NVIDIA's chips from Quantum on report Tick 7, and
 * count 8 bytes for the whole port, whatever its width. No chip is known to count less.
 */
const LEAST_BYTES_PER_TICK = 8;

/** Stands in for a data rate that is not known, in bytes a second. Only comparisons between ports rest on it. */
export const SOME_DATA_RATE: number = nominalByteRate(100);

export function leastTickSeconds(dataRate = SOME_DATA_RATE): number {
  return LEAST_BYTES_PER_TICK / dataRate;
}

function bytesPerTick(control: Uint8Array, port: FabricPort): number {
  const bytes = PortSamplesControl.fields.tick.get(control) + 1;
  return bytes === LEAST_BYTES_PER_TICK ? bytes : bytes * activeWidth(port).lanes;
}

function modelAndRate(port: FabricPort): string {
  return `${port.node.model} ${activeWidth(port).lanes} ${activeSpeed(port).name}`;
}

/** The length of each port's tick in seconds. Undefined where no port of its model and rate has told it. */
export const tickSecondsOf: (capture: Capture) => (port: FabricPort) => number | undefined = memoized(
  ({ topology, attributes }: Capture) => {
    const told = new Map<FabricPort, Uint8Array>();
    for (const port of topology.nodes.flatMap((node) => node.externalPorts)) {
      const control = attributes.get(port.node, PortSamplesControl, { port: port.number });
      if (control && port.isLinkUp) told.set(port, control);
    }
    const ofPeers = new Map(Array.from(told, ([port, control]) => [modelAndRate(port), control]));
    return (port: FabricPort): number | undefined => {
      const control = told.get(port) ?? ofPeers.get(modelAndRate(port));
      const mode = control && activeMode(port);
      const rate = mode && byteRates(mode)?.data;
      return rate ? bytesPerTick(control!, port) / rate : undefined;
    };
  },
);

/** The models and rates that have been asked, by store, so that a monitor asks once for each scan. */
const askedIn = memoized((_: AttributeStore) => new Set<string>());

/** Asks one waiting port of each model and rate, and two more if it does not tell. */
export async function askTicks(recorder: Recorder, readings: Readings, sl?: number): Promise<void> {
  const asked = askedIn(recorder.store);
  const waiting = [...readings.keys()].filter((port) =>
    port.isLinkUp && readings.get(port)!.count("xmitWait")
  );
  const ask = (port: FabricPort): Promise<Uint8Array | undefined> =>
    recorder.ask(port, {
      attribute: PortSamplesControl,
      route: lidRoute(port.lid, { sl }),
      data: selectPort(port.number),
      ...briefly(recorder.mad, 1),
    });
  await Promise.all(Array.from(Map.groupBy(waiting, modelAndRate), async ([key, peers]) => {
    if (asked.has(key)) return;
    const [first, ...others] = scoutsOf(peers);
    if (!await ask(first)) await Promise.all((others.length ? others : [first]).map(ask));
    if (!recorder.signal?.aborted) asked.add(key);
  }));
}
