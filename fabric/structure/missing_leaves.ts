/** Groups of hosts that lack a whole rail: its leaf is absent, or has none of their cables. */
import { distinct } from "../../base/collections.ts";
import { commonest, most } from "../topology/likeness.ts";
import { type Block, dividesEvenly, type Level, QUORUM } from "./blocks.ts";
import type { Box, Cabling } from "./boxes.ts";
import type { ShortHost } from "./missing_adapters.ts";
import type { MissingSwitch } from "./missing_switch.ts";
import { type Adapter, hasDevices, type HostGroup, kinOf, leavesOf } from "./rails.ts";
import { emptyPortsAt, type Neighbour, neighboursLike, type Vacancy } from "./vacancies.ts";
import { hostSocket } from "./wrong_rails.ts";

/** A group with fewer leaves than its like. */
interface ShortGroup {
  readonly group: HostGroup;
  readonly like: readonly HostGroup[];
  /** The groups of its like that have all its devices, and so show which it lacks. */
  readonly models: readonly HostGroup[];
  readonly isSameKind: boolean;
  readonly compared: number;
}

/** Hosts of one build have the same adapters, and as many on each leaf. */
function buildOf({ pattern, leaves }: HostGroup): string {
  return `${pattern[0].port.peer!.node.model} ${pattern.length / leaves.length}`;
}

function shortGroupsAmong(groups: readonly HostGroup[]): ShortGroup[] {
  const bySize = Map.groupBy(groups, ({ leaves }) => leaves.length);
  const sizes = [...bySize.keys()].sort((a, b) => bySize.get(b)!.length - bySize.get(a)!.length || a - b);
  return [...bySize].flatMap(([count, alike]) => {
    const due = sizes.find((size) => size > count && size <= 2 * count);
    const like = bySize.get(due ?? 0) ?? [];
    if (like.flatMap(({ models }) => models).length < QUORUM) return [];
    const likeKinds = new Set(like.flatMap(({ kinds }) => [...kinds]));
    const isSameKind = ({ kinds }: HostGroup): boolean => [...kinds].some((kind) => likeKinds.has(kind));
    // Half of the rails, or many groups that have as few, make another design.
    const isHalf = 2 * count === due;
    const kin = alike.filter(isSameKind);
    if (isHalf && (count > 1 || kin.length > 1)) return [];
    if (!isHalf && alike.length > like.length && due! - count > 1) return [];
    return (isHalf ? kin : alike).map((group) => ({
      group,
      like,
      models: like.filter(({ pattern }) => hasDevices(pattern, group.pattern)),
      isSameKind: isSameKind(group),
      compared: like.length + alike.length,
    })).filter(({ isSameKind, models }) =>
      alike.length <= like.length && (isSameKind || (models.length > 0 && 4 * (due! - count) <= due!))
    );
  });
}

function lackedFrom({ pattern }: HostGroup, model: HostGroup): Adapter[] {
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
): { block: Block; neighbours: Neighbour[] } | undefined {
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
    3 * offset.count >= 2 * offsets.length;
  const found = blocks.flatMap(({ uppers }) => uppers).map((box) => {
    const places = box.portsTo(leaves).map(({ number }) => number + offset.value!);
    const ports = isShifted && !box.isDirector ? emptyPortsAt(box, places) : [];
    return { box, ports, fits: ports.length === places.length };
  });
  const isPattern = found.every(({ fits }) => fits);
  return {
    block: blocks[0],
    neighbours: found.map(({ box, ports }) => ({ box, ports: isPattern ? ports : [] })),
  };
}

function missingLeaf(
  short: ShortGroup,
  level: Level | undefined,
  vacancies: readonly Vacancy[],
): MissingSwitch {
  const { group, like, models, compared } = short;
  const { leaves } = group;
  const [count, due] = [leaves.length, like[0].leaves.length];
  const placed = level ? models.flatMap((model) => spinesBy(group, model, level) ?? []) : [];
  const byModel = placed.find(({ neighbours }) => most(neighbours, ({ ports }) => ports.length > 0)) ??
    placed[0];
  const [ownBlock, ...otherBlocks] = distinct(leaves.map((leaf) => level?.blockOf.get(leaf)));
  const block = byModel?.block ?? (otherBlocks.length === 0 ? ownBlock : undefined);
  const inBlock = vacancies.filter((vacancy) => vacancy.tier === 0 && vacancy.block === block);
  const ports = new Set(byModel?.neighbours.flatMap(({ ports }) => ports));
  const vacancy = inBlock.find(({ neighbours, between }) =>
    ports.size > 0
      ? neighbours.some((neighbour) => ports.has(neighbour.ports[0]))
      : (inBlock.length === 1 && between.length > 1) || between.some((leaf) => leaves.includes(leaf))
  );
  const isOne = due - count === 1;
  const devices = models.length > 0 ? lackedFrom(group, models[0]).map(({ device }) => device) : [];
  const byOtherPod = (): Neighbour[] => {
    const otherPod = like.map((other) => level?.blockOf.get(other.leaves[0])).find((other) =>
      other !== block
    );
    const limit = (due - count) * Math.ceil(block!.usualUplinks / block!.uppers.length);
    return neighboursLike(
      block!.uppers,
      otherPod && dividesEvenly(otherPod) ? otherPod.uppers : [],
      0,
      limit,
    );
  };
  return {
    tier: 0,
    block,
    name: isOne ? vacancy?.name : undefined,
    neighbours: (isOne ? vacancy?.neighbours : undefined) ?? byModel?.neighbours ??
      (block ? byOtherPod() : []),
    rails: { count, due, agreeing: like.length, compared, group, devices },
    vacancy,
    isCertain: count > 1 || vacancy !== undefined,
  };
}

/** The hosts of a group, where the leaf is there but their cables to it are not. */
function hostsWithout(leaf: Box | undefined, { group, like, models }: ShortGroup): ShortHost[] {
  const due = like[0].pattern.length;
  const hosts = kinOf(group).filter(({ adapters }) => adapters.length === group.pattern.length);
  const agreeing = like.flatMap((other) => other.models).length;
  const devices = models.length > 0 ? lackedFrom(group, models[0]) : [];
  return hosts.map((host) => ({
    host,
    count: host.adapters.length,
    due,
    agreeing,
    compared: agreeing + hosts.length,
    lacking: Array.from({ length: due - host.adapters.length }, (_, index) => ({
      device: devices[index]?.device,
      socket: leaf && hostSocket(host, group, leaf),
    })),
  }));
}

/** `groups` have leaves of their own. */
export function findMissingRails(
  groups: readonly HostGroup[],
  level: Level | undefined,
  vacancies: readonly Vacancy[],
  { hostAt }: Cabling,
): { switches: MissingSwitch[]; hosts: ShortHost[] } {
  const settled = groups.filter(({ models }) => models.length > 1);
  const serving = new Set(groups.flatMap(({ leaves }) => leaves.length > 1 ? leaves : []));
  const idle = level?.lowers.filter((leaf) => {
    const { lowers, usualUplinks } = level.blockOf.get(leaf)!;
    const isOrdinary = lowers.length > 1 && 4 * level.uplinks.get(leaf)! >= 3 * usualUplinks;
    return isOrdinary && !serving.has(leaf) && leaf.hostPorts.filter(hostAt).length < QUORUM;
  }) ?? [];
  const switches: MissingSwitch[] = [];
  const hosts: ShortHost[] = [];
  for (const short of [...Map.groupBy(settled, buildOf).values()].flatMap(shortGroupsAmong)) {
    const { group, like } = short;
    const due = like[0].leaves.length;
    const missing = missingLeaf(short, level, vacancies);
    const complete = kinOf(group).find(({ adapters }) => leavesOf(adapters).length === due);
    const isLocated = missing.neighbours.some(({ ports }) => ports.length > 0);
    const nearby = idle.filter((leaf) =>
      !isLocated && (!missing.block || missing.block.lowers.includes(leaf))
    );
    // The leaves of groups that are switched off come in whole sets. One that is left over may be the one sought.
    const spare = nearby.length % due > 0 ? nearby : [];
    const present = complete
      ? leavesOf(complete.adapters).filter((leaf) => !group.leaves.includes(leaf))
      : spare;
    const mayBeNameless = !complete &&
      spare.some(({ hostPorts }) => hostPorts.filter((port) => !hostAt(port)).length >= group.models.length);
    if (mayBeNameless) continue;
    if (!complete && spare.length !== 1) switches.push(missing);
    else if (missing.isCertain) {
      hosts.push(...hostsWithout(present.length === 1 ? present[0] : undefined, short));
    }
  }
  return { switches, hosts };
}
