/** Hosts with fewer adapters than their peers. */
import { memoized, tally } from "../../base/collections.ts";
import type { Box } from "../cabling/boxes.ts";
import type { Cabling } from "../cabling/cabling.ts";
import type { ExpectedEnd } from "./missing_cables.ts";
import { hasDevices, type Host, type HostCable, type HostGroup, peersIn } from "./rails.ts";
import { type Deviation, type Norm, normOf, QUORUM } from "./norm.ts";
import { departureOf, hostEnd } from "./wrong_rails.ts";

/** An adapter that a host lacks, as far as anything is known of it. */
export interface MissingAdapter {
  readonly device?: string;
  readonly end?: ExpectedEnd;
}

export interface ShortHost extends Deviation {
  readonly host: Host;
  readonly lacking: readonly MissingAdapter[];
}

/** How many adapters a set of peers have. */
interface HostNorm extends Norm<number> {
  readonly byCount: ReadonlyMap<number, readonly Host[]>;
}

/** Up to so many storage or management servers need not be alike. */
const HANDFUL = 8;
/** More than this share of some hosts are a build of their own, and no accident. */
const OWN_BUILD = 1 / 4;
/** So many hosts, or this share of them, may each have lost half of their adapters by accident. */
const MOST_HALVED = { count: 2, share: 1 / 20 };

function hostNormOf(hosts: readonly Host[]): HostNorm | undefined {
  const countOf = ({ adapters }: Host): number => adapters.length;
  const norm = normOf(hosts.map(countOf));
  return norm && { ...norm, byCount: Map.groupBy(hosts, countOf) };
}

/** A login node has one adapter where a GPU server has four. To lack so many, a host must be named as they are, and rare. */
function isOtherBuild({ adapters: { length }, role }: Host, { value, byCount, compared }: HostNorm): boolean {
  const asShort = byCount.get(length)?.length ?? 0;
  const isCommon = asShort > OWN_BUILD * compared;
  if (2 * length > value) return value - length > 1 && asShort >= QUORUM && isCommon;
  const isNamedByRole = /\p{L}/u.test(role);
  return !isNamedByRole || isCommon || asShort > Math.max(MOST_HALVED.count, MOST_HALVED.share * compared);
}

/** The adapters on a leaf that may be any host's: those without a host's name, or with one that no other has. */
export function namelessCounter(hosts: readonly Host[], cabling: Cabling): (leaf: Box) => number {
  const known = new Set(
    hosts.filter(({ adapters }) => adapters.length > 1).flatMap(({ adapters }) =>
      adapters.map(({ port }) => port)
    ),
  );
  const isPlaceholder = (name?: string): boolean => name === undefined || !/\d/.test(name);
  return memoized((leaf: Box) =>
    leaf.hostPorts.filter((port) => !known.has(port) && isPlaceholder(cabling.hostAt(port)?.host)).length
  );
}

/** By the pattern of its group where that tells, and otherwise by the devices of a host of its role. */
function lackingIn(host: Host, group: HostGroup | undefined, model: Host): MissingAdapter[] {
  const missing = model.adapters.length - host.adapters.length;
  const isAbsent = (adapter: HostCable): boolean => !hasDevices(host.adapters, [adapter]);
  const placed = group ? departureOf(host, group.pattern).lacking : [];
  if (group && placed.length === missing) {
    const isNamedAlike = hasDevices(group.pattern, host.adapters);
    return placed.map((adapter) => ({
      device: isNamedAlike && isAbsent(adapter) ? adapter.device : undefined,
      end: hostEnd(host, group, adapter.leaf),
    }));
  }
  const absent = model.adapters.filter(isAbsent);
  if (absent.length === missing) return absent.map(({ device }) => ({ device }));
  return Array.from({ length: missing }, () => ({}));
}

/** Whether some of the hosts are too many for each to have a build of its own. */
export function mustBeAlike(some: readonly Host[], all: readonly Host[]): boolean {
  return some.length > HANDFUL || some.length > OWN_BUILD * all.length;
}

/** The norm of each role. A handful of storage or management servers need not be alike, and have none. */
function normsByRole(hosts: readonly Host[]): Map<string, HostNorm | undefined> {
  const judged = [...Map.groupBy(hosts, ({ role }) => role)].filter(([, own]) => mustBeAlike(own, hosts));
  return new Map(judged.map(([role, own]) => [role, hostNormOf(own)]));
}

/** `railed` are the groups that have leaves of their own. */
export function findShortHosts(
  groups: readonly HostGroup[],
  railed: ReadonlySet<HostGroup>,
  cabling: Cabling,
): ShortHost[] {
  const hosts = groups.flatMap((group) => group.hosts).sort((a, b) => a.index - b.index);
  const byRole = normsByRole(hosts);
  const namelessOn = namelessCounter(hosts, cabling);
  const hasNameless = cabling.boxes.some((box) => namelessOn(box) > 0);
  // A host that nobody has named has an adapter on every leaf of its group, and one that is named in part does not.
  const mayBeNameless = ({ end }: MissingAdapter, group: HostGroup): boolean => {
    if (!end) return hasNameless;
    if (end.port) return end.port.peer !== undefined && namelessOn(end.box) > 0;
    const lacked = tally(
      peersIn(group).flatMap((host) => departureOf(host, group.pattern).lacking.map(({ leaf }) => leaf)),
    );
    const wholeHosts = group.leaves.filter((leaf) => leaf !== end.box)
      .map((leaf) => Math.max(0, namelessOn(leaf) - (lacked.get(leaf) ?? 0)));
    return namelessOn(end.box) > (wholeHosts.length > 0 ? Math.min(...wholeHosts) : 0);
  };

  return groups.flatMap((group) => {
    const local = hostNormOf(peersIn(group));
    return group.hosts.flatMap((host): ShortHost[] => {
      // Where a whole group has fewer, it is another model, or its leaf is missing.
      if (group.models.length > 1 && group.models.includes(host)) return [];
      const count = host.adapters.length;
      const isJudgedByGroup = group.roles.has(host.role) &&
        (byRole.has(host.role) || group.leaves.length > 2);
      const wide = byRole.get(host.role);
      const isSame = wide?.value === local?.value;
      const norm = [isJudgedByGroup && !isSame ? local : undefined, wide]
        .find((norm) => norm && norm.value > count);
      if (!norm || isOtherBuild(host, norm)) return [];
      const { value: expected, byCount, agreeing, compared } = norm;
      const [model] = byCount.get(expected)!;
      const lacking = lackingIn(host, railed.has(group) ? group : undefined, model)
        .filter((one) => !mayBeNameless(one, group));
      return lacking.length > 0 ? [{ host, count, expected, agreeing, compared, lacking }] : [];
    });
  }).sort((a, b) => a.host.index - b.host.index);
}
