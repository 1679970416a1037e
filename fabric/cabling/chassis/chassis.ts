/** Which nodes share a box. */
import { MELLANOX } from "../../../mad/vendor/mellanox/devices.ts";
import type { FabricNode, Topology } from "../../topology/topology.ts";
import type { Board, Boards } from "./board.ts";
import { placeMellanoxBoard } from "./mellanox.ts";
import { isVoltaireSpine, placeVoltaireBoard, VOLTAIRE, voltaireMembers } from "./voltaire.ts";
import { isXsigo, WITHOUT_SLOT, XSIGO, xsigoChassisGuid } from "./xsigo.ts";

export interface Chassis {
  readonly guid: bigint;
  /** As the C tool numbers it: in one byte, so that numbers repeat after 255. */
  number: number;
  /** Indexed by position. An empty position is a hole in the array. */
  readonly spines: FabricNode[];
  readonly lines: FabricNode[];
  /** The members that have no position, the last found first. */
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
    const board = node.vendorId === MELLANOX ? placeMellanoxBoard(node) : undefined;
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
  const nextNumber = (): number => {
    count++;
    return count & 0xff;
  };
  for (const node of topology.nodes) {
    if (!isVoltaireSpine(node) || chassisOf.has(node)) continue;
    const { spines, lines } = voltaireMembers(node, boards);
    const first = spines.find(Boolean);
    if (!first) continue;
    const chassis = {
      guid: BigInt.asUintN(64, first.guid - 1n),
      number: nextNumber(),
      spines,
      lines,
      others: [],
    };
    for (const member of [...spines, ...lines].filter(Boolean)) chassisOf.set(member, chassis);
    directors.push(chassis);
  }

  const candidates = topology.nodes.filter((node) => node.vendorId !== VOLTAIRE && node.systemGuid !== 0n);
  const shared = new Map<bigint, Chassis>();
  for (const [guid, members] of Map.groupBy(candidates, chassisGuid)) {
    if (members.length > 1) shared.set(guid, { guid, number: 0, spines: [], lines: [], others: [] });
  }
  for (const node of candidates) {
    const chassis = shared.get(chassisGuid(node));
    if (!chassis) continue;
    chassis.number ||= nextNumber();
    if (addMember(chassis, node, boards.get(node))) chassisOf.set(node, chassis);
  }
  return { chassis: [...directors, ...shared.values()], chassisOf, boards };
}

/** Returns false for a board that is neither a line nor a spine, or whose slot is taken. */
function addMember(chassis: Chassis, node: FabricNode, board: Board | undefined): boolean {
  if (!board) {
    chassis.others.unshift(node);
    return true;
  }
  if (board.role !== "Line" && board.role !== "Spine") return false;
  const slots = board.role === "Line" ? chassis.lines : chassis.spines;
  if (slots[board.slot]) return false;
  slots[board.slot] = node;
  return true;
}
