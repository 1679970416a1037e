/** The routes from some switches to one endpoint: a tree under the LFTs, or all the shortest paths. */
import { NO_ROUTE } from "../../mad/attributes/tables.ts";
import { UNSEEN } from "./channels.ts";
import type { Endpoints, Home } from "./endpoints.ts";
import type { Forwarding } from "./forwarding.ts";
import type { Exits, PathsToHome } from "./shortest_paths.ts";

/** What becomes of a packet, the best last. `UNKNOWN` is as in a `Path`. */
export const BROKEN = 0;
export const UNKNOWN = 1;
export const ARRIVES = 2;

/** One object serves for one target after another, and visits only the switches that its traffic reaches. */
export class RouteGraph {
  readonly #forwarding: Forwarding;
  readonly #endpoints: Endpoints;
  readonly #next: Int32Array;
  readonly #firstChannel: Int32Array;
  readonly #tables: readonly Uint8Array[];
  /** The last hop is no exit: it is the target's own link. */
  #exits: Exits;
  #shortest: PathsToHome | undefined;
  #target = 0;
  /** By switch: the turn in which it was last reached. The other arrays hold only for those of this turn. */
  readonly #reachedIn: Int32Array;
  #turn = 0;
  readonly #outcome: Uint8Array;
  /** The switches that were reached, each after all those that it sends to. */
  readonly #order: Int32Array;
  #length = 0;
  readonly #stack: Int32Array;
  readonly #nextExit: Int32Array;
  readonly #flows: Float64Array;
  readonly #gbps: Float64Array;
  readonly #passed: Float64Array;

  constructor(forwarding: Forwarding, endpoints: Endpoints, readonly isSpread: boolean) {
    const { switches, next, first } = forwarding.channels;
    const { length } = switches;
    this.#forwarding = forwarding;
    this.#endpoints = endpoints;
    this.#next = next;
    this.#firstChannel = first;
    this.#tables = switches.map((node) => forwarding.linearTable(node));
    this.#exits = {
      first: Int32Array.from(switches.keys()),
      end: new Int32Array(length),
      channel: new Int32Array(length),
      share: new Float64Array(length).fill(1),
    };
    this.#reachedIn = new Int32Array(length);
    this.#outcome = new Uint8Array(length);
    this.#order = new Int32Array(length);
    this.#stack = new Int32Array(length);
    this.#nextExit = new Int32Array(length);
    this.#flows = new Float64Array(length);
    this.#gbps = new Float64Array(length);
    this.#passed = new Float64Array(length);
  }

  /** The same for the targets whose routes differ only in the last hop. */
  destinationOf(target: number): number {
    return this.isSpread ? this.#endpoints.home[target] : target;
  }

  /** Starts afresh, with no switch reached. */
  aimAt(target: number): void {
    this.#target = target;
    this.#turn++;
    this.#length = 0;
    if (!this.isSpread) return;
    const { homes, home } = this.#endpoints;
    this.#shortest = this.#forwarding.shortestPaths.to(homes[home[target]]);
    this.#exits = this.#shortest;
  }

  /** Adds the routes from a switch, and says what becomes of its packets. */
  reach(start: number): number {
    const reachedIn = this.#reachedIn;
    const outcome = this.#outcome;
    const turn = this.#turn;
    if (reachedIn[start] === turn) return outcome[start];
    const { first, end, channel } = this.#exits;
    const next = this.#next;
    const stack = this.#stack;
    const nextExit = this.#nextExit;
    let depth = 0;
    stack[0] = start;
    this.#open(start);
    while (depth >= 0) {
      const at = stack[depth];
      if (nextExit[at] < end[at]) {
        const far = next[channel[nextExit[at]++]];
        if (far < 0 || reachedIn[far] === turn) continue;
        stack[++depth] = far;
        this.#open(far);
      } else {
        // In a loop, the far switch is still open, and so counts as broken.
        const far = first[at] < end[at] ? next[channel[first[at]]] : -1;
        if (far >= 0) outcome[at] = outcome[far];
        this.#order[this.#length++] = at;
        depth--;
      }
    }
    return outcome[start];
  }

  /** Whether a channel can carry anything to the target. It costs far less than {@link reach}. */
  mayUse(channel: number): boolean {
    const at = this.#forwarding.channels.owner[channel];
    if (!this.#shortest) return this.#tableChannel(at) === channel;
    const { distance } = this.#shortest;
    return distance[this.#next[channel]] < distance[at];
  }

  /** Puts traffic into a home, and says what becomes of it. It is sprayed over the planes on which it fares best. */
  inject(home: Home, flows: number, gbps: number): number {
    let best = BROKEN;
    let planes = 0;
    for (let plane = 0; plane < home.length; plane++) {
      const outcome = this.reach(home[plane]);
      if (outcome > best) planes = 0;
      if (outcome >= best) planes++;
      best = Math.max(best, outcome);
    }
    for (let plane = 0; plane < home.length; plane++) {
      if (this.#outcome[home[plane]] === best) this.#receive(home[plane], flows, gbps / planes);
    }
    return best;
  }

  /** Moves all that was injected along the routes, up to the last switch or to where they break. */
  deliver(carry: (channel: number, flows: number, gbps: number) => void): void {
    const { first, end, channel, share } = this.#exits;
    for (let place = this.#length - 1; place >= 0; place--) {
      const at = this.#order[place];
      const flows = this.#flows[at];
      const gbps = this.#gbps[at];
      for (let exit = first[at]; flows > 0 && exit < end[at]; exit++) {
        const far = this.#next[channel[exit]];
        carry(channel[exit], flows * share[exit], gbps * share[exit]);
        if (far >= 0) this.#receive(far, flows * share[exit], gbps * share[exit]);
      }
    }
  }

  /**
   * By switch that was reached: the share of its traffic that gets through, if each channel lets only a share pass
   * and each path passes as much as its tightest channel.
   */
  throughput(passes: (channel: number) => number): Float64Array {
    const { first, end, channel, share } = this.#exits;
    const passed = this.#passed;
    for (let place = 0; place < this.#length; place++) {
      const at = this.#order[place];
      let blocked = 0;
      for (let exit = first[at]; exit < end[at]; exit++) {
        const far = this.#next[channel[exit]];
        const onward = this.#outcome[at] === ARRIVES ? passed[far] : 1;
        blocked += share[exit] * (1 - Math.min(passes(channel[exit]), onward));
      }
      passed[at] = 1 - blocked;
    }
    return passed;
  }

  #receive(at: number, flows: number, gbps: number): void {
    this.#flows[at] += flows;
    this.#gbps[at] += gbps;
  }

  #open(at: number): void {
    this.#reachedIn[at] = this.#turn;
    this.#flows[at] = 0;
    this.#gbps[at] = 0;
    this.#nextExit[at] = this.#exits.first[at];
    if (this.#shortest) this.#outcome[at] = this.#shortest.distance[at] > 0 ? ARRIVES : BROKEN;
    else this.#outcome[at] = this.#lookUp(at);
  }

  /** Sets a switch's one exit, and gives the outcome that holds unless the exit leads to another switch. */
  #lookUp(at: number): number {
    const channel = this.#tableChannel(at);
    const isLastHop = channel >= 0 && this.#endpoints.atChannel[channel] === this.#target;
    this.#exits.channel[at] = channel;
    this.#exits.end[at] = channel < 0 || isLastHop ? at : at + 1;
    if (isLastHop) return ARRIVES;
    if (channel >= 0) return this.#next[channel] === UNSEEN ? UNKNOWN : BROKEN;
    const node = this.#forwarding.channels.switches[at];
    return this.#forwarding.isRead(node, this.#endpoints.lid[this.#target]) ? BROKEN : UNKNOWN;
  }

  /** -1 where the table has no entry, or names a port that the switch lacks. */
  #tableChannel(at: number): number {
    const table = this.#tables[at];
    const lid = this.#endpoints.lid[this.#target];
    const exit = lid > 0 && lid < table.length ? table[lid] : NO_ROUTE;
    const channel = this.#firstChannel[at] + exit;
    return exit !== NO_ROUTE && channel < this.#firstChannel[at + 1] ? channel : -1;
  }
}
