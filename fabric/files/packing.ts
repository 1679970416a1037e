/** The wrappings that a file may come in. */
import { InputError } from "../../base/errors.ts";
import { MIB } from "../../base/files.ts";

/** Deflate expands at most a thousandfold, and each piece is expanded whole. */
const PIECE_BYTES = 4096;

/** What is not read, by the bytes that it has at an offset. */
const REFUSED: readonly (readonly [offset: number, magic: string, advice: string])[] = [
  [0, "\xfd7zXZ\0", "is compressed with xz; unpack it with xz -d"],
  [0, "\x28\xb5\x2f\xfd", "is compressed with zstd; unpack it with zstd -d"],
  [4, "1AY&SY", "is compressed with bzip2; unpack it with bzip2 -d"],
  [0, "7z\xbc\xaf", "is a 7-Zip archive; unpack it"],
  [257, "ustar", "is a tar archive; unpack it, and name its folder or one of its files"],
  [
    0,
    "PK\x03\x04",
    "is a zip archive, which must be unpacked, or a workbook, which serves only as a cabling plan",
  ],
  [0, "\xd0\xcf\x11\xe0", "is an old or encrypted Office file; save a cabling plan as plain xlsx or as CSV"],
];

function hasMagic(bytes: Uint8Array, offset: number, magic: string): boolean {
  return String.fromCharCode(...bytes.subarray(offset, offset + magic.length)) === magic;
}

export function isZip(bytes: Uint8Array): boolean {
  return hasMagic(bytes, 0, "PK\x03\x04");
}

export function refuseArchive(bytes: Uint8Array, source: string): void {
  const refused = REFUSED.find(([offset, magic]) => hasMagic(bytes, offset, magic));
  if (refused) throw new InputError(`${source} ${refused[2]}`);
}

export function withoutByteOrderMark(bytes: Uint8Array): Uint8Array {
  return hasMagic(bytes, 0, "\xef\xbb\xbf") ? bytes.subarray(3) : bytes;
}

export interface Unpacked {
  readonly bytes: Uint8Array;
  /** Why there are no more. */
  readonly end: "whole" | "enough" | "damaged";
}

/** Unpacks gzip until there is more than `enoughBytes`, so that a file that inflates without end costs little. */
export async function gunzipStart(packed: Uint8Array, enoughBytes: number): Promise<Unpacked> {
  let at = 0;
  const pieces = new ReadableStream<Uint8Array<ArrayBuffer>>({
    pull(controller): void {
      if (at >= packed.length) return controller.close();
      controller.enqueue(packed.slice(at, at + PIECE_BYTES));
      at += PIECE_BYTES;
    },
  });
  // Untouched pages cost nothing.
  const bytes = new Uint8Array(enoughBytes + 1);
  let length = 0;
  try {
    for await (const chunk of pieces.pipeThrough(new DecompressionStream("gzip"))) {
      const part = chunk.subarray(0, bytes.length - length);
      bytes.set(part, length);
      length += part.length;
      if (length === bytes.length) return { bytes, end: "enough" };
    }
  } catch {
    return { bytes: bytes.subarray(0, length), end: "damaged" };
  }
  return { bytes: bytes.subarray(0, length), end: "whole" };
}

export async function gunzip(packed: Uint8Array, maxBytes: number, source: string): Promise<Uint8Array> {
  const { bytes, end } = await gunzipStart(packed, maxBytes);
  if (end === "whole") return bytes;
  throw new InputError(
    end === "enough"
      ? `${source} unpacks to more than the limit of ${maxBytes / MIB} MiB`
      : `${source} is damaged or cut short, or is several gzip files joined; try unpacking it with gzip -d`,
  );
}
