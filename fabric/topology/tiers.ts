/** The levels of a fabric: leaves at 0, spines at 1, and so on up. Nothing on the wire states them. */
import { tally } from "../../base/collections.ts";
import { isHost } from "./hosts.ts";
import { alike, most, mostlySame } from "./likeness.ts";
import type { FabricNode, Topology } from "./topology.ts";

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

/** Cores that carry a few hosts. They have the same neighbours as cores that carry none. */
function coresWithHosts<Switch>(cabling: Cabling<Switch>, links: Links<Switch>): Switch[] {
  const hostsOf = (node: Switch): number => cabling.get(node)!.hosts;
  const loads = [...cabling.keys()].map(hostsOf).filter(Boolean).sort((a, b) => a - b);
  const fullLoad = loads[Math.floor(0.75 * loads.length)];
  const isLight = (node: Switch): boolean =>
    2 * hostsOf(node) <= fullLoad && hostsOf(node) <= cabling.get(node)!.switches.length;
  return alike(links).filter((twins) => twins.every(isLight) && !most(twins, (node) => hostsOf(node) > 0))
    .flat();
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

/** A leaf whose hosts are all off looks like a core, but it has the same spines as another leaf, and hardly any more. */
function isEmptyLeaf<Switch>(node: Switch, leaves: ReadonlySet<Switch>, links: Links<Switch>): boolean {
  const own = new Set([...links.get(node)!].filter((other) => !leaves.has(other)));
  const shared = tally(
    [...own].flatMap((spine) => [...links.get(spine)!].filter((other) => leaves.has(other))),
  );
  const twins = [...shared.keys()].filter((leaf) => mostlySame(shared.get(leaf)!, own, links.get(leaf)!));
  const foreign = [...own].filter((spine) => !twins.some((leaf) => links.get(leaf)!.has(spine)));
  return twins.length > 0 && 4 * foreign.length <= own.size;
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
  const links = new Map(Array.from(cabling, ([node, { switches }]) => [node, new Set(switches)]));
  const leaves = findLeaves(cabling);
  for (const core of coresWithHosts(cabling, links)) leaves.delete(core);
  const empty = [...heights(leaves, links)].filter(([node, tier]) =>
    tier === 2 && isEmptyLeaf(node, leaves, links)
  );
  const tiers = heights([...leaves, ...empty.map(([node]) => node)], links);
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
