/** The events that only the counters show: flaps between two polls, and new errors. */
import { counted } from "../../base/text.ts";
import { COUNTER_KINDS } from "../check/links/symptoms.ts";
import { type CounterReading, ERROR_COUNTERS } from "../counters/reading.ts";
import type { Readings } from "../counters/sweep.ts";
import { type EventLink, type Gains, gainsText, sumOfGains, type UntimedEvent } from "../history/event.ts";
import { linkKey } from "../history/link_history.ts";
import { portKey } from "../history/port_key.ts";
import { eventLink, linkSubject } from "../history/wording.ts";
import type { FabricPort } from "../topology/topology.ts";
import type { EventContext } from "./cabling_events.ts";

/** Those that also grow on healthy fabrics are left out. */
export const WATCHED_COUNTERS = ERROR_COUNTERS.filter((name) => COUNTER_KINDS[name] !== "noise");

/** A link whose errors keep rising gets an event this often, so that a night's log stays short. */
const ERRORS_EVERY_MS = 60_000;

/** What the counters of one link have shown. */
interface Tally {
  readonly link: EventLink;
  readonly subject: string;
  /** The gain of LinkDownedCounter at each end, by port key. */
  readonly downs: Map<string, number>;
  /** The errors that wait for an event, and a time before the first of them. */
  unreported?: { readonly counters: Gains; readonly after: number };
  /** When errors last had an event. */
  reportedAt: number;
}

function gainsOf(reading: CounterReading, earlier: CounterReading): Gains {
  const gains = WATCHED_COUNTERS.filter((name) => reading.count(name))
    .map((name) => [name, reading.gain(earlier, name)] as const);
  return Object.fromEntries(gains.filter(([, gain]) => gain));
}

export class CounterEvents {
  /** By port key. A port that misses a poll keeps its last reading. */
  readonly #readings = new Map<string, CounterReading>();
  readonly #tallies = new Map<string, Tally>();

  constructor(readonly context: EventContext) {}

  /** `changed` are the links that have had an event of another kind in the poll at `time`. The last poll began at `after`. */
  update(readings: Readings, changed: readonly EventLink[], time: number, after: number): UntimedEvent[] {
    const changedKeys = new Set(changed.map(linkKey));
    for (const [port, reading] of readings) {
      const key = portKey(port);
      const earlier = this.#readings.get(key);
      this.#readings.set(key, reading);
      const gains = earlier ? gainsOf(reading, earlier) : {};
      if (Object.keys(gains).length) this.#count(port, gains, changedKeys, after);
    }
    return [...this.#tallies.values()].flatMap((tally) => {
      // The clock may have been set back.
      const isDue = Math.abs(time - tally.reportedAt) >= ERRORS_EVERY_MS;
      return [...this.#flaps(tally), ...isDue ? takeErrors(tally, time) : []];
    });
  }

  /** The errors that still wait for their turn. */
  flush(time: number): UntimedEvent[] {
    return [...this.#tallies.values()].flatMap((tally) => takeErrors(tally, time));
  }

  #count(
    port: FabricPort,
    { linkDowned = 0n, ...errors }: Gains,
    changed: ReadonlySet<string>,
    after: number,
  ): void {
    const { names, history } = this.context;
    const end = portKey(port);
    const link = port.peer ? eventLink(port, names) : history.lastLinkAt(end);
    if (!link) return;
    const key = linkKey(link);
    const tally: Tally = {
      downs: new Map(),
      reportedAt: -Infinity,
      ...this.#tallies.get(key),
      link,
      subject: port.peer ? linkSubject(port, names) : `the link at ${names.port(port)}`,
    };
    this.#tallies.set(key, tally);
    tally.downs.set(end, (tally.downs.get(end) ?? 0) + Number(linkDowned));
    // A link that goes down or comes up discards packets and trains, which is no news.
    if (!port.peer || changed.has(key)) history.addErrors(link, errors);
    else if (Object.keys(errors).length) {
      const waiting = tally.unreported ?? { counters: {}, after };
      tally.unreported = { ...waiting, counters: sumOfGains(waiting.counters, errors) };
    }
  }

  /** Both ends count each time that the link goes down, and the times that were seen have had their own events. */
  #flaps({ link, subject, downs }: Tally): UntimedEvent[] {
    const unseen = Math.max(...downs.values()) - this.context.history.of(link).downs;
    if (unseen <= 0) return [];
    const text = `${subject} went down ${counted(unseen, "time")} between two polls`;
    return [{
      kind: "link-flapped",
      text,
      links: [link],
      nodes: [],
      counters: { linkDowned: BigInt(unseen) },
    }];
  }
}

function takeErrors(tally: Tally, time: number): UntimedEvent[] {
  const { link, subject, unreported } = tally;
  if (!unreported) return [];
  tally.unreported = undefined;
  tally.reportedAt = time;
  const text = `${subject} has new errors: ${gainsText(unreported.counters)}`;
  return [{ kind: "errors-rising", text, links: [link], nodes: [], ...unreported }];
}
