/**
 * The paths that the routing engines updn and ftree allow: up towards the roots, and then down. Both rank the switches
 * anew at each sweep, by their hops from the roots, so a spine that loses its last uplink comes to lie below its leaves.
 */
import { type LinkMask, SwitchGraph, UNRANKED } from "./switch_graph.ts";

/** Reach is worked out for so many starts at once, each a bit of a word. */
export const WORD_BITS = 32;

export class UpDown {
  /** Pairs of an upper and a lower switch, from the top down. */
  readonly #steps: Int32Array;
  /** Pairs of switches of one rank. */
  readonly #sideways: number[] = [];

  /** The lower a rank, the higher the switch. */
  constructor({ first, far, link }: SwitchGraph, readonly ranks: Int32Array, out: LinkMask) {
    const ranked = [...ranks.keys()].filter((at) => ranks[at] !== UNRANKED).sort((a, b) =>
      ranks[a] - ranks[b]
    );
    const steps = new Int32Array(far.length);
    let length = 0;
    for (const at of ranked) {
      const end = first[at + 1];
      for (let exit = first[at]; exit < end; exit++) {
        const next = far[exit];
        if (out[link[exit]] || ranks[next] < ranks[at]) continue;
        if (ranks[next] === ranks[at]) {
          this.#sideways.push(at, next);
          continue;
        }
        steps[length] = at;
        steps[length + 1] = next;
        length += 2;
      }
    }
    this.#steps = steps.subarray(0, length);
  }

  /** The switches through which some path leads on. */
  get transitSwitches(): Set<number> {
    return new Set([...this.#steps.filter((_, index) => index % 2 === 0), ...this.#sideways]);
  }

  /**
   * `starts` has bits at some switches, and the result has each bit at every switch that a path joins to them. Where a
   * path turns, it may take one link between switches of a rank: both engines allow that, whatever the GUIDs.
   */
  reach(starts: Int32Array, { sideways = true } = {}): Int32Array {
    const steps = this.#steps;
    const below = starts.slice();
    for (let at = steps.length - 2; at >= 0; at -= 2) below[steps[at]] |= below[steps[at + 1]];
    const reached = below.slice();
    const across = sideways ? this.#sideways : [];
    for (let at = 0; at < across.length; at += 2) reached[across[at]] |= below[across[at + 1]];
    for (let at = 0; at < steps.length; at += 2) reached[steps[at + 1]] |= reached[steps[at]];
    return reached;
  }
}
