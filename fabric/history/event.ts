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
  "node-lost": "down",
  "node-back": "up",
  "errors-rising": undefined,
  "new-master": undefined,
  "no-master": undefined,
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
    /** Absent where only one end is known. */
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
}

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

/** It holds the whole event, so that saved lines can be read back. */
export function eventJson({ time, after, kind, text, links, nodes, counters }: FabricEvent): JsonObject {
  return {
    time: new Date(time).toISOString(),
    after: after === undefined ? undefined : new Date(after).toISOString(),
    event: kind,
    text,
    links,
    nodes,
    counters: counters && gainsJson(counters),
  };
}
