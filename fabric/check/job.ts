/** The hosts of a job, and the links that the traffic between them can take. */
import { distinct, memoized } from "../../base/collections.ts";
import { Forwarding } from "../routing/forwarding.ts";
import { allToAll, loadOf } from "../routing/load.ts";
import { endPortsOf, railsOf } from "../routing/rails.ts";
import { portsOf, type Target, TargetResolver } from "../naming/targets.ts";
import type { FabricPort } from "../topology/topology.ts";
import type { Evidence } from "./evidence.ts";
import { Focus } from "./focus.ts";

export interface Rail {
  readonly ports: readonly FabricPort[];
  /** How many flows leave by each switch port when all send to all. */
  readonly routes: ReadonlyMap<FabricPort, number>;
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

/** Undefined unless the settings name hosts. Throws an `InputError` if the fabric has none of them. */
export const jobOf: (evidence: Evidence) => Job | undefined = memoized((evidence: Evidence) => {
  const { hosts: list, topology, names, capture } = evidence;
  if (list === undefined) return undefined;
  const { found: hosts, unknown: absent } = new TargetResolver(topology, names).hostList(list);
  const forwarding = new Forwarding(capture);
  const rails = railsOf(hosts.map((host) => endPortsOf(host, names)), names)
    .map((ports): Rail => ({ ports, routes: loadOf(forwarding, allToAll(ports)) }));
  const exits = rails.flatMap(({ routes }) => [...routes.keys()]);
  const ports = distinct([...hosts.flatMap(portsOf), ...exits].flatMap((port) => port.ends));
  const nodes = distinct([...hosts.flatMap((host) => host.nodes), ...exits.map(({ node }) => node)]);
  const focus = new Focus(evidence, ports, nodes, { wholeHosts: true });
  return {
    hosts,
    absent,
    rails,
    whyAllPaths: forwarding.whySpread,
    focus,
    linkCount: ports.filter(({ peer }) => peer).length / 2,
  };
});
