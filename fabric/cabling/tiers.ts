/** The levels of a fabric: leaves at 0, spines at 1, and so on up. Nothing on the wire states them. */
import { distinct, memoized, tally } from "../../base/collections.ts";
import type { Box } from "./boxes.ts";
import { alike, alikeByCount, most, mostlySame } from "./likeness.ts";
import type { FabricNode } from "../topology/topology.ts";

/** The nodes at the far ends of a node's cables, once for each cable. A cable back to itself is left out. */
export function neighbours(node: FabricNode): FabricNode[] {
  return node.externalPorts.flatMap(({ peer }) => peer && peer.node !== node ? [peer.node] : []);
}

type Links = ReadonlyMap<Box, ReadonlySet<Box>>;

const farSwitches = memoized((box: Box) => box.farSwitches);

function hostsOf(box: Box): number {
  return box.hostPorts.length;
}

function hostsPerCable(box: Box): number {
  return hostsOf(box) / Math.max(1, farSwitches(box).length);
}

/** Switches with hosts, but for spines that carry some, such as a management server. */
function findLeaves(boxes: readonly Box[]): Set<Box> {
  const leaves = new Set<Box>();
  const loaded = boxes.filter((box) => hostsOf(box) > 0);
  for (const node of loaded.sort((a, b) => hostsPerCable(b) - hostsPerCable(a))) {
    const beside = farSwitches(node).filter((other) => leaves.has(other));
    const fuller = beside.filter((other) => hostsOf(other) > hostsOf(node));
    const farFuller = beside.filter((other) => hostsPerCable(other) >= 2 * hostsPerCable(node));
    const hasFewHosts = hostsOf(node) < fuller.length && new Set(fuller).size > 1;
    const isHub = 2 * farFuller.length >= farSwitches(node).length && new Set(farFuller).size > 2;
    if (!hasFewHosts && !isHub) leaves.add(node);
  }
  return leaves;
}

/** The switches with a few hosts, such as a management server, that are no leaves though no full leaf is next to them. */
function falseLeaves(
  leaves: ReadonlySet<Box>,
  links: Links,
): Box[] {
  const loads = [...leaves].map(hostsOf).sort((a, b) => a - b);
  const fullLoad = loads[Math.floor(0.75 * loads.length)];
  const isLight = (node: Box): boolean =>
    2 * hostsOf(node) <= fullLoad && hostsOf(node) <= farSwitches(node).length;
  const isFull = (node: Box): boolean => leaves.has(node) && !isLight(node);
  // A core has the same spines as a switch without hosts, and as no full leaf.
  const isCore = (node: Box): boolean => {
    const own = links.get(node)!;
    const shared = tally([...own].flatMap((spine) => [...links.get(spine)!]));
    const near = [...shared.keys()];
    const twins = near.filter((other) =>
      4 * shared.get(other)! >= 3 * Math.max(own.size, links.get(other)!.size)
    );
    return near.some(isFull) && !twins.some(isFull) && twins.some((other) => hostsOf(other) === 0);
  };
  const distance = heights([...leaves].filter(isFull), links);
  const isSpineOfEmptyPod = (node: Box): boolean => {
    const beyond = [...links.get(node)!].filter((other) => distance.get(other) === 4);
    const isEnd = (other: Box): boolean => [...links.get(other)!].every((spine) => distance.get(spine) === 3);
    return distance.get(node) === 3 && beyond.length > 1 && beyond.every(isEnd);
  };
  return [...leaves].filter((node) => isLight(node) && (isCore(node) || isSpineOfEmptyPod(node)));
}

/** A switch that only hangs on a leaf is no spine. */
function deadEnds(leaves: ReadonlySet<Box>, links: Links): Box[] {
  return [...links.keys()].filter((node) => {
    const [other, ...more] = links.get(node)!;
    return more.length === 0 && leaves.has(other) && links.get(other)!.size > 1;
  });
}

/** Of switches that are equally far from the leaves, the cores that a stray cable or a storage leaf has brought near. */
function shortcuts(
  level: ReadonlySet<Box>,
  links: Links,
  lower: ReadonlyMap<Box, number>,
): Set<Box> {
  const nodes = [...level];
  const beside = new Map(
    nodes.map((node) => [node, [...links.get(node)!].filter((other) => level.has(other))]),
  );
  const below = new Map(
    nodes.map((node) => [node, [...links.get(node)!].filter((other) => lower.has(other)).length]),
  );
  const suspects = new Set(nodes.filter((node) =>
    beside.get(node)!.length >= Math.max(2, below.get(node)!) &&
    most(beside.get(node)!, (other) => below.get(other)! > below.get(node)!)
  ));
  // In a dragonfly+ the spines are cabled to each other by design.
  const isPlainSpine = (node: Box): boolean => beside.get(node)!.every((other) => suspects.has(other));
  return new Set([...suspects].filter((node) => most(beside.get(node)!, isPlainSpine)));
}

function heights(leaves: Iterable<Box>, links: Links): Map<Box, number> {
  const found = new Map<Box, number>();
  let level = new Set(leaves);
  for (let height = 0; level.size > 0; height++) {
    const higher = shortcuts(level, links, found);
    const settled = [...level].filter((node) => !higher.has(node));
    for (const node of settled) found.set(node, height);
    const next = settled.flatMap((node) => [...links.get(node)!]);
    level = new Set([...higher, ...next.filter((node) => !found.has(node))]);
  }
  return found;
}

/** A leaf whose hosts are all off looks like a core. But a core joins pods, and this has the spines of one. */
function emptyLeaves(leaves: ReadonlySet<Box>, links: Links): Box[] {
  const tiers = heights(leaves, links);
  const inTier = (tier: number): Box[] => [...tiers.keys()].filter((node) => tiers.get(node) === tier);
  const leavesOf = (spine: Box): Box[] => [...links.get(spine)!].filter((node) => leaves.has(node));
  const pods = alike(new Map(inTier(1).map((spine) => [spine, new Set(leavesOf(spine))])));
  const podOf = new Map(pods.flatMap((pod) => pod.map((spine) => [spine, pod])));
  return inTier(2).filter((node) => {
    const own = new Set([...links.get(node)!].filter((other) => !leaves.has(other)));
    const [pod, ...otherPods] = distinct(Array.from(own, (spine) => podOf.get(spine)));
    if (pod && otherPods.length === 0 && 2 * own.size > pod.length) return true;
    // Where each leaf has its own choice of spines, there are no pods, but most leaves have much the same ones.
    const shared = tally([...own].flatMap(leavesOf));
    const twins = [...shared.keys()].filter((leaf) => mostlySame(shared.get(leaf)!, own, links.get(leaf)!));
    const isShared = (spine: Box): boolean => twins.some((leaf) => links.get(leaf)!.has(spine));
    return 3 * twins.length >= shared.size && [...own].every(isShared);
  });
}

/** The links, less those that hardly any of a switch's twins have: one stray cable must not move a pod to another tier. */
function regularLinks(boxes: readonly Box[]): Links {
  const groups = alikeByCount(new Map(boxes.map((node) => [node, farSwitches(node)])));
  const links = new Map(boxes.map((node) => [node, new Set(node.cables.keys())]));
  const twinsOf = new Map(groups.flatMap((twins) => {
    const reach = tally(twins.flatMap((node) => [...links.get(node)!]));
    return twins.map((node) => [node, { size: twins.length, reach }]);
  }));
  const isRare = (node: Box, other: Box): boolean => {
    const { size, reach } = twinsOf.get(node)!;
    return 3 * reach.get(other)! <= size;
  };
  const isUsual = (node: Box, other: Box): boolean => {
    const { size, reach } = twinsOf.get(node)!;
    return size > 1 && 2 * reach.get(other)! > size;
  };
  const isOdd = (a: Box, b: Box): boolean =>
    (isRare(a, b) && !isUsual(b, a)) || (isRare(b, a) && !isUsual(a, b));
  const plain = new Set(
    [...links.keys()].filter((node) => !most(farSwitches(node), (other) => isOdd(node, other))),
  );
  const isStray = (a: Box, b: Box): boolean => plain.has(a) && plain.has(b) && isOdd(a, b);
  const regular = (node: Box): Box[] => [...links.get(node)!].filter((other) => !isStray(node, other));
  return new Map(Array.from(links.keys(), (node) => [node, new Set(regular(node))]));
}

/** A pod with no hosts is reached only through the cores, which would put it above them, upside down. */
function foldEmptyPods(tiers: Map<Box, number>, links: Links): void {
  const distance = new Map(tiers);
  const folded = new Set<Box>();
  const nearer = (node: Box): Box[] =>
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
export function tiersOf(boxes: readonly Box[]): Map<Box, number> {
  const links = regularLinks(boxes);
  const leaves = findLeaves(boxes);
  for (const node of falseLeaves(leaves, links)) leaves.delete(node);
  const tiers = heights([...leaves, ...emptyLeaves(leaves, links), ...deadEnds(leaves, links)], links);
  foldEmptyPods(tiers, links);
  for (const node of boxes) {
    if (tiers.has(node)) continue;
    for (const [other, tier] of heights([node], links)) tiers.set(other, tier);
  }
  return tiers;
}
