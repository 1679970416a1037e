/**
 * The blocks of a fat tree. Between two tiers, the switches fall into blocks in which the lower ones share the upper
 * ones: the leaves and spines of a pod, or a group of cores and the spines that they join.
 */
import { commonest, connected, memoized, most, tally } from "../../base/collections.ts";
import { alikeByCount } from "../cabling/likeness.ts";
import { type Box, inOrder } from "../cabling/boxes.ts";
import { CLEAR_MAJORITY, NEARLY_ALL, normOf, QUORUM } from "./norm.ts";

export interface Block {
  readonly lowers: readonly Box[];
  readonly uppers: readonly Box[];
  /** The commonest number of cables from a lower switch to the upper ones. */
  readonly usualUplinks: number;
}

/** The cables between one tier and the next. */
export interface Level {
  /** The lower tier. */
  readonly tier: number;
  /** The switches of that tier that have uplinks. */
  readonly lowers: readonly Box[];
  readonly blocks: readonly Block[];
  /** False where each switch has its own choice of upper ones. A block is then all that is joined. */
  readonly hasPods: boolean;
  /** For the switches of both tiers. */
  readonly blockOf: ReadonlyMap<Box, Block>;
  /** The cables from each lower switch to the upper ones of its own block. */
  readonly uplinks: ReadonlyMap<Box, number>;
}

/** Upper switches follow their lower ones, and these follow them. A second round settles what the first has moved. */
const VOTING_ROUNDS = 2;
/** Miscabling takes so many switches, or this share of them, out of their pods. With more, there are no pods. */
const MOST_CROSSING = { count: 2, share: 1 / 3 };
/** In a torus, a hypercube or a dragonfly, a tier has more than this many cables within it for each uplink. */
const MOST_SIDEWAYS_PER_UPLINK = 1 / 3;

/** Whether each lower switch can have as many cables to one upper switch as to the next. */
export function dividesEvenly({ usualUplinks, uppers }: Block): boolean {
  return usualUplinks % uppers.length === 0;
}

function farEnds(box: Box, tier: number): Box[] {
  return box.farSwitches.filter((other) => other.tier === tier);
}

function countCables(boxes: readonly Box[], toTier: number): number {
  return boxes.reduce((sum, box) => sum + box.portsToTier(toTier).length, 0);
}

/** The groups that most of these switches are in; several if there is a tie. */
function favourites(voters: readonly Box[], groupOf: ReadonlyMap<Box, number>): number[] {
  const votes = tally(voters.map((box) => groupOf.get(box)!));
  const best = Math.max(...votes.values());
  return [...votes.keys()].filter((group) => votes.get(group) === best).sort((a, b) => a - b);
}

/** Starts from the switches with mostly the same uplinks. Then each switch goes where most of its cables do. */
function findPods(lowers: readonly Box[], uppers: readonly Box[], tier: number): Box[][] {
  const across = memoized((box: Box) => farEnds(box, box.tier === tier ? tier + 1 : tier));
  const seeds = alikeByCount(new Map(lowers.map((box) => [box, across(box)])));
  const groupOf = new Map(seeds.flatMap((group, index) => group.map((box) => [box, index])));
  const sizes = seeds.map(({ length }) => length);
  const weights = seeds.map((group) => countCables(group, tier + 1));
  for (let round = 0; round < VOTING_ROUNDS; round++) {
    for (const upper of uppers) {
      // As many cables mean more to a small group than to a large one.
      const [group] = favourites(across(upper), groupOf)
        .sort((a, b) => sizes[a] - sizes[b] || weights[b] - weights[a]);
      groupOf.set(upper, group);
    }
    for (const [index, lower] of lowers.entries()) {
      // A switch with one cable to each of two pods is in the one that has room, or has the next name.
      const adjacent = [lowers[index - 1], lowers[index + 1]].map((box) => groupOf.get(box));
      const nearness = (group: number): number => adjacent.filter((other) => other === group).length;
      sizes[groupOf.get(lower)!]--;
      const [group] = favourites(across(lower), groupOf)
        .sort((a, b) => nearness(b) - nearness(a) || sizes[a] - sizes[b]);
      sizes[group]++;
      groupOf.set(lower, group);
    }
  }
  return [...Map.groupBy([...lowers, ...uppers], (box) => groupOf.get(box)).values()];
}

function levelOf(tier: number, lowers: readonly Box[], groups: readonly Box[][], hasPods: boolean): Level {
  const uplinks = new Map<Box, number>();
  const blocks = groups.map((group): Block => {
    const own = inOrder(group.filter((box) => box.tier === tier));
    const uppers = inOrder(group.filter((box) => box.tier !== tier));
    for (const box of own) uplinks.set(box, box.portsTo(uppers).length);
    const counts = own.map((box) => uplinks.get(box)!).sort((a, b) => b - a);
    return { lowers: own, uppers, usualUplinks: commonest(counts)?.value ?? 0 };
  });
  const blockOf = new Map(
    blocks.flatMap((block) => [...block.lowers, ...block.uppers].map((box) => [box, block])),
  );
  return { tier, lowers, blocks, hasPods, blockOf, uplinks };
}

/** Spines and cores only join other switches, though a few may carry a management server. */
function areBare(uppers: readonly Box[]): boolean {
  return !most(uppers, ({ hostPorts }) => hostPorts.length > 0);
}

/** Switches that are mostly cabled to their own tier are a group of a dragonfly, or a ring, and no tier of a tree. */
function areJoinedSideways(boxes: readonly Box[]): boolean {
  return most(boxes, (box) => box.neighboursIn(box.tier).length > 0);
}

/**
 * In a dragonfly whose hosts are mostly off, the empty switches of a group pass for spines, but each has several
 * cables to the others. One stray cable between two of three spines makes no clique.
 */
function isClique(uppers: readonly Box[]): boolean {
  return uppers.length >= QUORUM && most(uppers, (upper) => upper.portsTo(uppers).length > 1);
}

/** Any fabric has a few switches around one or two others. They are a pod only if they are many, or the hosts are theirs. */
const isPod = memoized(({ lowers, uppers, usualUplinks }: Block): boolean => {
  const isChain = uppers.length === 1 && lowers.length < QUORUM;
  if (isClique(uppers) || isChain) return false;
  if (usualUplinks > 1) return lowers.length > QUORUM || areBare(uppers);
  return areBare(uppers) && areFilledAlike(lowers);
});

/** One uplink each is no pattern, so a star is a pod only if more than a quorum of its leaves are about equally full. */
function areFilledAlike(leaves: readonly Box[]): boolean {
  const loads = leaves.map(({ hostPorts }) => hostPorts.length).sort((a, b) => b - a);
  return loads[QUORUM] >= NEARLY_ALL * loads[0];
}

/** Leaves with fewer uplinks than their pod has spines each leave out some, in turn. */
function takesTurns(box: Box, block: Block, { tier, uplinks }: Level): boolean {
  const isUsual = uplinks.get(box) === block.usualUplinks && block.usualUplinks >= QUORUM;
  return isUsual && 2 * box.neighboursIn(tier + 1).length > block.uppers.length &&
    block.lowers.length > QUORUM;
}

/** Whether most switches keep to their block, and share most of it with others. */
function arePodsReal(level: Level): boolean {
  const { tier, lowers, blockOf } = level;
  const keepsToBlock = (box: Box): boolean =>
    box.neighboursIn(tier + 1).every((upper) => blockOf.get(upper) === blockOf.get(box));
  const fillsBlock = (box: Box): boolean => {
    const block = blockOf.get(box)!;
    if (tier === 0 && !isPod(block)) return false;
    if (box.neighboursIn(tier + 1).length === block.uppers.length) return block.lowers.length > 1;
    return takesTurns(box, block, level);
  };
  const plain = lowers.filter(keepsToBlock);
  const crossing = lowers.length - plain.length;
  return crossing <= Math.max(MOST_CROSSING.count, MOST_CROSSING.share * lowers.length) &&
    2 * plain.filter(fillsBlock).length >= lowers.length;
}

function isTiered(members: readonly Box[], tier: number): boolean {
  const sideways = countCables(members, tier) / 2;
  const upwards = countCables(members, tier + 1);
  if (tier > 0 && areJoinedSideways(members)) return false;
  return upwards > 0 && sideways <= MOST_SIDEWAYS_PER_UPLINK * upwards;
}

/** Without pods there is still a tree, if most lower switches have as many uplinks and the upper ones only join them. */
function podlessLevel(tier: number, lowers: readonly Box[], uppers: readonly Box[]): Level[] {
  const norm = normOf(lowers.map((box) => box.portsToTier(tier + 1).length));
  const isRegular = norm && norm.value > 1 && norm.agreeing > QUORUM &&
    norm.agreeing >= CLEAR_MAJORITY * norm.compared;
  if (!isRegular || areJoinedSideways(uppers) || !areBare(uppers)) return [];
  const across = (box: Box): Box[] => box.neighboursIn(box.tier === tier ? tier + 1 : tier);
  return [levelOf(tier, lowers, connected([...lowers, ...uppers], across), false)];
}

/** From the leaves up, for as long as the fabric is a tree. */
export function levelsOf(boxes: readonly Box[]): Level[] {
  const tiers = Map.groupBy(boxes, ({ tier }) => tier);
  const levels: Level[] = [];
  for (let tier = 0; isTiered(tiers.get(tier) ?? [], tier); tier++) {
    const lowers = tiers.get(tier)!.filter((box) => box.neighboursIn(tier + 1).length > 0);
    const uppers = tiers.get(tier + 1)!.filter((box) => box.neighboursIn(tier).length > 0);
    const level = levelOf(tier, lowers, findPods(lowers, uppers, tier), true);
    if (!arePodsReal(level)) return [...levels, ...podlessLevel(tier, lowers, uppers)];
    levels.push(level);
    // What is above a single pod joins nothing, and may be a leaf without hosts.
    if (level.blocks.length === 1) break;
  }
  return levels;
}
