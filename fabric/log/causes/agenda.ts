/** Events that wait, in the order of their times, because later lines may still add to them. */
import { EVENT_KINDS, type FabricEvent, type UntimedEvent } from "../../history/event.ts";
import { portKeysOf } from "../../history/link_history.ts";
import type { TimeWindow } from "../time_window.ts";

export interface AgendaEntry {
  time: number;
  /** Undefined if it has become part of another. */
  describe(): UntimedEvent | undefined;
  /** It was saved by `watch`, which may have seen what the log tells too. */
  readonly isSaved?: boolean;
  isReleased?: boolean;
}

/** What only happens again and again. */
export interface Repeated {
  describe(): UntimedEvent;
}

interface Tally extends AgendaEntry {
  readonly key: string;
  readonly subject: Repeated;
  count: number;
  until: number;
}

export type Release = (event: FabricEvent, isSaved: boolean) => void;

/** Bounds the memory, whatever the log holds. */
const MAX_ENTRIES = 20_000;
/** The SM can find a change that sent no trap this long after `watch` did: three of its usual sweeps. */
const SM_LAG_MS = 30_000;
/** The clocks of two machines may differ by so much. */
const CLOCK_SKEW_MS = 2000;

function placesOf({ links, candidates = [], nodes }: UntimedEvent): string[] {
  return [...[...links, ...candidates].flatMap(portKeysOf), ...nodes.map(({ guid, name }) => name || guid)];
}

function isSameChange(saved: UntimedEvent, logged: UntimedEvent): boolean {
  const state = EVENT_KINDS[saved.kind];
  const isAlike = logged.kind === "link-changed"
    ? state !== undefined
    : saved.kind === logged.kind || (state !== undefined && state === EVENT_KINDS[logged.kind]);
  const places = new Set(isAlike ? placesOf(saved) : []);
  return places.size > 0 && placesOf(logged).some((place) => places.has(place));
}

export class Agenda {
  #entries: AgendaEntry[] = [];
  #next = 0;
  #savedCount = 0;
  readonly #tallies = new Map<string, Tally>();

  constructor(readonly window: TimeWindow, readonly release: Release) {}

  get isFull(): boolean {
    return this.#entries.length - this.#next > MAX_ENTRIES;
  }

  add<E extends AgendaEntry>(entry: E): E {
    let at = this.#entries.length;
    while (at > this.#next && this.#entries[at - 1].time > entry.time) at--;
    if (at === this.#entries.length) this.#entries.push(entry);
    else this.#entries.splice(at, 0, entry);
    this.#savedCount += Number(entry.isSaved ?? false);
    return entry;
  }

  addEvent(time: number, event: UntimedEvent): void {
    this.add({ time, describe: () => event });
  }

  addSaved({ time, ...event }: FabricEvent): void {
    this.add({ time, describe: () => event, isSaved: true });
  }

  /** Counts an occurrence of what `key` stands for. `make` is called for the first that waits. */
  tally<R extends Repeated>(
    key: string,
    time: number,
    make: () => R,
    count = 1,
    until = time,
  ): R | undefined {
    if (!this.window.has(time)) return undefined;
    let tally = this.#tallies.get(key);
    if (!tally) {
      tally = this.add<Tally>({
        key,
        time,
        until,
        count: 0,
        subject: make(),
        describe(): UntimedEvent {
          const event = this.subject.describe();
          return this.count > 1 ? { count: this.count, until: this.until, ...event } : event;
        },
      });
      this.#tallies.set(key, tally);
    }
    tally.count += count;
    tally.until = Math.max(tally.until, until);
    return tally.subject as R;
  }

  /** Takes back what was counted for `key`, if all of it was since a time. */
  withdraw(key: string, since: number): void {
    const tally = this.#tallies.get(key);
    if (!tally || tally.time < since) return;
    tally.isReleased = true;
    this.#tallies.delete(key);
  }

  releaseBefore(time: number): void {
    while (this.#next < this.#entries.length && (this.#entries[this.#next].time < time || this.isFull)) {
      const entry = this.#entries[this.#next++];
      if (!entry.isReleased) this.#releaseEntry(entry);
    }
    if (2 * this.#next > this.#entries.length) {
      this.#entries = this.#entries.slice(this.#next);
      this.#next = 0;
    }
  }

  #releaseEntry(entry: AgendaEntry): void {
    const event = entry.describe();
    const twin = event && this.#savedCount > 0 ? this.#twinOf(entry, event) : undefined;
    for (const done of twin ? [entry, twin] : [entry]) {
      done.isReleased = true;
      this.#savedCount -= Number(done.isSaved ?? false);
      if ("key" in done) this.#tallies.delete((done as Tally).key);
    }
    if (!event || !this.window.has(entry.time)) return;
    // `watch` knows the port and the direction, and the log knows the moment.
    const told = twin?.isSaved ? { ...twin.describe()!, after: undefined } : event;
    this.release({ time: entry.time, ...told }, entry.isSaved || twin !== undefined);
  }

  /** The same change as the other kind of source tells it. */
  #twinOf(entry: AgendaEntry, event: UntimedEvent): AgendaEntry | undefined {
    for (let at = this.#next; at < this.#entries.length; at++) {
      const other = this.#entries[at];
      if (entry.isSaved && other.time > entry.time + SM_LAG_MS) break;
      const told = !other.isReleased && !other.isSaved !== !entry.isSaved ? other.describe() : undefined;
      if (!told) continue;
      const isInTime = entry.isSaved || entry.time >= (told.after ?? other.time) - CLOCK_SKEW_MS;
      if (isInTime && (entry.isSaved ? isSameChange(event, told) : isSameChange(told, event))) return other;
    }
  }
}
