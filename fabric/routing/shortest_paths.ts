/** All the shortest paths to one place, and how traffic divides among them. */
import type { Channels } from "./channels.ts";
import type { Home } from "./endpoints.ts";

/** The exits of a switch are those from `first[at]` up to `end[at]`. */
export interface Exits {
  readonly first: Int32Array;
  readonly end: Int32Array;
  /** By exit: its channel, and the share of its switch's traffic that it takes. */
  readonly channel: Int32Array;
  readonly share: Float64Array;
}

export interface PathsToHome extends Exits {
  /** By switch: one more than the hops to the home, or 0 if no active links lead there. */
  readonly distance: Int32Array;
}

/** About 50 MB, which holds the paths to every leaf of 5,000 nodes. Beyond it, paths are worked out at each use. */
const MAX_KEPT_ENTRIES = 4_000_000;

/**
 * Each path gets traffic in proportion to the product of its links' rates. So a spine that has lost one of its two
 * cables to the target's leaf gets half as much, as it would once back-pressure has reached the sender's leaf.
 */
export class ShortestPaths {
  readonly #channels: Channels;
  readonly #kept = new Map<string, PathsToHome>();
  #keptEntries = 0;
  readonly #scratch: PathsToHome;
  readonly #queue: Int32Array;
  /** By switch: the weight of all its paths, beside those of the switches that are as far away. */
  readonly #weight: Float64Array;

  constructor(channels: Channels) {
    const { length } = channels.switches;
    this.#channels = channels;
    this.#queue = new Int32Array(length);
    this.#weight = new Float64Array(length);
    this.#scratch = {
      first: new Int32Array(length),
      end: new Int32Array(length),
      distance: new Int32Array(length),
      channel: new Int32Array(channels.count),
      share: new Float64Array(channels.count),
    };
  }

  /** The result holds until the next call. */
  to(home: Home): PathsToHome {
    const key = home.join();
    const known = this.#kept.get(key);
    if (known) return known;
    const exitCount = this.#search(home);
    this.#keptEntries += exitCount + this.#queue.length;
    if (this.#keptEntries > MAX_KEPT_ENTRIES) return this.#scratch;
    const { first, end, distance, channel, share } = this.#scratch;
    const paths = {
      first: first.slice(),
      end: end.slice(),
      distance: distance.slice(),
      channel: channel.slice(0, exitCount),
      share: share.slice(0, exitCount),
    };
    this.#kept.set(key, paths);
    return paths;
  }

  /** Fills the scratch arrays, outwards from the home, and gives the number of exits. */
  #search(home: Home): number {
    const { first: firstChannel, next, gbps } = this.#channels;
    const { first, end, distance, channel: exits, share } = this.#scratch;
    const queue = this.#queue;
    const weight = this.#weight;
    for (const array of [first, end, distance]) array.fill(0);
    const starts = [...new Set(home)];
    queue.set(starts);
    for (const start of starts) distance[start] = 1;
    let length = starts.length;
    let count = 0;
    let scale = 1;
    for (let head = 0; head < length; head++) {
      const at = queue[head];
      const own = distance[at];
      let total = 0;
      first[at] = count;
      for (let channel = firstChannel[at]; channel < firstChannel[at + 1]; channel++) {
        const far = next[channel];
        if (far < 0) continue;
        if (distance[far] === 0) {
          distance[far] = own + 1;
          queue[length++] = far;
        } else if (distance[far] < own) {
          exits[count] = channel;
          share[count] = gbps[channel] * weight[far];
          total += share[count++];
        }
      }
      end[at] = count;
      for (let exit = first[at]; exit < count; exit++) share[exit] /= total;
      // Weights are compared only at one distance, and would overflow along a chain.
      if (own > 1 && own > distance[queue[head - 1]]) scale = total;
      weight[at] = own === 1 ? 1 : total / scale;
    }
    return count;
  }
}
