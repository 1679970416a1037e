/** Rates and new errors from successive readings of ports, wherever those come from. */
import { growth } from "../../base/growth.ts";
import { guidText } from "../../base/text.ts";
import { counterLabel, type CounterName, type CounterReading, ERROR_COUNTERS } from "../counters/reading.ts";
import { leastTickSeconds, tickSecondsOf } from "../counters/ticks.ts";
import { portKey } from "../history/port_key.ts";
import { activeMode, byteRates, modeGbps } from "../topology/link.ts";
import type { NameMap } from "../naming/name_map.ts";
import { portSpelling } from "../naming/targets.ts";
import type { FabricPort } from "../topology/topology.ts";
import type { Observation } from "./monitor.ts";

export const FLOWS = ["xmitBytes", "rcvBytes", "xmitPackets", "rcvPackets", "xmitWait"] as const;
export type Flow = typeof FLOWS[number];

export interface NamedPort {
  readonly name: string;
  readonly guid?: string;
  readonly port: number;
  /** `leaf-2/14`, as commands take it. Absent for a port of this machine. */
  readonly spelling?: string;
}

/** One reading of one port. */
export interface PortSample extends NamedPort {
  readonly key: string;
  readonly peer?: NamedPort;
  /** Whether the peer was read too, so that its sending stands for this port's receiving. */
  readonly isPeerRead?: boolean;
  /** The nominal rate, and the bytes a second that it leaves for data. */
  readonly rateGbps?: number;
  readonly dataRate?: number;
  /** What one count of PortXmitWait stands for. sysfs does not tell it. */
  readonly tickSeconds?: number;
  /** In milliseconds. */
  readonly at: number;
  /** A port of the fabric has a `reading`. One from sysfs has `flows`, less those that it lacks or has saturated. */
  readonly reading?: CounterReading;
  readonly flows?: Readonly<Partial<Record<Flow, bigint>>>;
  /** Those that are not zero, by the name that the device's documents use. */
  readonly errors: Readonly<Record<string, bigint>>;
  readonly saturated: readonly string[];
  /** A RoCE port has no PortXmitWait, but counts marked packets, congestion notifications and pauses. */
  readonly congestion?: Readonly<Record<string, bigint>>;
}

export interface Activity {
  readonly sample: PortSample;
  /** Undefined until there are two readings. */
  readonly perSecond: Readonly<Partial<Record<Flow, number>>>;
  readonly congestionPerSecond?: Readonly<Record<string, number>>;
  /** The errors since the port was first read. */
  readonly newErrors: Readonly<Record<string, bigint>>;
}

/** The counter behind each flow, and how many of the flow's units it counts as one. */
const FLOW_COUNTERS: Readonly<Record<Flow, readonly [CounterName, unit: bigint]>> = {
  xmitBytes: ["xmitData", 4n],
  rcvBytes: ["rcvData", 4n],
  xmitPackets: ["xmitPackets", 1n],
  rcvPackets: ["rcvPackets", 1n],
  xmitWait: ["xmitWait", 1n],
};
const COUNTERS_BY_LABEL = new Map(ERROR_COUNTERS.map((name) => [counterLabel(name), name]));

/** Undefined if the port lacks the flow, or has saturated it. */
function flowGain(sample: PortSample, earlier: PortSample, flow: Flow): bigint | undefined {
  if (sample.reading && earlier.reading) {
    const [name, unit] = FLOW_COUNTERS[flow];
    const gain = sample.reading.since(earlier.reading, name);
    return gain && gain * unit;
  }
  const now = sample.flows?.[flow];
  const then = earlier.flows?.[flow];
  return now === undefined || then === undefined ? undefined : growth(now, then);
}

function errorGain(sample: PortSample, earlier: PortSample, label: string): bigint {
  return sample.reading && earlier.reading
    ? sample.reading.gain(earlier.reading, COUNTERS_BY_LABEL.get(label)!)
    : growth(sample.errors[label], earlier.errors[label] ?? 0n);
}

function congestionRates(
  { congestion, at }: PortSample,
  earlier: PortSample,
): Activity["congestionPerSecond"] {
  return congestion && Object.fromEntries(
    Object.entries(congestion).map(([name, count]) => [
      name,
      1000 * Number(growth(count, earlier.congestion?.[name] ?? count)) / (at - earlier.at),
    ]),
  );
}

function advance(sample: PortSample, before: Activity | undefined): Activity {
  const perSecond: Partial<Record<Flow, number>> = {};
  const newErrors = { ...before?.newErrors };
  if (!before) return { sample, perSecond, newErrors };
  for (const flow of FLOWS) {
    const gain = flowGain(sample, before.sample, flow);
    if (gain !== undefined) perSecond[flow] = 1000 * Number(gain) / (sample.at - before.sample.at);
  }
  for (const label of Object.keys(sample.errors)) {
    const gain = errorGain(sample, before.sample, label);
    if (gain) newErrors[label] = (newErrors[label] ?? 0n) + gain;
  }
  return { sample, perSecond, congestionPerSecond: congestionRates(sample, before.sample), newErrors };
}

export class ActivityTracker {
  /** A port that misses a sweep keeps its entry, so that the errors of a flapping link add up. */
  readonly #latest = new Map<string, Activity>();

  /** Of samples that share a key, only the first counts. */
  update(samples: readonly PortSample[]): Activity[] {
    const current = new Map<string, Activity>();
    for (const sample of samples) {
      if (!current.has(sample.key)) current.set(sample.key, advance(sample, this.#latest.get(sample.key)));
    }
    for (const [key, activity] of current) this.#latest.set(key, activity);
    return [...current.values()];
  }
}

/** The share of the link's data rate that the busier direction takes. */
export function utilization(
  { sample: { dataRate }, perSecond: { xmitBytes, rcvBytes } }: Activity,
): number | undefined {
  if (!dataRate || (xmitBytes ?? rcvBytes) === undefined) return undefined;
  return Math.max(xmitBytes ?? 0, rcvBytes ?? 0) / dataRate;
}

/** The share of the time in which the port had data to send and sent none. Waiting needs a tick to be one. */
export function waitShare(
  { sample: { tickSeconds }, perSecond: { xmitWait } }: Activity,
): number | undefined {
  if (!xmitWait) return xmitWait;
  return tickSeconds && Math.min(1, xmitWait * tickSeconds);
}

/** For ranking: where the tick is not known, the shortest stands in for it. */
function leastWaitShare(activity: Activity): number {
  const { sample: { dataRate }, perSecond: { xmitWait = 0 } } = activity;
  return waitShare(activity) ?? xmitWait * leastTickSeconds(dataRate);
}

export function total(counts: Readonly<Record<string, bigint>>): number {
  return Object.values(counts).reduce((sum, count) => sum + Number(count), 0);
}

/** Highest first, by each score in turn. Ports that score nothing are left out. */
function ranked(
  activities: readonly Activity[],
  scores: (activity: Activity) => [number, number],
): Activity[] {
  return activities.map((activity) => ({ activity, score: scores(activity) }))
    .filter(({ score }) => score[0] || score[1])
    .sort((a, b) => b.score[0] - a.score[0] || b.score[1] - a.score[1])
    .map(({ activity }) => activity);
}

export const ORDERS = ["traffic", "wait"] as const;
export type ActivityOrder = typeof ORDERS[number];

/** Each direction of a cable counts once, at the port that sends. */
export function busiest(activities: readonly Activity[], order: ActivityOrder): Activity[] {
  return ranked(activities, (activity) => {
    const { sample, perSecond, congestionPerSecond = {} } = activity;
    const signals = Object.values(congestionPerSecond).reduce((sum, rate) => sum + rate, 0);
    const load = (sent = 0, received = 0): number => sample.isPeerRead ? sent : Math.max(sent, received);
    const bytes = load(perSecond.xmitBytes, perSecond.rcvBytes);
    return order === "wait"
      ? [leastWaitShare(activity) || signals, bytes]
      : [bytes, load(perSecond.xmitPackets, perSecond.rcvPackets)];
  });
}

/** Errors that are happening now come before any number of old ones. */
export function mostErrors(activities: readonly Activity[]): Activity[] {
  return ranked(
    activities,
    ({ sample, newErrors }) => [total(newErrors), total(sample.errors) || sample.saturated.length],
  );
}

export function fabricSamples({ capture, readings }: Observation, names: NameMap): PortSample[] {
  const named = (port: FabricPort): NamedPort => ({
    name: names.name(port.node),
    guid: guidText(port.node.guid),
    port: port.number,
    spelling: portSpelling(port, names),
  });
  const shown = [...ERROR_COUNTERS, ...FLOWS.map((flow) => FLOW_COUNTERS[flow][0])];
  return Array.from(readings, ([port, reading]): PortSample => {
    const { peer } = port;
    const mode = port.isLinkUp ? activeMode(port) : undefined;
    const errors = ERROR_COUNTERS.filter((name) => reading.count(name));
    return {
      key: portKey(port),
      ...named(port),
      peer: peer && named(peer),
      isPeerRead: peer && readings.has(peer),
      rateGbps: (mode && modeGbps(mode)) || undefined,
      dataRate: mode && byteRates(mode)?.data,
      tickSeconds: capture && tickSecondsOf(capture)(port),
      at: reading.at,
      reading,
      errors: Object.fromEntries(errors.map((name) => [counterLabel(name), reading.value(name)!])),
      saturated: shown.filter((name) => reading.isSaturated(name)).map(counterLabel),
    };
  });
}
