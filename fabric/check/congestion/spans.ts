/** The stretches of time that the counters cover, and how much waiting is too much in each. */
import { memoized } from "../../../base/collections.ts";
import type { Severity } from "../../../diagnosis/severity.ts";
import { CounterReading } from "../../counters/reading.ts";
import { storedReading } from "../../counters/stored.ts";
import { tickSecondsOf } from "../../counters/ticks.ts";
import { type Earlier, Usage } from "../../counters/usage.ts";
import { countersOf } from "../../sources/port_counters.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { Evidence } from "../evidence.ts";
import type { Measurement } from "../finding.ts";
import { givenLimit, readingsOf } from "../links/readings.ts";

/** Bursts that meet make the ports of any busy fabric wait a little. A port that waits this long loses a fifth of its rate. */
const FAULT_SHARE = 0.2;
const ADVICE_SHARE = 0.1;
/** Where no share of time can be had, ticks are held against these, and against the time spent sending. */
const MIN_TICKS = 100_000n;
const MIN_TICKS_A_SECOND = 1000;
const MIN_WAIT_PER_SENDING = 0.2;
/** Waiting grows towards the senders, so near its root it is followed at this part of what would be reported. */
const FOLLOWED_PART = 0.5;

export interface Span {
  /** Only for an interval that ends with the capture, so that what it shows was still going on. */
  readonly intervalSeconds?: number;
  usageOf(port: FabricPort): Usage | undefined;
  /** Undefined unless the port's waiting is worth a finding. */
  severityOf(port: FabricPort): Severity | undefined;
  /** Whether it waits enough to be a step on the way to a root. */
  isFollowed(port: FabricPort): boolean;
  /** The count of ticks, and what it was held against. */
  countAt(port: FabricPort): Measurement;
}

function severityOfShare(share: number): Severity | undefined {
  if (share >= FAULT_SHARE) return "warning";
  return share >= ADVICE_SHARE ? "advice" : undefined;
}

function isShareFollowed({ waitShare = 0 }: Usage): boolean {
  return waitShare >= FOLLOWED_PART * ADVICE_SHARE;
}

function waitsBeyond({ ticks = 0n, waitedSeconds, sentSeconds }: Usage, limit: bigint, part = 1): boolean {
  return Number(ticks) > part * Number(limit) && waitedSeconds > part * MIN_WAIT_PER_SENDING * sentSeconds;
}

function usagesOf(
  evidence: Evidence,
  earlierOf: (readings: ReturnType<typeof readingsOf>, now: CounterReading) => Earlier | undefined,
): Span["usageOf"] {
  const tickSeconds = tickSecondsOf(evidence.capture);
  return memoized((port: FabricPort) => {
    const readings = readingsOf(evidence, port);
    const { now } = readings;
    return now && new Usage(port, now, tickSeconds(port), earlierOf(readings, now));
  });
}

function liveInterval(evidence: Evidence, seconds: number): Span {
  // A sweep takes time too, so each port goes by when it was read.
  const usageOf = usagesOf(evidence, ({ start }, now) => {
    const apart = start?.at ? (now.at - start.at) / 1000 : 0;
    return start && { reading: start, seconds: Math.max(seconds, apart) };
  });
  return intervalSpan((port) => usageOf(port)?.isGain ? usageOf(port) : undefined, seconds);
}

/** The interval that ibdiagnet measured. A baseline, which the operator chose, goes before it. */
function savedInterval({ capture, baseline }: Evidence): Span | undefined {
  if (!capture.sample || baseline) return undefined;
  const { gains, seconds } = capture.sample;
  const usageOf = memoized((port: FabricPort) => {
    const gained = storedReading(gains, port);
    if (!gained || countersOf(capture).get(port)?.isSaturated("xmitWait")) return undefined;
    const zeros = [gained.basic, gained.extended].map((bytes) => bytes && new Uint8Array(bytes.length));
    const reading = new CounterReading(gained.classPortInfo, ...zeros);
    return new Usage(port, gained, tickSecondsOf(capture)(port), { reading, seconds });
  });
  return intervalSpan(usageOf, Number(seconds.toPrecision(3)));
}

function intervalSpan(usageOf: Span["usageOf"], seconds: number): Span {
  const limit = BigInt(Math.ceil(MIN_TICKS_A_SECOND * seconds));
  return {
    intervalSeconds: seconds,
    usageOf,
    severityOf(port): Severity | undefined {
      const usage = usageOf(port);
      if (usage?.waitShare !== undefined) return severityOfShare(usage.waitShare);
      return usage && waitsBeyond(usage, limit) ? "warning" : undefined;
    },
    isFollowed(port): boolean {
      const usage = usageOf(port);
      if (usage?.waitShare !== undefined) return isShareFollowed(usage);
      return usage !== undefined && waitsBeyond(usage, limit, FOLLOWED_PART);
    },
    countAt: (port) => ({ name: "xmitWait", value: usageOf(port)!.ticks!, limit, seconds, where: port }),
  };
}

/** Undefined unless both say when they were taken, and the baseline is the earlier. */
function secondsSinceBaseline({ capture, baseline }: Evidence): number | undefined {
  const seconds = (Date.parse(capture.takenAt ?? "") - Date.parse(baseline?.takenAt ?? "")) / 1000;
  return seconds > 0 ? seconds : undefined;
}

/** Since the baseline or, for a port that it lacks, since the counters were cleared. */
function pastSpan(evidence: Evidence, interval: Span | undefined): Span {
  const seconds = secondsSinceBaseline(evidence);
  const usageOf = usagesOf(evidence, ({ base }, now) => {
    const hasGained = base && (now.since(base, "xmitWait") ?? (now.gain(base, "xmitWait") || undefined));
    return hasGained === undefined ? undefined : { reading: base!, seconds };
  });
  const given = givenLimit(evidence, "xmitWait");
  const severityOf = (port: FabricPort): Severity | undefined => {
    const usage = usageOf(port);
    if (!usage?.ticks) return undefined;
    if (given !== undefined) return usage.ticks > given ? "warning" : undefined;
    // Waiting that has stopped is no news.
    const lately = interval?.usageOf(port);
    if (lately?.ticks !== undefined && !lately.isAtLeast) return undefined;
    return severityOfShare(usage.waitShare ?? 0) ?? (waitsBeyond(usage, MIN_TICKS) ? "advice" : undefined);
  };
  return {
    usageOf,
    severityOf,
    isFollowed(port): boolean {
      const usage = usageOf(port);
      if (!usage?.ticks) return false;
      return severityOf(port) !== undefined || waitsBeyond(usage, MIN_TICKS, FOLLOWED_PART) ||
        isShareFollowed(usage);
    },
    countAt: (port) => ({
      name: "xmitWait",
      value: usageOf(port)!.ticks!,
      limit: given ?? MIN_TICKS,
      since: usageOf(port)!.isGain ? evidence.baseline!.takenAt : undefined,
      where: port,
    }),
  };
}

/** What a port has done in the interval, or else since the baseline, or else in all. */
export function usageAt(evidence: Evidence, port: FabricPort): Usage | undefined {
  return spansOf(evidence).at(0)?.usageOf(port);
}

/** The one that tells most comes first. */
export const spansOf: (evidence: Evidence) => readonly Span[] = memoized((evidence: Evidence) => {
  const seconds = evidence.live?.interval?.seconds;
  const interval = seconds === undefined ? undefined : liveInterval(evidence, seconds);
  const past = evidence.risingOnly ? undefined : pastSpan(evidence, interval);
  return [interval ?? savedInterval(evidence) ?? [], past ?? []].flat();
});
