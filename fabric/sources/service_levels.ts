/**
 * The service levels (SLs) that the SM gives to paths, which only the SA can tell. Each partition has one. Some
 * routing engines give each route its own, to break credit loops.
 */
import { distinct } from "../../base/collections.ts";
import { PathRecord } from "../../mad/attributes/service_records.ts";
import type { Capture } from "../capture/capture.ts";
import { scoutsOf } from "../capture/scouts.ts";
import { anonymousGid, type Depth, type Gathering, source, type StoredRecord } from "../capture/source.ts";
import { FULL_MEMBER, PARTITION_BITS } from "../counters/membership.ts";
import { findCreditLoop, type LidPair } from "../routing/credit_loop.ts";
import { Forwarding } from "../routing/forwarding.ts";
import type { FabricPort } from "../topology/topology.ts";
import { masterPorts } from "./managers.ts";
import { DEFAULT_PARTITION, isActiveTerminal, isVisibleToSa, storedPKeys } from "./partitions.ts";
import { askSl2vl, type Crossing, crossingsOf, qos } from "./qos.ts";
import { askSaEach, type SaGathering } from "./sa_queries.ts";
import { routesOf } from "./unicast.ts";
import { storedPartitionPaths, storedPath } from "./stored_paths.ts";
import { exitsOfRoute, followVls } from "./vl_loops.ts";

const { sgid, dgid, mtu } = PathRecord.fields;

/** How many routes the SA is asked about. OpenSM takes some seconds for the lower number, which covers 224 hosts. */
const MAX_ROUTES: Readonly<Record<Depth, number>> = { routine: 50_000, snapshot: 50_000, thorough: 500_000 };

const STORED_PATHS: StoredRecord = {
  attribute: PathRecord,
  scrub(bytes, disguise): void {
    for (const field of [sgid, dgid]) field.set(bytes, anonymousGid(field.get(bytes), disguise));
  },
  // Snapshots of 0.1.0 hold only the LIDs and the SL.
  isWhole: (bytes) => mtu.get(bytes) !== 0,
};

/** The LIDs of the active hosts, by the switch that they are cabled to. */
export function hostLidsBySwitch({ topology }: Capture): number[][] {
  const hosts = topology.endPorts.filter((port) => isActiveTerminal(port) && port.isFirstPlane);
  return Array.from(
    Map.groupBy(hosts, ({ peer }) => peer?.node).values(),
    (ports) => ports.flatMap(({ lids }) => lids),
  ).filter(({ length }) => length > 0);
}

export function* allLidPairs(lids: readonly number[]): Generator<LidPair> {
  for (const slid of lids) for (const dlid of lids) if (slid !== dlid) yield { slid, dlid };
}

/** All routes or, if they are too many, those between as many hosts of each switch as the limit allows. */
function routesToAsk({ capture, depth }: Gathering): LidPair[] {
  const all = hostLidsBySwitch(capture);
  const mostLids = Math.floor(Math.sqrt(MAX_ROUTES[depth]));
  const each = all.flat().length <= mostLids ? Infinity : Math.floor(mostLids / all.length);
  return [...allLidPairs(all.flatMap((lids) => lids.slice(0, each)))];
}

export function askPaths(gathering: SaGathering, routes: readonly LidPair[]): Promise<void> {
  return askSaEach(gathering, routes.map(({ slid, dlid }) => PathRecord.match({ slid, dlid })));
}

/** Reads the SLs of some routes, and the SL2VL tables that give their VLs between switches. */
async function askVls(gathering: Gathering, routes: readonly LidPair[]): Promise<void> {
  const forwarding = new Forwarding(gathering.capture);
  const entries = new Map<FabricPort, Set<FabricPort>>();
  for (const route of routes) {
    for (
      const { entry, exit } of crossingsOf(exitsOfRoute(gathering.capture, forwarding, route)).slice(1, -1)
    ) {
      entries.set(exit, (entries.get(exit) ?? new Set()).add(entry));
    }
  }
  const crossings = [...entries].flatMap(([exit, own]) =>
    Array.from(own, (entry): Crossing => ({ entry, exit }))
  );
  await Promise.all([askPaths(gathering, routes), askSl2vl(gathering, crossings)]);
}

/** Of each partition, the first full member that the SA will speak of. */
function visibleFullMembers(capture: Capture): Map<number, FabricPort> {
  const members = new Map<number, FabricPort>();
  const masters = masterPorts(capture);
  for (const port of distinct([...masters, ...capture.topology.endPorts.filter(isActiveTerminal)])) {
    const keys = storedPKeys(capture, port) ??
      (masters.includes(port) ? [FULL_MEMBER | DEFAULT_PARTITION] : []);
    const added = keys.filter((key) => key & FULL_MEMBER && !members.has(key));
    if (added.length === 0 || !port.lids.length || !isVisibleToSa(capture, port)) continue;
    for (const key of added) members.set(key, port);
  }
  return members;
}

/** A port's path to itself crosses no switch, so the SA gives its SL even if the switches discard that. */
function askPartitionLevels(gathering: Gathering): Promise<void> {
  const queries = Array.from(
    visibleFullMembers(gathering.capture),
    ([pkey, { lid }]) => PathRecord.match({ slid: lid, dlid: lid, pkey }),
  );
  return askSaEach(gathering, queries);
}

/** dfsssp spreads routes over SLs even where they form no loop. A few routes show whether that is so. */
async function haveOwnLevels(gathering: Gathering): Promise<boolean> {
  const { capture } = gathering;
  const scouts = [...allLidPairs(scoutsOf(hostLidsBySwitch(capture)).flatMap(scoutsOf))];
  await askPaths(gathering, scouts);
  const usual = storedPartitionPaths(capture);
  return scouts.flatMap((route) => storedPath(capture, route) ?? []).some((path) =>
    path !== "none" && path.sl !== (usual.get(path.pkey & PARTITION_BITS)?.sl ?? 0)
  );
}

async function gather(gathering: Gathering): Promise<void> {
  const { capture, nodes, depth } = gathering;
  await askPartitionLevels(gathering);
  if (nodes.length < capture.topology.nodes.length) return;
  const loop = findCreditLoop(routesOf(capture));
  await askVls(gathering, loop);
  const isUnsettled = loop.length > 0 && followVls(capture, loop).loop.length === 0;
  if (isUnsettled || (depth === "snapshot" && await haveOwnLevels(gathering))) {
    await askVls(gathering, routesToAsk(gathering));
  }
}

export const serviceLevels = source({
  name: "service-levels",
  title: "service levels",
  stage: "last",
  travelsByLid: true,
  isOptional: true,
  stored: qos.stored,
  records: [STORED_PATHS],
  gather,
});
