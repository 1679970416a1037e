import { Queue } from "../base/queue.ts";
import type { Route } from "./route.ts";

/** VL15 has no flow control: what a node cannot hold, it drops. */
export const PER_DESTINATION = 2;

/** The work for one destination. */
export class Lane<T> {
  readonly waiting = new Queue<T>();
  active = 0;
  /** Requests in a row that got no answer. */
  unanswered = 0;
  listed = false;

  constructor(readonly key: string | number) {}
}

/** The narrow window: hands out waiting work in turn, never more than two at a time for one destination. */
export class Lanes<T> {
  readonly #byKey = new Map<string | number, Lane<T>>();
  readonly #ready = new Queue<Lane<T>>();

  add(route: Route, item: T): Lane<T> {
    const key = route.kind === "lid" ? route.lid : String.fromCharCode(route.viaLid ?? 0, ...route.path);
    let lane = this.#byKey.get(key);
    if (!lane) this.#byKey.set(key, lane = new Lane(key));
    lane.waiting.push(item);
    this.#update(lane);
    return lane;
  }

  /** The next item that may go. It holds a place in its lane until {@link release}. */
  take(): T | undefined {
    for (let lane = this.#ready.shift(); lane; lane = this.#ready.shift()) {
      const item = lane.waiting.shift();
      lane.listed = false;
      if (item) lane.active++;
      this.#update(lane);
      if (item) return item;
    }
    return undefined;
  }

  release(lane: Lane<T>): void {
    lane.active--;
    this.#update(lane);
  }

  /** Takes out, and returns, the waiting items that match. */
  remove(matches: (item: T) => boolean): T[] {
    return [...this.#byKey.values()].flatMap((lane) => lane.waiting.remove(matches));
  }

  #update(lane: Lane<T>): void {
    if (lane.listed) return;
    if (lane.waiting.length === 0) {
      if (lane.active === 0) this.#byKey.delete(lane.key);
    } else if (lane.active < PER_DESTINATION) {
      lane.listed = true;
      this.#ready.push(lane);
    }
  }
}
