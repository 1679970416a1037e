/** How `show` and `path` give a port's traffic and waiting. */
import { distinct } from "../../base/collections.ts";
import { spansOf, usageAt } from "../../fabric/check/congestion/spans.ts";
import type { Evidence } from "../../fabric/check/evidence.ts";
import { sinceBaseline } from "../../fabric/check/links/readings.ts";
import { percentText, type Usage } from "../../fabric/counters/usage.ts";
import type { FabricPort } from "../../fabric/topology/topology.ts";
import { secondsOption } from "../core/duration.ts";
import { scaled } from "../core/table.ts";

export const intervalOption = {
  interval: secondsOption(
    "--interval <seconds>",
    "read the counters again after this long, to give traffic and waiting as shares of the time",
    0.001,
  ),
};

export const USAGE_HEADINGS = ["USED", "WAIT"];

function waitCell({ ticks, waitShare, waitShareOfBusy, isAtLeast }: Usage): string {
  if (ticks === undefined) return isAtLeast ? "saturated" : "";
  if (waitShare !== undefined) return percentText(waitShare);
  if (waitShareOfBusy) return `${percentText(waitShareOfBusy)} of busy`;
  return ticks ? `${isAtLeast ? "over " : ""}${scaled(Number(ticks))} ticks` : "0";
}

export function usageCells(evidence: Evidence, port: FabricPort): string[] {
  const usage = usageAt(evidence, port);
  return [
    usage?.utilization === undefined ? "" : percentText(usage.utilization),
    usage ? waitCell(usage) : "",
  ];
}

function notesOn(evidence: Evidence, usage: Usage | undefined): string[] {
  if (!usage?.ticks) return [];
  const notes = usage.tickSeconds ? [] : ["WAIT is a count of ticks where their length is not known."];
  const { intervalSeconds } = spansOf(evidence)[0];
  if (intervalSeconds) return [...notes, `USED and WAIT cover ${intervalSeconds} s.`];
  if (usage.isGain) return [...notes, `USED and WAIT cover the time ${sinceBaseline(evidence)}.`];
  const share = usage.waitShareOfBusy ? ", as a share of the time in which the port had data to send" : "";
  return [...notes, `WAIT is a total since an unknown time${share}; --interval measures it now.`];
}

/** What the cells of these ports cannot say for themselves. */
export function usageNotes(evidence: Evidence, ports: readonly FabricPort[]): string[] {
  return distinct(ports.flatMap((port) => notesOn(evidence, usageAt(evidence, port))));
}
