/** Groups of hosts that lack a whole rail: its leaf is absent, or has none of their cables. */
import type { Level } from "./blocks.ts";
import { expectedAbove, NEARLY_ALL, QUORUM } from "./norm.ts";
import type { Box } from "../cabling/boxes.ts";
import type { Cabling } from "../cabling/cabling.ts";
import { hasPorts, lackedFrom, positionOfLeaves } from "./leaf_position.ts";
import type { ShortHost } from "./missing_adapters.ts";
import type { MissingSwitch } from "./missing_switch.ts";
import { hasDevices, type HostGroup, leavesOf, peersIn } from "./rails.ts";
import type { Vacancy } from "./vacancies.ts";
import { hostEnd } from "./wrong_rails.ts";

/** A group with fewer leaves than its peers. */
interface ShortGroup {
  readonly group: HostGroup;
  /** The groups that have the `expected` number of leaves. */
  readonly peers: readonly HostGroup[];
  readonly expected: number;
  /** Those of its peers that have all its devices, and so show which it lacks. */
  readonly models: readonly HostGroup[];
  readonly compared: number;
}

/** Hosts of one build have the same adapters, and as many on each leaf. */
function buildOf({ pattern, leaves }: HostGroup): string {
  return `${pattern[0].port.peer!.node.model} ${pattern.length / leaves.length}`;
}

/** Half of the rails make another design, unless one group alone has one of two. */
function isHalfBuild(count: number, expected: number, shortGroups: number): boolean {
  return 2 * count === expected && (count > 1 || shortGroups > 1);
}

function shortGroupsAmong(groups: readonly HostGroup[]): ShortGroup[] {
  const bySize = Map.groupBy(groups, ({ leaves }) => leaves.length);
  return [...bySize].flatMap(([count, asShort]) => {
    const expected = expectedAbove(count, bySize);
    if (expected === undefined) return [];
    const peers = bySize.get(expected)!;
    if (asShort.length > peers.length || peers.flatMap(({ models }) => models).length < QUORUM) return [];
    const peerRoles = new Set(peers.flatMap(({ roles }) => [...roles]));
    const inRole = asShort.filter(({ roles }) => [...roles].some((role) => peerRoles.has(role)));
    if (isHalfBuild(count, expected, inRole.length)) return [];
    return asShort.flatMap((group) => {
      const models = peers.filter(({ pattern }) => hasDevices(pattern, group.pattern));
      // Hosts with other names are peers too, if they have the same devices and nearly all the rails.
      const isPeer = inRole.includes(group) || (models.length > 0 && count >= NEARLY_ALL * expected);
      return isPeer ? { group, peers, expected, models, compared: peers.length + asShort.length } : [];
    });
  });
}

function missingLeaf(
  { group, peers, expected, models, compared }: ShortGroup,
  level: Level | undefined,
  vacancies: readonly Vacancy[],
): MissingSwitch {
  const count = group.leaves.length;
  const position = level && positionOfLeaves(group, models, expected - count, level, vacancies);
  const devices = models.length > 0 ? lackedFrom(group, models[0]).map(({ device }) => device) : [];
  return {
    tier: 0,
    neighbours: [],
    ...position,
    name: position?.vacancy?.name,
    rails: { count, expected, agreeing: peers.length, compared, group, devices },
    // Hosts with one adapter are common beside hosts with two.
    isCertain: count > 1 || position?.vacancy !== undefined,
  };
}

/** The hosts of a group, where the leaf is there but their cables to it are not. */
function hostsWithout(leaf: Box | undefined, { group, peers, models }: ShortGroup): ShortHost[] {
  const expected = peers[0].pattern.length;
  const hosts = peersIn(group).filter(({ adapters }) => adapters.length === group.pattern.length);
  const agreeing = peers.flatMap((other) => other.models).length;
  const devices = models.length > 0 ? lackedFrom(group, models[0]) : [];
  return hosts.map((host) => ({
    host,
    count: host.adapters.length,
    expected,
    agreeing,
    compared: agreeing + hosts.length,
    lacking: Array.from({ length: expected - host.adapters.length }, (_, index) => ({
      device: devices[index]?.device,
      end: leaf && hostEnd(host, group, leaf),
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
    const isOrdinary = block.lowers.length > 1 && uplinks.get(leaf)! >= NEARLY_ALL * block.usualUplinks;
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
    const { group, expected } = short;
    const missing = missingLeaf(short, level, vacancies);
    const isForeign = (leaf: Box): boolean => !group.leaves.includes(leaf);
    const blameHosts = (leaves: readonly Box[]): void => {
      const leaf = leaves.length === 1 ? leaves[0] : undefined;
      // A leaf that is cabled to the spines and serves no host is what hosts with one of two rails lack.
      if (missing.isCertain || leaf?.hostPorts.length === 0) hosts.push(...hostsWithout(leaf, short));
    };
    const complete = peersIn(group).find(({ adapters }) => leavesOf(adapters).length === expected);
    if (complete) {
      blameHosts(leavesOf(complete.adapters).filter(isForeign));
      continue;
    }
    const nearby = idle.filter((leaf) => isForeign(leaf) && (missing.block?.lowers.includes(leaf) ?? true));
    // The leaves of groups that are switched off come in whole sets. One that is left over may be the one sought.
    const spare = !hasPorts(missing) && nearby.length % expected > 0 ? nearby : [];
    const hasThemNameless = ({ hostPorts }: Box): boolean =>
      hostPorts.filter((port) => !cabling.hostAt(port)).length >= group.models.length;
    if (spare.some(hasThemNameless)) continue;
    if (spare.length === 1) blameHosts(spare);
    else switches.push(missing);
  }
  return { switches, hosts };
}
