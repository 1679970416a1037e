import { Queue } from "../base/queue.ts";
import type { Route } from "./route.ts";

/** VL15 has no flow control: what a node cannot hold, it drops. */
const PER_DESTINATION = 2;

interface Linked<T> {
  next: T | undefined;
}

/** The work for one destination. Its items link to each other, as most lanes only ever hold one. */
export class Lane<T extends Linked<T>> {
  first: T | undefined = undefined;
  last: T | undefined = undefined;
  active = 0;
  /** Requests in a row that got no answer. */
  unanswered = 0;
  listed = false;

  constructor(readonly key: number) {}

  push(item: T): void {
    item.next = undefined;
    if (this.first) this.last!.next = item;
    else this.first = item;
    this.last = item;
  }

  /** Takes out, and returns, the waiting items that match. */
  remove(matches: (item: T) => boolean): T[] {
    const all: T[] = [];
    for (let item = this.first; item; item = item.next) all.push(item);
    this.first = undefined;
    return all.filter((item) => matches(item) || void this.push(item));
  }
}

/** A LID, or a negative hash of a directed route. Two routes with one hash would merely share a lane. */
function keyOf(route: Route): number {
  if (route.kind === "lid") return route.lid;
  let hash = route.viaLid ?? 0;
  for (let hop = 0; hop < route.path.length; hop++) {
    hash = Math.imul(hash ^ (hash >>> 15) ^ (route.path[hop] + 1), 0x9e3779b1);
  }
  return ~(hash >>> 2);
}

/**
 * The narrow window: hands out waiting work, never more than two at a time for one destination. Destinations
 * start in the order of their first request, and one that has started goes before those that have not.
 */
export class Lanes<T extends Linked<T>> {
  readonly #byKey = new Map<number, Lane<T>>();
  readonly #started = new Queue<Lane<T>>();
  readonly #fresh = new Queue<Lane<T>>();

  add(route: Route, item: T): Lane<T> {
    const key = keyOf(route);
    let lane = this.#byKey.get(key);
    if (lane === undefined) {
      this.#byKey.set(key, lane = new Lane(key));
      this.#fresh.push(lane);
      lane.listed = true;
    }
    lane.push(item);
    this.#update(lane);
    return lane;
  }

  /** The next item that may go. It holds a place in its lane until {@link release}. */
  take(): T | undefined {
    for (;;) {
      const lane = this.#started.shift() ?? this.#fresh.shift();
      if (lane === undefined) return undefined;
      const item = lane.first;
      lane.listed = false;
      if (item !== undefined) {
        lane.first = item.next;
        lane.active++;
      }
      this.#update(lane);
      if (item !== undefined) return item;
    }
  }

  release(lane: Lane<T>): void {
    lane.active--;
    this.#update(lane);
  }

  /** Takes out, and returns, the waiting items that match. */
  remove(matches: (item: T) => boolean): T[] {
    return [...this.#byKey.values()].flatMap((lane) => lane.remove(matches));
  }

  #update(lane: Lane<T>): void {
    if (lane.listed) return;
    if (lane.first === undefined) {
      if (lane.active === 0) this.#byKey.delete(lane.key);
    } else if (lane.active < PER_DESTINATION) {
      lane.listed = true;
      this.#started.push(lane);
    }
  }
}
