import { lazy } from "../../base/lazy.ts";
import { SwitchInfo } from "../../mad/attributes/node.ts";
import {
  LIDS_PER_LINEAR_BLOCK,
  LinearForwardingTable,
  MulticastForwardingTable,
  NO_ROUTE,
} from "../../mad/attributes/tables.ts";
import { MAX_HOPS } from "../../mad/wire/route.ts";
import { type Capture, has, PORT_STATES } from "../capture/capture.ts";
import { type AttributeKind, type AttributeStore, codeOf } from "../capture/store.ts";
import { routesAdaptively } from "./adaptive_routing.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";
import { carriesData, Channels } from "./channels.ts";
import { ShortestPaths } from "./shortest_paths.ts";
import { type MulticastTable, multicastTableOf, unicastRange, unicastTableOf } from "./tables.ts";

/** The way that the linear forwarding tables give a packet. */
export interface Path {
  /** The port by which it leaves each node, in order. */
  readonly exits: readonly FabricPort[];
  /** `unknown` means that a table on the way was not read, or that the way leads out of sight. */
  readonly outcome: "arrives" | "broken" | "unknown";
}

const NO_TABLE = new Uint8Array(0);

/** A topology text without LIDs describes a fabric that is yet to be brought up, and so all its links count. */
function channelsOf(capture: Capture): Channels {
  const { topology } = capture;
  const isPlanned = !has(capture, PORT_STATES) &&
    !topology.nodes.some((node) => node.externalPorts.some(carriesData));
  return new Channels(topology, isPlanned ? ({ peer }) => peer !== undefined : carriesData);
}

/**
 * Where the switches of a capture send packets. The forwarding tables give each LID one exit. Under adaptive
 * routing, or where no table was read, any exit on a shortest path is taken to serve.
 */
export class Forwarding {
  readonly #capture: Capture;
  readonly #store: AttributeStore;
  /** What takes a pass over the fabric is worked out on first use. */
  readonly #channels = lazy(() => channelsOf(this.#capture));
  readonly #shortestPaths = lazy(() => new ShortestPaths(this.channels));
  readonly #hasTables = lazy(() =>
    this.#capture.topology.switches.some((node) => this.linearTable(node) !== NO_TABLE)
  );
  readonly #isAdaptive = lazy(() =>
    this.#capture.topology.switches.some((node) => routesAdaptively(this.#capture, node))
  );

  constructor(capture: Capture) {
    this.#capture = capture;
    this.#store = capture.attributes;
  }

  get channels(): Channels {
    return this.#channels();
  }

  get shortestPaths(): ShortestPaths {
    return this.#shortestPaths();
  }

  /** Whether any LFT was read. */
  get hasTables(): boolean {
    return this.#hasTables();
  }

  /** Why packets are taken to spread over all shortest paths. Undefined where the tables decide. */
  get whySpread(): string | undefined {
    if (this.#isAdaptive()) return "adaptive routing is on";
    return this.#hasTables() ? undefined : "the LFTs were not read";
  }

  /** Every port by which a switch may send a packet on to an end port. */
  exits(node: FabricNode, target: FabricPort, lid: number = target.lid): FabricPort[] {
    if (!this.whySpread) return [this.exit(node, lid) ?? []].flat();
    const { channels } = this;
    const at = channels.indexOf(node);
    if (at === undefined) return [];
    const lastHops = channels.lastChannels(target);
    const { first, end, channel } = this.shortestPaths.to(lastHops.map((last) => channels.owner[last]));
    const exits = [
      ...channel.subarray(first[at], end[at]),
      ...lastHops.filter((last) => channels.owner[last] === at),
    ];
    return exits.map((exit) => channels.portOf(exit));
  }

  /** The exit port of each LID, for loops over millions of entries. Where {@link isRead} says no, it is `NO_ROUTE`. */
  linearTable(node: FabricNode): Uint8Array {
    return this.#store.table(node, LinearForwardingTable) ?? this.#tableOfBlocks(node);
  }

  /** Whether a switch's entry for this LID was read; without a LID, whether all were. */
  isRead(node: FabricNode, lid?: number): boolean {
    // A switch with no linear table forwards by a random one, which is not read.
    const isLinear = SwitchInfo.fields.linearFdbCap.get(node.switchInfo) > 0;
    const isWhole = this.#store.table(node, LinearForwardingTable) !== undefined;
    if (!isLinear || !(isWhole || this.#capture.extent)) return false;
    if (lid !== undefined) {
      return lid > unicastRange(node.switchInfo).last || this.#block(node, lid) !== undefined;
    }
    return isWhole && !this.hasLinearFailure(node);
  }

  /** The port by which a switch sends a LID on, if it has an entry and such a port. Port 0 is the switch itself. */
  exit(node: FabricNode, lid: number): FabricPort | undefined {
    const number = this.#block(node, lid)?.[lid % LIDS_PER_LINEAR_BLOCK] ?? NO_ROUTE;
    return number === NO_ROUTE ? undefined : node.ports[number];
  }

  /** Follows the tables from an end port to another's LID, by default its base LID. */
  path(source: FabricPort, target: FabricPort, lid: number = target.lid): Path {
    return this.#follow(source, target, (node) => this.exit(node, lid), (node) => this.isRead(node, lid));
  }

  /** The path of the tables or, where none was read, one shortest path. */
  likelyPath(source: FabricPort, target: FabricPort): Path {
    if (this.#hasTables()) return this.path(source, target);
    return this.#follow(source, target, (node) => this.exits(node, target)[0], () => true);
  }

  #follow(
    source: FabricPort,
    target: FabricPort,
    exitOf: (node: FabricNode) => FabricPort | undefined,
    isKnown: (node: FabricNode) => boolean,
  ): Path {
    const exits: FabricPort[] = [];
    let at = source;
    while (!target.planes.includes(at) && exits.length <= MAX_HOPS) {
      const { node } = at;
      if (!node.isSwitch && exits.length > 0) break;
      const exit = node.isSwitch ? exitOf(node) : at;
      if (!exit) return { exits, outcome: isKnown(node) ? "broken" : "unknown" };
      if (exit.number === 0) return { exits, outcome: exit === target ? "arrives" : "broken" };
      exits.push(exit);
      if (!exit.ends.every((end) => end.isActive)) return { exits, outcome: "broken" };
      if (!exit.peer) return { exits, outcome: "unknown" };
      at = exit.peer;
    }
    return { exits, outcome: target.planes.includes(at) ? "arrives" : "broken" };
  }

  /** Whether the last switch on the way sends an end port's LID to that port. */
  delivers(port: FabricPort): boolean {
    const exit = port.node.isSwitch ? port : port.peer;
    return exit !== undefined && exit.node.isSwitch && this.exit(exit.node, port.lid) === exit;
  }

  /** A switch's multicast table. Its `has` says which groups were read. */
  multicastTable(node: FabricNode): MulticastTable {
    return multicastTableOf(node).load((modifier) =>
      this.#store.get(node, MulticastForwardingTable, { modifier })
    );
  }

  hasLinearFailure(node: FabricNode): boolean {
    return this.#hasFailure(node, LinearForwardingTable);
  }

  hasMulticastFailure(node: FabricNode): boolean {
    return this.#hasFailure(node, MulticastForwardingTable);
  }

  #hasFailure(node: FabricNode, table: AttributeKind): boolean {
    return this.#store.failuresOf(node).some(({ attribute }) => codeOf(attribute) === codeOf(table));
  }

  /** A narrow sweep reads single blocks of most tables. */
  #tableOfBlocks(node: FabricNode): Uint8Array {
    if (!this.#capture.extent) return NO_TABLE;
    const table = unicastTableOf(node).load((modifier) =>
      this.#store.get(node, LinearForwardingTable, { modifier })
    );
    return table.blocks().next().done ? NO_TABLE : table.bytes;
  }

  #block(node: FabricNode, lid: number): Uint8Array | undefined {
    return this.#store.get(node, LinearForwardingTable, {
      modifier: Math.floor(lid / LIDS_PER_LINEAR_BLOCK),
    });
  }
}
