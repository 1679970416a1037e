/** The levels of a fabric: leaves at 0, spines at 1, and so on up. Nothing on the wire states them. */
import { tally } from "../../base/collections.ts";
import { isHost } from "./hosts.ts";
import { mostlySame } from "./likeness.ts";
import type { FabricNode, Topology } from "./topology.ts";

/** The nodes at the far ends of a node's cables, once for each cable. A cable back to itself is left out. */
export function neighbours(node: FabricNode): FabricNode[] {
  return node.externalPorts.flatMap(({ peer }) => peer && peer.node !== node ? [peer.node] : []);
}

type Links = ReadonlyMap<FabricNode, ReadonlySet<FabricNode>>;

/** Switches with hosts, but for spines that carry a few, such as a management server. */
function findLeaves(switches: readonly FabricNode[]): Set<FabricNode> {
  const hosts = new Map(switches.map((node) => [node, neighbours(node).filter(isHost).length]));
  const leaves = new Set<FabricNode>();
  for (const [node, count] of [...hosts].sort(([, a], [, b]) => b - a)) {
    const below = neighbours(node).filter((other) => leaves.has(other) && hosts.get(other)! > count);
    if (count > 0 && !(count < below.length && new Set(below).size > 1)) leaves.add(node);
  }
  return leaves;
}

function distances(from: Iterable<FabricNode>, links: Links): Map<FabricNode, number> {
  const found = new Map(Array.from(from, (node) => [node, 0]));
  for (const [node, distance] of found) {
    for (const next of links.get(node)!) if (!found.has(next)) found.set(next, distance + 1);
  }
  return found;
}

/** A leaf whose hosts are all off looks like a core, but it has the same spines as another leaf. */
function isEmptyLeaf(node: FabricNode, leaves: ReadonlySet<FabricNode>, links: Links): boolean {
  const own = links.get(node)!;
  const shared = tally(
    [...own].flatMap((spine) => [...links.get(spine)!].filter((other) => leaves.has(other))),
  );
  return [...shared].some(([leaf, count]) => mostlySame(count, own, links.get(leaf)!));
}

/** A pod with no hosts is reached only through the cores, which would put it above them, upside down. */
function foldEmptyPods(tiers: Map<FabricNode, number>, links: Links): void {
  const distance = new Map(tiers);
  const folded = new Set<FabricNode>();
  const nearer = (node: FabricNode): FabricNode[] =>
    [...links.get(node)!].filter((other) => distance.get(other)! < distance.get(node)!);
  for (const node of distance.keys()) {
    if (distance.get(node)! < 3) continue;
    const ways = nearer(node);
    const above = ways.find((other) => folded.has(other));
    // A switch of a real fourth tier joins cores that have no spine in common.
    if (!above && ![...tally(ways.flatMap(nearer)).values()].includes(ways.length)) continue;
    folded.add(node);
    tiers.set(node, Math.max(0, tiers.get(above ?? ways[0])! - 1));
  }
}

/** The tier of every switch. Where no host is near, a switch counts as a leaf. */
export function switchTiers({ switches }: Topology): Map<FabricNode, number> {
  const links = new Map(switches.map((node) => [node, new Set(neighbours(node).filter((n) => n.isSwitch))]));
  const leaves = findLeaves(switches);
  const empty = [...distances(leaves, links)].filter(([node, tier]) =>
    tier === 2 && isEmptyLeaf(node, leaves, links)
  );
  const tiers = distances([...leaves, ...empty.map(([node]) => node)], links);
  foldEmptyPods(tiers, links);
  for (const node of switches) {
    if (tiers.has(node)) continue;
    for (const [other, tier] of distances([node], links)) tiers.set(other, tier);
  }
  return tiers;
}
