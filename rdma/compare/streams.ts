/**
 * Sorts what `srun -l`, `clush` and `pdsh` print into each host's own lines. It works on bytes, as they come: ten
 * thousand hosts print millions of lines, and may all be halfway at once.
 */
import { InputError } from "../../base/errors.ts";
import { lazy } from "../../base/lazy.ts";
import { expandHostlist, MAX_HOSTS } from "../../base/lists.ts";

/** A label is a host, a host list or a task's number; it is empty for output that has none. */
export interface StreamListener {
  /** A JSON object, or what there is of one that was cut off. */
  document(label: string, text: string): void;
  /** Any other line. */
  remark(label: string, text: string): void;
}

/** A host's report takes some 10 KiB. */
const MAX_DOCUMENT_BYTES = 4 << 20;
const MAX_HELD_BYTES = 512 << 20;
const FIRST_ROOM_BYTES = 1 << 10;
const [NUL, TAB, LF, CR, SPACE, QUOTE, DASH, COLON, OPEN, CLOSE] = Array.from(
  '\0\t\n\r "-:{}',
  (c) => c.charCodeAt(0),
);

const decoder = new TextDecoder();

/** A JSON object that is being printed, less its white space. */
class Document {
  bytes = new Uint8Array(FIRST_ROOM_BYTES);
  length = 0;

  /** `indent` is that of its braces. */
  constructor(readonly indent: number) {}

  add(from: Uint8Array, start: number, end: number): void {
    if (this.length + end - start > this.bytes.length) {
      const larger = new Uint8Array(2 * (this.length + end - start));
      larger.set(this.bytes);
      this.bytes = larger;
    }
    const { bytes } = this;
    let { length } = this;
    for (let at = start; at < end; at++) bytes[length++] = from[at];
    this.length = length;
  }
}

/** No names, if the text only looks like a host list. */
export function namesIn(list: string): string[] {
  try {
    return expandHostlist(list);
  } catch (error) {
    if (error instanceof InputError) return [];
    throw error;
  }
}

/** Where the `: ` after a label is, or -1. A line of JSON has a quote or a space before any. */
function labelEnd(bytes: Uint8Array, start: number, end: number): number {
  for (let at = start; at < end; at++) {
    const byte = bytes[at];
    if (byte === COLON && (at + 1 === end || bytes[at + 1] === SPACE)) return at > start ? at : -1;
    if (byte <= SPACE || byte === QUOTE) break;
  }
  return -1;
}

/** Making and hashing a string for each line would take a quarter of the time, so labels are kept by a hash. */
const LABEL_MASK = (1 << 18) - 1;
const keptLabels = lazy(() => new Array<string>(LABEL_MASK + 1).fill(""));

function labelAt(bytes: Uint8Array, start: number, end: number): string {
  const labels = keptLabels();
  let slot = 0;
  for (let at = start; at < end; at++) slot = (11 * slot + bytes[at]) & LABEL_MASK;
  let isKept = labels[slot].length === end - start;
  for (let at = start; isKept && at < end; at++) isKept = labels[slot].charCodeAt(at - start) === bytes[at];
  if (!isKept) labels[slot] = decoder.decode(bytes.subarray(start, end));
  return labels[slot];
}

function skipBlanks(bytes: Uint8Array, start: number, end: number): number {
  while (start < end && (bytes[start] === SPACE || bytes[start] === TAB)) start++;
  return start;
}

export class StreamSorter {
  readonly #open = new Map<string, Document>();
  /** The start of a line that the next bytes will finish. */
  #rest = new Uint8Array(0);
  /** `clush -b` and `dshbak` give no labels, but a heading between two rules. */
  #heading = "";
  #linesSinceRule = Infinity;
  #hasUnlabelledCut = false;
  #lastList = { list: "", names: [] as string[] };
  #heldBytes = 0;

  /** `source` names the input in errors. */
  constructor(readonly source: string, readonly listener: StreamListener) {}

  add(chunk: Uint8Array): void {
    if (chunk.includes(NUL)) {
      throw new InputError(`${this.source} holds NUL bytes, as UTF-16 does; save it as UTF-8 text`);
    }
    const bytes = new Uint8Array(this.#rest.length + chunk.length);
    bytes.set(this.#rest);
    bytes.set(chunk, this.#rest.length);
    let start = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? 3 : 0;
    for (let at = start; at < bytes.length; at++) {
      if (bytes[at] !== LF && bytes[at] !== CR) continue;
      if (at > start) this.#line(bytes, start, at);
      start = at + 1;
    }
    this.#rest = bytes.slice(start);
    this.#requireWithinLimit(this.#rest.length);
  }

  end(): void {
    this.add(Uint8Array.of(LF));
    for (const label of this.#open.keys()) this.#close(label);
  }

  #requireWithinLimit(length: number): void {
    if (this.#heldBytes > MAX_HELD_BYTES || this.#open.size > MAX_HOSTS) {
      throw new InputError(
        `${this.source} has more unfinished reports than can be held; compare fewer hosts at once`,
      );
    }
    if (length <= MAX_DOCUMENT_BYTES) return;
    throw new InputError(
      `${this.source} has a line or a report that passes the limit of ${MAX_DOCUMENT_BYTES >> 20} MiB`,
    );
  }

  #line(bytes: Uint8Array, start: number, end: number): void {
    const first = skipBlanks(bytes, start, end);
    if (first === end) return;
    if (bytes[first] === DASH && /^-{10,}\s*$/.test(decoder.decode(bytes.subarray(first, end)))) {
      this.#linesSinceRule = this.#linesSinceRule === 1 ? Infinity : 0;
    } else if (this.#linesSinceRule === 0) {
      this.#linesSinceRule = 1;
      this.#heading = decoder.decode(bytes.subarray(first, end)).replace(/ \(\d+\)\s*$/, "").trim();
    } else {
      const colon = labelEnd(bytes, first, end);
      if (colon < 0) return this.#text(this.#heading, bytes, start, end);
      const label = labelAt(bytes, first, colon);
      const text = Math.min(colon + 2, end);
      // `clush -bL` prints each line once, with the list of the hosts that have it.
      if (!label.includes("[") && !label.includes(",")) return this.#text(label, bytes, text, end);
      for (const name of this.#namesIn(label)) this.#text(name, bytes, text, end);
    }
  }

  #namesIn(list: string): readonly string[] {
    if (list !== this.#lastList.list) this.#lastList = { list, names: namesIn(list) };
    return this.#lastList.names;
  }

  #text(label: string, bytes: Uint8Array, start: number, end: number): void {
    const first = skipBlanks(bytes, start, end);
    if (first === end) return;
    const indent = first - start;
    const open = this.#open.get(label);
    if (open && indent > open.indent) {
      open.add(bytes, first, end);
      this.#heldBytes += end - first;
      this.#requireWithinLimit(open.length);
    } else if (open && bytes[first] === CLOSE) {
      open.add(bytes, first, first + 1);
      this.#close(label);
    } else if (bytes[first] === OPEN) {
      this.#begin(label, indent, decoder.decode(bytes.subarray(first, end)).trimEnd());
    } else if (label === "" && this.#hasUnlabelledCut && (bytes[first] === QUOTE || bytes[first] === CLOSE)) {
      throw new InputError(`${this.source} mixes the lines of several hosts, with no labels; use srun -l`);
    } else {
      this.#remark(label, decoder.decode(bytes.subarray(first, end)).trimEnd());
    }
  }

  /** Under a heading, what looks like a label is the start of the host's own message, unless clush speaks. */
  #remark(label: string, text: string): void {
    if (!this.#heading || label === this.#heading || label === "clush") this.listener.remark(label, text);
    else this.listener.remark(this.#heading, `${label}: ${text}`);
  }

  #begin(label: string, indent: number, line: string): void {
    if (this.#open.has(label)) {
      this.#hasUnlabelledCut ||= label === "";
      this.#close(label);
    }
    if (line !== "{") return this.listener.document(label, line);
    const document = new Document(indent);
    document.add(Uint8Array.of(OPEN), 0, 1);
    this.#open.set(label, document);
  }

  #close(label: string): void {
    const { bytes, length } = this.#open.get(label)!;
    this.#open.delete(label);
    this.#heldBytes -= length;
    this.listener.document(label, decoder.decode(bytes.subarray(0, length)));
  }
}
