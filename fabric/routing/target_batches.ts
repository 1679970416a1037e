/** The routes among some endpoints, aimed in turn at each batch of targets that are routed alike. */
import type { Endpoints } from "./endpoints.ts";
import type { Forwarding } from "./forwarding.ts";
import { ARRIVES, type RoutesToTarget } from "./routes_to_target.ts";
import { SpreadRoutes } from "./spread_routes.ts";
import { TableRoutes } from "./table_routes.ts";

export class TargetBatches {
  readonly routes: RoutesToTarget;

  constructor(forwarding: Forwarding, readonly endpoints: Endpoints, isSpread: boolean) {
    this.routes = isSpread ? new SpreadRoutes(forwarding, endpoints) : new TableRoutes(forwarding, endpoints);
  }

  /** A sender and a target that are not of one host. */
  pairAmong(senders: readonly number[], targets: readonly number[]): [number, number] | undefined {
    const { host } = this.endpoints;
    for (const sender of senders) {
      const target = targets.find((target) => host[target] !== host[sender]);
      if (target !== undefined) return [sender, target];
    }
    return undefined;
  }

  /** The senders of each home. */
  groupsOf(senders: Int32Array): number[][] {
    return [...Map.groupBy(senders, (sender) => this.endpoints.home[sender]).values()];
  }

  /** A sender's switches from which the target is reached. */
  entriesOf(sender: number): number[] {
    const { homes, home } = this.endpoints;
    return homes[home[sender]].filter((at) => this.routes.outcomeFrom(at) === ARRIVES);
  }

  /** The places of some targets, sorted by counting so that those which are routed alike follow each other. */
  byDestination(targets: Int32Array): Int32Array {
    const { destinations } = this.routes;
    const starts = new Int32Array(destinations.length + 1);
    const places = new Int32Array(targets.length);
    for (let place = 0; place < targets.length; place++) starts[destinations[targets[place]] + 1]++;
    for (let destination = 1; destination < starts.length; destination++) {
      starts[destination] += starts[destination - 1];
    }
    for (let place = 0; place < targets.length; place++) {
      places[starts[destinations[targets[place]]]++] = place;
    }
    return places;
  }

  /** The places of each group of targets that are routed alike. The routes are aimed at each group in its turn. */
  *batchesOf(targets: Int32Array): Generator<Int32Array> {
    const places = this.byDestination(targets);
    for (let from = 0; from < places.length;) {
      const to = this.aimAtBatch(targets, places, from);
      yield places.subarray(from, to);
      from = to;
    }
  }

  /** Gives the end of the batch that starts at `from`. */
  aimAtBatch(targets: Int32Array, places: Int32Array, from: number): number {
    const { destinations } = this.routes;
    const target = targets[places[from]];
    let to = from + 1;
    while (to < places.length && destinations[targets[places[to]]] === destinations[target]) to++;
    this.routes.aimAt(target);
    return to;
  }
}
