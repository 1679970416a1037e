/** The snapshot format, which docs/snapshots.md specifies: gzip around one JSON object a line. */
import { MIB } from "../../../base/files.ts";

export const FORMAT = "ibtool-snapshot";
/** Raised only by a change that an older reader would misread. Readers pass over members that they do not know. */
export const SNAPSHOT_VERSION = 1;

/** A switch of 254 ports with full tables takes under half of this. */
export const MAX_LINE_BYTES = 4 * MIB;
/** 49,151 LIDs on 7,000 switches take about 850 MiB, and half of that in memory. */
export const MAX_TEXT_BYTES = 1024 * MIB;
export const MAX_MEMORY_BYTES = 768 * MIB;

/** How a snapshot starts once it is unpacked. */
export const SIGNATURE = `{"format":"${FORMAT}"`;

export function isGzip(bytes: Uint8Array): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

export function hasSignature(bytes: Uint8Array): boolean {
  return String.fromCharCode(...bytes.subarray(0, SIGNATURE.length)) === SIGNATURE;
}
