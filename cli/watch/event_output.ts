/** Prints events and their summary, wherever they come from. */
import { counted, printable } from "../../base/text.ts";
import {
  EVENT_KINDS,
  eventJson,
  type FabricEvent,
  gainsJson,
  gainsText,
} from "../../fabric/history/event.ts";
import type { LinkHistory } from "../../fabric/history/link_history.ts";
import type { Context } from "../core/context.ts";
import { tableLines } from "../core/table.ts";

const KIND_WIDTH = Math.max(...Object.keys(EVENT_KINDS).map(({ length }) => length));

/** In local time with its offset, as system logs have it, so that the two can be laid side by side. */
function timestamp(time: Date): string {
  const local = new Date(time.getTime() - 60_000 * time.getTimezoneOffset());
  return local.toISOString().slice(0, 19) + /[+-]\d{4}/.exec(time.toTimeString())![0];
}

export function writeEvent({ out, json }: Context, event: FabricEvent): void {
  if (json) return out.jsonLine(eventJson(event));
  out.line(`${timestamp(new Date(event.time))} ${event.kind.padEnd(KIND_WIDTH)} ${printable(event.text)}`);
  out.flush();
}

/** `events` is how many there were, in the `seconds` up to `time`. */
export function writeEventSummary(
  { out, json }: Context,
  { troubled }: LinkHistory,
  { events, seconds, time }: { events: number; seconds: number; time: number },
): void {
  if (json) {
    const links = troubled.map(({ link: { from, to }, downs, slowdowns, errors, lostAt }) => ({
      from,
      to,
      downs,
      slowdowns,
      errors: gainsJson(errors),
      up: lostAt === undefined,
    }));
    return out.jsonLine({ time: new Date(time).toISOString(), event: "summary", seconds, events, links });
  }
  const heading = `${events ? "\n" : ""}${counted(events, "event")} in ${seconds} s`;
  if (troubled.length === 0) return out.line(`${heading}.`);
  const rows = troubled.map(({ link, downs, slowdowns, errors, lostAt }) => [
    link.name,
    String(downs),
    String(slowdowns),
    lostAt === undefined ? "up" : "gone",
    gainsText(errors),
  ]);
  out.line(`${heading}, on ${counted(rows.length, "link")}:`);
  out.line(tableLines([["LINK", "WENT DOWN", "SLOWED", "NOW", "NEW ERRORS"], ...rows]).join("\n"));
}
