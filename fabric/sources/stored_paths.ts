/** The PathRecords that the SA gave. */
import { PathRecord } from "../../mad/attributes/service_records.ts";
import type { Capture } from "../capture/capture.ts";
import { isRecords } from "../capture/subnet_store.ts";
import { PARTITION_BITS } from "../counters/membership.ts";
import type { LidPair } from "../routing/credit_loop.ts";

const { slid, dlid, pkey, sl, mtu, rate, packetLife } = PathRecord.fields;

/** All but the GIDs, which are slow to decode. Snapshots of 0.1.0 hold only the LIDs and the SL, and 0 for the rest. */
export type SaPath = Pick<PathRecord, "slid" | "dlid" | "pkey" | "sl" | "mtu" | "rate" | "packetLife">;

function saPathOf(bytes: Uint8Array): SaPath {
  return {
    slid: slid.get(bytes),
    dlid: dlid.get(bytes),
    pkey: pkey.get(bytes),
    sl: sl.get(bytes),
    mtu: mtu.get(bytes),
    rate: rate.get(bytes),
    packetLife: packetLife.get(bytes),
  };
}

/** `none` if the SA said that there is no path, and undefined if it was not asked or did not answer. */
export function storedPath(
  { attributes }: Capture,
  { slid, dlid, pkey }: LidPair & { readonly pkey?: number },
): SaPath | "none" | undefined {
  const answer = attributes.subnet.answer(PathRecord.match({ slid, dlid, pkey }));
  if (!isRecords(answer)) return undefined;
  return answer.length ? saPathOf(answer[0]) : "none";
}

export function storedPaths({ attributes }: Capture): SaPath[] {
  return attributes.subnet.all(PathRecord).map(saPathOf);
}

/** By partition: the path of one member to itself, which has the partition's own SL. */
export function storedPartitionPaths(capture: Capture): Map<number, SaPath> {
  const loopbacks = storedPaths(capture).filter(({ slid, dlid }) => slid === dlid);
  return new Map(loopbacks.map((path) => [path.pkey & PARTITION_BITS, path]));
}
