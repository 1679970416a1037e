/** The computers behind end ports, so that some ports can be told by host and by rail. */
import { distinct } from "../../base/collections.ts";
import { hostlist, sortedByName } from "../../base/lists.ts";
import { terminalPorts } from "../topology/roles.ts";
import { hostNames } from "./host_names.ts";
import type { NameMap } from "./name_map.ts";
import { nodeSpelling } from "./targets.ts";
import type { FabricNode, FabricPort, Topology } from "../topology/topology.ts";

/** Hosts of which the same ports are meant. */
export interface HostShare {
  readonly hosts: readonly string[];
  /** Such as `mlx5_0`. None if all their ports are meant. */
  readonly rails: readonly string[];
}

export class HostPorts {
  /** By name. A router, an adapter without a name, or a switch that runs an SM is a host of its own. */
  readonly byHost: ReadonlyMap<string, readonly FabricPort[]>;
  readonly #hostNames: ReadonlyMap<FabricNode, string>;

  /** A host counts as whole when all of its `ports` are meant. */
  constructor(
    { nodes }: Topology,
    readonly names: NameMap,
    ports: readonly FabricPort[] = terminalPorts(nodes),
  ) {
    this.#hostNames = hostNames(nodes, names);
    this.byHost = this.grouped(ports);
  }

  /** Whether its description names a host. */
  isNamed({ node }: FabricPort): boolean {
    return this.#hostNames.has(node);
  }

  hostOf({ node }: { readonly node: FabricNode }): string {
    return this.#hostNames.get(node) ?? nodeSpelling(node, this.names);
  }

  /** `mlx5_0`, or `mlx4_0/2` where the adapter has several ports in use. */
  railOf(port: FabricPort): string {
    const { device } = this.names.parts(port.node);
    const hasSeveral = port.node.externalPorts.length > port.planes.length;
    if (!device) return `port ${port.number}`;
    return hasSeveral ? `${device}/${port.number}` : device;
  }

  grouped(ports: readonly FabricPort[]): Map<string, FabricPort[]> {
    return Map.groupBy(ports, (port) => this.hostOf(port));
  }

  hostsOf(ports: readonly { readonly node: FabricNode }[]): string[] {
    return sortedByName(distinct(ports.map((port) => this.hostOf(port))), String);
  }

  /** Whole hosts come first. */
  shares(ports: readonly FabricPort[]): HostShare[] {
    const hosts = sortedByName(this.grouped(ports), ([host]) => host).map(([host, own]) => {
      const isWhole = own.length === this.byHost.get(host)?.length;
      return { host, rails: isWhole ? [] : sortedByName(own.map((port) => this.railOf(port)), String) };
    });
    return sortedByName(Map.groupBy(hosts, ({ rails }) => rails.join()), ([key]) => key)
      .map(([, alike]) => ({ hosts: alike.map(({ host }) => host), rails: alike[0].rails }));
  }

  /** `n[1-4] and gpu[1-8] on mlx5_0`. */
  text(ports: readonly FabricPort[]): string {
    return this.shares(ports).map(shareText).join(" and ");
  }
}

export function shareText({ hosts, rails }: HostShare): string {
  return hostlist(hosts) + (rails.length ? ` on ${hostlist(rails)}` : "");
}
