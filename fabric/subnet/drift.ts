/** What the subnet manager has set otherwise since an earlier capture. Only what both captures hold is compared. */
import { append, distinct } from "../../base/collections.ts";
import { SmState } from "../../mad/attributes/node.ts";
import { BYTES_BY_MTU_CODE, GBPS_BY_RATE_CODE } from "../../mad/attributes/sa_codes.ts";
import { type Capture, has } from "../capture/capture.ts";
import type { Source } from "../capture/source.ts";
import { FULL_MEMBER, PARTITION_BITS } from "../counters/membership.ts";
import type { NameMap } from "../naming/name_map.ts";
import { PortLists } from "../naming/port_lists.ts";
import { groups, storedBroadcastGroup } from "../sources/groups.ts";
import { managers } from "../sources/managers.ts";
import { firstPKey, partitions } from "../sources/partitions.ts";
import { dataPorts, dataVls, qos } from "../sources/qos.ts";
import { serviceLevels } from "../sources/service_levels.ts";
import { storedPartitionPaths } from "../sources/stored_paths.ts";
import { storedArbitration, storedSl2vl, storedSl2vlTo } from "../sources/stored_qos.ts";
import { unicast } from "../sources/unicast.ts";
import type { FabricPort } from "../topology/topology.ts";
import { type Manager, managerChanges, managersOf } from "./managers.ts";
import { activeTerminals, canTalk, membershipsOf, partitionsOf } from "./membership.ts";
import { changedRoutes, routeChangeText } from "./route_changes.ts";
import { arbitrationText, pkeyText } from "./wording.ts";

export type DriftKind =
  | "access-widened"
  | "membership-changed"
  | "qos-changed"
  | "group-changed"
  | "master-changed"
  | "standby-lost"
  | "standby-added"
  | "priority-changed"
  | "routes-changed";

export interface Drift {
  readonly kind: DriftKind;
  /** One sentence without its full stop, not yet made safe for a terminal. */
  readonly text: string;
  /** Of the later capture, but for a manager that is lost. */
  readonly ports: readonly FabricPort[];
  readonly pkey?: number;
  /** For routes: the part of the LFT entries for hosts that differ, from 0 to 1. */
  readonly share?: number;
}

interface Comparison {
  readonly before: Capture;
  readonly after: Capture;
  readonly lists: PortLists;
}

/** Ports that held the same keys, and hold the same keys now. */
interface Fellows {
  readonly then: readonly number[];
  readonly now: readonly number[];
  readonly ports: FabricPort[];
}

function fellowsOf({ before, after }: Comparison): Fellows[] {
  const fellows = new Map<string, Fellows>();
  for (const port of activeTerminals(after)) {
    const earlier = before.topology.counterpart(port);
    const then = earlier?.isActive ? membershipsOf(before, earlier) : undefined;
    const now = membershipsOf(after, port);
    if (!then || !now) continue;
    const key = `${then} ${now}`;
    if (!fellows.has(key)) fellows.set(key, { then, now, ports: [] });
    fellows.get(key)!.ports.push(port);
  }
  return [...fellows.values()];
}

function membershipVerb(then: number | undefined, now: number | undefined, pkey: number): string {
  const partition = `partition ${pkeyText(pkey)}`;
  if (now === undefined) return `left ${partition}`;
  const membership = now & FULL_MEMBER ? "full" : "limited";
  return then === undefined
    ? `joined ${partition} with ${membership} membership`
    : `went from ${then & FULL_MEMBER ? "full" : "limited"} to ${membership} membership of ${partition}`;
}

/** Access has widened if a port can now talk to one that it could not, or has gained in a partition that was there. */
function membershipDrift(comparison: Comparison): Drift[] {
  const all = fellowsOf(comparison);
  const known = new Set(partitionsOf(comparison.before).map(({ pkey }) => pkey));
  const changes = all.flatMap((own) =>
    distinct([...own.then, ...own.now].map((key) => key & PARTITION_BITS)).flatMap((pkey) => {
      const [then, now] = [own.then, own.now].map((keys) =>
        keys.find((key) => (key & PARTITION_BITS) === pkey)
      );
      if (then === now) return [];
      const isGain = now !== undefined && now > (then ?? 0);
      const isStranger = (other: Fellows): boolean =>
        (other !== own || own.ports.length > 1) && canTalk([now!], other.now) &&
        !canTalk(own.then, other.then);
      const isWider = isGain && (known.has(pkey) || all.some(isStranger));
      return { verb: membershipVerb(then, now, pkey), pkey, isWider, ports: own.ports };
    })
  );
  return Array.from(Map.groupBy(changes, ({ verb }) => verb), ([verb, alike]): Drift => {
    const ports = alike.flatMap(({ ports }) => ports);
    const kind = alike.some(({ isWider }) => isWider) ? "access-widened" : "membership-changed";
    return { kind, text: `${comparison.lists.brief(ports)} ${verb}`, ports, pkey: alike[0].pkey };
  }).sort((a, b) => a.pkey! - b.pkey!);
}

function firstKeyDrift({ before, after, lists }: Comparison): Drift[] {
  const moves = new Map<string, FabricPort[]>();
  for (const port of activeTerminals(after)) {
    const earlier = before.topology.counterpart(port);
    const keys = [earlier?.isActive ? firstPKey(before, earlier) : undefined, firstPKey(after, port)];
    if (keys.includes(undefined)) continue;
    const [then, now] = keys.map((key) => pkeyText(key! & PARTITION_BITS));
    if (then !== now) append(moves, `${then} to ${now}`, port);
  }
  return Array.from(moves, ([move, ports]) => ({
    kind: "membership-changed",
    text: `the P_Key at index 0 of ${lists.brief(ports)} went from ${move}`,
    ports,
  }));
}

function qosChangesAt({ before, after }: Comparison, port: FabricPort): [table: string, change: string][] {
  const exit = before.topology.counterpart(port);
  if (!exit?.isActive || !exit.peer) return [];
  const tables = storedSl2vlTo(after, port).flatMap(({ entry, vls }): (string | undefined)[][] => {
    const earlier = before.topology.counterpart(entry);
    const then = earlier && storedSl2vl(before, { entry: earlier, exit });
    return then === vls ? [] : [["the SL2VL table", then?.join(), vls.join()]];
  });
  const [then, now] = [storedArbitration(before, exit), storedArbitration(after, port)];
  tables.push(["the VL arbitration", then && arbitrationText(then), now && arbitrationText(now)]);
  tables.push(["the number of VLs", String(dataVls(exit) || ""), String(dataVls(port) || "")]);
  return tables.filter(([, then, now]) => then && now && then !== now)
    .map(([table, then, now]) => [table!, `from ${then} to ${now}`]);
}

function qosDrift(comparison: Comparison): Drift[] {
  const changes = comparison.after.topology.nodes.flatMap(dataPorts).flatMap((port) =>
    qosChangesAt(comparison, port).map(([table, change]) => ({ port, table, change }))
  );
  return Array.from(Map.groupBy(changes, ({ table }) => table), ([table, alike]) => {
    const ports = distinct(alike.map(({ port }) => port));
    const isOneChange = alike.every(({ change }) => change === alike[0].change);
    const text = `${table} of ${comparison.lists.brief(ports)} changed${isOneChange ? "" : ", in one case"} ${
      alike[0].change
    }`;
    return { kind: "qos-changed", text, ports };
  });
}

function levelDrift({ before, after }: Comparison): Drift[] {
  const earlier = storedPartitionPaths(before);
  return [...storedPartitionPaths(after)].flatMap(([pkey, { sl }]): Drift[] => {
    const then = earlier.get(pkey)?.sl ?? sl;
    const text = `the SL of partition ${pkeyText(pkey)} changed from ${then} to ${sl}`;
    return then === sl ? [] : [{ kind: "qos-changed", text, ports: [], pkey }];
  });
}

/** Only the broadcast groups are the SM's own. Hosts make and leave the others as they work. */
function groupDrift({ before, after }: Comparison): Drift[] {
  const settingsIn = (capture: Capture, pkey: number): string | undefined => {
    const group = storedBroadcastGroup(capture, pkey);
    if (typeof group !== "object") return group;
    return `${GBPS_BY_RATE_CODE[group.rate]} Gb/s, MTU ${BYTES_BY_MTU_CODE[group.mtu]}, SL ${group.sl}`;
  };
  return partitionsOf(after).flatMap(({ pkey }): Drift[] => {
    const [then, now] = [before, after].map((capture) => settingsIn(capture, pkey));
    const text = `the broadcast group of partition ${pkeyText(pkey)} changed from ${then} to ${now}`;
    return then && now && then !== now ? [{ kind: "group-changed", text, ports: [], pkey }] : [];
  });
}

function managerDrift({ before, after, lists: { names } }: Comparison): Drift[] {
  const [then, now] = [before, after].map(managersOf);
  const { lost, added, reprioritized } = managerChanges(then, now);
  const nameOf = ({ port }: Manager): string => names.node(port.node);
  const [was, is] = [then, now].map((all) => all.filter(({ state }) => state === SmState.Master));
  const hasMoved = was.map(({ port }) => port.guid).join() !== is.map(({ port }) => port.guid).join();
  const placeOf = (masters: readonly Manager[]): string => masters.map(nameOf).join(" and ") || "no node";
  const drift = (kind: DriftKind, about: readonly Manager[], text: string): Drift => ({
    kind,
    text,
    ports: about.map(({ port }) => port),
  });
  const move = is.length
    ? `the master SM is on ${placeOf(is)}, and was on ${placeOf(was)}`
    : `${placeOf(was)} does not answer as master SM any more, and no other node does`;
  return [
    ...hasMoved ? [drift("master-changed", is, move)] : [],
    ...lost.map((manager) =>
      drift("standby-lost", [manager], `the standby SM on ${nameOf(manager)} is gone`)
    ),
    ...added.map((manager) => drift("standby-added", [manager], `a standby SM runs on ${nameOf(manager)}`)),
    ...reprioritized.map(([{ priority }, manager]) =>
      drift(
        "priority-changed",
        [manager],
        `the priority of the SM on ${nameOf(manager)} changed from ${priority} to ${manager.priority}`,
      )
    ),
  ];
}

function routeDrift({ before, after }: Comparison): Drift[] {
  const change = changedRoutes(before, after);
  if (change.changed === 0) return [];
  return [{
    kind: "routes-changed",
    text: routeChangeText(change),
    ports: [],
    share: change.changed / change.compared,
  }];
}

const COMPARISONS: readonly (readonly [Source, (comparison: Comparison) => Drift[]])[] = [
  [partitions, membershipDrift],
  [partitions, firstKeyDrift],
  [qos, qosDrift],
  [serviceLevels, levelDrift],
  [groups, groupDrift],
  [managers, managerDrift],
  [unicast, routeDrift],
];

/** The sources of a capture that a later one can be compared with. */
export function comparableSources(capture: Capture): Source[] {
  return distinct(COMPARISONS.map(([source]) => source)).filter((source) => has(capture, source));
}

export function driftBetween(before: Capture, after: Capture, names: NameMap): Drift[] {
  if (!after.topology.nodes.some(({ guid }) => before.topology.node(guid))) return [];
  const comparison = { before, after, lists: new PortLists(after.topology, names) };
  return COMPARISONS.filter(([source]) => has(before, source) && has(after, source))
    .flatMap(([, compare]) => compare(comparison));
}
