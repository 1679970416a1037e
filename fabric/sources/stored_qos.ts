/** The QoS tables that a capture holds. */
import { memoized } from "../../base/collections.ts";
import { SlToVlTable, VlArbitrationTable } from "../../mad/attributes/tables.ts";
import type { Capture } from "../capture/capture.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";
import {
  ArbitrationBlock,
  arbitrationBlocks,
  arbitrationBlocksInUse,
  arbitrationKey,
  type Crossing,
  dataVls,
  hasQosTables,
  sl2vlKey,
} from "./qos.ts";

export const SL_COUNT = 16;
/** An SL that is mapped to the VL of subnet management is discarded. */
export const DISCARDING_VL = 15;

const ONLY_VL_0: readonly number[] = new Array(SL_COUNT).fill(0);

/** The entries that have a weight, in order. */
export type ArbitrationTable = readonly { readonly vl: number; readonly weight: number }[];

export interface Arbitration {
  readonly low: ArbitrationTable;
  readonly high: ArbitrationTable;
}

/** A fabric has few different tables, so each is decoded once, and equal tables are the same array. */
const decoded = new Map<bigint, readonly number[]>([[0n, ONLY_VL_0]]);

const vlsIn = memoized((bytes: Uint8Array): readonly number[] => {
  const content = new DataView(bytes.buffer, bytes.byteOffset).getBigUint64(0);
  if (!decoded.has(content)) decoded.set(content, SlToVlTable.fields.lanes.get(bytes));
  return decoded.get(content)!;
});

/** The VL of each SL, if this very table was read. */
export function storedSl2vl({ attributes }: Capture, crossing: Crossing): readonly number[] | undefined {
  const { exit } = crossing;
  const bytes = attributes.get(exit.node, SlToVlTable, sl2vlKey(crossing));
  if (bytes) return vlsIn(bytes);
  return dataVls(exit) === 1 && !hasQosTables(exit) ? ONLY_VL_0 : undefined;
}

/** The numbers of the ports of a switch for which any SL2VL table was asked. */
export function askedExits({ attributes }: Capture, node: FabricNode): Set<number> {
  return new Set(attributes.modifiersOf(node, SlToVlTable).map((modifier) => modifier & 0xff));
}

/** The tables that were read of what leaves by a port, each with the port that it enters by. */
export function storedSl2vlTo(
  capture: Capture,
  exit: FabricPort,
): { entry: FabricPort; vls: readonly number[] }[] {
  const entries = exit.node.isSwitch ? exit.node.externalPorts.filter(({ peer }) => peer) : [exit];
  return entries.flatMap((entry) => {
    const vls = exit.node.isSwitch && entry === exit ? undefined : storedSl2vl(capture, { entry, exit });
    return vls ? { entry, vls } : [];
  });
}

/** Undefined unless all of it was read. A port that runs one VL has none. */
export function storedArbitration({ attributes }: Capture, port: FabricPort): Arbitration | undefined {
  const isRead = (block: number): boolean =>
    attributes.get(port.node, VlArbitrationTable, arbitrationKey(port, block)) !== undefined;
  const blocks = arbitrationBlocksInUse(port);
  if (!blocks.length || !blocks.every(isRead)) return undefined;
  const tableFrom = (first: number): ArbitrationTable => {
    const entries: { vl: number; weight: number }[] = [];
    for (const { block, length } of arbitrationBlocks(port, first)) {
      const bytes = attributes.get(port.node, VlArbitrationTable, arbitrationKey(port, block))!;
      for (let at = 0; at < 2 * length; at += 2) {
        if (bytes[at + 1] > 0) entries.push({ vl: bytes[at] & 0xf, weight: bytes[at + 1] });
      }
    }
    return entries;
  };
  return { low: tableFrom(ArbitrationBlock.Low), high: tableFrom(ArbitrationBlock.High) };
}

/** Whether a port drops what is mapped to a VL: it is VL15, or one that the link does not run. */
export function isDiscarding(port: FabricPort, vl: number): boolean {
  return vl >= (dataVls(port) || DISCARDING_VL);
}

export function isStarved({ low, high }: Arbitration, vl: number): boolean {
  return ![...low, ...high].some((entry) => entry.vl === vl);
}
