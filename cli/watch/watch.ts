import { shortList } from "../../base/lists.ts";
import { counted, printable } from "../../base/text.ts";
import { monotonicMs, sleep } from "../../base/time.ts";
import { countsText, EventTracker, type FabricEvent } from "../../fabric/monitor/events.ts";
import type { Counts, LinkRecord } from "../../fabric/monitor/link_log.ts";
import { WatchedPorts } from "../../fabric/monitor/watched.ts";
import type { JsonObject } from "../../fabric/naming/describe.ts";
import { command } from "../core/command.ts";
import type { Context } from "../core/context.ts";
import { secondsOption } from "../core/duration.ts";
import { loadNames } from "../core/settings_file.ts";
import { interruption } from "../core/signals.ts";
import { tableLines } from "../core/table.ts";
import { TARGET_HELP } from "../core/targets.ts";
import { monitorOptions, openMonitor, problemLog, problemsOf } from "./monitoring.ts";

const INTERVAL_SECONDS = 10;

/** In local time with its offset, as system logs have it, so that the two can be laid side by side. */
function timestamp(time: Date): string {
  const local = new Date(time.getTime() - 60_000 * time.getTimezoneOffset());
  return local.toISOString().slice(0, 19) + /[+-]\d{4}/.exec(time.toTimeString())![0];
}

function countsJson(counts: Counts): JsonObject {
  return Object.fromEntries(Object.entries(counts).map(([name, count]) => [name, String(count)]));
}

function writeEvent(
  { out, json }: Context,
  { kind, text, links = [], nodes = [], counts }: FabricEvent,
): void {
  const time = new Date();
  if (!json) out.line(`${timestamp(time)} ${kind.padEnd(15)} ${printable(text)}`);
  else {
    const ends = links.map(({ from, to }) => ({ from, to }));
    out.jsonLine({
      time: time.toISOString(),
      event: kind,
      text,
      links: ends,
      nodes,
      counters: counts && countsJson(counts),
    });
  }
  out.flush();
}

function writeSummary(
  { out, json }: Context,
  all: readonly LinkRecord[],
  events: number,
  seconds: number,
): void {
  const weight = ({ downs, flaps, slowdowns }: LinkRecord): number => downs + flaps + slowdowns;
  const records = all.filter((record) => weight(record) || !record.isUp || countsText(record.errors))
    .sort((a, b) => weight(b) - weight(a));
  if (json) {
    const links = records.map(({ from, to, downs, flaps, slowdowns, errors, isUp }) => ({
      from,
      to,
      downs: downs + flaps,
      slowdowns,
      errors: countsJson(errors),
      up: isUp,
    }));
    return out.jsonLine({ time: new Date().toISOString(), event: "summary", seconds, events, links });
  }
  const rows = records.map(({ spelling, downs, flaps, slowdowns, errors, isUp }) => [
    spelling,
    String(downs + flaps),
    String(slowdowns),
    isUp ? "up" : "gone",
    countsText(errors),
  ]);
  out.line(
    `${events ? "\n" : ""}${counted(events, "event")} in ${seconds} s${
      rows.length ? `, on ${counted(rows.length, "link")}:` : "."
    }`,
  );
  if (rows.length) {
    out.line(tableLines([["LINK", "WENT DOWN", "SLOWED", "NOW", "NEW ERRORS"], ...rows]).join("\n"));
  }
}

export default command({
  operands: "[target...]",
  details:
    `${TARGET_HELP} Without one, the whole fabric is watched. It ends with a summary by link, on Ctrl-C too. ` +
    "With --json, it prints one object a line.",
  examples: ["", "--duration 8h >night.log", "gpu[001-016] leaf-3 --interval 2"],
  options: {
    interval: secondsOption(
      "-i, --interval <seconds>",
      `the time between two looks (default: ${INTERVAL_SECONDS})`,
      0.1,
    ),
    duration: secondsOption("--duration <seconds>", "end after this long, as in 90 or 8h"),
    ...monitorOptions,
    strict: {
      ...monitorOptions.strict,
      help: "exit with 1 if there was an event, or something could not be seen",
    },
  },
  async run(options, operands, context) {
    const { interval = INTERVAL_SECONDS, duration = Infinity } = options;
    const names = loadNames(options, context);
    const watched = new WatchedPorts(operands, names);
    const monitor = await openMonitor(options, context, { watched, onlyErrors: true });
    const tracker = new EventTracker(names, (port) => watched.has(port));
    const first = await monitor.observe();
    if (first.failure ?? watched.failure) throw first.failure ?? watched.failure;
    if (watched.absent.length) context.incomplete(`not in the fabric now: ${shortList(watched.absent, 8)}`);
    // Later problems are events.
    problemLog(context)(problemsOf(first, names));
    using stop = interruption();
    context.warn(
      `watching ${counted(first.ports.filter(({ peer }) => peer).length, "linked port")} every ${interval} s`,
    );
    const start = monotonicMs();
    const end = start + 1000 * duration;
    let events = 0;
    let isLast = false;
    for (let seen = first;; seen = await monitor.observe()) {
      for (const event of tracker.update(seen, monotonicMs())) {
        writeEvent(context, event);
        events++;
      }
      if (isLast) break;
      // Even a look that overruns leaves the fabric a short rest.
      const rest = 1000 * Math.max(interval - seen.seconds, interval / 4);
      await sleep(Math.min(rest, end - monotonicMs()), stop.signal);
      if (stop.signal.aborted) break;
      isLast = monotonicMs() >= end;
    }
    writeSummary(context, tracker.log.records, events, Math.round((monotonicMs() - start) / 1000));
    if (events) context.incomplete();
    return 0;
  },
});
