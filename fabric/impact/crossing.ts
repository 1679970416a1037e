/** Whose routes lead over an outage, so that their packets are lost until the SM has rerouted. */
import { Endpoints } from "../routing/endpoints.ts";
import type { Forwarding } from "../routing/forwarding.ts";
import { ARRIVES, RouteGraph } from "../routing/route_graph.ts";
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
  const graph = new RouteGraph(forwarding, endpoints, whySpread !== undefined);
  const out = links.flatMap(({ ends }) => ends).flatMap((end) => channels.channelOf(end) ?? []);
  const passes = new Uint8Array(channels.count).fill(1);
  for (const channel of out) passes[channel] = 0;
  const byHome = Map.groupBy(ports.keys(), (endpoint) => endpoints.home[endpoint]);
  const sending = new Set<number>();
  const receivers: FabricPort[] = [];
  let routes = 0;
  for (const targets of Map.groupBy(ports.keys(), (endpoint) => graph.destinationOf(endpoint)).values()) {
    graph.aimAt(targets[0]);
    if (!out.some((channel) => graph.mayUse(channel))) continue;
    const entries = endpoints.homes.map((home) => home.filter((at) => graph.reach(at) === ARRIVES));
    const passed = graph.throughput((channel) => passes[channel]);
    const homes = [...entries.keys()].filter((home) => entries[home].some((at) => passed[at] < 1));
    for (const home of homes) {
      sending.add(home);
      routes += byHome.get(home)!.length * targets.length;
    }
    if (homes.length) receivers.push(...targets.map((target) => ports[target]));
  }
  const senders = ports.filter((_, endpoint) => sending.has(endpoints.home[endpoint]));
  return { routes, allRoutes: ports.length * Math.max(0, ports.length - 1), senders, receivers, whySpread };
}
