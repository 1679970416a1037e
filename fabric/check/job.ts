/** The hosts of a job, and the links that the traffic between them can take. */
import { distinct, memoized } from "../../base/collections.ts";
import { has } from "../capture/capture.ts";
import { routesAdaptively } from "../physical/adaptive_routing.ts";
import { Forwarding } from "../routing/forwarding.ts";
import { endPortsOf, railsOf, routeCounts, shortestExits } from "../routing/traffic.ts";
import { unicast } from "../sources/unicast.ts";
import { portsOf, type Target, TargetResolver } from "../naming/targets.ts";
import type { FabricPort } from "../topology/topology.ts";
import type { Evidence } from "./evidence.ts";
import { Focus } from "./focus.ts";

export interface Rail {
  readonly ports: readonly FabricPort[];
  /** How many routes leave by each switch port. Undefined where the forwarding tables do not decide that. */
  readonly routes?: ReadonlyMap<FabricPort, number>;
}

export interface Job {
  readonly hosts: readonly Target[];
  /** The names in the list that the fabric lacks. */
  readonly absent: readonly string[];
  readonly rails: readonly Rail[];
  /** Why every shortest path was taken, in place of the routes. */
  readonly whyAllPaths?: string;
  readonly focus: Focus;
  /** How many links are in focus. */
  readonly linkCount: number;
}

function whyAllPaths({ capture, topology }: Evidence): string | undefined {
  if (topology.switches.some((node) => routesAdaptively(capture, node))) return "adaptive routing is on";
  return has(capture, unicast) ? undefined : "the forwarding tables were not read";
}

/** Undefined unless the settings name hosts. Throws an `InputError` if the fabric has none of them. */
export const jobOf: (evidence: Evidence) => Job | undefined = memoized((evidence: Evidence) => {
  const { hosts: list, topology, names, capture } = evidence;
  if (list === undefined) return undefined;
  const { found: hosts, unknown: absent } = new TargetResolver(topology, names).some(list);
  const reason = whyAllPaths(evidence);
  const forwarding = new Forwarding(capture);
  const rails = railsOf(hosts.map((host) => endPortsOf(host, names)), names)
    .map((ports): Rail => ({ ports, routes: reason ? undefined : routeCounts(forwarding, ports) }));
  const exits = rails.flatMap(({ ports, routes }) => [...routes?.keys() ?? shortestExits(ports)]);
  const ports = distinct([...hosts.flatMap(portsOf), ...exits].flatMap((port) => port.ends));
  const nodes = distinct([...hosts.flatMap((host) => host.nodes), ...exits.map(({ node }) => node)]);
  const focus = new Focus(evidence, ports, nodes, { wholeHosts: true });
  return {
    hosts,
    absent,
    rails,
    whyAllPaths: reason,
    focus,
    linkCount: ports.filter(({ peer }) => peer).length / 2,
  };
});
