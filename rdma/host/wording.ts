/** How the settings of a port are spelled, alike in findings, in `show --local` and in comparisons. */
import { distinct } from "../../base/collections.ts";
import type { GlobalPause } from "../../ffi/ethtool.ts";
import type { Dcb, Schedule } from "./dcb.ts";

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

/** The DSCPs that have this priority, as in `24-31,46`. */
export function dscpsText({ dscpPriorities }: Dcb, priority: number): string {
  const has = (dscp: number): boolean => dscpPriorities.get(dscp) === priority;
  const firsts = [...dscpPriorities.keys()].filter((dscp) => has(dscp) && !has(dscp - 1)).sort((a, b) =>
    a - b
  );
  return firsts.map((first) => {
    let last = first;
    while (has(last + 1)) last++;
    return last > first ? `${first}-${last}` : first;
  }).join(",");
}

/** Each priority after its DSCPs, as in `24-31:3 48:6`. */
export function dscpMapText(dcb: Dcb): string {
  const priorities = distinct(dcb.dscpPriorities.values()).sort();
  return priorities.map((priority) => `${dscpsText(dcb, priority)}:${priority}`).join(" ");
}
