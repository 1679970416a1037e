/** The limit for each node: requests wait here until both their node and their window have room. */
import { Queue } from "../../base/queue.ts";
import type { Route } from "../wire/route.ts";

/** VL15 has no flow control, so a node drops the SMPs that it cannot hold. */
const PER_NODE = 2;

interface Linked<T> {
  next: T | undefined;
  readonly isUrgent: boolean;
}

/** The requests for one destination that wait for one window. They link to each other, to save an array. */
export class RequestQueue<T extends Linked<T>> {
  first: T | undefined = undefined;
  last: T | undefined = undefined;
  /** Whether the lane stands in one of its window's queues. */
  isListed = false;
  /** How many requests in a row have failed for lack of an answer. */
  timeouts = 0;

  constructor(readonly destination: NodeQueues<T>, readonly ready: ReadyLanes<T>) {}

  pushFront(item: T): void {
    item.next = this.first;
    if (!this.first) this.last = item;
    this.first = item;
  }

  push(item: T): void {
    item.next = undefined;
    if (this.first) this.last!.next = item;
    else this.first = item;
    this.last = item;
  }

  /** Takes out, and returns, the waiting items that match. */
  remove(matches: (item: T) => boolean): T[] {
    const removed: T[] = [];
    let item = this.first;
    this.first = undefined;
    while (item) {
      const next: T | undefined = item.next;
      if (matches(item)) removed.push(item);
      else this.push(item);
      item = next;
    }
    return removed;
  }
}

/** A node; or, where the node is not known, a route. */
export class NodeQueues<T extends Linked<T>> {
  smps: RequestQueue<T> | undefined = undefined;
  gmps: RequestQueue<T> | undefined = undefined;
  inFlight = 0;

  /** `isPrompt` says that its last SMP was answered in good time, so that a missing answer is a loss. */
  constructor(readonly key: object | number, public isPrompt: boolean) {}
}

/** The lanes that wait for one window. Those that have begun go first, so that nodes are finished in order. */
class ReadyLanes<T extends Linked<T>> {
  readonly urgent = new Queue<RequestQueue<T>>();
  readonly begun = new Queue<RequestQueue<T>>();
  readonly fresh = new Queue<RequestQueue<T>>();
}

/** A LID, or a negative hash of a directed route. Two routes with one hash would merely share a limit. */
export function routeKey(route: Route): number {
  if (route.kind === "lid") return route.lid;
  let hash = route.viaLid ?? 0;
  for (let hop = 0; hop < route.path.length; hop++) {
    hash = Math.imul(hash ^ (hash >>> 15) ^ (route.path[hop] + 1), 0x9e3779b1);
  }
  return ~(hash >>> 2);
}

/** Hands out waiting requests, never more than two at a time for one destination. */
export class Lanes<T extends Linked<T>> {
  readonly #destinations = new Map<object | number, NodeQueues<T>>();
  readonly #smps = new ReadyLanes<T>();
  readonly #gmps = new ReadyLanes<T>();

  /** `key` is an object that stands for a node, or the {@link routeKey} of a route to an unknown one. */
  add(key: object | number, isSmp: boolean, item: T): RequestQueue<T> {
    let destination = this.#destinations.get(key);
    if (destination === undefined) {
      // A node is known because it has answered.
      destination = new NodeQueues(key, typeof key === "object");
      this.#destinations.set(key, destination);
    }
    const lane = this.#laneOf(destination, isSmp);
    if (item.isUrgent) {
      lane.pushFront(item);
      // It may now stand in two queues, which does no harm.
      lane.isListed = false;
    } else lane.push(item);
    this.#list(lane);
    return lane;
  }

  /** The next item that may go. It holds one of its destination's places until {@link release}. */
  take(isSmp: boolean, onlyUrgent: boolean): T | undefined {
    const { urgent, begun, fresh } = isSmp ? this.#smps : this.#gmps;
    while (true) {
      const lane = onlyUrgent ? urgent.shift() : urgent.shift() ?? begun.shift() ?? fresh.shift();
      if (lane === undefined) return undefined;
      lane.isListed = false;
      const { first, destination } = lane;
      if (first === undefined || destination.inFlight >= PER_NODE) {
        this.#forgetIfIdle(destination);
        continue;
      }
      lane.first = first.next;
      destination.inFlight++;
      this.#list(lane);
      return first;
    }
  }

  release(destination: NodeQueues<T>): void {
    destination.inFlight--;
    if (destination.smps) this.#list(destination.smps);
    if (destination.gmps) this.#list(destination.gmps);
    this.#forgetIfIdle(destination);
  }

  /** Takes out, and returns, the waiting items that match. */
  remove(matches: (item: T) => boolean): T[] {
    const lanes = [...this.#destinations.values()].flatMap(({ smps, gmps }) => [smps, gmps]);
    return lanes.flatMap((lane) => lane?.remove(matches) ?? []);
  }

  #laneOf(destination: NodeQueues<T>, isSmp: boolean): RequestQueue<T> {
    const known = isSmp ? destination.smps : destination.gmps;
    if (known) return known;
    const lane = new RequestQueue(destination, isSmp ? this.#smps : this.#gmps);
    if (isSmp) destination.smps = lane;
    else destination.gmps = lane;
    lane.isListed = true;
    lane.ready.fresh.push(lane);
    return lane;
  }

  #list(lane: RequestQueue<T>): void {
    if (lane.isListed || lane.first === undefined || lane.destination.inFlight >= PER_NODE) return;
    lane.isListed = true;
    (lane.first.isUrgent ? lane.ready.urgent : lane.ready.begun).push(lane);
  }

  #forgetIfIdle(destination: NodeQueues<T>): void {
    const { key, inFlight, smps, gmps } = destination;
    const isIdle = inFlight === 0 && !smps?.first && !gmps?.first;
    if (isIdle && this.#destinations.get(key) === destination) this.#destinations.delete(key);
  }
}
