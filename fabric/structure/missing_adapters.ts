/** Hosts with fewer adapters than their like. */
import { commonest, memoized, tally } from "../../base/collections.ts";
import { QUORUM } from "./blocks.ts";
import type { Box } from "../cabling/boxes.ts";
import type { Cabling } from "../cabling/cabling.ts";
import type { Socket } from "./missing_cables.ts";
import { type Adapter, hasDevices, type Host, type HostGroup, kinOf } from "./rails.ts";
import type { Comparison } from "./uplinks.ts";
import { departureOf, hostSocket } from "./wrong_rails.ts";

/** An adapter that a host lacks, as far as anything is known of it. */
export interface MissingAdapter {
  readonly device?: string;
  readonly socket?: Socket;
}

export interface ShortHost extends Comparison {
  readonly host: Host;
  readonly lacking: readonly MissingAdapter[];
}

/** What a set of like hosts have. */
interface Norm {
  readonly model: Host;
  readonly agreeing: number;
  readonly byCount: ReadonlyMap<number, readonly Host[]>;
  readonly compared: number;
}

const HANDFUL = 8;

function normOf(hosts: readonly Host[]): Norm | undefined {
  const { value, count } = commonest(hosts.map(({ adapters }) => adapters.length))!;
  if (count < QUORUM || 2 * count <= hosts.length) return undefined;
  const byCount = Map.groupBy(hosts, ({ adapters }) => adapters.length);
  return { model: byCount.get(value)![0], agreeing: count, byCount, compared: hosts.length };
}

/** A login node has one adapter where a GPU server has four. To lack so many, a host must be named as they are, and rare. */
function isOtherModel({ adapters: { length }, kind }: Host, { model, byCount, compared }: Norm): boolean {
  const due = model.adapters.length;
  const asShort = byCount.get(length)?.length ?? 0;
  if (2 * length > due) return due - length > 1 && asShort >= QUORUM && 4 * asShort > compared;
  return !/\p{L}/u.test(kind) || asShort > Math.max(2, compared / 20) || 4 * asShort > compared;
}

/** The adapters on a leaf that may be any host's: those without a host's name, or with one that no other has. */
function namelessCounter(hosts: readonly Host[], cabling: Cabling): (leaf: Box) => number {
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

/** By the pattern of its group where that tells, and otherwise by the devices of a host of its kind. */
function lackingIn(host: Host, group: HostGroup | undefined, model: Host): MissingAdapter[] {
  const missing = model.adapters.length - host.adapters.length;
  const isAbsent = (adapter: Adapter): boolean => !hasDevices(host.adapters, [adapter]);
  const placed = group ? departureOf(host, group.pattern).lacking : [];
  if (group && placed.length === missing) {
    const isNamedAlike = hasDevices(group.pattern, host.adapters);
    return placed.map((adapter) => ({
      device: isNamedAlike && isAbsent(adapter) ? adapter.device : undefined,
      socket: hostSocket(host, group, adapter.leaf),
    }));
  }
  const absent = model.adapters.filter(isAbsent);
  if (absent.length === missing) return absent.map(({ device }) => ({ device }));
  return Array.from({ length: missing }, () => ({}));
}

/** The norm of each kind of host. A handful of storage or management servers need not be alike, and have none. */
function normsByKind(hosts: readonly Host[]): Map<string, Norm | undefined> {
  const kinds = [...Map.groupBy(hosts, ({ kind }) => kind)];
  const judged = kinds.filter(([, own]) => own.length > HANDFUL || 4 * own.length > hosts.length);
  return new Map(judged.map(([kind, own]) => [kind, normOf(own)]));
}

/** `railed` are the groups that have leaves of their own. */
export function findShortHosts(
  groups: readonly HostGroup[],
  railed: ReadonlySet<HostGroup>,
  cabling: Cabling,
): ShortHost[] {
  const hosts = groups.flatMap((group) => group.hosts).sort((a, b) => a.index - b.index);
  const ofKind = normsByKind(hosts);
  const namelessOn = namelessCounter(hosts, cabling);
  const hasNameless = cabling.boxes.some((box) => namelessOn(box) > 0);
  // A host that nobody has named has an adapter on every leaf of its group, and one that is named in part does not.
  const mayBeNameless = ({ socket }: MissingAdapter, group: HostGroup): boolean => {
    if (!socket) return hasNameless;
    if (socket.port) return socket.port.peer !== undefined && namelessOn(socket.box) > 0;
    const lacked = tally(
      kinOf(group).flatMap((host) => departureOf(host, group.pattern).lacking.map(({ leaf }) => leaf)),
    );
    const wholeHosts = group.leaves.filter((leaf) => leaf !== socket.box)
      .map((leaf) => Math.max(0, namelessOn(leaf) - (lacked.get(leaf) ?? 0)));
    return namelessOn(socket.box) > (wholeHosts.length > 0 ? Math.min(...wholeHosts) : 0);
  };

  return groups.flatMap((group) => {
    const local = normOf(kinOf(group));
    return group.hosts.flatMap((host): ShortHost[] => {
      // Where a whole group has fewer, it is another model, or its leaf is missing.
      if (group.models.length > 1 && group.models.includes(host)) return [];
      const count = host.adapters.length;
      const isJudgedByGroup = group.kinds.has(host.kind) &&
        (ofKind.has(host.kind) || group.leaves.length > 2);
      const wide = ofKind.get(host.kind);
      const isSame = wide?.model.adapters.length === local?.model.adapters.length;
      const norm = [isJudgedByGroup && !isSame ? local : undefined, wide]
        .find((norm) => norm && norm.model.adapters.length > count);
      if (!norm || isOtherModel(host, norm)) return [];
      const { model, agreeing, compared } = norm;
      const lacking = lackingIn(host, railed.has(group) ? group : undefined, model)
        .filter((one) => !mayBeNameless(one, group));
      return lacking.length > 0
        ? [{ host, count, due: model.adapters.length, agreeing, compared, lacking }]
        : [];
    });
  }).sort((a, b) => a.host.index - b.host.index);
}
