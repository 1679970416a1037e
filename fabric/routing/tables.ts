/** Reads switches' unicast and multicast forwarding tables, many blocks and many switches at a time. */
import { SwitchInfo } from "../../mad/attributes/node.ts";
import {
  FIRST_MULTICAST_LID,
  LIDS_PER_LINEAR_BLOCK,
  LinearForwardingTable,
  MulticastForwardingTable,
  NO_ROUTE,
} from "../../mad/attributes/tables.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import { NODES_AT_ONCE } from "../../mad/engine/window.ts";
import { MadError } from "../../mad/wire/errors.ts";
import type { AttributeSpec } from "../../mad/wire/layout.ts";
import { MAX_UNICAST_LID, type Route } from "../../mad/wire/route.ts";
import type { FabricNode } from "../topology/topology.ts";

export const MAX_MULTICAST_LID = 0xfffe;
const BLOCK_BYTES = 64;
export const LIDS_PER_MULTICAST_BLOCK = 32;
export const PORTS_PER_MASK = 16;
/** Reading pauses while this much is waiting for its turn to be handed out. */
const MAX_WAITING_BYTES = 32 << 20;

/** Both ends count. It is empty if `last` is below `first`. */
export interface LidRange {
  readonly first: number;
  readonly last: number;
}

/** A block that did not come, and the LIDs of the table that it holds. */
export interface MissingBlock extends LidRange {
  readonly error: MadError;
}

/** The blocks of one switch that cover a range of LIDs, end to end as they were answered. */
export abstract class ForwardingTable implements LidRange {
  readonly first: number;
  readonly last: number;
  readonly bytes: Uint8Array;
  /** In order of LID. */
  readonly missing: MissingBlock[] = [];
  /** The first LID of the first block. */
  protected readonly base: number;
  readonly #missingBlocks = new Set<number>();

  /** `groups` is the number of blocks that it takes to describe one LID. */
  constructor(
    readonly attribute: AttributeSpec,
    { first, last }: LidRange,
    readonly lidsPerBlock: number,
    readonly groups: number,
  ) {
    this.first = first;
    this.last = last;
    this.base = first - first % lidsPerBlock;
    const rows = last < first ? 0 : Math.floor((last - this.base) / lidsPerBlock) + 1;
    this.bytes = new Uint8Array(rows * groups * BLOCK_BYTES);
  }

  /** Whether the entry of this LID was read. */
  has(lid: number): boolean {
    if (lid < this.first || lid > this.last) return false;
    if (this.#missingBlocks.size === 0) return true;
    const start = Math.floor((lid - this.base) / this.lidsPerBlock) * this.groups;
    for (let group = 0; group < this.groups; group++) {
      if (this.#missingBlocks.has(start + group)) return false;
    }
    return true;
  }

  /** The blocks that were answered, each with its attribute modifier. */
  *blocks(): Generator<{ modifier: number; data: Uint8Array }> {
    for (let index = 0; index * BLOCK_BYTES < this.bytes.length; index++) {
      if (this.#missingBlocks.has(index)) continue;
      const data = this.bytes.subarray(index * BLOCK_BYTES, (index + 1) * BLOCK_BYTES);
      yield { modifier: this.modifierOf(index), data };
    }
  }

  /** Fills the table from a switch, or only the blocks that `wants`. What fails is listed in `missing`. */
  read(
    mad: MadClient,
    route: Route,
    signal?: AbortSignal,
    wants?: (block: number) => boolean,
  ): Promise<this> {
    const { attribute, bytes } = this;
    const { dataOffset } = attribute.class;
    const indexes: number[] = [];
    for (let index = 0; index * BLOCK_BYTES < bytes.length; index++) {
      if (!wants || wants(this.modifierOf(index))) indexes.push(index);
    }
    return new Promise((resolve) => {
      let left = indexes.length;
      if (left === 0) resolve(this);
      for (const index of indexes) {
        mad.submit({ attribute, route, modifier: this.modifierOf(index), signal }, (result) => {
          if (result instanceof MadError) this.#miss(index, result);
          else bytes.set(result.subarray(dataOffset, dataOffset + BLOCK_BYTES), index * BLOCK_BYTES);
          left--;
          if (left > 0) return;
          this.missing.sort((a, b) => a.first - b.first || a.error.modifier - b.error.modifier);
          resolve(this);
        });
      }
    });
  }

  /** Fills the table with blocks that were read before. */
  load(blockOf: (modifier: number) => Uint8Array | undefined): this {
    for (let index = 0; index * BLOCK_BYTES < this.bytes.length; index++) {
      const block = blockOf(this.modifierOf(index));
      if (block) this.bytes.set(block.subarray(0, BLOCK_BYTES), index * BLOCK_BYTES);
      else this.#missingBlocks.add(index);
    }
    return this;
  }

  protected abstract modifierOf(index: number): number;

  #miss(index: number, error: MadError): void {
    const start = this.base + Math.floor(index / this.groups) * this.lidsPerBlock;
    this.#missingBlocks.add(index);
    this.missing.push({
      first: Math.max(start, this.first),
      last: Math.min(start + this.lidsPerBlock - 1, this.last),
      error,
    });
  }
}

export class UnicastTable extends ForwardingTable {
  constructor(range: LidRange) {
    super(LinearForwardingTable, range, LIDS_PER_LINEAR_BLOCK, 1);
    this.bytes.fill(NO_ROUTE);
  }

  /** The port by which this LID leaves. `NO_ROUTE` if it has none, or if it was not read: see `has`. */
  port(lid: number): number {
    return lid < this.first || lid > this.last ? NO_ROUTE : this.bytes[lid - this.base];
  }

  protected modifierOf(index: number): number {
    return this.base / LIDS_PER_LINEAR_BLOCK + index;
  }
}

export function blockOfMlid(mlid: number): number {
  return Math.floor((mlid - FIRST_MULTICAST_LID) / LIDS_PER_MULTICAST_BLOCK);
}

export class MulticastTable extends ForwardingTable {
  constructor(range: LidRange, readonly portCount: number) {
    super(
      MulticastForwardingTable,
      range,
      LIDS_PER_MULTICAST_BLOCK,
      Math.ceil((portCount + 1) / PORTS_PER_MASK),
    );
  }

  /** Sixteen ports of a LID within the table's range, port `16 * group` in the lowest bit. */
  mask(lid: number, group: number): number {
    const at = this.#offset(lid, group);
    return this.bytes[at] << 8 | this.bytes[at + 1];
  }

  /** Makes a LID leave by these ports too. What is beyond the table is left out. */
  addPorts(lid: number, ports: readonly number[]): void {
    if (lid < this.first || lid > this.last) return;
    for (const port of ports.filter((port) => port <= this.portCount)) {
      const at = this.#offset(lid, Math.floor(port / PORTS_PER_MASK));
      this.bytes[port % PORTS_PER_MASK < 8 ? at + 1 : at] |= 1 << port % 8;
    }
  }

  #offset(lid: number, group: number): number {
    const row = Math.floor((lid - this.base) / LIDS_PER_MULTICAST_BLOCK);
    return (row * this.groups + group) * BLOCK_BYTES + 2 * (lid % LIDS_PER_MULTICAST_BLOCK);
  }

  /** Whether any LID in the same block as this one leaves by any port. */
  usesBlockOf(lid: number): boolean {
    const rowBytes = this.groups * BLOCK_BYTES;
    const start = Math.floor((lid - this.base) / LIDS_PER_MULTICAST_BLOCK) * rowBytes;
    const end = Math.min(start + rowBytes, this.bytes.length);
    for (let at = start; at < end; at++) if (this.bytes[at]) return true;
    return false;
  }

  /** The ports by which this LID leaves, in order. */
  ports(lid: number): number[] {
    const ports: number[] = [];
    if (lid < this.first || lid > this.last) return ports;
    for (let group = 0; group < this.groups; group++) {
      const mask = this.mask(lid, group);
      for (let bit = 0; mask >> bit > 0; bit++) {
        const port = group * PORTS_PER_MASK + bit;
        if (mask >> bit & 1 && port <= this.portCount) ports.push(port);
      }
    }
    return ports;
  }

  protected modifierOf(index: number): number {
    const block = blockOfMlid(this.base) + Math.floor(index / this.groups);
    return (index % this.groups << 28 | block) >>> 0;
  }
}

/** The unicast LIDs that a switch with this SwitchInfo forwards. */
export function unicastRange(switchInfo: Uint8Array): LidRange {
  return { first: 0, last: Math.min(SwitchInfo.fields.linearFdbTop.get(switchInfo), MAX_UNICAST_LID) };
}

/** A switch that keeps no MulticastFDBTop reports 0. One below the first LID means that the table is empty. */
export function hasMulticastTop(switchInfo: Uint8Array): boolean {
  return SwitchInfo.fields.multicastFdbTop.get(switchInfo) >= FIRST_MULTICAST_LID - 1;
}

/** The multicast LIDs that a switch forwards or, with `all`, has room for. */
export function multicastRange(switchInfo: Uint8Array, all = false): LidRange {
  const room = FIRST_MULTICAST_LID + SwitchInfo.fields.multicastFdbCap.get(switchInfo) - 1;
  const top = SwitchInfo.fields.multicastFdbTop.get(switchInfo);
  const limit = all || !hasMulticastTop(switchInfo) ? MAX_MULTICAST_LID : top;
  return { first: FIRST_MULTICAST_LID, last: Math.min(room, limit, MAX_MULTICAST_LID) };
}

/** An unread table for all the unicast LIDs that a switch forwards. */
export function unicastTableOf(node: FabricNode): UnicastTable {
  return new UnicastTable(unicastRange(node.switchInfo));
}

/** An unread table for all the multicast LIDs that a switch forwards. */
export function multicastTableOf(node: FabricNode): MulticastTable {
  return new MulticastTable(multicastRange(node.switchInfo), node.portCount);
}

/**
 * Reads the table that `tableOf` makes for each discovered switch, and yields them in the order given.
 * It reads ahead, but only so far that memory stays bounded however slowly the tables are taken.
 */
export async function* streamTables<T extends ForwardingTable>(
  mad: MadClient,
  switches: readonly FabricNode[],
  tableOf: (node: FabricNode) => T,
  signal?: AbortSignal,
  blocksOf?: (node: FabricNode) => (block: number) => boolean,
): AsyncGenerator<[FabricNode, T]> {
  const reads = new Map<number, Promise<T>>();
  let started = 0;
  let active = 0;
  let waitingBytes = 0;
  let ended = false;
  const finishOne = (): void => {
    active--;
    readAhead();
  };
  const readAhead = (): void => {
    while (
      !ended && started < switches.length && active < NODES_AT_ONCE && waitingBytes < MAX_WAITING_BYTES
    ) {
      const node = switches[started];
      const table = tableOf(node);
      const read = table.read(mad, node.route!, signal, blocksOf?.(node));
      active++;
      waitingBytes += table.bytes.length;
      reads.set(started, read);
      started++;
      // A rejection is thrown when that table's turn comes.
      read.then(finishOne, () => {});
    }
  };
  try {
    for (const [index, node] of switches.entries()) {
      readAhead();
      const table = await reads.get(index)!;
      signal?.throwIfAborted();
      reads.delete(index);
      waitingBytes -= table.bytes.length;
      yield [node, table];
    }
  } finally {
    ended = true;
  }
}

/** {@link streamTables}, all at once: `readTables(mad, topology.switches, unicastTableOf)`. */
export async function readTables<T extends ForwardingTable>(
  mad: MadClient,
  switches: readonly FabricNode[],
  tableOf: (node: FabricNode) => T,
  signal?: AbortSignal,
): Promise<Map<FabricNode, T>> {
  const tables = new Map<FabricNode, T>();
  for await (const [node, table] of streamTables(mad, switches, tableOf, signal)) tables.set(node, table);
  return tables;
}
