/** The standard counters of Reed-Solomon FEC, which a device of any vendor may have. */
import {
  PerformanceCapability,
  PerformanceClassPortInfo,
  PortCounters,
} from "../../mad/attributes/counters.ts";
import { PortExtendedSpeedsCountersRsFec } from "../../mad/attributes/optional_counters.ts";
import { Capability, Capability2, PortInfo } from "../../mad/attributes/port_info.ts";
import { HAS_FEC_MODES, PortInfoExtended } from "../../mad/attributes/port_info_extended.ts";
import { selectPort } from "../../mad/clients/performance.ts";
import { lidRoute } from "../../mad/wire/route.ts";
import { askIfScoutsAnswer, briefly } from "../capture/scouts.ts";
import { byEntryPort, type Gathering, NOTHING_TO_SCRUB, source } from "../capture/source.ts";
import { STORED_COUNTERS } from "../counters/stored.ts";
import { physicalPorts } from "../physical/devices.ts";
import { PhysicalLayer } from "../physical/layer.ts";
import { answersByLid } from "../physical/vendor_class.ts";
import type { FabricPort } from "../topology/topology.ts";

/** Below it are no FEC and Firecode, under which the same attribute has another layout. */
const FIRST_REED_SOLOMON_MODE = 2;

export const fecCounters = source({
  name: "fec-counters",
  title: "FEC counters",
  // They cost an SMP a port, and so are left out where the registers have told more.
  stage: "last",
  travelsByLid: true,
  isOptional: true,
  isOnDemand: true,
  readBy: "link",
  stored: [
    ...STORED_COUNTERS.filter(({ attribute }) => attribute === PerformanceClassPortInfo),
    { attribute: PortInfoExtended, keyOf: byEntryPort, scrub: NOTHING_TO_SCRUB },
    {
      attribute: PortExtendedSpeedsCountersRsFec,
      keyOf: ({ data }) => ({ port: PortCounters.fields.portSelect.get(data!) }),
      scrub: NOTHING_TO_SCRUB,
    },
  ],
  async gather(gathering): Promise<void> {
    const { capture, nodes, ports: chosen, depth } = gathering;
    const layer = new PhysicalLayer(capture);
    const ports = nodes.flatMap((node) => physicalPorts(node, chosen))
      .filter((port) => port.isLinkUp && answersByLid(port) && hasPortInfoExtended(port))
      .filter((port) => depth === "snapshot" || !layer.port(port).ber);
    const byNode = [...Map.groupBy(ports, ({ node }) => node).values()];
    const models = Map.groupBy(byNode, ([{ node }]) => node.model).values();
    await Promise.all(
      Array.from(models, (alike) => askIfScoutsAnswer(alike, (own) => readNode(gathering, own))),
    );
  },
});

function hasPortInfoExtended({ endPortInfo }: FabricPort): boolean {
  const { capabilityMask, capabilityMask2 } = PortInfo.fields;
  return (capabilityMask.get(endPortInfo) & Capability.Mask2) !== 0 &&
    (capabilityMask2.get(endPortInfo) & Capability2.PortInfoExtended) !== 0;
}

/** Reads these ports of one node, and resolves to whether its performance agent answers. */
async function readNode(gathering: Gathering, ports: readonly FabricPort[]): Promise<boolean> {
  const { mad, recorder, sl } = gathering;
  const [first] = ports;
  const request = {
    attribute: PerformanceClassPortInfo,
    route: lidRoute(first.lid, { sl }),
    ...briefly(mad, 3),
  };
  const info = recorder.store.answer(first.node, PerformanceClassPortInfo) ??
    await recorder.ask(first, request);
  if (!(info instanceof Uint8Array)) return false;
  if (PerformanceClassPortInfo.fields.capabilityMask.get(info) & PerformanceCapability.RsFecCounters) {
    await Promise.all(ports.map((port) => readPort(gathering, port)));
  }
  return true;
}

async function readPort({ recorder, sl }: Gathering, port: FabricPort): Promise<void> {
  const bytes = await recorder.ask(port, {
    attribute: PortInfoExtended,
    route: port.route!,
    modifier: port.number,
  });
  const info = bytes && PortInfoExtended.decode(bytes);
  if (!info || !(info.capabilityMask & HAS_FEC_MODES) || info.fecModeActive < FIRST_REED_SOLOMON_MODE) return;
  await recorder.ask(port, {
    attribute: PortExtendedSpeedsCountersRsFec,
    route: lidRoute(port.lid, { sl }),
    data: selectPort(port.number),
  });
}
