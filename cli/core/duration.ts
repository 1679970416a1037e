import { InputError } from "../../base/errors.ts";
import { type Option, value } from "./command.ts";

/** Well within what a timer can hold. */
const MAX_SECONDS = 14 * 24 * 3600;
const UNITS: Readonly<Record<string, number>> = { "": 1, ms: 0.001, s: 1, m: 60, h: 3600, d: 86400 };

/** Reads a time such as `30`, `0.2` or `5m`, and returns seconds. `what` names it in the error. */
function parseSeconds(text: string, what: string, min: number): number {
  const [, number, unit = ""] = /^\s*(\d+\.?\d*|\.\d+)\s*(ms|[smhd]|)\s*$/i.exec(text) ?? [];
  const seconds = Number(number) * UNITS[unit.toLowerCase()];
  if (seconds >= min && seconds <= MAX_SECONDS) return seconds;
  throw new InputError(
    `${what} takes a time from ${min} seconds to 14 days, such as 30 or 5m, not "${text}"`,
  );
}

const nameIn = (flags: string): string => /--\S+/.exec(flags)![0];

export function secondsOption(flags: string, help: string, min = 0): Option<number | undefined> {
  return value(flags, help, (text) => parseSeconds(text, nameIn(flags), min));
}

/** The user types seconds, and the command gets whole milliseconds. */
export function millisecondsOption(flags: string, help: string): Option<number | undefined> {
  return value(flags, help, (text) => Math.round(1000 * parseSeconds(text, nameIn(flags), 0.001)));
}
