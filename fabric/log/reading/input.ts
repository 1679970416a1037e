/** A log as a stream of text: a file, a gzipped file or a pipe, of any size. */
import { stripVTControlCharacters } from "node:util";
import { InputError, reasonOf } from "../../../base/errors.ts";
import { inputName, MIB } from "../../../base/files.ts";
import { isSameFile, isStandardInput, statOf } from "../../../base/paths.ts";
import { sleep } from "../../../base/time.ts";
import { refuseArchive } from "../../files/packing.ts";

/** Small enough for the young generation of the heap, where garbage costs nothing. */
const PIECE_BYTES = 64 * 1024;
/** Deflate expands at most a thousandfold, and each piece is expanded whole. */
const PACKED_PIECE_BYTES = 16 * 1024;
/** A saved event with every link of a large fabric fits. */
const MAX_LINE_BYTES = 16 * MIB;
/** A pipe comes only once, so what is read ahead must be kept. */
const PIPE_PREVIEW_BYTES = 32 * MIB;
/** Enough of a file's start to hold a time stamp. */
const HEAD_BYTES = 64;
const PIPE_PATIENCE_MS = 200;
const decoder = new TextDecoder();

/** A piece without bytes stands for the end of what there is for now. */
type Pieces = AsyncGenerator<Uint8Array, void>;
const PAUSE = new Uint8Array(0);

function readAt(
  file: Deno.FsFile,
  offset: number,
  bytes: Uint8Array = new Uint8Array(HEAD_BYTES),
): Uint8Array {
  file.seekSync(offset, Deno.SeekMode.Start);
  return bytes.subarray(0, file.readSync(bytes) ?? 0);
}

function startsWith(bytes: Uint8Array, start: Uint8Array): boolean {
  return start.every((byte, index) => bytes[index] === byte);
}

/** OpenSM writes to the old file until it is told to reopen its log, so the new one counts once it has content. */
function isRotated(file: Deno.FsFile, path: string): boolean {
  const named = statOf(path);
  return named !== undefined && named.size > 0 && !isSameFile(named, file.statSync());
}

/** A piece is valid until the next is asked for. */
async function* filePieces(path: string, follows: boolean): Pieces {
  const buffer = new Uint8Array(PIECE_BYTES);
  for (;;) {
    using file = await Deno.open(path);
    let head: Uint8Array = PAUSE;
    for (let offset = 0;;) {
      const isLast = follows && isRotated(file, path);
      const piece = readAt(file, offset, buffer);
      if (follows && head.length < HEAD_BYTES) head = readAt(file, 0);
      offset += piece.length;
      if (piece.length === 0 && !follows) return;
      if (piece.length === 0 && isLast) break;
      yield piece;
      // A truncated file may have grown past the old offset again by now.
      if (follows && (file.statSync().size < offset || !startsWith(readAt(file, 0), head))) break;
    }
    yield Uint8Array.of(10);
  }
}

async function* pipePieces(path: string, follows: boolean): Pieces {
  using file = isStandardInput(path) ? undefined : await Deno.open(path);
  for (;;) {
    const bytes = new Uint8Array(PIECE_BYTES);
    const reading = (file ?? Deno.stdin).read(bytes);
    const done = new AbortController();
    reading.then(() => done.abort(), () => done.abort());
    while (follows && !done.signal.aborted) {
      await sleep(PIPE_PATIENCE_MS, done.signal);
      if (!done.signal.aborted) yield PAUSE;
    }
    const count = await reading;
    if (count === null) return;
    yield bytes.slice(0, count);
  }
}

async function* gunzipped(first: Uint8Array, rest: Pieces, onDamage: () => void): Pieces {
  let left = first;
  const packed = new ReadableStream<Uint8Array<ArrayBuffer>>({
    async pull(controller): Promise<void> {
      // A gzipped file does not grow, so a pause is its end.
      if (left.length === 0) left = (await rest.next()).value ?? PAUSE;
      if (left.length === 0) return controller.close();
      controller.enqueue(left.slice(0, PACKED_PIECE_BYTES));
      left = left.subarray(PACKED_PIECE_BYTES);
    },
  });
  try {
    for await (const bytes of packed.pipeThrough(new DecompressionStream("gzip"))) {
      for (let at = 0; at < bytes.length; at += PIECE_BYTES) yield bytes.subarray(at, at + PIECE_BYTES);
    }
  } catch {
    onDamage();
  }
}

/** A crash leaves NUL bytes in place of what was not yet written, so they end a line too. */
function isLineEnd(byte: number): boolean {
  return byte === 10 || byte === 13 || byte === 0;
}

/** Lines that went through a terminal or a mail have colours, or spaces that do not break. */
function textOf(bytes: Uint8Array): string {
  let text = decoder.decode(bytes);
  if (text.includes("\r") || text.includes("\0")) text = text.replace(/[\r\0]+/g, "\n");
  if (text.includes("\x1b")) text = text.split("\n").map(stripVTControlCharacters).join("\n");
  return text.replaceAll("\u00a0", " ");
}

/** Only whole lines are decoded, since a decoder that streams is several times slower. */
async function* linesOf(pieces: Pieces): AsyncGenerator<string, void> {
  // Untouched pages cost nothing.
  const bytes = new Uint8Array(MAX_LINE_BYTES + PIECE_BYTES);
  let length = 0;
  for await (const piece of pieces) {
    const end = piece.findLastIndex(isLineEnd) + 1;
    if (piece.length === 0) yield "";
    if (end > 0) {
      bytes.set(piece.subarray(0, end), length);
      yield textOf(bytes.subarray(0, length + end));
      length = 0;
    }
    bytes.set(piece.subarray(end), length);
    length = Math.min(length + piece.length - end, MAX_LINE_BYTES);
  }
  if (length) yield textOf(bytes.subarray(0, length)) + "\n";
}

export class LogInput {
  readonly name: string;
  /** No record is younger. */
  readonly modifiedAt: number;
  /** A gzipped file ended early. */
  isDamaged = false;
  readonly #isFile: boolean;
  #pipe: Pieces | undefined;
  readonly #previewed: Uint8Array[] = [];

  constructor(readonly path: string, readonly follows: boolean) {
    const info = isStandardInput(path) ? undefined : statOf(path);
    this.name = inputName(path);
    this.#isFile = info?.isFile ?? false;
    this.modifiedAt = (this.#isFile ? info?.mtime?.getTime() : undefined) ?? Date.now();
  }

  /** As {@link lines}, which can follow it. Of a pipe it gives only the start. */
  preview(): AsyncGenerator<string, void> {
    return linesOf(this.#isFile ? this.#unpacked(filePieces(this.path, false)) : this.#pipeStart());
  }

  /** Whole lines, many at a time. An input that is followed gives an empty text whenever it has no more for now. */
  lines(): AsyncGenerator<string, void> {
    return linesOf(
      this.#isFile ? this.#unpacked(filePieces(this.path, this.follows)) : this.#wholePipe(),
    );
  }

  async *#pipeStart(): Pieces {
    this.#pipe = this.#unpacked(pipePieces(this.path, this.follows));
    for (let size = 0; size < PIPE_PREVIEW_BYTES;) {
      const { value } = await this.#pipe.next();
      if (!value?.length) return;
      this.#previewed.push(value);
      size += value.length;
      yield value;
    }
  }

  async *#wholePipe(): Pieces {
    while (this.#previewed.length) yield this.#previewed.shift()!;
    yield* this.#pipe!;
  }

  async *#unpacked(pieces: Pieces): Pieces {
    try {
      const { value: first } = await pieces.next();
      if (!first) return;
      refuseArchive(first, this.name);
      if (first[0] === 0x1f && first[1] === 0x8b) {
        return yield* gunzipped(first, pieces, () => {
          this.isDamaged = true;
        });
      }
      if (first[0] >= 0xfe && first[1] >= 0xfe) {
        throw new InputError(`${this.name} is UTF-16; save it as UTF-8`);
      }
      yield first;
      yield* pieces;
    } catch (error) {
      throw error instanceof InputError
        ? error
        : new InputError(`cannot read ${this.name}: ${reasonOf(error)}`);
    } finally {
      await pieces.return();
    }
  }
}
