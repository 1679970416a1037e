/** The routes from all switches to one endpoint, along which a load is carried. */

/** What becomes of a packet, the best last. `UNKNOWN` is as in a `Path`. */
export const BROKEN = 0;
export const UNKNOWN = 1;
export const ARRIVES = 2;

/** By link: its flows, and what they would send. */
export class LinkTotals {
  readonly flows: Float64Array;
  readonly gbps: Float64Array;
  readonly #used: Int32Array;
  #usedCount = 0;

  constructor(count: number) {
    this.flows = new Float64Array(count);
    this.gbps = new Float64Array(count);
    this.#used = new Int32Array(count);
  }

  /** The links that carry any flow. */
  get used(): Int32Array {
    return this.#used.subarray(0, this.#usedCount);
  }

  /** Call it before a link gets its first flow. Hot loops then add to the arrays themselves, which is far faster. */
  open(link: number): void {
    this.#used[this.#usedCount++] = link;
  }

  /** `flows` is more than 0. */
  add(link: number, flows: number, gbps: number): void {
    if (this.flows[link] === 0) this.open(link);
    this.flows[link] += flows;
    this.gbps[link] += gbps;
  }

  clear(): void {
    const { used, flows, gbps } = this;
    for (let place = 0; place < used.length; place++) {
      flows[used[place]] = 0;
      gbps[used[place]] = 0;
    }
    this.#usedCount = 0;
  }
}

/**
 * One object serves for one target after another. Switches and channels are numbered as in `Channels`. The routes
 * end at the target's switch: the last hop is the target's own link.
 */
export interface RoutesToTarget {
  /** By endpoint: a small number, the same for those whose routes differ only in the last hop. */
  readonly destinations: Int32Array;
  aimAt(target: number): void;
  outcomeFrom(at: number): number;
  /** Puts traffic into a switch whose outcome has been asked for. */
  inject(at: number, flows: number, gbps: number): void;
  /** Carries all that was injected along the routes, up to where they end or break. */
  deliver(totals: LinkTotals): void;
  /** Whether the channel's own switch sends anything by it. */
  uses(channel: number): boolean;
  /** Of a channel that is used, and a switch whose packets arrive: whether any of them cross it. */
  crosses(at: number, channel: number): boolean;
  /** Of a switch whose packets arrive: the share that gets through, if each path passes what its tightest channel does. */
  throughput(at: number, passes: (channel: number) => number): number;
}
