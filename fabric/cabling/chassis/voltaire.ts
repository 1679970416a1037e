/** Voltaire directors. A chip's place follows from the port numbers of the backplane links that lead to it. */
import type { FabricNode, FabricPort } from "../../topology/topology.ts";
import { type Board, type Boards, MAX_LINES, MAX_SPINES } from "./board.ts";

export const VOLTAIRE = 0x8f1;

/** A slot and a chip number, given a port number at the other end of a backplane link. */
type Wiring = (port: number) => [slot: number, chip: number];

/** Of `ports` ports, each run of `perSlot` leads to one slot. Within it, each run of `perChip` leads to the next chip. */
function wiring(ports: number, perSlot: number, chips: readonly number[] = [1], perChip = 1): Wiring {
  return (port) => {
    if (port > ports) return [0, 0];
    return [Math.ceil(port / perSlot), chips[Math.floor((port - 1) / perChip) % chips.length]];
  };
}

interface SpineKind {
  readonly model: string;
  /** Places a line chip, by the spine's port. */
  readonly line: Wiring;
  /** Places the spine chip, by the line's port. */
  readonly spine: Wiring;
  /** How many positions each slot takes. */
  readonly stride: number;
  /** The chip number of a router module. */
  readonly router?: (port: FabricPort) => number;
  /** On the double-density spine, the ports after these are on the front. */
  readonly backplanePorts?: number;
}

const FOUR_SLOTS = {
  line: wiring(24, 6, [1, 2], 3),
  spine: wiring(12, 3),
  stride: 1,
  router: ({ number }: FabricPort): number => number > 24 ? 0 : 3 - (number - 1) % 3,
};
const TWELVE_SLOTS = {
  line: wiring(24, 2, [1, 2]),
  spine: wiring(12, 3, [1, 2, 3]),
  stride: 3,
  router: ({ node }: FabricPort): number => [2, 3, 2, 1][Number(node.guid % 4n)],
};
const ISR9096 = { model: "ISR9096", ...FOUR_SLOTS };
const ISR9288 = { model: "ISR9288", ...TWELVE_SLOTS };

/** By device id. */
const SPINES: Readonly<Record<number, SpineKind | undefined>> = {
  0x5a0b: ISR9096,
  0x5a33: ISR9096,
  0x5a08: ISR9288,
  0x5a32: ISR9288,
  0x5a40: { model: "ISR2004", ...FOUR_SLOTS },
  0x5a37: { model: "ISR2012", ...TWELVE_SLOTS },
  0x5a5c: { model: "ISR4700", line: wiring(36, 2), spine: wiring(18, 2), stride: 2 },
  0x5a5d: {
    model: "ISR4700",
    line: wiring(18, 1),
    spine: wiring(18, 2, [2, 1]),
    stride: 2,
    backplanePorts: 18,
  },
  0x5a60: {
    model: "ISR4200",
    line: wiring(36, 4),
    // The line's ports 5 and 6 lead to no spine.
    spine(port) {
      if (port === 5 || port === 6) return [0, 1];
      return wiring(16, 4)(port > 6 ? port - 2 : port);
    },
    stride: 1,
  },
};

interface LineKind {
  readonly backplanePorts: number;
  /** The number on the front, given the chip (1 or 2) and the index among the chip's front ports. */
  front(chip: number, index: number): number | undefined;
}

const SLB24: LineKind = {
  backplanePorts: 12,
  front: (chip, index) =>
    [6, 5, 4, 18, 17, 16, 1, 2, 3, 13, 14, 15].map((number) => number + 6 * (chip - 1))[index],
};
const SLB4018: LineKind = { backplanePorts: 18, front: (_, index) => index < 18 ? index + 1 : undefined };

const LINES: Readonly<Record<number, LineKind | undefined>> = {
  0x5a09: SLB24,
  0x5a34: SLB24,
  0x5a42: SLB24,
  0x5a0d: {
    backplanePorts: 12,
    front: (chip, index) => [2, 6, 1, 5].map((number) => number + 2 * (chip - 1))[Math.floor(index / 3)],
  },
  0x5a38: {
    backplanePorts: 12,
    front(chip, index) {
      const first = chip === 1 ? 13 : 1;
      return index < 12 ? first + index : undefined;
    },
  },
  0x5a5b: SLB4018,
};

const ROUTER_DEVICES: readonly number[] = [0x5a00, 0x5a01];

export function isVoltaireSpine(node: FabricNode): boolean {
  return node.vendorId === VOLTAIRE && node.isSwitch && SPINES[node.deviceId] !== undefined;
}

/** The far ends of a chip's backplane links. */
function backplanePeers(node: FabricNode): FabricPort[] {
  const last = (LINES[node.deviceId] ?? SPINES[node.deviceId])?.backplanePorts ?? Infinity;
  return node.externalPorts.flatMap(({ number, peer }) => number <= last && peer ? [peer] : []);
}

function boardAt(model: string, role: Board["role"], [slot, chip]: [number, number]): Board {
  return { model, role, slot, chip };
}

function routerBoard(spinePort: FabricPort): Board {
  const kind = SPINES[spinePort.node.deviceId];
  if (!kind?.router) return { role: "SRBD", slot: 0, chip: 0 };
  return boardAt(kind.model, "SRBD", [kind.line(spinePort.number)[0], kind.router(spinePort)]);
}

/** Places a Voltaire switch and any router module on it, and numbers the ports on its front. */
export function placeVoltaireBoard(node: FabricNode, boards: Boards): void {
  const spine = SPINES[node.deviceId];
  const line = LINES[node.deviceId];
  const peers = backplanePeers(node);
  let board: Board = { slot: 0, chip: 0 };
  if (spine) {
    for (const peer of peers) {
      if (!peer.node.isSwitch && !boards.has(peer.node)) boards.set(peer.node, routerBoard(peer.peer!));
    }
    const linePort = peers.find((peer) => peer.node.isSwitch);
    if (linePort) board = boardAt(spine.model, "Spine", spine.spine(linePort.number));
  } else if (line && peers.length) {
    const kind = SPINES[peers[0].node.deviceId];
    board = kind ? boardAt(kind.model, "Line", kind.line(peers[0].number)) : { ...board, role: "Line" };
  } else if (ROUTER_DEVICES.includes(node.deviceId)) {
    const spinePort = peers.findLast((peer) => SPINES[peer.node.deviceId]);
    if (spinePort) board = routerBoard(spinePort);
  }
  boards.set(node, board);
  const backplanePorts = (line ?? spine)?.backplanePorts;
  if (backplanePorts === undefined || (board.chip !== 1 && board.chip !== 2)) return;
  for (const port of node.externalPorts.filter(({ number }) => number > backplanePorts && number <= 36)) {
    const index = port.number - backplanePorts - 1;
    if (line) port.externalNumber = line.front(board.chip, index) ?? 0;
    // Three of a double-density spine's ports make one 12X socket.
    else port.externalNumber = Math.floor(index / 3) + (board.chip === 1 ? 7 : 1);
  }
}

function strideOf({ deviceId }: FabricNode, isSpine: boolean): number {
  if (isSpine) return SPINES[deviceId]?.stride ?? 1;
  return LINES[deviceId] === SLB4018 ? 1 : 3;
}

/** The chips that share a backplane with a spine, each at its position. If two claim a position, the first has it. */
export function voltaireMembers(
  first: FabricNode,
  boards: Boards,
): { spines: FabricNode[]; lines: FabricNode[] } {
  const spines: FabricNode[] = [];
  const lines: FabricNode[] = [];
  const reached: [FabricNode, boolean][] = [[first, true]];
  for (const [node, isSpine] of reached) {
    const { slot, chip } = boards.get(node)!;
    const stride = strideOf(node, isSpine);
    const position = stride === 1 ? slot : stride * (slot - 1) + chip;
    const row = isSpine ? spines : lines;
    if (position < 1 || position > (isSpine ? MAX_SPINES : MAX_LINES) || row[position]) continue;
    row[position] = node;
    if (!isSpine && !LINES[node.deviceId]) continue;
    for (const peer of backplanePeers(node)) if (boards.has(peer.node)) reached.push([peer.node, !isSpine]);
  }
  return { spines, lines };
}
