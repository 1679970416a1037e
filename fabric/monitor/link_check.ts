/** Tells whether a kept topology is still true, for a fraction of the MADs that a scan takes. */
import { distinct } from "../../base/collections.ts";
import { NodeInfo } from "../../mad/attributes/node.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import type { Round } from "../discovery/steady.ts";
import { managerPorts } from "../sources/managers.ts";
import { isBeyondPort } from "../naming/gaps.ts";
import type { FabricPort, Topology } from "../topology/topology.ts";

/** The ports to read again in each poll, since any change that concerns the counted ports shows at one of them. */
export interface Sentinels {
  /** One end of each watched link, every port at which a link could come up, and those of subnet managers. */
  readonly links: readonly FabricPort[];
  /** The ports by whose LIDs the counters are read. Each also speaks for its link. */
  readonly lidOwners: readonly FabricPort[];
}

export function sentinelsFor(topology: Topology, counted: readonly FabricPort[]): Sentinels {
  const watched = new Set(counted);
  const lidOwners = new Set(counted.flatMap((port) => port.node.isSwitch ? port.node.endPorts : port));
  const links = topology.links.filter(({ ends }) =>
    ends.some((end) => watched.has(end)) && !ends.some((end) => lidOwners.has(end))
  );
  const open = topology.switches.flatMap((node) => node.externalPorts.filter((port) => !port.peer));
  return {
    links: distinct([...topology.origin.endPorts, ...managerPorts(topology.nodes), ...links, ...open]),
    lidOwners: [...lidOwners],
  };
}

/** Notes what was silent during the scan and now answers. Each gets one try, so that it does not slow every sweep. */
export async function checkGaps(round: Round, { gaps }: Topology): Promise<void> {
  const { mad, signal } = round;
  await Promise.all(gaps.map(async (gap) => {
    const { kind, node, port: number, route } = gap;
    const attribute = isBeyondPort(gap) ? NodeInfo : PortInfo;
    if (kind !== "timeout" || !route || gap.attribute !== attribute.name) return;
    const modifier = isBeyondPort(gap) ? 0 : number;
    const outcome = await mad.tryGetBytes({ attribute, route, modifier, tries: 1, signal });
    const port = node.ports[number!] ?? node.endPorts[0];
    if (outcome.ok && port) round.note({ kind: "heard", port, text: "began to answer" });
  }));
}
