/** What a log adds up to. */
import type { JsonObject } from "../naming/describe.ts";
import { type FabricEvent, gainsJson, isoTime } from "./event.ts";
import { type LinkHistory, stateOf } from "./link_history.ts";
import type { NodeHistory } from "./node_history.ts";

/** How the master routes. */
export interface LoggedRouting {
  /** Undefined after a failure, until the log names the engine that took over. */
  readonly engine?: string;
  /** The engines that it tried first, and why they failed, as far as the log says. */
  readonly failed: readonly string[];
  readonly reasons: readonly string[];
  readonly since: number;
}

/** Something that was only counted. */
export type Counted = { readonly text: string; readonly count: number };

export interface EventSummary {
  readonly eventCount: number;
  /** The time that was looked at. */
  readonly from: number;
  readonly to: number;
  readonly links: LinkHistory;
}

export interface LogSummary extends EventSummary {
  readonly nodes: NodeHistory;
  /** At the end of the log. */
  readonly routing?: LoggedRouting;
  readonly harmless: readonly Counted[];
  readonly unknownCount: number;
  /** Without what may be keys. There are none unless they were asked for. */
  readonly unknownLines: readonly Counted[];
  /** Whole sentences: what was assumed, and what could not be read or seen. */
  readonly notes: readonly string[];
  readonly problems: readonly string[];
  readonly isEmpty: boolean;
  /** It has only what OpenSM sends to syslog, which is the SM's own state. */
  readonly hasOnlySyslog: boolean;
  /** The log has no sweep after its last trap. */
  readonly hasEndedEarly: boolean;
  /** The log names ports, and the fabric has none of them. */
  readonly isOfOtherFabric: boolean;
}

/** What the checks and the report keep of a log. */
export interface Timeline extends LogSummary {
  /** The latest. */
  readonly events: readonly FabricEvent[];
  /** The last event of each group and reason. */
  readonly refusedJoins: readonly FabricEvent[];
  /** By link key: the last event in which a link went down, or may have. */
  readonly lastDowns: ReadonlyMap<string, FabricEvent>;
}

export function summaryJson({ eventCount, from, to, links }: EventSummary): JsonObject {
  return {
    time: isoTime(to),
    event: "summary",
    seconds: Math.round((to - from) / 1000),
    events: eventCount,
    links: links.troubled.map((summary) => {
      const { link: { from, to }, downs, slowdowns, changes, traps, errors } = summary;
      const state = stateOf(summary);
      const logged = { changes: changes || undefined, traps: traps || undefined };
      return {
        from,
        to,
        downs,
        slowdowns,
        ...logged,
        errors: gainsJson(errors),
        up: state && state === "up",
      };
    }),
  };
}

function routingJson({ engine, failed, since }: LoggedRouting): JsonObject {
  return { engine, failed, since: isoTime(since) };
}

export function logSummaryJson(summary: LogSummary): JsonObject {
  const { from, nodes, routing, harmless, unknownCount, unknownLines, notes, problems } = summary;
  return {
    ...summaryJson(summary),
    since: isoTime(from),
    nodes: nodes.troubled,
    routing: routing && routingJson(routing),
    harmless,
    unknown: unknownCount,
    unknownLines: unknownLines.length ? unknownLines : undefined,
    notes,
    problems,
  };
}
