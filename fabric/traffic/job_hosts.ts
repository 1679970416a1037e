/** Which hosts a job has. */
import { tally } from "../../base/collections.ts";
import { InputError } from "../../base/errors.ts";
import { sortedByName } from "../../base/lists.ts";
import { hostNames } from "../naming/host_names.ts";
import type { NameMap } from "../naming/name_map.ts";
import { portSpelling, type Target, TargetResolver } from "../naming/targets.ts";
import { quoted } from "../naming/typed.ts";
import { endPortsOf, usualPortCount } from "../routing/rails.ts";
import { isAppliance } from "../topology/description.ts";
import { isHost } from "../topology/roles.ts";
import type { FabricPort, Topology } from "../topology/topology.ts";

/** A host of a job or, where a list names its adapters one by one, one of those. */
export interface JobHost {
  readonly name: string;
  /** As a scheduler knows it. An adapter with a factory name has none. */
  readonly hostName?: string;
  readonly ports: readonly FabricPort[];
}

/** A port that two targets name, such as a host and its adapter, belongs to the first. */
export function hostsAt(targets: readonly Omit<Target, "name">[], names: NameMap): JobHost[] {
  const named = hostNames(targets.flatMap(({ nodes }) => nodes), names);
  const mentions = tally(targets.map(({ nodes }) => named.get(nodes[0])));
  const taken = new Set<FabricPort>();
  return targets.flatMap((target) => {
    const ports = endPortsOf(target, names).filter((port) => !taken.has(port));
    if (ports.length === 0) return [];
    for (const port of ports) taken.add(port);
    const hostName = named.get(target.nodes[0]);
    const name = hostName !== undefined && mentions.get(hostName) === 1
      ? hostName
      : portSpelling(ports[0], names);
    return { name, hostName, ports };
  });
}

/**
 * The hosts of a fabric, by name. Those with no more than half the usual number of ports are `leftOut`: they are
 * storage, login and management servers, or adapters that nobody has named. So are gateways, which run no jobs.
 */
export function computeHosts(topology: Topology, names: NameMap): { hosts: JobHost[]; leftOut: JobHost[] } {
  const named = hostNames(topology.nodes, names);
  const adapters = Map.groupBy(topology.nodes.filter(isHost), (node) => named.get(node) ?? node);
  const all = sortedByName(
    hostsAt(Array.from(adapters.values(), (nodes) => ({ nodes })), names),
    ({ name }) => name,
  );
  const computers = all.filter(({ ports }) => !isAppliance(names.name(ports[0].node)));
  const usual = usualPortCount(computers.map(({ ports }) => ports));
  const wellConnected = computers.filter(({ ports }) => 2 * ports.length > usual);
  const hosts = [wellConnected, computers].find(({ length }) => length > 1) ?? all;
  const chosen = new Set(hosts);
  return { hosts, leftOut: all.filter((host) => !chosen.has(host)) };
}

/** A job cannot run without one of its hosts, so there is no efficiency to give for the rest. */
function listedHosts(topology: Topology, list: string, names: NameMap): JobHost[] {
  const resolver = new TargetResolver(topology, names);
  const { found, unknown } = resolver.hostList(list);
  if (unknown.length) throw resolver.unknownError(unknown);
  const other = found.find(({ nodes }) => !nodes.every(isHost));
  if (other) throw new InputError(`${quoted(other.name)} is no host, so it sends no traffic`);
  return hostsAt(found, names);
}

/** The hosts that a list names or, without one, the fabric's compute hosts. */
export function chosenHosts(
  topology: Topology,
  list: string | undefined,
  names: NameMap,
): { hosts: JobHost[]; leftOut: JobHost[] } {
  const chosen = list === undefined
    ? computeHosts(topology, names)
    : { hosts: listedHosts(topology, list, names), leftOut: [] };
  if (chosen.hosts.length > 1) return chosen;
  throw new InputError(
    `traffic needs two hosts or more, and the ${
      list === undefined ? "fabric" : "list"
    } has ${chosen.hosts.length}`,
  );
}
