/** How times and durations are written. */
import { counted } from "./text.ts";

const UNITS = [["day", 86_400], ["hour", 3600], ["minute", 60]] as const;

/** `12 days`: in the largest unit of which there are at least two. */
export function durationText(seconds: number, round: (count: number) => number = Math.floor): string {
  const [unit, size] = UNITS.find(([, size]) => seconds >= 2 * size) ?? ["second", 1];
  return counted(round(seconds / size), unit);
}

/** `2025-01-01 00:00 UTC`, of a time in ISO 8601. */
export function utcText(time: string): string {
  return time.replace(/T(\d+:\d+).*/, " $1 UTC");
}

/** In local time with its offset, as system logs have it, so that the two can be laid side by side. */
export function localTimeText(time: number): string {
  const offset = -Math.round(new Date(time).getTimezoneOffset());
  const digits = String(100 * Math.floor(Math.abs(offset) / 60) + Math.abs(offset) % 60).padStart(4, "0");
  return `${new Date(time + 60_000 * offset).toISOString().slice(0, 19)}${offset < 0 ? "-" : "+"}${digits}`;
}
