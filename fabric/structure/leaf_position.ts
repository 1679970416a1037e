/** Where the absent leaves of a group of hosts belong: on which spines, and in which of their ports. */
import { commonest, distinct } from "../../base/collections.ts";
import { type Block, dividesEvenly, type Level } from "./blocks.ts";
import type { Box } from "../cabling/boxes.ts";
import { CLEAR_MAJORITY } from "./norm.ts";
import { hasDevices, type HostCable, type HostGroup, leavesOf } from "./rails.ts";
import { emptyPortsAt, type Neighbour, neighboursLike, type Vacancy } from "./vacancies.ts";

export interface LeafPosition {
  readonly block: Block;
  readonly neighbours: readonly Neighbour[];
  readonly vacancy?: Vacancy;
}

export function hasPorts({ neighbours }: Pick<LeafPosition, "neighbours">): boolean {
  return neighbours.some(({ ports }) => ports.length > 0);
}

/** The adapters of a fuller group that this one has no device for. */
export function lackedFrom({ pattern }: HostGroup, model: HostGroup): HostCable[] {
  return model.pattern.filter((adapter) => !hasDevices(pattern, [adapter]));
}

/** How many ports further along the spines one leaf is than another, if that is the same on most. */
function offsetOf(leaf: Box, other: Box): number | undefined {
  const offsets = leaf.neighboursIn(1).filter((spine) => spine.cables.has(other))
    .map((spine) => spine.cables.get(leaf)![0].number - spine.cables.get(other)![0].number);
  return commonest(offsets)?.value;
}

/** The spines of the absent leaves, by a model whose other leaves have the same spines as the group's. */
function spinesBy(
  group: HostGroup,
  model: HostGroup,
  { blockOf }: Level,
): LeafPosition | undefined {
  const pairs = group.pattern.map((
    { leaf, device },
  ) => [leaf, model.pattern.find((other) => other.device === device)!.leaf]);
  const leaves = leavesOf(lackedFrom(group, model));
  const blocks = distinct(leaves.flatMap((leaf) => blockOf.get(leaf) ?? []));
  if (blocks.length === 0 || pairs.some(([ours, theirs]) => blockOf.get(ours) !== blockOf.get(theirs))) {
    return undefined;
  }
  const offsets = pairs.map(([ours, theirs]) => offsetOf(ours, theirs));
  const offset = commonest(offsets)!;
  const isShifted = blocks.every(dividesEvenly) && offset.value !== undefined &&
    offset.count >= CLEAR_MAJORITY * offsets.length;
  const found = blocks.flatMap(({ uppers }) => uppers).map((box) => {
    const positions = box.portsTo(leaves).map(({ number }) => number + offset.value!);
    const ports = isShifted && !box.isDirector ? emptyPortsAt(box, positions) : [];
    return { box, ports, fits: ports.length === positions.length };
  });
  const isPattern = found.every(({ fits }) => fits);
  return {
    block: blocks[0],
    neighbours: found.map(({ box, ports }) => ({ box, ports: isPattern ? ports : [] })),
  };
}

/** The spines that all the group's leaves share, with the ports that the spines of another pod use and they do not. */
function ownSpines(
  { leaves }: HostGroup,
  missing: number,
  { blockOf, blocks }: Level,
): LeafPosition | undefined {
  const [block, ...others] = distinct(leaves.map((leaf) => blockOf.get(leaf)));
  if (!block || others.length > 0) return undefined;
  const fuller = blocks.find((other) => other.lowers.length > block.lowers.length && dividesEvenly(other));
  const limit = missing * Math.ceil(block.usualUplinks / block.uppers.length);
  return { block, neighbours: neighboursLike(block.uppers, fuller?.uppers ?? [], 0, limit) };
}

/** `models` are groups with the same devices and `missing` more leaves. */
export function positionOfLeaves(
  group: HostGroup,
  models: readonly HostGroup[],
  missing: number,
  level: Level,
  vacancies: readonly Vacancy[],
): LeafPosition | undefined {
  const byModels = models.flatMap((model) => spinesBy(group, model, level) ?? []);
  const located = byModels.find(hasPorts);
  const position = located ?? byModels.at(0) ?? ownSpines(group, missing, level);
  if (!position || missing > 1) return position;
  const inBlock = vacancies.filter(({ tier, block }) => tier === 0 && block === position.block);
  const ports = new Set(located?.neighbours.flatMap(({ ports }) => ports));
  const fits = ({ neighbours, between }: Vacancy): boolean => {
    if (located) return neighbours.some((neighbour) => ports.has(neighbour.ports[0]));
    return (inBlock.length === 1 && between.length > 1) ||
      between.some((leaf) => group.leaves.includes(leaf));
  };
  const vacancy = inBlock.find(fits);
  return vacancy ? { block: position.block, neighbours: vacancy.neighbours, vacancy } : position;
}
