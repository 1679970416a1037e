import { shortList } from "../../base/lists.ts";
import { counted } from "../../base/text.ts";
import { monotonicMs, sleep } from "../../base/time.ts";
import { counterLabel, type CounterName } from "../../fabric/counters/reading.ts";
import type { FabricEvent } from "../../fabric/history/event.ts";
import { WATCHED_COUNTERS } from "../../fabric/monitor/counter_events.ts";
import { EventTracker } from "../../fabric/monitor/events.ts";
import type { Observation } from "../../fabric/monitor/monitor.ts";
import { SubnetWatch } from "../../fabric/monitor/subnet_watch.ts";
import { WatchedPorts } from "../../fabric/monitor/watched.ts";
import type { NameMap } from "../../fabric/naming/name_map.ts";
import { command } from "../core/command.ts";
import { secondsOption } from "../core/duration.ts";
import { loadNames } from "../core/settings_file.ts";
import { interruption } from "../core/signals.ts";
import { TARGET_HELP } from "../core/targets.ts";
import { writeEvent, writeEventSummary } from "./event_output.ts";
import { monitorOptions, openMonitor, problemLog, problemsOf } from "./monitoring.ts";

const INTERVAL_SECONDS = 10;

/** A counter that has stopped shows no more flaps or errors, and a quiet log must not be taken for a healthy link. */
function saturationProblems({ readings }: Observation, names: NameMap): string[] {
  return [...readings].flatMap(([port, reading]) => {
    const hasStopped = (name: CounterName): boolean =>
      reading.isSaturated(name) && reading.since(reading, name) === undefined;
    const stopped = WATCHED_COUNTERS.filter(hasStopped).map(counterLabel);
    if (stopped.length === 0 || !port.peer) return [];
    return `${names.port(port)} has saturated ${stopped.join(", ")}; no rise can be seen there until a reset`;
  });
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
      `the time between two polls (default: ${INTERVAL_SECONDS})`,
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
    const subnet = new SubnetWatch(names);
    const first = await monitor.observe();
    if (first.failure ?? watched.failure) throw first.failure ?? watched.failure;
    if (watched.absent.length) context.incomplete(`not in the fabric now: ${shortList(watched.absent, 8)}`);
    const log = problemLog(context);
    const logProblems = (seen: Observation): void =>
      log([...problemsOf(seen, names), ...saturationProblems(seen, names)]);
    logProblems(first);
    using stop = interruption();
    context.warn(
      `watching ${counted(first.ports.filter(({ peer }) => peer).length, "linked port")} every ${interval} s`,
    );
    const start = monotonicMs();
    const end = start + 1000 * duration;
    let events = 0;
    const report = (found: readonly FabricEvent[]): void => {
      for (const event of found) writeEvent(context, event);
      context.out.flush();
      events += found.length;
    };
    let isLast = false;
    for (let seen = first;; seen = await monitor.observe()) {
      report(tracker.update(seen, await subnet.update(monitor.mad, seen)));
      if (!tracker.blindness) logProblems(seen);
      if (isLast) break;
      // Even a poll that overruns leaves the fabric a short rest.
      const rest = 1000 * Math.max(interval - seen.seconds, interval / 4);
      await sleep(Math.min(rest, end - monotonicMs()), stop.signal);
      if (stop.signal.aborted) break;
      isLast = monotonicMs() >= end;
    }
    report(tracker.finish(Date.now()));
    const to = Date.now();
    writeEventSummary(context, {
      eventCount: events,
      from: to - (monotonicMs() - start),
      to,
      links: tracker.history,
    });
    if (events) context.incomplete();
    return 0;
  },
});
