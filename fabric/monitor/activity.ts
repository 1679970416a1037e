/** Rates and new errors from successive readings of ports, wherever those come from. */
import { guidText } from "../../base/text.ts";
import { counterLabel, type CounterName, ERROR_COUNTERS, growth } from "../counters/reading.ts";
import { portKey } from "../history/port_key.ts";
import { rateGbps } from "../topology/link.ts";
import type { NameMap } from "../naming/name_map.ts";
import type { FabricPort } from "../topology/topology.ts";
import type { Observation } from "./monitor.ts";

export const FLOWS = ["xmitBytes", "rcvBytes", "xmitPackets", "rcvPackets", "xmitWait"] as const;
export type Flow = typeof FLOWS[number];

export type NamedPort = { readonly name: string; readonly guid?: string; readonly port: number };

/** One reading of one port. */
export interface PortSample extends NamedPort {
  readonly key: string;
  readonly peer?: NamedPort;
  /** Whether the peer was read too, so that its sending stands for this port's receiving. */
  readonly isPeerRead?: boolean;
  readonly rateGbps?: number;
  /** In milliseconds. */
  readonly at: number;
  /** What the port lacks, or has saturated, is undefined. */
  readonly flows: Readonly<Partial<Record<Flow, bigint>>>;
  /** Those that are not zero, by the name that the device's documents use. */
  readonly errors: Readonly<Record<string, bigint>>;
  readonly saturated: readonly string[];
}

export interface Activity {
  readonly sample: PortSample;
  /** Undefined until there are two readings. */
  readonly perSecond: Readonly<Partial<Record<Flow, number>>>;
  /** The errors since the port was first read. */
  readonly newErrors: Readonly<Record<string, bigint>>;
}

function advance(sample: PortSample, before: Activity | undefined): Activity {
  const perSecond: Partial<Record<Flow, number>> = {};
  const newErrors = { ...before?.newErrors };
  if (!before) return { sample, perSecond, newErrors };
  for (const flow of FLOWS) {
    const now = sample.flows[flow];
    const then = before.sample.flows[flow];
    if (now === undefined || then === undefined) continue;
    perSecond[flow] = 1000 * Number(growth(now, then)) / (sample.at - before.sample.at);
  }
  for (const [name, count] of Object.entries(sample.errors)) {
    const added = growth(count, before.sample.errors[name] ?? 0n);
    if (added) newErrors[name] = (newErrors[name] ?? 0n) + added;
  }
  return { sample, perSecond, newErrors };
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

/** The share of the link that the busier direction takes. */
export function utilization(
  { sample: { rateGbps }, perSecond: { xmitBytes, rcvBytes } }: Activity,
): number | undefined {
  if (!rateGbps || (xmitBytes ?? rcvBytes) === undefined) return undefined;
  return 8 * Math.max(xmitBytes ?? 0, rcvBytes ?? 0) / (rateGbps * 1e9);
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
export type Order = typeof ORDERS[number];

/** Each direction of a cable counts once, at the port that sends. */
export function busiest(activities: readonly Activity[], order: Order): Activity[] {
  return ranked(activities, ({ sample, perSecond }) => {
    const load = (sent = 0, received = 0): number => sample.isPeerRead ? sent : Math.max(sent, received);
    const bytes = load(perSecond.xmitBytes, perSecond.rcvBytes);
    return order === "wait"
      ? [perSecond.xmitWait ?? 0, bytes]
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

export function fabricSamples({ readings }: Observation, names: NameMap): PortSample[] {
  const named = ({ node, number }: FabricPort): NamedPort => ({
    name: names.name(node),
    guid: guidText(node.guid),
    port: number,
  });
  return Array.from(readings, ([port, reading]): PortSample => {
    const errors: Record<string, bigint> = {};
    const saturated: string[] = [];
    const { peer } = port;
    const running = (name: CounterName, unit = 1n): bigint | undefined => {
      if (reading.isSaturated(name)) {
        saturated.push(counterLabel(name));
        return undefined;
      }
      const value = reading.value(name);
      return value && value * unit;
    };
    for (const name of ERROR_COUNTERS) {
      if (!reading.count(name)) continue;
      errors[counterLabel(name)] = reading.value(name)!;
      if (reading.isSaturated(name)) saturated.push(counterLabel(name));
    }
    const flows = {
      xmitBytes: running("xmitData", 4n),
      rcvBytes: running("rcvData", 4n),
      xmitPackets: running("xmitPackets"),
      rcvPackets: running("rcvPackets"),
      xmitWait: running("xmitWait"),
    };
    const { name, guid } = named(port);
    return {
      key: portKey(port),
      name,
      guid,
      port: port.number,
      peer: peer && named(peer),
      isPeerRead: peer && readings.has(peer),
      rateGbps: port.isLinkUp ? rateGbps(port) : undefined,
      at: reading.at,
      flows,
      errors,
      saturated,
    };
  });
}
