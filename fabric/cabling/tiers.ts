/** The levels of a fabric: leaves at 0, spines at 1, and so on up. Nothing on the wire states them. */
import { distinct, tally } from "../../base/collections.ts";
import { isHost } from "../topology/roles.ts";
import { alike, alikeByCount, most, mostlySame } from "./likeness.ts";
import type { FabricNode, Topology } from "../topology/topology.ts";

/** The nodes at the far ends of a node's cables, once for each cable. A cable back to itself is left out. */
export function neighbours(node: FabricNode): FabricNode[] {
  return node.externalPorts.flatMap(({ peer }) => peer && peer.node !== node ? [peer.node] : []);
}

/** A switch as the tiers see it. */
export interface Cabled<Switch> {
  readonly hosts: number;
  /** The other switches, once for each cable. */
  readonly switches: readonly Switch[];
}

type Cabling<Switch> = ReadonlyMap<Switch, Cabled<Switch>>;
type Links<Switch> = ReadonlyMap<Switch, ReadonlySet<Switch>>;

function hostsPerCable({ hosts, switches }: Cabled<unknown>): number {
  return hosts / Math.max(1, switches.length);
}

/** Switches with hosts, but for spines that carry some, such as a management server. */
function findLeaves<Switch>(cabling: Cabling<Switch>): Set<Switch> {
  const leaves = new Set<Switch>();
  const loaded = [...cabling].filter(([, { hosts }]) => hosts > 0);
  for (const [node, own] of loaded.sort(([, a], [, b]) => hostsPerCable(b) - hostsPerCable(a))) {
    const beside = own.switches.filter((other) => leaves.has(other));
    const fuller = beside.filter((other) => cabling.get(other)!.hosts > own.hosts);
    const farFuller = beside.filter((other) => hostsPerCable(cabling.get(other)!) >= 2 * hostsPerCable(own));
    const hasFewHosts = own.hosts < fuller.length && new Set(fuller).size > 1;
    const isHub = 2 * farFuller.length >= own.switches.length && new Set(farFuller).size > 2;
    if (!hasFewHosts && !isHub) leaves.add(node);
  }
  return leaves;
}

/** The switches with a few hosts, such as a management server, that are no leaves though no full leaf is next to them. */
function falseLeaves<Switch>(
  cabling: Cabling<Switch>,
  leaves: ReadonlySet<Switch>,
  links: Links<Switch>,
): Switch[] {
  const hostsOf = (node: Switch): number => cabling.get(node)!.hosts;
  const loads = [...leaves].map(hostsOf).sort((a, b) => a - b);
  const fullLoad = loads[Math.floor(0.75 * loads.length)];
  const isLight = (node: Switch): boolean =>
    2 * hostsOf(node) <= fullLoad && hostsOf(node) <= cabling.get(node)!.switches.length;
  const isFull = (node: Switch): boolean => leaves.has(node) && !isLight(node);
  // A core has the same spines as a switch without hosts, and as no full leaf.
  const isCore = (node: Switch): boolean => {
    const own = links.get(node)!;
    const shared = tally([...own].flatMap((spine) => [...links.get(spine)!]));
    const near = [...shared.keys()];
    const twins = near.filter((other) =>
      4 * shared.get(other)! >= 3 * Math.max(own.size, links.get(other)!.size)
    );
    return near.some(isFull) && !twins.some(isFull) && twins.some((other) => hostsOf(other) === 0);
  };
  const distance = heights([...leaves].filter(isFull), links);
  const isSpineOfEmptyPod = (node: Switch): boolean => {
    const beyond = [...links.get(node)!].filter((other) => distance.get(other) === 4);
    const isEnd = (other: Switch): boolean =>
      [...links.get(other)!].every((spine) => distance.get(spine) === 3);
    return distance.get(node) === 3 && beyond.length > 1 && beyond.every(isEnd);
  };
  return [...leaves].filter((node) => isLight(node) && (isCore(node) || isSpineOfEmptyPod(node)));
}

/** A switch that only hangs on a leaf is no spine. */
function deadEnds<Switch>(leaves: ReadonlySet<Switch>, links: Links<Switch>): Switch[] {
  return [...links.keys()].filter((node) => {
    const [other, ...more] = links.get(node)!;
    return more.length === 0 && leaves.has(other) && links.get(other)!.size > 1;
  });
}

/** Of switches that are equally far from the leaves, the cores that a stray cable or a storage leaf has brought near. */
function shortcuts<Switch>(
  level: ReadonlySet<Switch>,
  links: Links<Switch>,
  lower: ReadonlyMap<Switch, number>,
): Set<Switch> {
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
  const isPlainSpine = (node: Switch): boolean => beside.get(node)!.every((other) => suspects.has(other));
  return new Set([...suspects].filter((node) => most(beside.get(node)!, isPlainSpine)));
}

function heights<Switch>(leaves: Iterable<Switch>, links: Links<Switch>): Map<Switch, number> {
  const found = new Map<Switch, number>();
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
function emptyLeaves<Switch>(leaves: ReadonlySet<Switch>, links: Links<Switch>): Switch[] {
  const tiers = heights(leaves, links);
  const inTier = (tier: number): Switch[] => [...tiers.keys()].filter((node) => tiers.get(node) === tier);
  const leavesOf = (spine: Switch): Switch[] => [...links.get(spine)!].filter((node) => leaves.has(node));
  const pods = alike(new Map(inTier(1).map((spine) => [spine, new Set(leavesOf(spine))])));
  const podOf = new Map(pods.flatMap((pod) => pod.map((spine) => [spine, pod])));
  return inTier(2).filter((node) => {
    const own = new Set([...links.get(node)!].filter((other) => !leaves.has(other)));
    const [pod, ...otherPods] = distinct(Array.from(own, (spine) => podOf.get(spine)));
    if (pod && otherPods.length === 0 && 2 * own.size > pod.length) return true;
    // Where each leaf has its own choice of spines, there are no pods, but most leaves have much the same ones.
    const shared = tally([...own].flatMap(leavesOf));
    const twins = [...shared.keys()].filter((leaf) => mostlySame(shared.get(leaf)!, own, links.get(leaf)!));
    const isShared = (spine: Switch): boolean => twins.some((leaf) => links.get(leaf)!.has(spine));
    return 3 * twins.length >= shared.size && [...own].every(isShared);
  });
}

/** The links, less those that hardly any of a switch's twins have: one stray cable must not move a pod to another tier. */
function regularLinks<Switch>(cabling: Cabling<Switch>): Links<Switch> {
  const groups = alikeByCount(new Map(Array.from(cabling, ([node, { switches }]) => [node, switches])));
  const links = new Map(Array.from(cabling, ([node, { switches }]) => [node, new Set(switches)]));
  const twinsOf = new Map(groups.flatMap((twins) => {
    const reach = tally(twins.flatMap((node) => [...links.get(node)!]));
    return twins.map((node) => [node, { size: twins.length, reach }]);
  }));
  const isRare = (node: Switch, other: Switch): boolean => {
    const { size, reach } = twinsOf.get(node)!;
    return 3 * reach.get(other)! <= size;
  };
  const isUsual = (node: Switch, other: Switch): boolean => {
    const { size, reach } = twinsOf.get(node)!;
    return size > 1 && 2 * reach.get(other)! > size;
  };
  const isOdd = (a: Switch, b: Switch): boolean =>
    (isRare(a, b) && !isUsual(b, a)) || (isRare(b, a) && !isUsual(a, b));
  const plain = new Set(
    [...links.keys()].filter((node) => !most(cabling.get(node)!.switches, (other) => isOdd(node, other))),
  );
  const isStray = (a: Switch, b: Switch): boolean => plain.has(a) && plain.has(b) && isOdd(a, b);
  const regular = (node: Switch): Switch[] => [...links.get(node)!].filter((other) => !isStray(node, other));
  return new Map(Array.from(links.keys(), (node) => [node, new Set(regular(node))]));
}

/** A pod with no hosts is reached only through the cores, which would put it above them, upside down. */
function foldEmptyPods<Switch>(tiers: Map<Switch, number>, links: Links<Switch>): void {
  const distance = new Map(tiers);
  const folded = new Set<Switch>();
  const nearer = (node: Switch): Switch[] =>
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

/** The tier of every switch, be that a chip or a whole chassis. Where no host is near, a switch counts as a leaf. */
export function tiersOf<Switch>(cabling: Cabling<Switch>): Map<Switch, number> {
  const links = regularLinks(cabling);
  const leaves = findLeaves(cabling);
  for (const node of falseLeaves(cabling, leaves, links)) leaves.delete(node);
  const tiers = heights([...leaves, ...emptyLeaves(leaves, links), ...deadEnds(leaves, links)], links);
  foldEmptyPods(tiers, links);
  for (const node of cabling.keys()) {
    if (tiers.has(node)) continue;
    for (const [other, tier] of heights([node], links)) tiers.set(other, tier);
  }
  return tiers;
}

/** The tier of every switch chip. */
export function switchTiers({ switches }: Topology): Map<FabricNode, number> {
  const cabled = (node: FabricNode): Cabled<FabricNode> => {
    const others = neighbours(node);
    return { hosts: others.filter(isHost).length, switches: others.filter(({ isSwitch }) => isSwitch) };
  };
  return tiersOf(new Map(switches.map((node) => [node, cabled(node)])));
}
