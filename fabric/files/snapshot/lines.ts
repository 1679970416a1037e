/** The lines of a snapshot, unpacked a little at a time, so that a file that inflates without end costs little. */
import { InputError } from "../../../base/errors.ts";
import { MIB } from "../../../base/files.ts";
import { hasSignature, isGzip, MAX_LINE_BYTES, MAX_TEXT_BYTES, SIGNATURE } from "./format.ts";

/** Deflate expands at most a thousandfold, and each piece is expanded whole. */
const PIECE_BYTES = 8192;
const NEWLINE = 10;

async function* unpacked(bytes: Uint8Array): AsyncGenerator<Uint8Array> {
  let at = 0;
  let total = 0;
  const pieces = new ReadableStream<Uint8Array<ArrayBuffer>>({
    pull(controller): void {
      if (at >= bytes.length) return controller.close();
      controller.enqueue(bytes.slice(at, at + PIECE_BYTES));
      at += PIECE_BYTES;
    },
  });
  try {
    for await (const chunk of isGzip(bytes) ? pieces.pipeThrough(new DecompressionStream("gzip")) : pieces) {
      total += chunk.length;
      if (total > MAX_TEXT_BYTES) break;
      yield chunk;
    }
  } catch {
    throw new InputError("it is damaged or cut short: its compressed data does not unpack");
  }
  if (total > MAX_TEXT_BYTES) {
    throw new InputError(`it unpacks to more than the limit of ${MAX_TEXT_BYTES / MIB} MiB`);
  }
}

/** Throws an `InputError` whose message goes after the file's name. */
export async function* snapshotLines(bytes: Uint8Array): AsyncGenerator<string> {
  const line = new Uint8Array(MAX_LINE_BYTES);
  const decoder = new TextDecoder();
  let length = 0;
  let isFirst = true;
  for await (const chunk of unpacked(bytes)) {
    for (let start = 0; start < chunk.length;) {
      const found = chunk.indexOf(NEWLINE, start);
      const end = found < 0 ? chunk.length : found;
      const part = chunk.subarray(start, Math.min(end, start + line.length - length));
      line.set(part, length);
      length += part.length;
      if (isFirst && (found >= 0 || length >= SIGNATURE.length) && !hasSignature(line)) {
        throw new InputError(
          "it is compressed, but holds something else; unpack any other fabric file first",
        );
      }
      if (length === line.length) {
        throw new InputError(`a line passes the limit of ${MAX_LINE_BYTES / MIB} MiB`);
      }
      start = end + 1;
      if (found < 0) break;
      yield decoder.decode(line.subarray(0, length));
      [length, isFirst] = [0, false];
    }
  }
  if (length) yield decoder.decode(line.subarray(0, length));
}
