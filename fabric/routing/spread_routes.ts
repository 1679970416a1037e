/** The routes of flows that spread over all shortest paths. */
import type { Endpoints } from "./endpoints.ts";
import type { Forwarding } from "./forwarding.ts";
import { ARRIVES, BROKEN, type LinkTotals, type RoutesToTarget } from "./routes_to_target.ts";
import type { PathsToHome } from "./shortest_paths.ts";

export class SpreadRoutes implements RoutesToTarget {
  readonly destinations: Int32Array;
  readonly #forwarding: Forwarding;
  readonly #endpoints: Endpoints;
  #paths!: PathsToHome;
  /** By switch: what waits there to be delivered. */
  readonly #flows: Float64Array;
  readonly #gbps: Float64Array;
  /** By switch: its throughput, which is worked out for all at once. */
  readonly #passed: Float64Array;
  #passedFor: unknown;
  /** By switch, for those whose channels were asked about. */
  readonly #distancesFrom: Int32Array[] = [];

  constructor(forwarding: Forwarding, endpoints: Endpoints) {
    const { length } = forwarding.channels.switches;
    this.#forwarding = forwarding;
    this.#endpoints = endpoints;
    this.destinations = endpoints.home;
    this.#flows = new Float64Array(length);
    this.#gbps = new Float64Array(length);
    this.#passed = new Float64Array(length);
  }

  aimAt(target: number): void {
    const { homes, home } = this.#endpoints;
    this.#paths = this.#forwarding.shortestPaths.to(homes[home[target]]);
    this.#passedFor = undefined;
  }

  outcomeFrom(at: number): number {
    return this.#paths.distance[at] > 0 ? ARRIVES : BROKEN;
  }

  inject(at: number, flows: number, gbps: number): void {
    if (this.#paths.distance[at] === 0) return;
    this.#flows[at] += flows;
    this.#gbps[at] += gbps;
  }

  deliver(totals: LinkTotals): void {
    const { order, first, end, channel, share } = this.#paths;
    const { next } = this.#forwarding.channels;
    const { flows: flowsOn, gbps: gbpsOn } = totals;
    const flowsAt = this.#flows;
    const gbpsAt = this.#gbps;
    for (let place = order.length - 1; place >= 0; place--) {
      const at = order[place];
      const flows = flowsAt[at];
      if (flows === 0) continue;
      const gbps = gbpsAt[at];
      flowsAt[at] = 0;
      gbpsAt[at] = 0;
      const last = end[at];
      for (let exit = first[at]; exit < last; exit++) {
        const link = channel[exit];
        const part = share[exit];
        const far = next[link];
        if (flowsOn[link] === 0) totals.open(link);
        flowsOn[link] += part * flows;
        gbpsOn[link] += part * gbps;
        flowsAt[far] += part * flows;
        gbpsAt[far] += part * gbps;
      }
    }
  }

  uses(channel: number): boolean {
    const { owner, next } = this.#forwarding.channels;
    return this.#paths.distance[next[channel]] < this.#paths.distance[owner[channel]];
  }

  crosses(at: number, channel: number): boolean {
    const { channels } = this.#forwarding;
    const { distance } = this.#paths;
    const owner = channels.owner[channel];
    this.#distancesFrom[owner] ??= channels.distancesFrom(owner);
    const toOwner = this.#distancesFrom[owner][at];
    return toOwner > 0 && toOwner - 1 + distance[owner] === distance[at];
  }

  throughput(start: number, passes: (channel: number) => number): number {
    const passed = this.#passed;
    if (this.#passedFor === passes) return passed[start];
    this.#passedFor = passes;
    const { order, first, end, channel, share } = this.#paths;
    const { next } = this.#forwarding.channels;
    for (const at of order) {
      let blocked = 0;
      for (let exit = first[at]; exit < end[at]; exit++) {
        blocked += share[exit] * (1 - Math.min(passes(channel[exit]), passed[next[channel[exit]]]));
      }
      passed[at] = 1 - blocked;
    }
    return passed[start];
  }
}
