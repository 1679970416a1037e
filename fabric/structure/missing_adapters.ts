/** Hosts with fewer adapters than their like. */
import { memoized } from "../../base/collections.ts";
import { commonest } from "../topology/likeness.ts";
import { QUORUM } from "./blocks.ts";
import type { Box, Cabling } from "./boxes.ts";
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
function namelessCounter(hosts: readonly Host[], { hostAt }: Cabling): (leaf: Box) => number {
  const known = new Set(
    hosts.filter(({ adapters }) => adapters.length > 1).flatMap(({ adapters }) =>
      adapters.map(({ port }) => port)
    ),
  );
  const isPlaceholder = (name?: string): boolean => name === undefined || !/\d/.test(name);
  return memoized((leaf: Box) =>
    leaf.hostPorts.filter((port) => !known.has(port) && isPlaceholder(hostAt(port)?.host)).length
  );
}

/** `railed` are the groups that have leaves of their own. */
export function findShortHosts(
  groups: readonly HostGroup[],
  railed: ReadonlySet<HostGroup>,
  cabling: Cabling,
): ShortHost[] {
  const hosts = groups.flatMap((group) => group.hosts).sort((a, b) => a.index - b.index);
  const ofKind = new Map(
    Array.from(Map.groupBy(hosts, ({ kind }) => kind), ([kind, own]) => [kind, normOf(own)]),
  );
  const namelessOn = namelessCounter(hosts, cabling);
  const hasNameless = cabling.boxes.some((box) => namelessOn(box) > 0);

  const lackingIn = (host: Host, group: HostGroup, model: readonly Adapter[]): MissingAdapter[] => {
    const missing = model.length - host.adapters.length;
    const placed = railed.has(group) ? departureOf(host, group.pattern).lacking : [];
    if (placed.length === missing) {
      const hasDevice = (adapter: Adapter): boolean =>
        adapter.device !== "" && hasDevices(group.pattern, host.adapters) &&
        !hasDevices(host.adapters, [adapter]);
      return placed.map((adapter) => ({
        device: hasDevice(adapter) ? adapter.device : undefined,
        socket: hostSocket(host, group, adapter.leaf),
      }));
    }
    const devices = model.filter((adapter) => !hasDevices(host.adapters, [adapter])).map(({ device }) =>
      device
    );
    return Array.from(
      { length: missing },
      (_, index) => devices.length === missing ? { device: devices[index] } : {},
    );
  };

  // A host that nobody has named has an adapter on every leaf of its group, and one that is named in part does not.
  const mayBeNameless = ({ socket }: MissingAdapter, { leaves }: HostGroup): boolean => {
    if (!socket) return hasNameless;
    const fewest = leaves.length > 1 ? Math.min(...leaves.map(namelessOn)) : 0;
    if (!socket.port) return namelessOn(socket.box) > fewest;
    return socket.port.peer !== undefined && namelessOn(socket.box) > 0;
  };

  return groups.flatMap((group) => {
    const kin = new Set(kinOf(group));
    const local = normOf([...kin]);
    return group.hosts.flatMap((host): ShortHost[] => {
      // Where a whole group has fewer, it is another model, or its leaf is missing.
      if (group.models.length > 1 && group.models.includes(host)) return [];
      const wide = ofKind.get(host.kind);
      const count = host.adapters.length;
      const norms = [kin.has(host) ? local : undefined, wide];
      const norm = norms.find((norm) => norm && norm.model.adapters.length > count);
      if (!norm) return [];
      const due = norm.model.adapters.length;
      const widest = wide?.model.adapters.length === due ? wide : norm;
      if (isOtherModel(host, widest)) return [];
      const lacking = lackingIn(host, group, norm.model.adapters).filter((one) => !mayBeNameless(one, group));
      const { agreeing, compared } = widest;
      return lacking.length > 0 ? [{ host, count, due, agreeing, compared, lacking }] : [];
    });
  }).sort((a, b) => a.host.index - b.host.index);
}
