/** The multicast groups that the SA knows. It tells only those of the partitions that the asking port is in. */

import { hex, hexToBytes } from "../../base/text.ts";
import { McMemberRecord } from "../../mad/attributes/service_records.ts";
import { FIRST_MULTICAST_LID } from "../../mad/attributes/tables.ts";
import { Method } from "../../mad/wire/classes.ts";
import { gidText, parseGid } from "../../mad/wire/gid.ts";
import { type Capture, has } from "../capture/capture.ts";
import { Recorder } from "../capture/recorder.ts";
import { anonymousGid, type Gathering, source, type StoredRecord } from "../capture/source.ts";
import { isRecords } from "../capture/subnet_store.ts";
import { FULL_MEMBER, PARTITION_BITS } from "../counters/membership.ts";
import { LIDS_PER_MULTICAST_BLOCK, MAX_MULTICAST_LID } from "../routing/tables.ts";
import { isActiveTerminal, localPartitions, storedPKeys } from "./partitions.ts";
import { askSaEach, type SaGathering } from "./sa_queries.ts";

const { mgid, portGid, qkey } = McMemberRecord.fields;

/** An MGID starts with its scope, its protocol and its P_Key. The rest may hold a part of a host's address. */
const MGID_PREFIX_BYTES = 6;

/** The MGID of the group that IP over InfiniBand (IPoIB) must join before its interface comes up (RFC 4391). */
export function broadcastMgid(partition: number): string {
  return `ff12:401b:${hex(partition | FULL_MEMBER)}::ffff:ffff`;
}

export function isBroadcastGroup({ mgid, pkey }: McMemberRecord): boolean {
  return mgid === broadcastMgid(pkey);
}

const STORED_GROUPS: StoredRecord = {
  attribute: McMemberRecord,
  scrub(bytes, disguise): void {
    const real = mgid.get(bytes);
    const hidden = parseGid(real);
    if (real !== "::" && real !== broadcastMgid(hidden[4] << 8 | hidden[5])) {
      hidden.fill(0, MGID_PREFIX_BYTES).set(hexToBytes(disguise.word(real))!, MGID_PREFIX_BYTES);
      mgid.set(bytes, gidText(hidden));
    }
    portGid.set(bytes, anonymousGid(portGid.get(bytes), disguise));
    qkey.set(bytes, 0);
  },
};

/** Where a table cannot be had whole: the SM gives out the lowest free MLID, so an empty block ends the search. */
async function askByMlid(gathering: Gathering): Promise<void> {
  const { subnet } = gathering.capture.attributes;
  for (let first = FIRST_MULTICAST_LID; first < MAX_MULTICAST_LID; first += LIDS_PER_MULTICAST_BLOCK) {
    const queries = Array.from(
      { length: LIDS_PER_MULTICAST_BLOCK },
      (_, offset) => McMemberRecord.match({ mlid: first + offset }),
    );
    await askSaEach(gathering, queries);
    if (!queries.map((query) => subnet.answer(query)).some((answer) => isRecords(answer) && answer.length)) {
      return;
    }
  }
}

export const groups = source({
  name: "groups",
  title: "multicast groups",
  stage: "last",
  travelsByLid: true,
  isOptional: true,
  stored: [],
  records: [STORED_GROUPS],
  async gather(gathering): Promise<void> {
    const { capture, depth } = gathering;
    const broadcasts = localPartitions(capture).map(broadcastMgid);
    await askSaEach(gathering, broadcasts.map((mgid) => McMemberRecord.match({ mgid })));
    if (depth === "routine") return;
    await askSaEach(gathering, [McMemberRecord.match()], Method.GetTable);
    if (!hasAllGroups(capture)) await askByMlid(gathering);
  },
});

function seesEveryPartition(capture: Capture): boolean {
  const local = localPartitions(capture);
  return capture.topology.endPorts.filter(isActiveTerminal).every((port) =>
    storedPKeys(capture, port)?.every((key) => local.includes(key & PARTITION_BITS))
  );
}

/** The highest MLID that the SM has given out. Undefined unless the SA tells the groups of every partition. */
export async function askHighestMlid({ mad, capture, recorder }: SaGathering): Promise<number | undefined> {
  if (!has(capture, groups) || !seesEveryPartition(capture)) return undefined;
  const own = new Recorder(mad, recorder.store, [], recorder.signal, groups.records);
  await askSaEach({ mad, capture, recorder: own }, [McMemberRecord.match()], Method.GetTable);
  return hasAllGroups(capture) ? storedGroups(capture).at(-1)?.mlid ?? FIRST_MULTICAST_LID : undefined;
}

/** Whether the SA gave its whole table. */
export function hasAllGroups({ attributes }: Capture): boolean {
  return isRecords(attributes.subnet.answer(McMemberRecord.match()));
}

/** Each group once, in the order of their MLIDs. */
export function storedGroups({ attributes }: Capture): McMemberRecord[] {
  const byMgid = new Map(attributes.subnet.all(McMemberRecord).map((bytes) => [mgid.get(bytes), bytes]));
  return Array.from(byMgid.values(), (bytes) => McMemberRecord.decode(bytes)).sort((a, b) => a.mlid - b.mlid);
}

/** `none` if the SA said that there is none, and undefined if it was not asked. */
export function storedBroadcastGroup(
  { attributes }: Capture,
  partition: number,
): McMemberRecord | "none" | undefined {
  const found = attributes.subnet.records(McMemberRecord, { mgid: broadcastMgid(partition) });
  return found && (found[0] ?? "none");
}
