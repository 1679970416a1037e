/** The error and traffic counters of every port. */
import { distinct, memoized } from "../../base/collections.ts";
import type { Capture } from "../capture/capture.ts";
import { briefly } from "../capture/scouts.ts";
import { type Gathering, source } from "../capture/source.ts";
import type { AttributeStore } from "../capture/store.ts";
import { type CounterName, type CounterReading, CounterSupport } from "../counters/reading.ts";
import { DETAILS, STORED_COUNTERS, storedReading } from "../counters/stored.ts";
import { countedPorts, CounterReader, type Readings, sumsBy, type SweepOptions } from "../counters/sweep.ts";
import { Forwarding } from "../routing/forwarding.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";

/**
 * Each port first gets one short try. The forwarding tables then tell which of the silent ones lie behind a dead
 * switch, and are not worth four long ones.
 */
export const portCounters = source({
  name: "counters",
  title: "counters",
  travelsByLid: true,
  stored: STORED_COUNTERS,
  async gather(gathering): Promise<void> {
    const reader = readerFor(gathering);
    await sweep(reader, portsFor(gathering), { ...wanted(gathering), patience: briefly(gathering.mad, 1) });
    const barriers = [...reader.barriers?.values() ?? []];
    if (barriers.length) gathering.reportObstacle(barriers.at(0)!);
  },
  async followUp(gathering): Promise<void> {
    const reader = readerFor(gathering);
    const { capture, mad } = gathering;
    const nodes = gathering.nodes.filter((node) => capture.attributes.failuresOf(node).length > 0);
    const silent = portsFor({ ...gathering, nodes }).filter((port) => wasSilent(capture, port));
    const byRoute = Map.groupBy(silent, (port) => hasDoubtfulRoute(capture, port));
    await Promise.all([
      sweep(reader, byRoute.get(false) ?? [], wanted(gathering)),
      sweep(reader, byRoute.get(true) ?? [], { ...wanted(gathering), patience: briefly(mad, 2) }),
    ]);
    if (gathering.depth === "snapshot") return await gatherSumsAndDetails(reader, gathering);
    const readings = readCounters(capture, gathering.nodes);
    const lacksTraffic = (port: FabricPort): boolean => readings.has(port) && !readings.get(port)!.extended;
    await reader.sweep(aroundWaiting(readings).filter(lacksTraffic), { only: "traffic" });
  },
});

/** When a live sweep read each port. A large sweep takes as long as a short interval. */
const readTimes = memoized((_: AttributeStore) => new Map<FabricPort, number>());

async function sweep(
  reader: CounterReader,
  ports: readonly FabricPort[],
  options: SweepOptions,
): Promise<void> {
  const { readings } = await reader.sweep(ports, options);
  const times = readTimes(reader.options.store!);
  for (const [port, { at }] of readings) times.set(port, at);
}

/** Waiting is judged against the traffic of the port, and its cause is sought in that of the switch that it sends to. */
function aroundWaiting(readings: Readings): FabricPort[] {
  const waiting = [...readings.keys()].filter((port) => readings.get(port)!.count("xmitWait"));
  const beyond = distinct(waiting.flatMap(({ peer }) => peer?.node.isSwitch ? peer.node : []));
  return distinct([...waiting, ...beyond.flatMap((node) => node.externalPorts.filter(({ peer }) => peer))]);
}

function readerFor({ mad, recorder: { store, signal }, sl }: Gathering): CounterReader {
  return new CounterReader(mad, { store, signal, sl });
}

function portsFor({ nodes, ports, depth }: Gathering): FabricPort[] {
  const ownPorts = depth === "snapshot" ? nodes.flatMap((node) => node.isSwitch ? node.endPorts : []) : [];
  return [...countedPorts(nodes).filter((port) => ports?.has(port) ?? true), ...ownPorts];
}

function wanted({ depth }: Gathering): SweepOptions {
  return depth === "routine" ? { only: "errors" } : {};
}

function wasSilent({ attributes }: Capture, { node, number }: FabricPort): boolean {
  const [capabilities, ...counters] = STORED_COUNTERS.map(({ attribute }) => attribute);
  if (attributes.answer(node, capabilities) === "silent") return true;
  return counters.some((attribute) => attributes.answer(node, attribute, { port: number }) === "silent");
}

/** Whether the way there, or the way back, leads into a dead port or out of sight. */
function hasDoubtfulRoute(capture: Capture, port: FabricPort): boolean {
  const forwarding = new Forwarding(capture);
  const local = capture.topology.localPort!;
  const far = port.node.isSwitch ? port.node.ports[0]! : port;
  return [forwarding.path(local, far), forwarding.path(far, local)].some(({ outcome, exits }) =>
    outcome === "broken" || exits.some((exit) => !exit.peer)
  );
}

/** The rest of what the counter commands ask for: a switch's sums, and the causes of errors. */
async function gatherSumsAndDetails(reader: CounterReader, gathering: Gathering): Promise<void> {
  const summing = gathering.nodes.filter((node) => {
    const capabilities = reader.capabilitiesOf(node);
    return node.isSwitch && capabilities && CounterSupport.of(capabilities).canSum;
  });
  const sums = summing.map((node) => sumsBy(node.ports[0]!));
  await reader.sweep(sums);
  await Promise.all([...portsFor(gathering), ...sums].flatMap((port) => {
    const reading = storedReading(gathering.capture.attributes, port);
    const counted = Object.entries(DETAILS).filter(([counter]) => reading?.count(counter as CounterName));
    return counted.map(([, attribute]) => reader.read(attribute, port));
  }));
}

/** What a capture holds so far of the counters of these nodes. */
export function readCounters({ attributes }: Capture, nodes: readonly FabricNode[]): Readings {
  const readings = new Map<FabricPort, CounterReading>();
  const times = readTimes(attributes);
  for (const port of countedPorts(nodes)) {
    const reading = storedReading(attributes, port);
    if (!reading) continue;
    reading.at = times.get(port) ?? 0;
    readings.set(port, reading);
  }
  return readings;
}

/** The ports whose counters a whole capture holds. */
export const countersOf: (capture: Capture) => Readings = memoized((capture: Capture) =>
  readCounters(capture, capture.topology.nodes)
);
