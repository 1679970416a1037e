/** Prints events and their summary, wherever they come from. */
import { counted, printable } from "../../base/text.ts";
import { localTimeText } from "../../base/time_text.ts";
import { EVENT_KINDS, eventJson, type FabricEvent, gainsText } from "../../fabric/history/event.ts";
import { type LinkSummary, stateOf } from "../../fabric/history/link_history.ts";
import {
  type EventSummary,
  type LogSummary,
  logSummaryJson,
  summaryJson,
} from "../../fabric/history/timeline.ts";
import type { Context } from "../core/context.ts";
import { jsonText, type Output } from "../core/output.ts";
import { alignedLines, tableLines } from "../core/table.ts";

const KIND_WIDTH = Math.max(...Object.keys(EVENT_KINDS).map(({ length }) => length));
/** A summary is for finding the worst. JSON and `-v` have them all. */
const OFFENDERS_SHOWN = 10;

/** The caller flushes, when there is a pause. */
export function writeEvent({ out, json }: Context, event: FabricEvent): void {
  if (json) return out.line(jsonText(eventJson(event)));
  out.line(`${localTimeText(event.time)} ${event.kind.padEnd(KIND_WIDTH)} ${printable(event.text)}`);
}

function countText(count: number): string {
  return count ? String(count) : "";
}

function linkTable(
  links: readonly LinkSummary[],
  stateHeading: string,
  text: (count: number) => string,
): string[] {
  const rows = links.map((summary) => [
    summary.link.name,
    text(summary.downs),
    text(summary.slowdowns),
    countText(summary.changes),
    countText(summary.traps),
    stateOf(summary) ?? "",
    gainsText(summary.errors),
  ]);
  return tableLines([
    ["LINK", "WENT DOWN", "SLOWED", "DOWN OR UP", "TRAPS", stateHeading, "NEW ERRORS"],
    ...rows,
  ]);
}

export function writeEventSummary({ out, json }: Context, summary: EventSummary): void {
  if (json) return out.jsonLine(summaryJson(summary));
  const { eventCount, from, to, links: { troubled } } = summary;
  const heading = `${eventCount ? "\n" : ""}${counted(eventCount, "event")} in ${
    Math.round((to - from) / 1000)
  } s`;
  if (troubled.length === 0) return out.line(`${heading}.`);
  out.line(`${heading}, on ${counted(troubled.length, "link")}:`);
  out.line(linkTable(troubled, "NOW", String).join("\n"));
}

function writeOffenders<T>(
  out: Output,
  all: readonly T[],
  isVerbose: boolean,
  table: (shown: T[]) => string[],
): void {
  if (all.length === 0) return;
  const shown = all.slice(0, isVerbose ? undefined : OFFENDERS_SHOWN);
  out.line("\n" + table(shown).join("\n"));
  if (shown.length < all.length) out.line(`and ${all.length - shown.length} more, which -v lists`);
}

export function writeLogSummary({ out, json }: Context, summary: LogSummary, isVerbose: boolean): void {
  if (json) return out.jsonLine(logSummaryJson(summary));
  const { eventCount, from, to, links, nodes, harmless, unknownCount, unknownLines, notes } = summary;
  const span = `from ${localTimeText(from)} to ${localTimeText(to)}`;
  out.line(`${eventCount ? "\n" : ""}${counted(eventCount, "event")} ${span}.`);
  for (const note of notes) out.line(printable(note));
  const counts = [...harmless, ...unknownLines].map(({ text, count }) => [String(count), text]);
  const countLines = counts.length ? alignedLines(counts, "  ") : [];
  if (harmless.length) {
    out.line(["Harmless, and only counted:", ...countLines.slice(0, harmless.length)].join("\n"));
  }
  const unknown = `${counted(unknownCount, "line is", "lines are")} not understood`;
  if (unknownCount && !isVerbose) out.line(`${unknown}; -v shows ${unknownCount > 1 ? "them" : "it"}.`);
  if (unknownLines.length) {
    out.line(
      [`${unknown}. Numbers that may be keys are hidden:`, ...countLines.slice(harmless.length)].join("\n"),
    );
  }
  writeOffenders(out, links.troubled, isVerbose, (shown) => linkTable(shown, "LAST SEEN", countText));
  writeOffenders(out, nodes.troubled, isVerbose, (shown) => {
    const rows = shown.map((
      node,
    ) => [node.name, ...[node.losses, node.timeouts, node.keyViolations].map(countText)]);
    return tableLines([["NODE", "LOST", "TIMEOUTS", "KEY VIOLATIONS"], ...rows]);
  });
}
