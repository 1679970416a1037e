/** Whose traffic a tree holds up. Counters name no flows, so this follows from the routes alone. */
import { distinct } from "../../../base/collections.ts";
import { Cabling } from "../../cabling/cabling.ts";
import { HostPorts } from "../../naming/host_ports.ts";
import { isHost } from "../../topology/roles.ts";
import type { FabricNode, FabricPort } from "../../topology/topology.ts";
import { walk } from "../../topology/walk.ts";
import type { Evidence } from "../evidence.ts";
import { type Branch, rootsOf, type Tree, type TreeWithHosts } from "./tree.ts";
import type { Turns } from "./turns.ts";

function wayToRoot(branch: Branch): FabricPort[] {
  return [branch.port, ...branch.parent ? wayToRoot(branch.parent) : []];
}

export class TreeHosts {
  readonly #hosts: HostPorts;
  readonly #tiers: ReadonlyMap<FabricNode, number>;

  constructor({ topology, names }: Evidence, readonly turns: Turns) {
    this.#hosts = new HostPorts(topology, names);
    this.#tiers = new Cabling(topology, names).chipTiers();
  }

  isUplink({ node, peer }: FabricPort): boolean {
    return this.#tiers.get(peer!.node)! > this.#tiers.get(node)!;
  }

  addTo(tree: Tree): TreeWithHosts {
    const senders = tree.branches.filter(({ port }) => !port.node.isSwitch);
    const feeding = senders.filter((branch) => this.turns.isOneRoute(wayToRoot(branch)));
    const feeders = this.#named(feeding.map(({ port }) => port.node));
    const trunks = tree.branches.map(({ port }) => port).filter(({ ends }) =>
      ends.every(({ node }) => node.isSwitch)
    );
    const byDirection = Map.groupBy(trunks, (port) => this.isUplink(port));
    // Any host may send to those behind a downlink, or be sent to from behind an uplink. Only the near side is named.
    const sharing = this.#named([
      ...senders.map(({ port }) => port.node),
      ...this.#below(byDirection.get(true) ?? []),
      ...distinct((byDirection.get(false) ?? []).flatMap((port) => this.turns.destinationsOf(port))).map((
        { node },
      ) => node),
    ]);
    const involved = new Set([...feeders, ...this.#named(rootsOf(tree).map(({ peer }) => peer!.node))]);
    return { ...tree, feeders, bystanders: sharing.filter((host) => !involved.has(host)) };
  }

  #below(uplinks: readonly FabricPort[]): Iterable<FabricNode> {
    const descends = (port: FabricPort, peer: FabricPort): boolean =>
      port.node.isSwitch && (!peer.node.isSwitch || this.isUplink(peer));
    return walk(uplinks.map(({ node }) => node), descends).keys();
  }

  #named(nodes: readonly FabricNode[]): string[] {
    return this.#hosts.hostsOf(nodes.filter(isHost).map((node) => ({ node })));
  }
}
