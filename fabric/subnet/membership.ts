/** Who is in which partition, and so who can talk to whom. */
import { append, distinct } from "../../base/collections.ts";
import type { Capture } from "../capture/capture.ts";
import { FULL_MEMBER, PARTITION_BITS } from "../counters/membership.ts";
import {
  enforcesPartitions,
  isActiveTerminal,
  isSamePartition,
  sharedPKeys,
  storedPKeys,
} from "../sources/partitions.ts";
import type { FabricPort } from "../topology/topology.ts";

export interface Partition {
  /** Without the membership bit. */
  readonly pkey: number;
  readonly full: readonly FabricPort[];
  /** A port that holds both keys is a full member. */
  readonly limited: readonly FabricPort[];
}

/** Ports that hold the same keys. A fabric has few such sets, so that pairs of them can be compared. */
export interface KeyHolders {
  readonly keys: readonly number[];
  readonly ports: readonly FabricPort[];
}

/** The active ports of hosts and routers. A multi-plane port counts once. */
export function activeTerminals({ topology }: Capture): FabricPort[] {
  return topology.endPorts.filter((port) => isActiveTerminal(port) && port.isFirstPlane);
}

/** One key for each of a port's partitions, in their order. Undefined unless its table was read. */
export function membershipsOf(capture: Capture, port: FabricPort): number[] | undefined {
  const keys = storedPKeys(capture, port);
  return keys && [...new Set(keys)].filter((key) => key & FULL_MEMBER || !keys.includes(key | FULL_MEMBER))
    .sort((a, b) => (a & PARTITION_BITS) - (b & PARTITION_BITS));
}

/** As {@link membershipsOf}, less the partitions that the port's switch does not let through. */
export function usableMemberships(capture: Capture, port: FabricPort): number[] | undefined {
  const { peer } = port;
  const allowed = peer && enforcesPartitions(peer) ? storedPKeys(capture, peer) : undefined;
  return membershipsOf(capture, port)?.filter((key) =>
    allowed?.some((other) => isSamePartition(key, other)) ?? true
  );
}

/** The largest set comes first. Ports whose table was not read are left out. */
export function keyHolders(
  capture: Capture,
  ports: readonly FabricPort[] = activeTerminals(capture),
  keysOf: typeof membershipsOf = membershipsOf,
): KeyHolders[] {
  const holders = new Map<string, { keys: number[]; ports: FabricPort[] }>();
  for (const port of ports) {
    const keys = keysOf(capture, port);
    if (!keys) continue;
    if (!holders.has(keys.join())) holders.set(keys.join(), { keys, ports: [] });
    holders.get(keys.join())!.ports.push(port);
  }
  return [...holders.values()].sort((a, b) => b.ports.length - a.ports.length);
}

export function canTalk(ours: readonly number[], theirs: readonly number[]): boolean {
  return sharedPKeys(ours, theirs).length > 0;
}

/** Those of some ports that cannot talk: each entry has two sets, or one whose ports cannot talk to each other. */
export function strangersAmong(capture: Capture, ports: readonly FabricPort[]): KeyHolders[][] {
  const sets = keyHolders(capture, ports);
  return sets.flatMap((ours, index) =>
    sets.slice(ours.ports.length > 1 ? index : index + 1).filter(({ keys }) => !canTalk(ours.keys, keys))
      .map((theirs) => distinct([ours, theirs]))
  );
}

/** Those that have a host or a router as a member, in order. */
export function partitionsOf(capture: Capture): Partition[] {
  const byPartition = new Map<number, { key: number; ports: readonly FabricPort[] }[]>();
  for (const { keys, ports } of keyHolders(capture)) {
    for (const key of keys) append(byPartition, key & PARTITION_BITS, { key, ports });
  }
  return Array.from(byPartition, ([pkey, members]) => ({
    pkey,
    full: members.flatMap(({ key, ports }) => key & FULL_MEMBER ? ports : []),
    limited: members.flatMap(({ key, ports }) => key & FULL_MEMBER ? [] : ports),
  })).sort((a, b) => a.pkey - b.pkey);
}

export function membersOf({ full, limited }: Partition): FabricPort[] {
  return [...full, ...limited];
}
