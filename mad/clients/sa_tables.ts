/** The tables with which the subnet administrator answers. */
import { IbtoolError } from "../../base/errors.ts";
import { counted } from "../../base/text.ts";
import { SUBNET_ADMINISTRATION } from "../wire/classes.ts";
import { MAD_BYTES, Offset } from "../wire/packet.ts";
import { RmppFlag, RmppHeader } from "../wire/rmpp.ts";

/** A table of which only the first MAD came, as happens on a transport without RMPP. */
export class TableCutError<T = unknown> extends IbtoolError {
  /** `records` are those that came whole. */
  constructor(name: string, readonly records: T[]) {
    super(cutTableText(name, records.length));
  }
}

export function cutTableText(name: string, count: number): string {
  return `the ${name} table was cut after ${counted(count, "record")}: the reply filled one MAD, ` +
    "and the transport does not join segments (RMPP); ask for fewer records at a time";
}

/**
 * Whether records may be missing from a table reply. A message that RMPP carried starts with its first
 * segment, and one that ends within that segment is marked as the last too.
 */
export function isCutTable(reply: Uint8Array): boolean {
  const flags = RmppHeader.fields.rmppFlags.get(reply);
  return reply.length === MAD_BYTES && (flags & RmppFlag.Active) !== 0 && !(flags & RmppFlag.Last);
}

/** The records of a table reply, still packed. A record that the reply cuts short is left out. */
export function recordsOf(reply: Uint8Array): Uint8Array[] {
  const stride = 8 * (reply[Offset.recordStride] << 8 | reply[Offset.recordStride + 1]);
  const data = reply.subarray(SUBNET_ADMINISTRATION.dataOffset);
  const length = stride && Math.floor(data.length / stride);
  return Array.from({ length }, (_, index) => data.subarray(index * stride, (index + 1) * stride));
}
