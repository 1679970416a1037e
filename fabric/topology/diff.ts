/** What changed in the cabling between two views of a fabric. Nodes are known by GUID, links by their ends. */
import { NodeInfo } from "../../mad/attributes/node.ts";
import { activeGbps } from "./link.ts";
import { type FabricNode, type FabricPort, linksAmong, type Topology } from "./topology.ts";

/** The same port, then and now. */
export interface Alteration {
  readonly before: FabricPort;
  readonly after: FabricPort;
}

/** A link is given by one end, whose `peer` is the other. */
export interface FabricDiff {
  readonly lostNodes: FabricNode[];
  readonly newNodes: FabricNode[];
  readonly lost: FabricPort[];
  readonly added: FabricPort[];
  /** By the end that stayed. */
  readonly moved: Alteration[];
  readonly slowed: Alteration[];
  readonly faster: Alteration[];
}

function endKey({ node, number }: FabricPort): string {
  return `${node.guid}:${number}`;
}

function byGuid(a: FabricNode, b: FabricNode): number {
  return Number(a.guid > b.guid) - Number(a.guid < b.guid);
}

/** Each link by an end that does not depend on how it was found: a switch's, and then the lower GUID's. */
function linksOf({ nodes }: Topology): Map<string, FabricPort[]> {
  const ordered = nodes.toSorted((a, b) => Number(b.isSwitch) - Number(a.isSwitch) || byGuid(a, b));
  const links = linksAmong(ordered).sort((a, b) => byGuid(a.node, b.node) || a.number - b.number);
  return Map.groupBy(links, (port) => `${endKey(port)}-${endKey(port.peer!)}`);
}

/** Some files give only the GUIDs of a node's ports, or none. Its ports, or else its description, then identify it. */
function withNodeGuidsOf(before: Topology, after: Topology): Topology {
  const byPortGuid = new Map(after.endPorts.map(({ guid, node }) => [guid, node]));
  const byDescription = Map.groupBy(after.nodes, ({ description }) => description.trim());
  const sameAs = (node: FabricNode): FabricNode | undefined =>
    node.endPorts.map(({ guid }) => guid ? byPortGuid.get(guid) : undefined).find(Boolean) ??
      byDescription.get(node.description.trim())?.find(({ guid }) => guid === 0n || node.guid === 0n);
  const guidOf = (node: FabricNode): bigint => (after.node(node.guid) ?? sameAs(node) ?? node).guid;
  if (before.nodes.every((node) => guidOf(node) === node.guid)) return before;
  return before.copy({ nodeInfo: (info, node) => NodeInfo.encode({ nodeGuid: guidOf(node) }, info) });
}

export function diffFabrics(earlier: Topology, after: Topology): FabricDiff {
  const before = withNodeGuidsOf(earlier, after);
  const remaining = linksOf(after);
  const gone: FabricPort[] = [];
  const slowed: Alteration[] = [];
  const faster: Alteration[] = [];
  for (const [key, ports] of linksOf(before)) {
    for (const port of ports) {
      const same = remaining.get(key)?.shift();
      const then = activeGbps(port);
      const now = same && activeGbps(same);
      if (!same) gone.push(port);
      else if (then && now && then !== now) {
        (now < then ? slowed : faster).push({ before: port, after: same });
      }
    }
  }
  const lost = new Set(gone);
  const added = new Set([...remaining.values()].flat());
  const moved = takeMoves(lost, added, before, after);
  return {
    lostNodes: before.nodes.filter(({ guid }) => !after.node(guid)).sort(byGuid),
    newNodes: after.nodes.filter(({ guid }) => !before.node(guid)).sort(byGuid),
    lost: [...lost],
    added: [...added],
    moved,
    slowed,
    faster,
  };
}

/** Takes out each lost link and new link that have an end in common. A node that was replaced did not move. */
function takeMoves(
  lost: Set<FabricPort>,
  added: Set<FabricPort>,
  before: Topology,
  after: Topology,
): Alteration[] {
  const newEnds = new Map([...added].flatMap((port) => [port, port.peer!]).map((end) => [endKey(end), end]));
  const moves: Alteration[] = [];
  // Hosts first: when two swap places, it is they that moved, and not the switch's ports.
  for (const atSwitch of [false, true]) {
    for (const link of lost) {
      for (const end of [link, link.peer!].filter(({ node }) => node.isSwitch === atSwitch)) {
        const now = newEnds.get(endKey(end));
        if (!now || !(after.node(end.peer!.node.guid) || before.node(now.peer!.node.guid))) continue;
        if (!added.delete(now) && !added.delete(now.peer!)) continue;
        lost.delete(link);
        moves.push({ before: end, after: now });
        break;
      }
    }
  }
  return moves;
}

/** Whether a lost link may only be hidden: an end of it is still up, but nothing answers there. */
export function isUnseen(link: FabricPort, after: Topology): boolean {
  return link.ends.map((end) => after.counterpart(end)).some((end) => end?.isLinkUp && !end.peer);
}
