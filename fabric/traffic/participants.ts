/** The hosts of a job, with the port that each uses on each rail. */
import type { NameMap } from "../naming/name_map.ts";
import type { Channels } from "../routing/channels.ts";
import { Endpoints } from "../routing/endpoints.ts";
import type { Forwarding } from "../routing/forwarding.ts";
import { type Rail, railsOf } from "../routing/rails.ts";
import type { FabricPort } from "../topology/topology.ts";
import type { JobHost } from "./job_hosts.ts";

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
