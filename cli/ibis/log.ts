/** The log file of `ibis_opts`, in OpenSM's line format. */
import { IbtoolError, reasonOf } from "../../base/errors.ts";
import { openInPlace, writeAll } from "../../base/writing.ts";
import { hex } from "../../base/text.ts";
import { refuseLogOver } from "../../fabric/files/kept_files.ts";
import type { Environment } from "../core/context.ts";

export const IbisLogLevel = {
  NONE: 0,
  ERROR: 0x01,
  INFO: 0x02,
  VERBOSE: 0x04,
  DEBUG: 0x08,
  FUNCS: 0x10,
  FRAMES: 0x20,
} as const;
export const DEFAULT_LOG_FILE = "/var/cache/ibutils/ibis.log";

export type IbisLog = (level: number, text: string) => void;

/** Starts the log afresh. The default log is skipped if its folder is missing or cannot be written. */
export function openLog(path: string, { stdout, stderr }: Environment): IbisLog {
  const streams = new Map([["stderr", stderr], ["stdout", stdout], ["-", stdout]]);
  if (!streams.has(path)) refuseLogOver(path);
  try {
    const file = streams.get(path) ?? openInPlace(path);
    return (level, text) =>
      writeAll(file, new TextEncoder().encode(`${stamp(new Date())} 0x${hex(level, 2)} -> ${text}`));
  } catch (error) {
    if (path === DEFAULT_LOG_FILE) return () => {};
    throw new IbtoolError(`cannot write the log ${path}: ${reasonOf(error)}`);
  }
}

function stamp(now: Date): string {
  const microseconds = String(now.getMilliseconds() * 1000).padStart(6, "0");
  const pid = hex(Deno.pid, 4).toUpperCase();
  return `${now.toDateString().slice(4, 10)} ${now.toTimeString().slice(0, 8)} ${microseconds} [${pid}]`;
}
