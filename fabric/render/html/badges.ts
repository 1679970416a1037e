/** Where the findings' numbers go on the map. None covers a switch or another number. */
import { MAP_WIDTH, type MapBox, type MapLayout } from "./layout.ts";
import type { Point } from "./strokes.ts";

const HEIGHT = 18;
const GAP = 1;
/** Above the numbers that found no room, for their heading. */
const HEADING = 26;

function overlap(a: MapBox, b: MapBox): boolean {
  return a.x < b.x + b.width + GAP && b.x < a.x + a.width + GAP &&
    a.y < b.y + b.height + GAP && b.y < a.y + a.height + GAP;
}

export class Badges {
  readonly #taken: MapBox[];
  /** Where the last number that found no room at its cables ends. They stand in rows below the map. */
  #overflow: Point | undefined;

  constructor(readonly layout: MapLayout) {
    this.#taken = [...layout.blocks];
  }

  get hasOverflow(): boolean {
    return this.#overflow !== undefined;
  }

  /** Of the map, with the rows below it. */
  get height(): number {
    return this.#overflow ? this.#overflow.y + HEIGHT + 2 * GAP : this.layout.height;
  }

  /** At the first of the spots that is free, or else below the map. */
  place(text: string, spots: readonly Point[]): MapBox {
    const width = Math.max(HEIGHT, 8 * text.length + 6);
    const isInside = ({ x, y }: MapBox): boolean => x >= 0 && x + width <= MAP_WIDTH && y >= 0;
    const box = spots.map(({ x, y }) => ({ x: x - width / 2, y: y - HEIGHT / 2, width, height: HEIGHT }))
      .find((box) => isInside(box) && !this.#taken.some((other) => overlap(box, other)));
    if (!box) return this.#placeBelow(width);
    this.#taken.push(box);
    return box;
  }

  #placeBelow(width: number): MapBox {
    let { x, y } = this.#overflow ?? { x: 0, y: this.layout.height + HEADING };
    if (x + width > MAP_WIDTH) [x, y] = [0, y + HEIGHT + 3 * GAP];
    this.#overflow = { x: x + width + 3 * GAP, y };
    return { x, y, width, height: HEIGHT };
  }
}
