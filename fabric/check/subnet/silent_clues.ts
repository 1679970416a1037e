/** Which of the ports behind which nothing answers lead to the same node. */
import { isUnicastLid } from "../../../mad/wire/route.ts";
import { Forwarding } from "../../routing/forwarding.ts";
import type { FabricNode, FabricPort } from "../../topology/topology.ts";
import type { Evidence } from "../evidence.ts";

export const NO_CLUE = "no clue";

/** The LIDs that a switch's table sends out by one port. */
interface Routed {
  /** Those that no port which answered has. */
  readonly unseen: number[];
  seenCount: number;
}

/** What was beyond a port earlier in this check, or else in the baseline. */
export function formerPeer(
  { live, baseline }: Evidence,
  port: FabricPort,
): { peer: FabricPort; isRecent: boolean } | undefined {
  const recent = live?.unrest.earlier.map((topology) => topology.counterpart(port)?.peer).find(Boolean);
  const peer = recent ?? baseline?.topology.counterpart(port)?.peer;
  return peer && { peer, isRecent: recent !== undefined };
}

function routedBy(
  { capture, topology }: Evidence,
  ports: readonly FabricPort[],
  dying: ReadonlySet<FabricNode>,
): Map<FabricPort, Routed> {
  const forwarding = new Forwarding(capture);
  const routed = new Map(ports.map((port): [FabricPort, Routed] => [port, { unseen: [], seenCount: 0 }]));
  for (const node of new Set(ports.map((port) => port.node))) {
    for (const [lid, exit] of forwarding.linearTable(node).entries()) {
      const lids = routed.get(node.ports[exit]!);
      if (!lids || !isUnicastLid(lid)) continue;
      const owner = topology.lidOwners.get(lid)?.[0];
      if (owner && !dying.has(owner.node)) lids.seenCount++;
      else lids.unseen.push(lid);
    }
  }
  return routed;
}

/** The most cables that a switch has to any one other switch. */
function widestTrunk({ externalPorts }: FabricNode): number {
  const trunks = Map.groupBy(
    externalPorts.filter(({ peer }) => peer?.node.isSwitch),
    ({ peer }) => peer!.node,
  );
  return Math.max(0, ...Array.from(trunks.values(), ({ length }) => length));
}

/**
 * For each port, things that it shares with the other ports that lead to the same node: the node that was there
 * before, or else the LIDs of unseen nodes that the forwarding tables send that way.
 */
export function cluesBeyond(
  evidence: Evidence,
  ports: readonly FabricPort[],
  dying: ReadonlySet<FabricNode>,
): Map<FabricPort, unknown[]> {
  const routed = routedBy(evidence, ports, dying);
  // The one LID of a silent host is also routed through any silent switch that lies on the way to it.
  const hostPorts = [...routed].filter(([, { unseen, seenCount }]) => unseen.length === 1 && seenCount === 0);
  const hostAt = new Map<number, FabricPort>();
  for (const [lid, ways] of Map.groupBy(hostPorts, ([, { unseen }]) => unseen[0])) {
    if (ways.length === 1) hostAt.set(lid, ways[0][0]);
  }
  const lidsBeyond = (port: FabricPort): number[] =>
    routed.get(port)?.unseen.filter((lid) => (hostAt.get(lid) ?? port) === port) ?? [];
  const leadsToSwitch = (port: FabricPort): boolean => {
    const lids = routed.get(port);
    return lids !== undefined && (lids.seenCount > 0 || lids.unseen.length > 1);
  };
  const cluesAt = (port: FabricPort): unknown[] => {
    const former = formerPeer(evidence, port);
    const known = former ? [former.peer.node.guid] : [];
    // A baseline knows every link, so it needs no help. The earlier part of a sweep may have seen only some.
    if (former && !former.isRecent) return known;
    // Parallel cables carry different LIDs. They are taken for such if the switch has as many to another.
    const trunks = port.node.externalPorts.filter(leadsToSwitch);
    const parallel = leadsToSwitch(port) && trunks.length <= widestTrunk(port.node) ? trunks : [port];
    const clues = [...known, ...parallel.flatMap(lidsBeyond)];
    return clues.length ? clues : [NO_CLUE];
  };
  return new Map(ports.map((port) => [port, cluesAt(port)]));
}
