/** Which way traffic can go on from a link, by the LFTs or, where packets spread, by all shortest paths. */
import { memoized } from "../../../base/collections.ts";
import { carriesData } from "../../routing/channels.ts";
import type { Forwarding } from "../../routing/forwarding.ts";
import { terminalPorts } from "../../topology/roles.ts";
import type { FabricNode, FabricPort, Topology } from "../../topology/topology.ts";

export function exitsOf(node: FabricNode): FabricPort[] {
  return node.externalPorts.filter(carriesData);
}

/** The ports that send to a node. */
export function inputsOf(node: FabricNode): FabricPort[] {
  return exitsOf(node).map(({ peer }) => peer!);
}

/** Each port stands for its link in the direction in which it sends. */
export class Turns {
  /** Whether a flow may take several paths at once. */
  readonly isSpread: boolean;
  readonly #terminals: readonly FabricPort[];
  readonly #places: ReadonlyMap<FabricPort, number>;
  /** Whether a port sends traffic for the terminal at this place in the list. */
  readonly #testOf: (port: FabricPort) => (terminal: number) => boolean;
  /** The places of all the terminals for which a port sends traffic. */
  readonly #carriedBy = memoized((port: FabricPort) => {
    const carries = this.#testOf(port);
    const places: number[] = [];
    for (let place = 0; place < this.#terminals.length; place++) if (carries(place)) places.push(place);
    return places;
  });

  constructor(topology: Topology, readonly forwarding: Forwarding) {
    const terminals = terminalPorts(topology.nodes).filter(carriesData);
    const byPaths = shortestPathTests(terminals, forwarding);
    const lids = terminals.map((port) => port.lids);
    this.isSpread = forwarding.whySpread !== undefined;
    this.#terminals = terminals;
    this.#places = new Map(terminals.map((terminal, place) => [terminal, place]));
    this.#testOf = memoized((port: FabricPort) => {
      const { node, peer, number } = port;
      if (!peer?.node.isSwitch) return (place: number): boolean => terminals[place] === peer;
      if (!node.isSwitch) return (place: number): boolean => terminals[place] !== port;
      if (this.isSpread || !forwarding.isRead(node)) return byPaths(node, peer.node);
      const table = forwarding.linearTable(node);
      return (place: number): boolean => lids[place].some((lid) => table[lid] === number);
    });
  }

  /** Whether some route that enters a switch from `input` leaves it by `exit`. */
  leadsTo(input: FabricPort, exit: FabricPort): boolean {
    return exit !== input.peer && this.#carriedBy(exit).some(this.#testOf(input));
  }

  /** The ports of hosts and routers for which a port sends traffic. */
  destinationsOf(port: FabricPort): FabricPort[] {
    return this.#carriedBy(port).map((place) => this.#terminals[place]);
  }

  carries(port: FabricPort, terminal: FabricPort): boolean {
    return this.#testOf(port)(this.#places.get(terminal)!);
  }

  /** The ports by which the LFTs send traffic on from a link to a terminal. */
  routeBeyond(port: FabricPort, terminal: FabricPort): readonly FabricPort[] {
    return this.forwarding.path(port.peer!, terminal).exits;
  }

  /** Whether some route takes all these ports. */
  isOneRoute(ports: readonly FabricPort[]): boolean {
    const tests = ports.map(this.#testOf);
    return this.#carriedBy(ports.at(-1)!).some((place) => tests.every((carries) => carries(place)));
  }
}

/** Whether the step from one switch to the next leads closer to a terminal. */
function shortestPathTests(
  terminals: readonly FabricPort[],
  forwarding: Forwarding,
): (from: FabricNode, to: FabricNode) => (terminal: number) => boolean {
  const { channels } = forwarding;
  const distancesTo = memoized((leaf: FabricNode) => {
    const home = channels.indexOf(leaf);
    return home === undefined ? undefined : forwarding.shortestPaths.to([home]).distance.slice();
  });
  const distances: (Int32Array | undefined)[] = [];
  return (from, to) => {
    const [near, far] = [channels.indexOf(from)!, channels.indexOf(to)!];
    return (place) => {
      distances[place] ??= distancesTo(terminals[place].peer!.node);
      const distance = distances[place];
      return distance !== undefined && distance[far] < distance[near];
    };
  };
}
