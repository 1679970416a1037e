/** The levels of a fabric: leaves at 0, spines at 1, and so on up. Nothing on the wire states them. */
import { distinct, memoized, most, tally, tallyAll } from "../../base/collections.ts";
import type { Box } from "./boxes.ts";
import { alike, alikeByCount, mostlySame } from "./likeness.ts";

type Links = ReadonlyMap<Box, ReadonlySet<Box>>;

/** A leaf has at least so many times the hosts, in all or for each cable, of a spine that carries a few servers. */
const FAR_FULLER = 2;
/** Hosts are off here and there, so a full leaf is taken this far up the order of leaves. */
const FULL_LEAF = 3 / 4;
/** The cores of one group have at least this share of their spines in common, though some cables are out. */
const SAME_SPINES = 3 / 4;
/** Where there are no pods, a leaf has much the same spines as this share of the leaves near it. */
const LEAST_TWINS = 1 / 3;
/** A cable that at most this share of a switch's twins have is a stray. */
const RARE = 1 / 3;
/** The hops from a leaf, by way of a core, to a spine of another pod. */
const TO_FAR_SPINE = 3;

const farSwitches = memoized((box: Box) => box.farSwitches);

function hostsOf(box: Box): number {
  return box.hostPorts.length;
}

function hostsPerCable(box: Box): number {
  return hostsOf(box) / Math.max(1, farSwitches(box).length);
}

/** A spine with a management server has fewer hosts than it has cables to leaves with more. */
function hasFewHosts(box: Box, leavesBeside: readonly Box[]): boolean {
  const fuller = leavesBeside.filter((other) => hostsOf(other) > hostsOf(box));
  return hostsOf(box) < fuller.length && new Set(fuller).size > 1;
}

/** A spine or a director with many servers still spends half of its cables on three or more far fuller leaves. */
function isHub(box: Box, leavesBeside: readonly Box[]): boolean {
  const fuller = leavesBeside.filter((other) => hostsPerCable(other) >= FAR_FULLER * hostsPerCable(box));
  return 2 * fuller.length >= farSwitches(box).length && new Set(fuller).size > 2;
}

/** Switches with hosts, but for spines that carry some. */
function findLeaves(boxes: readonly Box[]): Set<Box> {
  const leaves = new Set<Box>();
  const loaded = boxes.filter((box) => hostsOf(box) > 0);
  for (const box of loaded.sort((a, b) => hostsPerCable(b) - hostsPerCable(a))) {
    const beside = farSwitches(box).filter((other) => leaves.has(other));
    if (!hasFewHosts(box, beside) && !isHub(box, beside)) leaves.add(box);
  }
  return leaves;
}

/** A core with a server has the same spines as a switch without hosts, and as no full leaf. */
function isCore(box: Box, fullLeaves: ReadonlySet<Box>, links: Links): boolean {
  const own = links.get(box)!;
  const shared = tallyAll(Array.from(own, (spine) => links.get(spine)!));
  const near = [...shared.keys()];
  const twins = near.filter((other) =>
    shared.get(other)! >= SAME_SPINES * Math.max(own.size, links.get(other)!.size)
  );
  const isFull = (other: Box): boolean => fullLeaves.has(other);
  return near.some(isFull) && !twins.some(isFull) && twins.some((other) => hostsOf(other) === 0);
}

/** A spine with a server, in a pod whose hosts are all off, has switches beyond it that lead nowhere further. */
function isSpineOfEmptyPod(box: Box, distance: ReadonlyMap<Box, number>, links: Links): boolean {
  const isFarSpine = (other: Box): boolean => distance.get(other) === TO_FAR_SPINE;
  const beyond = [...links.get(box)!].filter((other) => distance.get(other) === TO_FAR_SPINE + 1);
  return isFarSpine(box) && beyond.length > 1 &&
    beyond.every((leaf) => [...links.get(leaf)!].every(isFarSpine));
}

/** The switches with a few hosts, such as a management server, that are no leaves though no full leaf is next to them. */
function falseLeaves(leaves: ReadonlySet<Box>, links: Links): Box[] {
  const loads = [...leaves].map(hostsOf).sort((a, b) => a - b);
  const fullLoad = loads[Math.floor(FULL_LEAF * loads.length)];
  const isLight = (box: Box): boolean =>
    FAR_FULLER * hostsOf(box) <= fullLoad && hostsOf(box) <= farSwitches(box).length;
  const full = new Set([...leaves].filter((box) => !isLight(box)));
  const distance = heights(full, links);
  return [...leaves].filter(isLight)
    .filter((box) => isCore(box, full, links) || isSpineOfEmptyPod(box, distance, links));
}

/** A switch that only hangs on a leaf is no spine. */
function deadEnds(leaves: ReadonlySet<Box>, links: Links): Box[] {
  return [...links.keys()].filter((box) => {
    const [other, ...more] = links.get(box)!;
    return more.length === 0 && leaves.has(other) && links.get(other)!.size > 1;
  });
}

/** Of switches that are equally far from the leaves, the cores that a stray cable or a storage leaf has brought near. */
function shortcuts(
  level: ReadonlySet<Box>,
  links: Links,
  lower: ReadonlyMap<Box, number>,
): Set<Box> {
  const boxes = [...level];
  const beside = new Map(
    boxes.map((box) => [box, [...links.get(box)!].filter((other) => level.has(other))]),
  );
  const below = new Map(
    boxes.map((box) => [box, [...links.get(box)!].filter((other) => lower.has(other)).length]),
  );
  const suspects = new Set(boxes.filter((box) =>
    beside.get(box)!.length >= Math.max(2, below.get(box)!) &&
    most(beside.get(box)!, (other) => below.get(other)! > below.get(box)!)
  ));
  // In a dragonfly+ the spines are cabled to each other by design.
  const isPlainSpine = (box: Box): boolean => beside.get(box)!.every((other) => suspects.has(other));
  return new Set([...suspects].filter((box) => most(beside.get(box)!, isPlainSpine)));
}

function heights(leaves: Iterable<Box>, links: Links): Map<Box, number> {
  const found = new Map<Box, number>();
  let level = new Set(leaves);
  for (let height = 0; level.size > 0; height++) {
    const higher = shortcuts(level, links, found);
    const settled = [...level].filter((box) => !higher.has(box));
    for (const box of settled) found.set(box, height);
    level = higher;
    for (const box of settled) {
      for (const other of links.get(box)!) if (!found.has(other)) level.add(other);
    }
  }
  return found;
}

/** As `tallyAll`, several times faster. The counts are by the switch's index, and hold until the next call. */
function boxTally(boxCount: number): (lists: readonly Box[][]) => { seen: Box[]; counts: Int32Array } {
  const counts = new Int32Array(boxCount);
  let seen: Box[] = [];
  return (lists) => {
    for (const { index } of seen) counts[index] = 0;
    seen = [];
    for (const list of lists) for (const box of list) if (counts[box.index]++ === 0) seen.push(box);
    return { seen, counts };
  };
}

/** A leaf whose hosts are all off looks like a core. But a core joins pods, and this has the spines of one. */
function emptyLeaves(leaves: ReadonlySet<Box>, links: Links): Box[] {
  const tiers = heights(leaves, links);
  const inTier = (tier: number): Box[] => [...tiers.keys()].filter((box) => tiers.get(box) === tier);
  const leavesOf = memoized((spine: Box) => [...links.get(spine)!].filter((box) => leaves.has(box)));
  const pods = alike(new Map(inTier(1).map((spine) => [spine, new Set(leavesOf(spine))])));
  const podOf = new Map(pods.flatMap((pod) => pod.map((spine) => [spine, pod])));
  const tallyLeaves = boxTally(links.size);
  return inTier(2).filter((box) => {
    const own = new Set([...links.get(box)!].filter((other) => !leaves.has(other)));
    const [pod, ...otherPods] = distinct(Array.from(own, (spine) => podOf.get(spine)));
    if (pod && otherPods.length === 0 && 2 * own.size > pod.length) return true;
    // Where each leaf has its own choice of spines, there are no pods, but most leaves have much the same ones.
    const { seen, counts } = tallyLeaves(Array.from(own, leavesOf));
    const twins = seen.filter((leaf) => mostlySame(counts[leaf.index], own, links.get(leaf)!));
    const isShared = (spine: Box): boolean => twins.some((leaf) => links.get(leaf)!.has(spine));
    return twins.length >= LEAST_TWINS * seen.length && [...own].every(isShared);
  });
}

/** The links, less those that hardly any of a switch's twins have: one stray cable must not move a pod to another tier. */
function regularLinks(boxes: readonly Box[]): Links {
  const groups = alikeByCount(new Map(boxes.map((box) => [box, farSwitches(box)])));
  const links = new Map(boxes.map((box) => [box, new Set(box.cables.keys())]));
  const twinsOf = new Map(groups.flatMap((twins) => {
    const reach = tallyAll(twins.map((box) => links.get(box)!));
    return twins.map((box) => [box, { size: twins.length, reach }]);
  }));
  const hasRare = ({ size, reach }: { size: number; reach: Map<Box, number> }): boolean =>
    [...reach.values()].some((count) => count <= RARE * size);
  if (!groups.some(([box]) => hasRare(twinsOf.get(box)!))) return links;
  const isRare = (box: Box, other: Box): boolean => {
    const { size, reach } = twinsOf.get(box)!;
    return reach.get(other)! <= RARE * size;
  };
  const isUsual = (box: Box, other: Box): boolean => {
    const { size, reach } = twinsOf.get(box)!;
    return size > 1 && 2 * reach.get(other)! > size;
  };
  const isOdd = (a: Box, b: Box): boolean =>
    (isRare(a, b) && !isUsual(b, a)) || (isRare(b, a) && !isUsual(a, b));
  const plain = new Set(
    [...links.keys()].filter((box) => !most(farSwitches(box), (other) => isOdd(box, other))),
  );
  const isStray = (a: Box, b: Box): boolean => plain.has(a) && plain.has(b) && isOdd(a, b);
  const regular = (box: Box): Box[] => [...links.get(box)!].filter((other) => !isStray(box, other));
  return new Map(Array.from(links.keys(), (box) => [box, new Set(regular(box))]));
}

/** A pod with no hosts is reached only through the cores, which would put it above them, upside down. */
function foldEmptyPods(tiers: Map<Box, number>, links: Links): void {
  const distance = new Map(tiers);
  const folded = new Set<Box>();
  const nearer = (box: Box): Box[] =>
    [...links.get(box)!].filter((other) => distance.get(other)! < distance.get(box)!);
  for (const box of distance.keys()) {
    if (distance.get(box)! < TO_FAR_SPINE) continue;
    const ways = nearer(box);
    const above = ways.find((other) => folded.has(other));
    // A switch of a real fourth tier joins cores that have no spine in common.
    if (!above && ![...tally(ways.flatMap(nearer)).values()].includes(ways.length)) continue;
    folded.add(box);
    tiers.set(box, Math.max(0, tiers.get(above ?? ways[0])! - 1));
  }
}

/** The tier of every switch. Where no host is near, a switch counts as a leaf. */
export function tiersOf(boxes: readonly Box[]): Map<Box, number> {
  const links = regularLinks(boxes);
  const leaves = findLeaves(boxes);
  for (const box of falseLeaves(leaves, links)) leaves.delete(box);
  const tiers = heights([...leaves, ...emptyLeaves(leaves, links), ...deadEnds(leaves, links)], links);
  foldEmptyPods(tiers, links);
  for (const box of boxes) {
    if (tiers.has(box)) continue;
    for (const [other, tier] of heights([box], links)) tiers.set(other, tier);
  }
  return tiers;
}
