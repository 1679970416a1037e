import { SwitchInfo } from "../../mad/attributes/node.ts";
import {
  LIDS_PER_LINEAR_BLOCK,
  LinearForwardingTable,
  MulticastForwardingTable,
  NO_ROUTE,
} from "../../mad/attributes/tables.ts";
import { MAX_HOPS } from "../../mad/wire/route.ts";
import type { Capture } from "../capture/capture.ts";
import { type AttributeKind, type AttributeStore, codeOf } from "../capture/store.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";
import { type MulticastTable, multicastTableOf, unicastRange } from "./tables.ts";

/** The way that the linear forwarding tables give a packet. */
export interface Path {
  /** The port by which it leaves each node, in order. */
  readonly exits: readonly FabricPort[];
  /** `unknown` means that a table on the way was not read, or that the way leads out of sight. */
  readonly outcome: "arrives" | "broken" | "unknown";
}

const NO_TABLE = new Uint8Array(0);

/** The forwarding tables that a capture holds. Under adaptive routing, a path is one of several. */
export class Forwarding {
  readonly #store: AttributeStore;

  constructor({ attributes }: Pick<Capture, "attributes">) {
    this.#store = attributes;
  }

  /** The exit port of each LID, for loops over millions of entries. Where {@link isRead} says no, it is `NO_ROUTE`. */
  linearTable(node: FabricNode): Uint8Array {
    return this.#store.table(node, LinearForwardingTable) ?? NO_TABLE;
  }

  /** Whether a switch's entry for this LID was read; without a LID, whether all were. */
  isRead(node: FabricNode, lid?: number): boolean {
    // A switch with no linear table forwards by a random one, which is not read.
    const isLinear = SwitchInfo.fields.linearFdbCap.get(node.switchInfo) > 0;
    if (!isLinear || !this.#store.table(node, LinearForwardingTable)) return false;
    if (lid !== undefined) {
      return lid > unicastRange(node.switchInfo).last || this.#block(node, lid) !== undefined;
    }
    return !this.#hasFailure(node, LinearForwardingTable);
  }

  /** The port by which a switch sends a LID on, if it has an entry and such a port. Port 0 is the switch itself. */
  exit(node: FabricNode, lid: number): FabricPort | undefined {
    const number = this.#block(node, lid)?.[lid % LIDS_PER_LINEAR_BLOCK] ?? NO_ROUTE;
    return number === NO_ROUTE ? undefined : node.ports[number];
  }

  /** Follows a packet from an end port to another's LID, by default its base LID. */
  path(source: FabricPort, target: FabricPort, lid: number = target.lid): Path {
    const exits: FabricPort[] = [];
    let at = source;
    while (!target.planes.includes(at) && exits.length <= MAX_HOPS) {
      const { node } = at;
      if (!node.isSwitch && exits.length > 0) break;
      const exit = node.isSwitch ? this.exit(node, lid) : at;
      if (!exit) return { exits, outcome: this.isRead(node, lid) ? "broken" : "unknown" };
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

  hasMulticastFailure(node: FabricNode): boolean {
    return this.#hasFailure(node, MulticastForwardingTable);
  }

  #hasFailure(node: FabricNode, table: AttributeKind): boolean {
    return this.#store.failuresOf(node).some(({ attribute }) => codeOf(attribute) === codeOf(table));
  }

  #block(node: FabricNode, lid: number): Uint8Array | undefined {
    return this.#store.get(node, LinearForwardingTable, {
      modifier: Math.floor(lid / LIDS_PER_LINEAR_BLOCK),
    });
  }
}
