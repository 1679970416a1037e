/** How the settings of a port are spelled, alike in findings, in `show --local` and in comparisons. */
import type { GlobalPause } from "../../ffi/ethtool.ts";
import type { Schedule } from "./dcb.ts";

/** `3,4`, or `off`. */
export function pfcText(priorities: readonly number[]): string {
  return priorities.join(",") || "off";
}

export function pauseText({ rx, tx }: GlobalPause): string {
  if (rx === tx) return rx ? "on" : "off";
  return rx ? "rx only" : "tx only";
}

/** `ets 50%`, or `strict`. */
export function scheduleText({ algorithm, bandwidth }: Schedule): string {
  return algorithm === "ets" ? `ets ${bandwidth}%` : algorithm;
}

/** `8 MiB`, or `unlimited`. */
export function memlockText(bytes: number): string {
  if (bytes === Infinity) return "unlimited";
  return bytes < 2 ** 20 ? `${bytes / 2 ** 10} KiB` : `${Math.round(bytes / 2 ** 20)} MiB`;
}
