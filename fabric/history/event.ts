/** Something that happened in a fabric, as plain data: it refers to no topology, and nothing changes it later. */
import { counterLabel, type CounterName } from "../counters/reading.ts";
import type { EndJson, JsonObject, NodeJson, RateJson } from "../naming/describe.ts";

/** Each kind of event, with the state in which it leaves its links, if it says. */
export const EVENT_KINDS = {
  "link-down": "down",
  "link-up": "up",
  "link-moved": "up",
  "link-slowed": "up",
  "link-faster": "up",
  "link-flapped": undefined,
  "link-changed": undefined,
  "link-integrity": undefined,
  "buffer-overrun": undefined,
  "flow-control": undefined,
  "node-lost": "down",
  "node-back": "up",
  "no-answer": undefined,
  "errors-rising": undefined,
  "key-violation": undefined,
  "join-refused": undefined,
  "new-master": undefined,
  "no-master": undefined,
  "sm-started": undefined,
  "sm-standby": undefined,
  "standby-lost": undefined,
  "rerouted": undefined,
  "sm-exited": undefined,
  "sm-port-down": undefined,
  "sm-port-up": undefined,
  "sm-error": undefined,
  "engine-fallback": undefined,
  "engine-changed": undefined,
  "local-port-down": undefined,
  "local-port-up": undefined,
} as const satisfies Record<string, "up" | "down" | undefined>;
export type EventKind = keyof typeof EVENT_KINDS;

/** What counters have gained. */
export type Gains = Readonly<Partial<Record<CounterName, bigint>>>;

/** The rate is what the link runs at, or ran at until it went down. */
export type EventLink = Readonly<
  RateJson & {
    /** `leaf-1/3 - gpu001/mlx5_0`. */
    name: string;
    from: EndJson;
    /** Absent where only one end is known. An end has no `port` if only its node is known. */
    to?: EndJson;
    /** The link is still up, but nothing answers beyond it. */
    unseen?: true;
  }
>;

export interface FabricEvent {
  /** When it happened or, if it was found by polling, when it was reported. In Unix milliseconds. */
  readonly time: number;
  /** If it was found by polling, a time at which it had not yet happened. */
  readonly after?: number;
  readonly kind: EventKind;
  /** One sentence, not yet made safe for a terminal. */
  readonly text: string;
  readonly links: readonly EventLink[];
  /** Switches first. */
  readonly nodes: readonly Readonly<NodeJson>[];
  readonly counters?: Gains;
  /** Where the source does not give the port: the links that it may have been. */
  readonly candidates?: readonly EventLink[];
  /** For a storm: how often it happened, and when it last did. */
  readonly count?: number;
  readonly until?: number;
}

/** An event, but for its time. */
export type UntimedEvent = Omit<FabricEvent, "time">;

export function sumOfGains(gains: Gains, more: Gains): Gains {
  const sum = { ...gains };
  for (const [name, gain] of Object.entries(more) as [CounterName, bigint][]) {
    sum[name] = (sum[name] ?? 0n) + gain;
  }
  return sum;
}

/** `SymbolErrorCounter +7, PortRcvErrors +2`; nothing if there are none. */
export function gainsText(gains: Gains): string {
  return Object.entries(gains).map(([name, gain]) => `${counterLabel(name as CounterName)} +${gain}`).join(
    ", ",
  );
}

export function gainsJson(gains: Gains): JsonObject {
  return Object.fromEntries(Object.entries(gains).map(([name, gain]) => [name, String(gain)]));
}

export type EventJson = Omit<FabricEvent, "time" | "after" | "until" | "kind" | "counters"> & {
  time: string;
  after?: string;
  until?: string;
  event: EventKind;
  counters?: JsonObject;
};

export function isoTime(time: number | undefined): string | undefined {
  return time === undefined ? undefined : new Date(time).toISOString();
}

/** It holds the whole event, so that saved lines can be read back. */
export function eventJson(event: FabricEvent): EventJson {
  const { time, after, until, kind, text, links, nodes, counters, candidates, count } = event;
  return {
    time: isoTime(time)!,
    after: isoTime(after),
    event: kind,
    text,
    links,
    nodes,
    counters: counters && gainsJson(counters),
    candidates,
    count,
    until: isoTime(until),
  };
}
