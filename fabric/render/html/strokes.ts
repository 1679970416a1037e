/** The lines of the map, and the spots along them where a finding's number can go. */
import type { MapBlock, MapBox } from "./layout.ts";
import { type Markup, markup } from "./markup.ts";

const STUB = 24;
/** From the middle outwards. */
const PARTS = [0.5, 0.35, 0.65, 0.2, 0.8];

export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Stroke {
  readonly path: Markup;
  /** The best first. */
  readonly spots: readonly Point[];
}

/** Between facing edges, or as an arc between boxes that stand side by side. */
export function strokeBetween(a: MapBox, b: MapBox): Stroke {
  const [upper, lower] = a.y <= b.y ? [a, b] : [b, a];
  const isLevel = upper.y + upper.height > lower.y;
  const from = { x: upper.x + upper.width / 2, y: isLevel ? upper.y : upper.y + upper.height };
  const to = { x: lower.x + lower.width / 2, y: lower.y };
  const bend = { x: (from.x + to.x) / 2, y: isLevel ? from.y - 40 : (from.y + to.y) / 2 };
  const along = (axis: keyof Point, t: number): number =>
    (1 - t) ** 2 * from[axis] + 2 * t * (1 - t) * bend[axis] + t ** 2 * to[axis];
  return {
    path: markup`M${from.x} ${from.y}Q${bend.x} ${bend.y} ${to.x} ${to.y}`,
    spots: PARTS.map((t) => ({ x: along("x", t), y: along("y", t) })),
  };
}

/** For a cable that leads to a host, or to nothing that answers. `part` runs from 0 to 1 across the box. */
export function stubBelow(box: MapBox, block: MapBlock, part: number): Stroke {
  const x = box.x + box.width * part;
  const y = block.y + block.height + STUB;
  const spots = [[0, 6], [0, 26], [-20, 6], [20, 6], [-20, 26], [20, 26]];
  return {
    path: markup`M${x} ${box.y + box.height}V${y}`,
    spots: spots.map(([right, down]) => ({ x: x + right, y: y + down })),
  };
}

/** For a finding about a switch itself. */
export function spotsAbove(box: MapBox, block: MapBlock): Point[] {
  return [0, 20, -20].map((right) => ({ x: box.x + box.width / 2 + right, y: block.y - 11 }));
}
