/** All the shortest paths to one place, and how traffic divides among them. */
import type { Channels } from "./channels.ts";
import type { Home } from "./endpoints.ts";

export interface PathsToHome {
  /** The switches from which active links lead there, the nearest first. */
  readonly order: Int32Array;
  /** By switch: one more than the hops to the home, or 0 if it is not one of those. */
  readonly distance: Int32Array;
  /** By switch: its exits are those from `first` up to `end`. */
  readonly first: Int32Array;
  readonly end: Int32Array;
  /** By exit: its channel, and the share of its switch's traffic that it takes. */
  readonly channel: Int32Array;
  readonly share: Float64Array;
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

  /** By switch: the weight of all its paths, beside those of the switches that are as far away. */
  readonly #weight: Float64Array;

  constructor(channels: Channels) {
    const { length } = channels.switches;
    this.#channels = channels;

    this.#weight = new Float64Array(length);
    this.#scratch = {
      order: new Int32Array(length),
      distance: new Int32Array(length),
      first: new Int32Array(length),
      end: new Int32Array(length),
      channel: new Int32Array(channels.count),
      share: new Float64Array(channels.count),
    };
  }

  /** The result holds until the next call. */
  to(home: Home): PathsToHome {
    const key = home.join();
    const known = this.#kept.get(key);
    if (known) return known;
    const paths = this.#search(home);
    this.#keptEntries += paths.channel.length + paths.distance.length;
    if (this.#keptEntries > MAX_KEPT_ENTRIES) return paths;
    const { order, distance, first, end, channel, share } = paths;
    const copy = {
      order: order.slice(),
      distance: distance.slice(),
      first: first.slice(),
      end: end.slice(),
      channel: channel.slice(),
      share: share.slice(),
    };
    this.#kept.set(key, copy);
    return copy;
  }

  /** Fills the scratch arrays, outwards from the home. */
  #search(home: Home): PathsToHome {
    const { first: firstChannel, next, gbps } = this.#channels;
    const { order: queue, first, end, distance, channel: exits, share } = this.#scratch;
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
      const last = firstChannel[at + 1];
      for (let channel = firstChannel[at]; channel < last; channel++) {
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
    return {
      order: queue.subarray(0, length),
      distance,
      first,
      end,
      channel: exits.subarray(0, count),
      share: share.subarray(0, count),
    };
  }
}
