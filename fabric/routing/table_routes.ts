/** The routes that the LFTs give. They form a tree, so each switch is visited once however many flows come by. */
import { NO_ROUTE } from "../../mad/attributes/tables.ts";
import { type Channels, UNSEEN } from "./channels.ts";
import type { Endpoints } from "./endpoints.ts";
import type { Forwarding } from "./forwarding.ts";
import { ARRIVES, BROKEN, type LinkTotals, type RoutesToTarget, UNKNOWN } from "./routes_to_target.ts";

const NO_EXIT = -1;

export class TableRoutes implements RoutesToTarget {
  readonly destinations: Int32Array;
  readonly #forwarding: Forwarding;
  readonly #channels: Channels;
  readonly #endpoints: Endpoints;
  readonly #tables: readonly Uint8Array[];
  #target = 0;
  #lid = 0;
  /** By switch: the turn in which it was last reached. The other arrays hold only for those of this turn. */
  readonly #reachedIn: Int32Array;
  #turn = 0;
  readonly #exit: Int32Array;
  readonly #outcome: Uint8Array;
  readonly #flows: Float64Array;
  readonly #gbps: Float64Array;
  /** The switches that were reached, each after the one that it sends to. */
  readonly #order: Int32Array;
  #length = 0;
  readonly #path: Int32Array;

  constructor(forwarding: Forwarding, endpoints: Endpoints) {
    const { switches } = forwarding.channels;
    this.#forwarding = forwarding;
    this.#channels = forwarding.channels;
    this.#endpoints = endpoints;
    this.#tables = switches.map((node) => forwarding.linearTable(node));
    this.#reachedIn = new Int32Array(switches.length);
    this.#exit = new Int32Array(switches.length);
    this.#outcome = new Uint8Array(switches.length);
    this.#flows = new Float64Array(switches.length);
    this.#gbps = new Float64Array(switches.length);
    this.#order = new Int32Array(switches.length);
    this.#path = new Int32Array(switches.length);
    // Taken in the order of their LIDs, targets find their entries in the CPU's cache.
    const byLid = Int32Array.from(endpoints.lid.keys()).sort((a, b) => endpoints.lid[a] - endpoints.lid[b]);
    this.destinations = new Int32Array(byLid.length);
    for (const [place, endpoint] of byLid.entries()) this.destinations[endpoint] = place;
  }

  aimAt(target: number): void {
    this.#target = target;
    this.#lid = this.#endpoints.lid[target];
    this.#turn++;
    this.#length = 0;
  }

  outcomeFrom(start: number): number {
    const reachedIn = this.#reachedIn;
    const outcomes = this.#outcome;
    const turn = this.#turn;
    const path = this.#path;
    const { next } = this.#channels;
    let hops = 0;
    let at = start;
    while (at >= 0 && reachedIn[at] !== turn) {
      const channel = this.#channelOf(at);
      reachedIn[at] = turn;
      // This is what a loop finds when it comes round.
      outcomes[at] = BROKEN;
      this.#exit[at] = channel;
      this.#flows[at] = 0;
      this.#gbps[at] = 0;
      path[hops++] = at;
      at = channel === NO_EXIT ? NO_EXIT : next[channel];
    }
    const outcome = at >= 0 ? outcomes[at] : this.#endAt(path[hops - 1]);
    while (hops > 0) {
      outcomes[path[--hops]] = outcome;
      this.#order[this.#length++] = path[hops];
    }
    return outcome;
  }

  inject(at: number, flows: number, gbps: number): void {
    this.#flows[at] += flows;
    this.#gbps[at] += gbps;
  }

  deliver(totals: LinkTotals): void {
    const flows = this.#flows;
    const gbps = this.#gbps;
    const order = this.#order;
    const exit = this.#exit;
    const { flows: flowsOn, gbps: gbpsOn } = totals;
    const { next } = this.#channels;
    for (let place = this.#length - 1; place >= 0; place--) {
      const at = order[place];
      const channel = exit[at];
      if (channel === NO_EXIT || flows[at] === 0) continue;
      if (flowsOn[channel] === 0) totals.open(channel);
      flowsOn[channel] += flows[at];
      gbpsOn[channel] += gbps[at];
      const far = next[channel];
      if (far < 0) continue;
      flows[far] += flows[at];
      gbps[far] += gbps[at];
    }
  }

  uses(channel: number): boolean {
    return this.#channelOf(this.#channels.owner[channel]) === channel;
  }

  crosses(at: number, channel: number): boolean {
    return this.throughput(at, (other) => Number(other !== channel)) === 0;
  }

  throughput(start: number, passes: (channel: number) => number): number {
    let share = 1;
    for (let at = start; this.#exit[at] !== NO_EXIT; at = this.#channels.next[this.#exit[at]]) {
      share = Math.min(share, passes(this.#exit[at]));
    }
    return share;
  }

  /** What becomes of a packet at a switch that sends it to no other. */
  #endAt(at: number): number {
    const { switches, next } = this.#channels;
    const channel = this.#exit[at];
    if (channel === NO_EXIT) return this.#forwarding.isRead(switches[at], this.#lid) ? BROKEN : UNKNOWN;
    if (this.#endpoints.atChannel[channel] !== this.#target) {
      return next[channel] === UNSEEN ? UNKNOWN : BROKEN;
    }
    this.#exit[at] = NO_EXIT;
    return ARRIVES;
  }

  /** `NO_EXIT` where the table has no entry, or names a port that the switch lacks. */
  #channelOf(at: number): number {
    const { first } = this.#channels;
    const table = this.#tables[at];
    const lid = this.#lid;
    const exit = lid > 0 && lid < table.length ? table[lid] : NO_ROUTE;
    return exit !== NO_ROUTE && first[at] + exit < first[at + 1] ? first[at] + exit : NO_EXIT;
  }
}
