/** Makes one event, with a count, of what happens again and again. */
import { EVENT_KINDS, type EventKind, type FabricEvent, sumOfGains } from "./event.ts";
import { linkKey } from "./link_history.ts";
import { elapsedText } from "./wording.ts";

/** A storm is over after this long without a repeat. */
const QUIET_MS = 10 * 60_000;
/** A thing that goes and comes back up to three times is still told step by step. */
const FEW_CHANGES = 6;
/** Someone who is following hears of a storm this often. */
const LIVE_EVERY_MS = 60_000;
/** So many events may wait behind a storm that has not ended. Then it is told in parts. */
const MAX_WAITING = 5000;

/** The kinds that alternate: what is changing, and whether this is the way back. */
const ALTERNATING: Partial<
  Record<EventKind, readonly [subject: "links" | "nodes" | "engine", isBack: boolean]>
> = {
  "link-down": ["links", false],
  "link-flapped": ["links", false],
  "link-changed": ["links", false],
  "link-up": ["links", true],
  "node-lost": ["nodes", false],
  "node-back": ["nodes", true],
  "sm-port-down": ["nodes", false],
  "sm-port-up": ["nodes", true],
  "engine-fallback": ["engine", false],
  "engine-changed": ["engine", true],
};
/** These tell a state, so the last of them always stands alone. */
const OF_MANAGERS: readonly EventKind[] = [
  "new-master",
  "no-master",
  "sm-started",
  "sm-standby",
  "sm-exited",
];

interface Slot {
  /** What is told in its place. Undefined while its run is open. */
  told?: readonly FabricEvent[];
  readonly event: FabricEvent;
  readonly run: Run;
}

interface Run {
  readonly key: string;
  readonly slots: Slot[];
  seen: number;
  lastTime: number;
}

function keyOf({ kind, text, links, nodes }: FabricEvent): string {
  const [subject] = ALTERNATING[kind] ?? [];
  if (subject === "links") return links.map(linkKey).join();
  if (subject === "nodes") return `${kind.startsWith("sm")} ${nodes.map(({ guid }) => guid).sort()}`;
  return subject ?? text;
}

function isBack({ kind }: FabricEvent): boolean {
  return ALTERNATING[kind]?.[1] ?? false;
}

function countOf(events: readonly FabricEvent[]): number {
  return events.reduce((sum, { count, counters }) => sum + (count ?? Number(counters?.linkDowned ?? 1)), 0);
}

function stormOf(events: readonly FabricEvent[], remark = ""): FabricEvent {
  const [first] = events;
  const count = countOf(events);
  const until = events.reduce((last, event) => Math.max(last, event.until ?? event.time), first.time);
  const gains = events.flatMap(({ counters }) => counters ?? []);
  const text = `${first.text}; ${count} times in ${elapsedText(until - first.time)}${remark}`;
  return { ...first, text, count, until, counters: gains.length ? gains.reduce(sumOfGains) : undefined };
}

/** The storm of the times that something went and came back. */
function flapOf(events: readonly FabricEvent[]): FabricEvent {
  const goings = events.filter((event) => !isBack(event));
  const [first] = goings;
  if (first.kind === "link-changed") return stormOf(goings);
  const text = first.text.replace(/ is down\b.*/, " went down").replace(" is lost", " was lost");
  const storm = stormOf([{ ...first, text }, ...goings.slice(1)], ", and it recovered each time");
  if (EVENT_KINDS[first.kind] !== "down" && first.kind !== "link-flapped") return storm;
  const counters = first.links.some(({ unseen }) => unseen)
    ? undefined
    : { linkDowned: BigInt(storm.count!) };
  return { ...storm, kind: "link-flapped", counters };
}

/** How many of a run are told one by one. */
function fewOf({ kind }: FabricEvent): number {
  if (kind in ALTERNATING) return FEW_CHANGES;
  return OF_MANAGERS.includes(kind) ? FEW_CHANGES / 2 : 1;
}

/** A return that opens a run, and a loss that ends it, stay as they are. */
function flapping(slots: readonly Slot[]): Slot[] {
  const start = slots.findIndex(({ event }) => !isBack(event));
  const { kind } = slots.at(-1)!.event;
  const isStanding = !isBack(slots.at(-1)!.event) && kind !== "link-changed" && kind !== "link-flapped";
  return start < 0 ? [] : slots.slice(start, isStanding ? -1 : undefined);
}

/** Those of a run's events that make one storm, if any do. */
function stormIn({ slots, seen }: Run): readonly Slot[] {
  const [{ event }] = slots;
  if (fewOf(event) === 1) return slots.length > 1 || event.count ? [...slots] : [];
  const stormy = event.kind in ALTERNATING ? flapping(slots) : slots.slice(0, -1);
  return seen > fewOf(event) && stormy.length > 2 ? stormy : [];
}

export class Storms {
  /** The start of a run is told at once, and the rest of it from time to time. */
  #isLive = false;
  #waiting: Slot[] = [];
  #next = 0;
  /** When the runs that are over were last looked for. */
  #sweptAt = 0;
  readonly #runs = new Map<string, Run>();

  constructor(readonly tell: (event: FabricEvent) => void) {}

  /** Events must come in the order of their times. One that `isTold` already says its count. */
  add(event: FabricEvent, isTold = false): void {
    const key = keyOf(event);
    const isOver = (run: Run): boolean => event.time - run.lastTime > QUIET_MS;
    if (Math.abs(event.time - this.#sweptAt) > QUIET_MS) {
      for (const run of this.#runs.values()) if (isOver(run)) this.#end(run);
      this.#sweptAt = event.time;
    }
    const known = this.#runs.get(key);
    if (known && isOver(known)) this.#end(known);
    const run = this.#runs.get(key) ?? { key, slots: [], seen: 0, lastTime: 0 };
    const slot = { event, run, told: isTold ? [event] : undefined };
    run.seen++;
    run.lastTime = Math.max(run.lastTime, event.until ?? event.time);
    this.#runs.set(key, run);
    if (!isTold) run.slots.push(slot);
    if (this.#isLive && run.seen <= fewOf(event)) this.#settle(run);
    if (this.#isLive && slot.told) slot.told.forEach(this.tell);
    else this.#waiting.push(slot);
    this.#release(-Infinity);
  }

  /** From the first call on, events no longer wait for a storm before them. */
  advanceLive(now: number): void {
    this.#release(this.#isLive ? now - LIVE_EVERY_MS : Infinity);
    this.#isLive = true;
  }

  flush(): void {
    this.#release(Infinity);
  }

  #end(run: Run): void {
    this.#settle(run);
    this.#runs.delete(run.key);
  }

  /** Decides how the events of a run so far are told. */
  #settle(run: Run): void {
    if (run.slots.length === 0) return;
    const stormy = stormIn(run);
    const events = stormy.map(({ event }) => event);
    for (const slot of run.slots.splice(0)) slot.told = [slot.event];
    for (const slot of stormy) slot.told = [];
    if (events.length) stormy[0].told = [events[0].kind in ALTERNATING ? flapOf(events) : stormOf(events)];
  }

  /** Tells what is settled, and settles what has waited since before `time`. */
  #release(time: number): void {
    for (; this.#next < this.#waiting.length; this.#next++) {
      const slot = this.#waiting[this.#next];
      const mustGo = slot.event.time < time || this.#waiting.length - this.#next > MAX_WAITING;
      if (!slot.told && mustGo) this.#settle(slot.run);
      if (!slot.told) break;
      for (const event of slot.told) this.tell(event);
    }
    if (this.#next < MAX_WAITING / 10) return;
    this.#waiting = this.#waiting.slice(this.#next);
    this.#next = 0;
  }
}
