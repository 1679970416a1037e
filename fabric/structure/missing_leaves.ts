/** Groups of hosts that lack a whole rail: its leaf is absent, or has none of their cables. */
import { type Level, QUORUM } from "./blocks.ts";
import type { Box } from "../cabling/boxes.ts";
import type { Cabling } from "../cabling/cabling.ts";
import { hasPorts, lackedFrom, placeOfLeaves } from "./leaf_place.ts";
import type { ShortHost } from "./missing_adapters.ts";
import type { MissingSwitch } from "./missing_switch.ts";
import { hasDevices, type HostGroup, kinOf, leavesOf } from "./rails.ts";
import type { Vacancy } from "./vacancies.ts";
import { hostSocket } from "./wrong_rails.ts";

/** A group with fewer leaves than its like. */
interface ShortGroup {
  readonly group: HostGroup;
  /** The groups that have the `due` number of leaves. */
  readonly like: readonly HostGroup[];
  readonly due: number;
  /** Those of its like that have all its devices, and so show which it lacks. */
  readonly models: readonly HostGroup[];
  readonly compared: number;
}

/** Hosts of one build have the same adapters, and as many on each leaf. */
function buildOf({ pattern, leaves }: HostGroup): string {
  return `${pattern[0].port.peer!.node.model} ${pattern.length / leaves.length}`;
}

function shortGroupsAmong(groups: readonly HostGroup[]): ShortGroup[] {
  const bySize = Map.groupBy(groups, ({ leaves }) => leaves.length);
  const sizes = [...bySize.keys()].sort((a, b) => bySize.get(b)!.length - bySize.get(a)!.length || a - b);
  return [...bySize].flatMap(([count, asShort]) => {
    const due = sizes.find((size) => size > count && size <= 2 * count);
    if (due === undefined) return [];
    const like = bySize.get(due)!;
    if (asShort.length > like.length || like.flatMap(({ models }) => models).length < QUORUM) return [];
    const likeKinds = new Set(like.flatMap(({ kinds }) => [...kinds]));
    const kin = asShort.filter(({ kinds }) => [...kinds].some((kind) => likeKinds.has(kind)));
    // Half of the rails make another design, unless one group alone has one of two.
    if (2 * count === due && (count > 1 || kin.length > 1)) return [];
    const lacksLittle = 4 * (due - count) <= due;
    return asShort.flatMap((group) => {
      const models = like.filter(({ pattern }) => hasDevices(pattern, group.pattern));
      const isLike = kin.includes(group) || (models.length > 0 && lacksLittle);
      return isLike ? { group, like, due, models, compared: like.length + asShort.length } : [];
    });
  });
}

function missingLeaf(
  { group, like, due, models, compared }: ShortGroup,
  level: Level | undefined,
  vacancies: readonly Vacancy[],
): MissingSwitch {
  const count = group.leaves.length;
  const place = level && placeOfLeaves(group, models, due - count, level, vacancies);
  const devices = models.length > 0 ? lackedFrom(group, models[0]).map(({ device }) => device) : [];
  return {
    tier: 0,
    neighbours: [],
    ...place,
    name: place?.vacancy?.name,
    rails: { count, due, agreeing: like.length, compared, group, devices },
    // Hosts with one adapter are common beside hosts with two.
    isCertain: count > 1 || place?.vacancy !== undefined,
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

/** The leaves with the usual uplinks that serve no group of hosts. */
function idleLeaves(
  { lowers, blockOf, uplinks }: Level,
  groups: readonly HostGroup[],
  cabling: Cabling,
): Box[] {
  const serving = new Set(
    groups.filter(({ models }) => models.length >= QUORUM).flatMap(({ leaves }) => leaves),
  );
  return lowers.filter((leaf) => {
    const block = blockOf.get(leaf)!;
    const isOrdinary = block.lowers.length > 1 && 4 * uplinks.get(leaf)! >= 3 * block.usualUplinks;
    return isOrdinary && !serving.has(leaf) &&
      leaf.hostPorts.filter((port) => cabling.hostAt(port)).length < QUORUM;
  });
}

/** `groups` have leaves of their own. */
export function findMissingRails(
  groups: readonly HostGroup[],
  level: Level | undefined,
  vacancies: readonly Vacancy[],
  cabling: Cabling,
): { switches: MissingSwitch[]; hosts: ShortHost[] } {
  const settled = groups.filter(({ models }) => models.length > 1);
  const idle = level ? idleLeaves(level, groups, cabling) : [];
  const switches: MissingSwitch[] = [];
  const hosts: ShortHost[] = [];
  for (const short of [...Map.groupBy(settled, buildOf).values()].flatMap(shortGroupsAmong)) {
    const { group, due } = short;
    const missing = missingLeaf(short, level, vacancies);
    const isForeign = (leaf: Box): boolean => !group.leaves.includes(leaf);
    const blameHosts = (leaves: readonly Box[]): void => {
      if (missing.isCertain) hosts.push(...hostsWithout(leaves.length === 1 ? leaves[0] : undefined, short));
    };
    const complete = kinOf(group).find(({ adapters }) => leavesOf(adapters).length === due);
    if (complete) {
      blameHosts(leavesOf(complete.adapters).filter(isForeign));
      continue;
    }
    const nearby = idle.filter((leaf) => isForeign(leaf) && (missing.block?.lowers.includes(leaf) ?? true));
    // The leaves of groups that are switched off come in whole sets. One that is left over may be the one sought.
    const spare = !hasPorts(missing) && nearby.length % due > 0 ? nearby : [];
    const hasThemNameless = ({ hostPorts }: Box): boolean =>
      hostPorts.filter((port) => !cabling.hostAt(port)).length >= group.models.length;
    if (spare.some(hasThemNameless)) continue;
    if (spare.length === 1) blameHosts(spare);
    else switches.push(missing);
  }
  return { switches, hosts };
}
