/** Spines and cores that are absent: their block has fewer than the others. */
import { distinct } from "../../base/collections.ts";
import { majority, most } from "../cabling/likeness.ts";
import { type Block, type Level, QUORUM } from "./blocks.ts";
import type { Box } from "../cabling/boxes.ts";
import type { MissingSwitch } from "./missing_switch.ts";
import { type Neighbour, neighboursLike, type Vacancy } from "./vacancies.ts";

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

/** A pod that is half built has fewer leaves too, and a storage pod has other hosts. */
function isByDesign(block: Block, like: readonly Block[], kinds: ReadonlyMap<Box, string>): boolean {
  const due = like[0].uppers.length;
  const missing = due - block.uppers.length;
  const kindOf = ({ lowers }: Block): string | undefined => majority(lowers.map((box) => kinds.get(box)));
  if (!like.some((other) => kindOf(other) === kindOf(block))) return 8 * missing > due;
  const size = like.map(({ lowers }) => lowers.length).sort((a, b) => a - b)[(like.length - 1) >> 1];
  if (block.lowers.length >= size) return missing > 1 && 2 * missing >= due;
  return 4 * missing > due || block.uppers.length * size === block.lowers.length * due;
}

export function findMissingSpines(
  level: Level,
  above: Level | undefined,
  kinds: ReadonlyMap<Box, string>,
  vacancies: readonly Vacancy[],
): MissingSwitch[] {
  const tier = level.tier + 1;
  const blocks = level.hasPods ? level.blocks.filter(({ lowers }) => lowers.length > 0) : [];
  const shapes = [...Map.groupBy(blocks, shapeOf).values()].sort((a, b) => b.length - a.length);
  return shapes.flatMap((alike) => {
    const [{ uppers: { length: count }, usualUplinks }] = alike;
    const like = shapes.find(([other]) => other.uppers.length > count && other.usualUplinks > usualUplinks);
    if (!like || (like.length <= alike.length && blocks.length > 2)) return [];
    const [model] = like;
    const due = model.uppers.length;
    const lost = model.usualUplinks - usualUplinks;
    const isSameCabling = Math.abs(lost / (due - count) - model.usualUplinks / due) < 1;
    if (!isSameCabling || like.flatMap(({ lowers }) => lowers).length < QUORUM - 1) return [];
    const hasRoom = (box: Box): boolean =>
      box.emptyPorts.length >= lost && box.neighboursIn(level.tier).length === 0;
    return alike.filter((block) =>
      most(block.lowers, hasRoom) && !hasHiddenCore(block) && !isByDesign(block, like, kinds)
    ).map(
      (block) => {
        const own = vacancies.filter((vacancy) => vacancy.block === block && vacancy.tier === tier);
        const vacancy = own.length === 1 && due - count === 1 ? own[0] : undefined;
        const below = vacancy?.neighbours ?? neighboursLike(block.lowers, model.lowers, tier, lost);
        const higher = above ? neighboursAbove(block, model, above, vacancies) : [];
        return {
          tier,
          block,
          name: vacancy?.name,
          neighbours: [...below, ...higher],
          pods: { count, due, agreeing: like.length, compared: blocks.length },
          isCertain: like.length > 1 || due > QUORUM || vacancy !== undefined || higher.length > 0,
        };
      },
    );
  });
}
