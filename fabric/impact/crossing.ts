/** Whose routes lead over an outage, so that their packets are lost until the SM has rerouted. */
import { Endpoints } from "../routing/endpoints.ts";
import type { Forwarding } from "../routing/forwarding.ts";
import { ARRIVES } from "../routing/routes_to_target.ts";
import { TargetBatches } from "../routing/target_batches.ts";
import type { FabricPort } from "../topology/topology.ts";
import type { Outage } from "./outage.ts";

export interface RoutesOver {
  /** A route leads from one end port to another, so a pair has two. */
  readonly routes: number;
  readonly allRoutes: number;
  readonly senders: readonly FabricPort[];
  readonly receivers: readonly FabricPort[];
  /** Why every shortest path is counted, so that these routes only may cross. */
  readonly whySpread?: string;
}

/** Among `ports`, which keep their links. */
export function routesOver(
  forwarding: Forwarding,
  { links }: Outage,
  ports: readonly FabricPort[],
): RoutesOver {
  const { channels, whySpread } = forwarding;
  const endpoints = new Endpoints(channels, ports.map((port) => [port]));
  const graph = new TargetBatches(forwarding, endpoints, whySpread !== undefined).routes;
  const out = links.flatMap(({ ends }) => ends).flatMap((end) => channels.channelOf(end) ?? []);
  const isOut = new Uint8Array(channels.count);
  for (const channel of out) isOut[channel] = 1;
  const passes = (channel: number): number => 1 - isOut[channel];
  const crosses = (at: number): boolean =>
    graph.outcomeFrom(at) === ARRIVES && graph.throughput(at, passes) < 1;
  const byHome = Map.groupBy(ports.keys(), (endpoint) => endpoints.home[endpoint]);
  const sending = new Set<number>();
  const receivers: FabricPort[] = [];
  let routes = 0;
  for (const targets of Map.groupBy(ports.keys(), (endpoint) => graph.destinations[endpoint]).values()) {
    graph.aimAt(targets[0]);
    if (!out.some((channel) => graph.uses(channel))) continue;
    const homes = [...byHome.keys()].filter((home) => endpoints.homes[home].some(crosses));
    for (const home of homes) {
      sending.add(home);
      routes += byHome.get(home)!.length * targets.length;
    }
    if (homes.length) receivers.push(...targets.map((target) => ports[target]));
  }
  const senders = ports.filter((_, endpoint) => sending.has(endpoints.home[endpoint]));
  return { routes, allRoutes: ports.length * Math.max(0, ports.length - 1), senders, receivers, whySpread };
}
