/** Where each switch goes on the map. The more crowded a tier, the less room each of its switches gets. */
import { sortedByName } from "../../../base/lists.ts";
import { alike } from "../../cabling/likeness.ts";
import { type PageNode, peersOf } from "./inventory.ts";

export interface MapBox {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

/** `wide` and `tall` hold one switch and its name; `grid` holds peer switches, each as a small square. */
export type Shape = "wide" | "tall" | "grid";

export interface MapBlock extends MapBox {
  readonly shape: Shape;
  readonly tier: number;
  readonly members: readonly PageNode[];
}

export interface MapLayout {
  readonly height: number;
  /** From the top down. */
  readonly tiers: readonly { readonly tier: number; readonly y: number; readonly count: number }[];
  readonly blocks: readonly MapBlock[];
  readonly blockOf: ReadonlyMap<PageNode, MapBlock>;
  readonly boxOf: ReadonlyMap<PageNode, MapBox>;
}

export const MAP_WIDTH = 1240;
/** The room for the names of the tiers, and for a grid's name beside its squares. */
const MARGIN = 70;
const GRID_LABEL = 13;
const ROOM = MAP_WIDTH - MARGIN;
const GAP = 4;
const TIER_GAP = 92;
const ROW_GAP = 40;
const EDGE = 24;
const MOST_WIDE = 10;
const MOST_TALL = 48;
const SQUARE = 9;
const PITCH = 11;
const GRID_ROWS = 10;

type Unplaced = Omit<MapBlock, "x" | "y">;

function gridOf(members: readonly PageNode[], tier: number, mostRows: number): Unplaced {
  const columns = Math.min(Math.ceil(members.length / mostRows), Math.floor((ROOM - 2 * GRID_LABEL) / PITCH));
  const rows = Math.max(GRID_ROWS, Math.ceil(members.length / columns));
  return { shape: "grid", tier, members, width: GRID_LABEL + columns * PITCH + 2, height: rows * PITCH + 6 };
}

function blocksOf(groups: readonly PageNode[][], tier: number, longestName: number): Unplaced[] {
  const switches = groups.flat();
  if (switches.length > MOST_TALL) {
    const grids = (mostRows: number): Unplaced[] => groups.map((members) => gridOf(members, tier, mostRows));
    // Taller boxes are better than a second row, which hides the cables that pass it.
    return grids(widthOf(grids(GRID_ROWS)) > ROOM ? 2 * GRID_ROWS : GRID_ROWS);
  }
  const size = switches.length > MOST_WIDE
    ? { shape: "tall" as const, width: 20, height: Math.min(170, 40 + 6.2 * longestName) }
    : { shape: "wide" as const, width: Math.min(170, ROOM / switches.length - 2 * GAP), height: 40 };
  return switches.map((node) => ({ ...size, tier, members: [node] }));
}

function widthOf(blocks: readonly Unplaced[]): number {
  return blocks.reduce((sum, { width }) => sum + width + GAP, 0);
}

/** As few rows as will hold the blocks, about equally full. */
function wrap(blocks: readonly Unplaced[]): Unplaced[][] {
  const even = widthOf(blocks) / Math.ceil(widthOf(blocks) / ROOM);
  const rows: Unplaced[][] = [[]];
  for (const block of blocks) {
    const used = widthOf(rows.at(-1)!);
    if (used && (used >= even || used + block.width > ROOM)) rows.push([]);
    rows.at(-1)!.push(block);
  }
  return rows;
}

function boxIn(block: MapBlock, index: number): MapBox {
  if (block.shape !== "grid") return block;
  const rows = Math.ceil(block.members.length / Math.floor((block.width - GRID_LABEL) / PITCH));
  const x = block.x + GRID_LABEL + PITCH * Math.floor(index / rows);
  const y = block.y + 4 + PITCH * (index % rows);
  return { x, y, width: SQUARE, height: SQUARE };
}

/** Peers together, and each group near the middle of what is below it. Leaves go by name. */
function groupsByTier(
  tiers: ReadonlyMap<PageNode, number>,
  nameOf: (node: PageNode) => string,
): PageNode[][][] {
  const levels: PageNode[][] = [];
  const place = new Map<PageNode, number>();
  for (const node of sortedByName(tiers.keys(), nameOf)) {
    const tier = tiers.get(node)!;
    levels[tier] ??= [];
    levels[tier].push(node);
  }
  return levels.map((nodes, tier) => {
    const next = new Map(nodes.map((node) => [
      node,
      new Set(peersOf(node).filter((other) => tiers.get(other) === (tier ? tier - 1 : 1))),
    ]));
    const middle = (group: readonly PageNode[]): number => {
      const places = group.flatMap((node) => Array.from(next.get(node)!, (other) => place.get(other)!));
      return tier && places.reduce((sum, at) => sum + at, 0) / (places.length || 1);
    };
    const groups = alike(next).map((group) => ({ group: sortedByName(group, nameOf), at: middle(group) }))
      .sort((a, b) => a.at - b.at).map(({ group }) => group);
    groups.flat().forEach((node, index) => place.set(node, index));
    return groups;
  });
}

export function layOut(
  tierOf: ReadonlyMap<PageNode, number>,
  nameOf: (node: PageNode) => string,
): MapLayout {
  const blocks: MapBlock[] = [];
  const tiers: MapLayout["tiers"][number][] = [];
  let y = EDGE;
  for (const [tier, groups] of [...groupsByTier(tierOf, nameOf).entries()].reverse()) {
    // A lost switch keeps its former tier, which may leave one below it empty.
    if (!groups) continue;
    const switches = groups.flat();
    const longest = switches.reduce((most, node) => Math.max(most, nameOf(node).length), 0);
    tiers.push({ tier, y, count: switches.length });
    for (const row of wrap(blocksOf(groups, tier, longest))) {
      const spare = (ROOM - widthOf(row)) / row.length;
      let x = MARGIN + spare / 2;
      for (const block of row) {
        blocks.push({ ...block, x, y });
        x += block.width + GAP + spare;
      }
      y += Math.max(...row.map(({ height }) => height)) + ROW_GAP;
    }
    if (tier > 0) y += TIER_GAP - ROW_GAP;
  }
  const members = blocks.flatMap((block) => block.members.map((node, index) => ({ node, block, index })));
  return {
    height: y + EDGE,
    tiers,
    blocks,
    blockOf: new Map(members.map(({ node, block }) => [node, block])),
    boxOf: new Map(members.map(({ node, block, index }) => [node, boxIn(block, index)])),
  };
}
