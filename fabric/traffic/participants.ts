/** The hosts of a job, with the port that each uses on each rail. */
import { tally } from "../../base/collections.ts";
import { sortedByName } from "../../base/lists.ts";
import { hostNames } from "../naming/host_names.ts";
import type { NameMap } from "../naming/name_map.ts";
import { portSpelling, type Target } from "../naming/targets.ts";
import type { Channels } from "../routing/channels.ts";
import { Endpoints } from "../routing/endpoints.ts";
import type { Forwarding } from "../routing/forwarding.ts";
import { endPortsOf, type Rail, railsOf, usualPortCount } from "../routing/rails.ts";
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
 * storage, login and management servers, or adapters that nobody has named.
 */
export function computeHosts(topology: Topology, names: NameMap): { hosts: JobHost[]; leftOut: JobHost[] } {
  const named = hostNames(topology.nodes, names);
  const adapters = Map.groupBy(topology.nodes.filter(isHost), (node) => named.get(node) ?? node);
  const all = sortedByName(
    hostsAt(Array.from(adapters.values(), (nodes) => ({ nodes })), names),
    ({ name }) => name,
  );
  const usual = usualPortCount(all.map(({ ports }) => ports));
  const hosts = all.filter(({ ports }) => 2 * ports.length > usual);
  if (hosts.length < 2) return { hosts: all, leftOut: [] };
  return { hosts, leftOut: all.filter(({ ports }) => 2 * ports.length <= usual) };
}

/** Those that talk on one rail, in the order of the job. */
export interface Ranks {
  readonly endpoints: Int32Array;
  /** By rank: its host. */
  readonly hosts: Int32Array;
  /** The rail's line rate: that of its fastest port. */
  readonly gbps: number;
}

/** The rails that two hosts or more have. */
export function sharedRails(rails: readonly Ranks[]): Ranks[] {
  return rails.filter(({ hosts }) => hosts.length > 1);
}

const ABSENT = -1;

interface NumberedRail {
  /** By host: its endpoint, or `ABSENT`. */
  readonly endpoints: Int32Array;
  readonly gbps: number;
}

export class Participants {
  readonly endpoints: Endpoints;
  readonly rails: readonly NumberedRail[];
  /** The hosts that lack a rail, and send its share through another port. */
  readonly shortHosts = new Set<JobHost>();

  /**
   * With `needsAllRails`, a host that lacks a rail of half the job or more doubles up on another, as collective
   * libraries do. It would otherwise drop out of that rail, and a lost adapter would make a job look faster.
   */
  constructor(
    forwarding: Forwarding,
    readonly hosts: readonly JobHost[],
    names: NameMap,
    { needsAllRails = false } = {},
  ) {
    const { channels } = forwarding;
    const ports = hosts.map((host) => host.ports);
    const rails = railsOf(ports, names);
    this.endpoints = new Endpoints(channels, ports);
    this.rails = (needsAllRails ? this.#filledIn(rails, channels) : rails).map((rail) => ({
      endpoints: Int32Array.from(rail, (port) => port ? this.endpoints.numberOf(port) : ABSENT),
      gbps: rail.reduce((most, port) => Math.max(most, port ? channels.gbpsOf(port) : 0), 0),
    }));
  }

  /** `order` lists the hosts by their places; by default, as they were given. */
  ranks(order: Int32Array = Int32Array.from(this.hosts.keys())): Ranks[] {
    return this.rails.map(({ endpoints, gbps }) => {
      const hosts = order.filter((host) => endpoints[host] !== ABSENT);
      return { hosts, endpoints: hosts.map((host) => endpoints[host]), gbps };
    });
  }

  #filledIn(rails: readonly Rail[], channels: Channels): Rail[] {
    const works = (port: FabricPort | undefined): boolean => port?.planes.some(channels.carries) ?? false;
    const standIns = new Map<JobHost, number>();
    return rails.map((rail) => {
      if (2 * rail.filter(Boolean).length < rail.length) return rail;
      return this.hosts.map((host, place) => {
        if (works(rail[place])) return rail[place];
        const working = host.ports.filter(works);
        if (working.length === 0) return rail[place] ?? host.ports[0];
        const turn = standIns.get(host) ?? 0;
        standIns.set(host, turn + 1);
        this.shortHosts.add(host);
        return working[turn % working.length];
      });
    });
  }
}
