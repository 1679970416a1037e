import { IbtoolError, InputError, reasonOf } from "./errors.ts";
import {
  descriptorOf,
  followLinks,
  isStandardInput,
  pathOfOpenFile,
  STANDARD_STREAM,
  statOf,
} from "./paths.ts";
import { sleepSync } from "./time.ts";

export { statOf };

export const MIB = 1 << 20;

export interface Input extends Disposable {
  readSync(bytes: Uint8Array): number | null;
}

/** Read directly, since `/dev/stdin` cannot be opened if it is a socket, or another user's pipe. */
const standardInput: Input = {
  readSync(bytes): number | null {
    for (;;) {
      try {
        return Deno.stdin.readSync(bytes);
      } catch (error) {
        // Another program may have left a shared pipe non-blocking.
        if (!(error instanceof Deno.errors.WouldBlock)) throw error;
        sleepSync(1);
      }
    }
  },
  [Symbol.dispose](): void {},
};

/** A command may read one of its files twice, as for each subnet, but standard input comes only once. */
let standardInputBytes: Uint8Array | undefined;

/** Opens a file, or standard input for `-`. */
export function openInput(path: string): Input {
  return isStandardInput(path) ? standardInput : Deno.openSync(path);
}

/** `size` is 0 for a stream. */
function readWhole(input: Input, size: number, maxBytes: number, name: string): Uint8Array {
  const tooLarge = new InputError(`${name} is larger than the limit of ${maxBytes / MIB} MiB`);
  if (size > maxBytes) throw tooLarge;
  // Untouched pages cost nothing, so a stream of unknown size can have the whole allowance at once.
  const bytes = new Uint8Array((size || maxBytes) + 1);
  let length = 0;
  while (length < bytes.length) {
    const count = input.readSync(bytes.subarray(length, length + 4 * MIB));
    if (count === null) return bytes.subarray(0, length);
    length += count;
  }
  throw size ? new InputError(`${name} grew while it was being read`) : tooLarge;
}

/** What messages call an input. */
export function inputName(path: string): string {
  return path === STANDARD_STREAM ? "standard input" : path;
}

/** Reads a file, a pipe or `-` whole. One that passes `maxBytes` is refused without reading the rest. */
export function readBytes(path: string, maxBytes: number): Uint8Array {
  const name = inputName(path);
  try {
    if (isStandardInput(path)) {
      standardInputBytes ??= readWhole(standardInput, 0, maxBytes, name);
      return standardInputBytes;
    }
    using file = Deno.openSync(path);
    return readWhole(file, file.statSync().size, maxBytes, name);
  } catch (error) {
    throw error instanceof InputError ? error : new InputError(`cannot read ${name}: ${reasonOf(error)}`);
  }
}

/** UTF-8 text, less any byte-order mark. `source` names the file in the error. */
export function decodeText(bytes: Uint8Array, source: string): string {
  if (bytes.includes(0)) {
    throw new InputError(
      `${source} holds NUL bytes, so it is not UTF-8 text; if it is UTF-16, save it as UTF-8`,
    );
  }
  return new TextDecoder().decode(bytes);
}

export function readText(path: string, maxBytes: number): string {
  return decodeText(readBytes(path, maxBytes), inputName(path));
}

/** Each line with its number, whatever the line ends. */
export function* numberedLines(text: string): Generator<[line: string, number: number]> {
  const lineEnd = /\r*\n|\r|$/g;
  let start = 0;
  for (let number = 1; start < text.length; number++) {
    yield [text.slice(start, lineEnd.exec(text)!.index), number];
    start = lineEnd.lastIndex;
  }
}

export interface Sink {
  writeSync(bytes: Uint8Array): number;
}

export function writeAll(file: Sink, bytes: Uint8Array): void {
  for (let written = 0; written < bytes.length;) written += file.writeSync(bytes.subarray(written));
}

/** Opens a file to be written in place. It is emptied, unless it is a descriptor, which may lead to a log. */
export function openInPlace(path: string, mode = 0o666): Deno.FsFile {
  if (descriptorOf(path) !== undefined) return Deno.openSync(path, { append: true });
  return Deno.openSync(path, { write: true, create: true, truncate: true, mode });
}

/** Throws for a link that loops, or that the kernel refuses to follow, as it does for another user's in /tmp. */
function existingAt(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.statSync(path);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    throw error;
  }
}

/** Only root may give a file away, so another user keeps what they can. */
function copyOwnerAndMode({ uid, gid, mode }: Deno.FileInfo, file: Deno.FsFile): void {
  // Not by its name, which the folder's owner could turn into a link to any file meanwhile.
  const path = pathOfOpenFile(file);
  for (const [owner, group] of [[null, gid], [uid, null]]) {
    try {
      Deno.chownSync(path, owner, group);
    } catch {
      continue;
    }
  }
  Deno.chmodSync(path, mode! & 0o777);
}

/** Whether {@link replaceFile} makes a new file here, and so never waits for a reader. */
export function isReplaceable(path: string): boolean {
  return descriptorOf(path) === undefined && (statOf(path)?.isFile ?? true);
}

/**
 * Replaces a file atomically, keeping its owner, group and mode, and any symbolic link to it.
 * A device, a pipe or a descriptor is written in place.
 */
export function replaceFile(path: string, content: string | Uint8Array, modeIfNew = 0o666): void {
  const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
  let temporary: string | undefined;
  try {
    if (!isReplaceable(path)) {
      using stream = openInPlace(path);
      return writeAll(stream, bytes);
    }
    const existing = existingAt(path);
    const target = followLinks(path);
    const sibling = target.replace(/[^/]*$/, `.ibtool-${crypto.randomUUID()}`);
    using file = Deno.openSync(sibling, { write: true, createNew: true, mode: existing ? 0o600 : modeIfNew });
    temporary = sibling;
    if (existing) copyOwnerAndMode(existing, file);
    writeAll(file, bytes);
    file.syncSync();
    Deno.renameSync(temporary, target);
  } catch (error) {
    if (temporary) Deno.removeSync(temporary);
    throw new IbtoolError(`cannot write ${path}: ${reasonOf(error)}`);
  }
}

/**
 * Hands each `name=value` line to `take`, less comments and quotes. A line that it refuses with an `InputError` goes
 * to `warn`, unquoted since it may hold a key, and the rest still apply.
 */
export function forEachSetting(
  text: string,
  source: string,
  warn: (message: string) => void,
  take: (name: string, value: string | undefined) => void,
): void {
  for (const [raw, number] of numberedLines(text)) {
    const line = raw.split("#")[0].trim();
    if (line === "") continue;
    const [, name, value] = /^([^=]*)(?:=(.*))?$/s.exec(line)!;
    try {
      take(name.trim(), value?.trim().replace(/^(["'])(.*)\1$/, "$2"));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      warn(`${source} line ${number} is ignored: ${error.message}`);
    }
  }
}
