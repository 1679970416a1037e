import { IbtoolError, reasonOf } from "../../base/errors.ts";
import type { Sink } from "../../base/writing.ts";
import { hex } from "../../base/text.ts";
import { sleepSync } from "../../base/time.ts";
import type { Json } from "../../mad/wire/field.ts";

export interface Stream extends Sink {
  isTerminal(): boolean;
}

/** The reader has gone, as with `| head`. The runner ends quietly. */
export class ClosedPipe extends Error {}

const FLUSH_AT = 1 << 16;
const encoder = new TextEncoder();

/** JSON with no raw control character: `JSON.stringify` leaves some that a terminal would obey. */
export function jsonText(value: Json, indent?: number): string {
  return JSON.stringify(value, undefined, indent)
    .replace(
      /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g,
      (character) => "\\u" + hex(character.charCodeAt(0), 4),
    );
}

/** Buffered text. The runner flushes at the end; a stream of events flushes after each. */
export class Output {
  #pending = "";

  constructor(public stream: Stream) {}

  get isTerminal(): boolean {
    return this.stream.isTerminal();
  }

  write(text: string): void {
    this.#pending += text;
    if (this.#pending.length >= FLUSH_AT) this.flush();
  }

  line(text = ""): void {
    this.write(text + "\n");
  }

  /** One object of a stream, on one line, at once. */
  jsonLine(value: Json): void {
    this.line(jsonText(value));
    this.flush();
  }

  writeBytes(bytes: Uint8Array): void {
    this.flush();
    this.#send(bytes);
  }

  flush(): void {
    const text = this.#pending;
    this.#pending = "";
    if (text) this.#send(encoder.encode(text));
  }

  #send(bytes: Uint8Array): void {
    for (let written = 0; written < bytes.length;) {
      try {
        written += this.stream.writeSync(bytes.subarray(written));
      } catch (error) {
        if (error instanceof Deno.errors.BrokenPipe) throw new ClosedPipe();
        // Another program may have left a shared pipe non-blocking.
        if (error instanceof Deno.errors.WouldBlock) sleepSync(1);
        else throw new IbtoolError(`cannot write the output: ${reasonOf(error)}`);
      }
    }
  }
}

/** `%Ns`: C pads by bytes, not by characters. */
export function padBytes(text: string, width: number): string {
  const bytes = /^[ -~]*$/.test(text) ? text.length : encoder.encode(text).length;
  return " ".repeat(Math.max(0, width - bytes)) + text;
}

/** `%Nd`. */
export function padNumber(value: number | bigint, width: number): string {
  return String(value).padStart(width);
}
