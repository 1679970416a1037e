import { IbtoolError, InputError, reasonOf } from "./errors.ts";

export const MIB = 1 << 20;

/** Reads a file or pipe whole. One that passes `maxBytes` is refused without reading the rest. */
export function readBytes(path: string, maxBytes: number): Uint8Array {
  const tooLarge = new InputError(`${path} is larger than the limit of ${maxBytes / MIB} MiB`);
  try {
    using file = Deno.openSync(path);
    const { size } = file.statSync();
    if (size > maxBytes) throw tooLarge;
    // Untouched pages cost nothing, so a stream of unknown size can have the whole allowance at once.
    const bytes = new Uint8Array((size || maxBytes) + 1);
    let length = 0;
    while (length < bytes.length) {
      const count = file.readSync(bytes.subarray(length, length + 4 * MIB));
      if (count === null) return bytes.subarray(0, length);
      length += count;
    }
    throw size ? new InputError(`${path} grew while it was being read`) : tooLarge;
  } catch (error) {
    throw error instanceof InputError ? error : new InputError(`cannot read ${path}: ${reasonOf(error)}`);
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
  return decodeText(readBytes(path, maxBytes), path);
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

/** What is at a path, following links; undefined if nothing can be seen there. */
export function statOf(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.statSync(path);
  } catch {
    return undefined;
  }
}

export function writeAll(file: { writeSync(bytes: Uint8Array): number }, bytes: Uint8Array): void {
  for (let written = 0; written < bytes.length;) written += file.writeSync(bytes.subarray(written));
}

/** Replaces a file atomically, keeping its mode and any link to it. A device or pipe is written in place. */
export function replaceFile(path: string, content: string | Uint8Array): void {
  const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
  const existing = statOf(path);
  let temporary: string | undefined;
  try {
    if (existing && !existing.isFile) return Deno.writeFileSync(path, bytes);
    const target = existing ? Deno.realPathSync(path) : path;
    const sibling = target.replace(/[^/]*$/, `.ibtool-${crypto.randomUUID()}`);
    using file = Deno.openSync(sibling, { write: true, createNew: true });
    temporary = sibling;
    if (existing?.mode) Deno.chmodSync(temporary, existing.mode & 0o777);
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
