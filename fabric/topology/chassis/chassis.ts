/** Which nodes share a box. */
import type { FabricNode, Topology } from "../topology.ts";
import type { Boards } from "./board.ts";
import { MELLANOX, placeMellanoxBoard } from "./mellanox.ts";
import { isVoltaireSpine, placeVoltaireBoard, VOLTAIRE, voltaireMembers } from "./voltaire.ts";
import { isXsigo, WITHOUT_SLOT, XSIGO, xsigoChassisGuid } from "./xsigo.ts";

export interface Chassis {
  readonly guid: bigint;
  /** As the C tool numbers it: in one byte, so that numbers repeat after 255. */
  number: number;
  /** By position, with holes. */
  readonly spines: FabricNode[];
  readonly lines: FabricNode[];
  /** The members that have no position, in the order found. */
  readonly others: FabricNode[];
}

export interface Grouping {
  readonly chassis: readonly Chassis[];
  readonly chassisOf: ReadonlyMap<FabricNode, Chassis>;
  readonly boards: Boards;
}

/** Cisco and InfiniCon put the slot in the system GUID. */
const SLOT_IN_GUID: readonly number[] = [0x5ad, 0x66a];

/** Places the chips of director switches, and gives their front ports their `externalNumber`. */
export function placeBoards({ switches }: Topology): Boards {
  const boards: Boards = new Map();
  for (const node of switches) {
    if (node.vendorId === VOLTAIRE) placeVoltaireBoard(node, boards);
    const board = node.vendorId === MELLANOX && placeMellanoxBoard(node);
    if (board) boards.set(node, board);
  }
  return boards;
}

function chassisGuid(node: FabricNode): bigint {
  if (SLOT_IN_GUID.includes(node.vendorId)) return node.systemGuid & WITHOUT_SLOT;
  return node.vendorId === XSIGO || isXsigo(node.systemGuid) ? xsigoChassisGuid(node) : node.systemGuid;
}

/** Voltaire's directors are found by their backplanes, and all others by a shared system GUID. */
export function groupChassis(topology: Topology): Grouping {
  const boards = placeBoards(topology);
  const chassisOf = new Map<FabricNode, Chassis>();
  const directors: Chassis[] = [];
  let count = 0;
  for (const node of topology.nodes) {
    if (!isVoltaireSpine(node) || chassisOf.has(node)) continue;
    const { spines, lines } = voltaireMembers(node, boards);
    const first = spines.find(Boolean);
    if (!first) continue;
    const chassis = {
      guid: BigInt.asUintN(64, first.guid - 1n),
      number: ++count & 0xff,
      spines,
      lines,
      others: [],
    };
    for (const member of [...spines, ...lines].filter(Boolean)) chassisOf.set(member, chassis);
    directors.push(chassis);
  }

  const candidates = topology.nodes.filter((node) => node.vendorId !== VOLTAIRE && node.systemGuid !== 0n);
  const byGuid = new Map<bigint, { size: number; chassis: Chassis }>();
  const groups = candidates.map((node) => {
    const guid = chassisGuid(node);
    if (!byGuid.has(guid)) {
      byGuid.set(guid, { size: 0, chassis: { guid, number: 0, spines: [], lines: [], others: [] } });
    }
    byGuid.get(guid)!.size++;
    return byGuid.get(guid)!;
  });
  candidates.forEach((node, index) => {
    const { size, chassis } = groups[index];
    const board = boards.get(node);
    if (size < 2) return;
    chassis.number ||= ++count & 0xff;
    const row = board?.role === "Line" ? chassis.lines : board?.role === "Spine" ? chassis.spines : undefined;
    if (board && (!row || row[board.slot])) return;
    if (board) row![board.slot] = node;
    else chassis.others.unshift(node);
    chassisOf.set(node, chassis);
  });
  const shared = [...byGuid.values()].filter(({ size }) => size > 1).map(({ chassis }) => chassis);
  return { chassis: [...directors, ...shared], chassisOf, boards };
}
