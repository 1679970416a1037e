import { InputError, reasonOf } from "./errors.ts";
import { isStandardInput, STANDARD_STREAM, statOf } from "./paths.ts";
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
  const tooLarge = (): InputError =>
    new InputError(`${name} is larger than the limit of ${maxBytes / MIB} MiB`);
  if (size > maxBytes) throw tooLarge();
  // Untouched pages cost nothing, so a stream of unknown size can have the whole allowance at once.
  const bytes = new Uint8Array((size || maxBytes) + 1);
  let length = 0;
  while (length < bytes.length) {
    const count = input.readSync(bytes.subarray(length, length + 4 * MIB));
    if (count === null) return bytes.subarray(0, length);
    length += count;
  }
  throw size ? new InputError(`${name} grew while it was being read`) : tooLarge();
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

/** Several times the lines of any file about a full subnet. */
const MAX_LINES = 8_000_000;
const MAX_LINE_BYTES = 16 * MIB;
const LF = 10;
const CR = 13;

/** Looks at the bytes, so that what is refused never takes the memory of a string. */
function requireLines(bytes: Uint8Array, source: string): void {
  let lines = 0;
  let lineStart = 0;
  for (let at = 0; at < bytes.length && lines <= MAX_LINES; at++) {
    const byte = bytes[at];
    if (byte > CR) continue;
    if (byte === 0) throw new InputError(`${source} holds NUL bytes, as UTF-16 does; save it as UTF-8 text`);
    if (at - lineStart > MAX_LINE_BYTES) break;
    if (byte === LF || (byte === CR && bytes[at + 1] !== LF)) {
      lines++;
      lineStart = at;
    }
  }
  if (lines > MAX_LINES) throw new InputError(`${source} passes the limit of ${MAX_LINES} lines`);
  if (bytes.length - lineStart > MAX_LINE_BYTES) {
    throw new InputError(`${source} has a line that passes the limit of ${MAX_LINE_BYTES / MIB} MiB`);
  }
}

/** UTF-8 text, less any byte-order mark. `source` names the file in the error. */
export function decodeText(bytes: Uint8Array, source: string): string {
  requireLines(bytes, source);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new InputError(`${source} is not UTF-8 text; save it as UTF-8`);
  }
}

/** What a tool printed of a fabric. A node's description may hold any bytes, so those that are not UTF-8 are replaced. */
export function decodeDump(bytes: Uint8Array, source: string): string {
  requireLines(bytes, source);
  return new TextDecoder().decode(bytes);
}

export function readText(path: string, maxBytes: number): string {
  return decodeText(readBytes(path, maxBytes), inputName(path));
}

/** Each line with its number, whatever the line ends. */
export function* numberedLines(text: string): Generator<[line: string, number: number]> {
  const plain = text.includes("\r") ? text.replace(/\r{1,2}\n|\r/g, "\n") : text;
  let start = 0;
  for (let number = 1; start < plain.length; number++) {
    const found = plain.indexOf("\n", start);
    const end = found < 0 ? plain.length : found;
    yield [plain.slice(start, end), number];
    start = end + 1;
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
  take: (name: string, value: string | undefined, line: { text: string; number: number }) => void,
): void {
  for (const [raw, number] of numberedLines(text)) {
    const line = raw.split("#")[0].trim();
    if (line === "") continue;
    const [, name, value] = /^([^=]*)(?:=(.*))?$/s.exec(line)!;
    try {
      take(name.trim(), value?.trim().replace(/^(["'])(.*)\1$/, "$2"), { text: raw, number });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      warn(`${source} line ${number} is ignored: ${error.message}`);
    }
  }
}
