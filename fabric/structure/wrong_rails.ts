/** Adapters that are on another leaf than the same device of their peers. */
import { most } from "../../base/collections.ts";
import { QUORUM, type Support } from "./norm.ts";
import type { Box } from "../cabling/boxes.ts";
import type { ExpectedEnd } from "./missing_cables.ts";
import { portAt } from "./port_patterns.ts";
import { hasDevices, type Host, type HostCable, type HostGroup, isIn, leavesOf, peersIn } from "./rails.ts";

/** Half of the hosts with two cables agree even if nobody cares which goes where, so this share of them must. */
const AGREEMENT_OF_TWO_RAILS = 0.8;
/** So many hosts in all show the rails of a group that is too small to show its own. */
const WIDE_QUORUM = 2 * QUORUM;

/** Its support is the hosts of its group that have that device on that leaf. */
export interface WrongRail extends Support {
  readonly host: Host;
  readonly adapter: HostCable;
  /** Where it belongs. */
  readonly home: ExpectedEnd;
  /** Its leaf serves the same device, but of another group of hosts. */
  readonly isSameRail: boolean;
}

/** What is left of two lists of adapters, once those on the same leaves are paired off. */
function unpaired(
  adapters: readonly HostCable[],
  pattern: readonly HostCable[],
): { extra: HostCable[]; open: HostCable[] } {
  const open = [...pattern];
  const extra = adapters.filter(({ leaf }) => {
    const index = open.findIndex((other) => other.leaf === leaf);
    if (index >= 0) open.splice(index, 1);
    return index < 0;
  });
  return { extra, open };
}

/** When a card dies, the driver gives its number to the next: the devices are the first ones, and still in order. */
function isRenumbered(adapters: readonly HostCable[], pattern: readonly HostCable[]): boolean {
  let next = 0;
  return adapters.length < pattern.length && adapters.every(({ device, leaf }, index) => {
    next = pattern.findIndex((other, place) => place >= next && other.leaf === leaf) + 1;
    return next > 0 && device === pattern[index].device;
  });
}

export interface Departure {
  /** Each adapter that is out of place, and the pattern's adapter whose place it should have. */
  readonly moved: readonly [adapter: HostCable, model: HostCable][];
  /** The pattern's adapters that the host has nothing for. */
  readonly lacking: readonly HostCable[];
}

/** By device where the host's are called as the pattern's are, and otherwise by leaf alone. */
export function departureOf({ adapters }: Host, pattern: readonly HostCable[]): Departure {
  const isNamedAlike = adapters.every(({ device }) => device) && hasDevices(pattern, adapters);
  if (isNamedAlike && !isRenumbered(adapters, pattern)) {
    const modelOf = ({ device }: HostCable): HostCable => pattern.find((other) => other.device === device)!;
    return {
      moved: adapters.filter((adapter) => !isIn(pattern, adapter)).map((
        adapter,
      ) => [adapter, modelOf(adapter)]),
      lacking: pattern.filter((model) => !hasDevices(adapters, [model])),
    };
  }
  const { extra, open } = unpaired(adapters, pattern);
  if (extra.length === 1 && open.length === 1) return { moved: [[extra[0], open[0]]], lacking: [] };
  return { moved: [], lacking: extra.length === 0 ? open : [] };
}

/** The port of a leaf with the number that a host has on its other leaves, if the group is cabled that way. */
export function hostEnd({ adapters }: Host, { models, leaves, pattern }: HostGroup, box: Box): ExpectedEnd {
  const numbersOf = (own: readonly HostCable[]): Set<number> => new Set(own.map(({ port }) => port.number));
  const [number, ...others] = numbersOf(adapters.filter((adapter) => isIn(pattern, adapter)));
  const isAligned = leaves.length === pattern.length &&
    most(models, (host) => numbersOf(host.adapters).size === 1);
  return { box, port: isAligned && number && others.length === 0 ? portAt(box, number) : undefined };
}

function judgedHosts(group: HostGroup): Host[] {
  return peersIn(group).filter(({ adapters }) => 2 * adapters.length > group.pattern.length);
}

function wrongIn(group: HostGroup, railsOf: ReadonlyMap<Box, readonly HostCable[]>): WrongRail[] {
  const hosts = judgedHosts(group);
  // Where a leaf has another device of each rack, a host with a pattern all of its own is of a rack that is mostly off.
  const sharesLeaves = most(
    group.pattern,
    ({ leaf, device }) =>
      railsOf.get(leaf)!.some((other) => other.device !== device && !group.pattern.includes(other)),
  );
  const isOfGroup = ({ adapters }: Host): boolean =>
    !sharesLeaves || adapters.some((adapter) => isIn(group.pattern, adapter));
  return hosts.filter(isOfGroup).flatMap((host) =>
    departureOf(host, group.pattern).moved.map(([adapter, model]) => ({
      host,
      adapter,
      home: hostEnd(host, group, model.leaf),
      isSameRail: !group.leaves.includes(adapter.leaf) && adapter.device !== "" &&
        isIn(railsOf.get(adapter.leaf) ?? [], adapter),
      agreeing: hosts.filter(({ adapters }) => isIn(adapters, model)).length,
      compared: hosts.length,
    }))
  );
}

export function areSwapped(a: WrongRail, b: WrongRail): boolean {
  return a.adapter.leaf === b.home.box && b.adapter.leaf === a.home.box;
}

/** What is wrong in groups of one role, as far as their hosts show rails to be the rule. */
function wrongAmong(
  groups: readonly HostGroup[],
  railsOf: ReadonlyMap<Box, readonly HostCable[]>,
): WrongRail[] {
  const verdicts = groups.map((group) => {
    const wrong = wrongIn(group, railsOf);
    const compared = judgedHosts(group).length;
    return { wrong, compared, healthy: compared - new Set(wrong.map(({ host }) => host)).size };
  });
  const healthyInAll = verdicts.reduce((sum, { healthy }) => sum + healthy, 0);
  const share = healthyInAll / verdicts.reduce((sum, { compared }) => sum + compared, 0);
  const isRule = groups[0].leaves.length > 2
    ? share > 0.5
    : share > AGREEMENT_OF_TWO_RAILS && healthyInAll >= WIDE_QUORUM;
  const isClear = ({ healthy, compared }: { healthy: number; compared: number }): boolean =>
    2 * healthy > compared && (healthy >= QUORUM || healthyInAll >= WIDE_QUORUM);
  return isRule ? verdicts.filter(isClear).flatMap(({ wrong }) => wrong) : [];
}

/** When a leaf is full, the next host goes to the next leaf of that rail. */
function hasRoomAtHome({ host, home: { box, port }, compared }: WrongRail): boolean {
  if (port) return !port.peer;
  const load = box.hostPorts.length;
  const isLighter = leavesOf(host.adapters).some((leaf) => leaf.hostPorts.length > load);
  return isLighter && load < compared && box.emptyPorts.length > 0;
}

/** `groups` have leaves of their own. */
export function findWrongRails(groups: readonly HostGroup[]): WrongRail[] {
  const railed = groups.filter(({ leaves, models }) => leaves.length > 1 && models.length > 1);
  const railsOf = Map.groupBy(railed.flatMap(({ pattern }) => pattern), ({ leaf }) => leaf);
  const byRole = Map.groupBy(railed, ({ leaves, roles }) => [leaves.length > 2, ...roles].join());
  const wrong = [...byRole.values()].flatMap((alike) => wrongAmong(alike, railsOf));
  const byLeaf = Map.groupBy(wrong, ({ adapter }) => adapter.leaf);
  const isSwapped = (one: WrongRail): boolean =>
    byLeaf.get(one.home.box)?.some((other) => areSwapped(one, other)) ?? false;
  return wrong.filter((one) => !one.isSameRail || isSwapped(one) || hasRoomAtHome(one))
    .sort((a, b) => a.host.index - b.host.index);
}
