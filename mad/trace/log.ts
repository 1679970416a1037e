import { IbtoolError, reasonOf } from "../../base/errors.ts";
import { type Access, openInPlace, writeAll } from "../../base/writing.ts";
import { printable } from "../../base/text.ts";
import { writeToStandardError } from "./standard_error.ts";

/** What a log holds. The values are ibis's, and add up. */
export const LogLevel = {
  None: 0,
  /** Each try that times out or is refused. */
  Error: 0x01,
  /** The opening and closing of the port. */
  Info: 0x02,
  /** A line for each packet. */
  Verbose: 0x04,
  /** `umad_dump` of each packet. */
  Debug: 0x08,
  /** Every field of each packet. */
  Frames: 0x20,
} as const;

/** Says that a log or a capture has stopped. It goes to standard error, since no caller is waiting for a result. */
export function warnOfLoss(message: string): void {
  writeToStandardError(`${printable(message)}\n`);
}

/** A session's log: standard error, or a file that each message is appended to at once. */
export class Log implements Disposable {
  #file: Deno.FsFile | undefined;

  /** `levels` may be changed at any time. */
  constructor(public levels: number, path?: string, access: Access = {}) {
    try {
      if (path !== undefined) this.#file = openInPlace(path, { ...access, append: true });
    } catch (error) {
      throw new IbtoolError(`cannot write ${path}: ${reasonOf(error)}`);
    }
  }

  /** Adds a message of one or more lines, if its level is on. */
  write(level: number, message: string): void {
    if (!(this.levels & level)) return;
    const lines = message.trimEnd().split("\n").map((line) => printable(line.replaceAll("\t", "    ")));
    // umad_dump's format has no room for the time.
    const time = level === LogLevel.Debug ? "" : `${new Date().toISOString()} `;
    const text = `${time}${lines.join("\n")}\n`;
    try {
      if (this.#file) writeAll(this.#file, new TextEncoder().encode(text));
      else writeToStandardError(text);
    } catch (error) {
      // A full disk must not look like a fault of the fabric.
      this.levels = LogLevel.None;
      if (this.#file) warnOfLoss(`the log ends early: ${reasonOf(error)}`);
    }
  }

  [Symbol.dispose](): void {
    this.levels = LogLevel.None;
    this.#file?.close();
    this.#file = undefined;
  }
}
