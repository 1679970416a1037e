/** Spines and cores that are absent: their block has fewer than the others. */
import { distinct, majority, most } from "../../base/collections.ts";
import type { Block, Level } from "./blocks.ts";
import { NEARLY_ALL, QUORUM } from "./norm.ts";
import type { Box } from "../cabling/boxes.ts";
import type { MissingSwitch } from "./missing_switch.ts";
import { type Neighbour, neighboursLike, type Vacancy } from "./vacancies.ts";

/** Nobody plans a pod with only this share fewer spines than the others, whatever its hosts are for. */
const MOST_LOST_IN_OTHER_ROLE = 1 / 8;

/** The cores that the absent spines of a pod should be cabled to: those that no spine of the pod reaches. */
function neighboursAbove(pod: Block, model: Block, above: Level, vacancies: readonly Vacancy[]): Neighbour[] {
  const groupsOf = ({ uppers }: Block): Block[] =>
    distinct(uppers.flatMap((box) => above.blockOf.get(box) ?? []));
  const reached = groupsOf(pod);
  const unreached = groupsOf(model).filter((group) => !reached.includes(group));
  const groups = unreached.length === 0 && reached.length === 1 ? reached : unreached;
  return groups.flatMap((group) => {
    const [vacancy, ...others] = vacancies.filter(({ block, tier }) =>
      block === group && tier === above.tier
    );
    if (vacancy && others.length === 0) return vacancy.neighbours;
    const limit = Math.ceil(group.usualUplinks / group.uppers.length);
    return neighboursLike(group.uppers, reached[0]?.uppers ?? [], above.tier, limit);
  });
}

function shapeOf({ uppers, usualUplinks }: Block): string {
  return `${uppers.length} ${usualUplinks}`;
}

/** A core with a host on it can pass for a leaf, but it is cabled to these spines and no others. */
function hasHiddenCore({ lowers }: Block): boolean {
  const { tier } = lowers[0];
  const isCore = ({ cables }: Box): boolean =>
    cables.size > 1 && [...cables.keys()].every((box) => lowers.includes(box));
  return tier > 0 && lowers[0].neighboursIn(tier - 1).some(isCore);
}

/** A storage pod has other hosts, and its own number of spines. */
function isPodOfOtherRole(missing: number, expected: number): boolean {
  return missing > MOST_LOST_IN_OTHER_ROLE * expected;
}

/** A pod with all its leaves may start with half of its spines. */
function startsWithHalf(missing: number, expected: number): boolean {
  return missing > 1 && 2 * missing >= expected;
}

/** A pod that is half built has fewer leaves too: many spines fewer, or as many for each leaf as the full pods have. */
function isHalfBuilt({ lowers, uppers }: Block, usualLowers: number, expected: number): boolean {
  return uppers.length < NEARLY_ALL * expected || uppers.length * usualLowers === lowers.length * expected;
}

/** Whether a block has fewer upper switches than its peers on purpose. */
function isByDesign(block: Block, peers: readonly Block[], roles: ReadonlyMap<Box, string>): boolean {
  const expected = peers[0].uppers.length;
  const missing = expected - block.uppers.length;
  const roleOf = ({ lowers }: Block): string | undefined => majority(lowers.map((box) => roles.get(box)));
  if (!peers.some((other) => roleOf(other) === roleOf(block))) return isPodOfOtherRole(missing, expected);
  const median = peers.map(({ lowers }) => lowers.length).sort((a, b) => a - b)[(peers.length - 1) >> 1];
  return block.lowers.length < median
    ? isHalfBuilt(block, median, expected)
    : startsWithHalf(missing, expected);
}

export function findMissingSpines(
  level: Level,
  above: Level | undefined,
  roles: ReadonlyMap<Box, string>,
  vacancies: readonly Vacancy[],
): MissingSwitch[] {
  const tier = level.tier + 1;
  const blocks = level.hasPods ? level.blocks.filter(({ lowers }) => lowers.length > 0) : [];
  const shapes = [...Map.groupBy(blocks, shapeOf).values()].sort((a, b) => b.length - a.length);
  return shapes.flatMap((alike) => {
    const [{ uppers: { length: count }, usualUplinks }] = alike;
    const peers = shapes.find(([other]) => other.uppers.length > count && other.usualUplinks > usualUplinks);
    if (!peers || (peers.length <= alike.length && blocks.length > 2)) return [];
    const [model] = peers;
    const expected = model.uppers.length;
    const lost = model.usualUplinks - usualUplinks;
    const isSameCabling = Math.abs(lost / (expected - count) - model.usualUplinks / expected) < 1;
    if (!isSameCabling || peers.flatMap(({ lowers }) => lowers).length < QUORUM - 1) return [];
    const hasRoom = (box: Box): boolean =>
      box.emptyPorts.length >= lost && box.neighboursIn(level.tier).length === 0;
    return alike.filter((block) =>
      most(block.lowers, hasRoom) && !hasHiddenCore(block) && !isByDesign(block, peers, roles)
    ).map(
      (block) => {
        const own = vacancies.filter((vacancy) => vacancy.block === block && vacancy.tier === tier);
        const vacancy = own.length === 1 && expected - count === 1 ? own[0] : undefined;
        const below = vacancy?.neighbours ?? neighboursLike(block.lowers, model.lowers, tier, lost);
        const higher = above ? neighboursAbove(block, model, above, vacancies) : [];
        return {
          tier,
          block,
          name: vacancy?.name,
          neighbours: [...below, ...higher],
          pods: { count, expected, agreeing: peers.length, compared: blocks.length },
          isCertain: peers.length > 1 || expected > QUORUM || higher.length > 0,
        };
      },
    );
  });
}
