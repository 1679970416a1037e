/** Which port a cable belongs in, where like switches are cabled alike. */
import { append, memoized, tally } from "../../base/collections.ts";
import { majority, most } from "../cabling/likeness.ts";
import type { FabricPort } from "../topology/topology.ts";
import type { Box } from "../cabling/boxes.ts";

const PORTS_PER_CHIP = 256;
/** So many like switches are enough to show a pattern. A director has hundreds below it. */
const SAMPLE = 48;

/** A port's place on its switch, which is the same on all switches of a model. */
function placeOf(box: Box, { node, number }: FabricPort): number {
  return (box.isDirector ? box.chips.indexOf(node) * PORTS_PER_CHIP : 0) + number;
}

export function portAt(box: Box, place: number): FabricPort | undefined {
  const number = place % PORTS_PER_CHIP;
  return number > 0 ? box.chips[Math.floor(place / PORTS_PER_CHIP)]?.ports[number] : undefined;
}

/** How many places lie unused amid these, which are in order. Each board of a director has a row of its own. */
export function placesSkipped(used: readonly number[]): number {
  const rows = Map.groupBy(used, (place) => Math.floor(place / PORTS_PER_CHIP));
  return [...rows.values()].reduce((sum, row) => sum + row.at(-1)! - row[0] + 1 - row.length, 0);
}

const layoutsOf = memoized((box: Box) => {
  const layouts: Map<number, Box>[] = [];
  for (const [other, ports] of box.cables) {
    layouts[other.tier] ??= new Map();
    for (const port of ports) layouts[other.tier].set(placeOf(box, port), other);
  }
  return layouts;
});

/** The switch of a tier that each place leads to. */
export function layoutOf(box: Box, tier: number): ReadonlyMap<number, Box> {
  return layoutsOf(box)[tier] ?? new Map();
}

function sampleOf(like: readonly Box[], box: Box): Box[] {
  return like.slice(0, SAMPLE).filter((other) => other !== box);
}

/** Where more than half of these layouts agree. */
export function commonLayout(layouts: readonly ReadonlyMap<number, Box>[]): Map<number, Box> {
  const common = new Map<number, Box>();
  for (const place of new Set(layouts.flatMap((layout) => [...layout.keys()]))) {
    const other = majority(layouts.map((layout) => layout.get(place)));
    if (other) common.set(place, other);
  }
  return common;
}

/** The ports of `box` that its like use for each switch of a tier. Empty unless its own cables bear that out. */
export function expectedPorts(box: Box, like: readonly Box[], tier: number): Map<Box, FabricPort[]> {
  const own = [...layoutOf(box, tier)];
  const others = sampleOf(like, box).map((other) => layoutOf(other, tier));
  const models = others.filter((layout) =>
    2 * own.filter(([place, other]) => layout.get(place) === other).length >= own.length
  );
  const expected = new Map<Box, FabricPort[]>();
  if (2 * models.length <= others.length || models.length * own.length < 2) return expected;
  for (const [place, other] of [...commonLayout(models)].sort(([a], [b]) => a - b)) {
    const port = portAt(box, place);
    if (port) append(expected, other, port);
  }
  return expected;
}

/** The ports that most of its like use for a tier, and `box` does not. Empty if each uses others. */
export function unusedPorts(box: Box, like: readonly Box[], tier: number): FabricPort[] {
  const others = sampleOf(like, box);
  const uses = tally(others.flatMap((other) => [...layoutOf(other, tier).keys()]));
  const usual = new Set([...uses.keys()].filter((place) => 2 * uses.get(place)! > others.length));
  const own = layoutOf(box, tier);
  const keepsToUsual = (other: Box): boolean =>
    [...layoutOf(other, tier).keys()].every((place) => usual.has(place));
  if (others.length * own.size < 2 || !keepsToUsual(box) || !most(others, keepsToUsual)) return [];
  return [...usual].filter((place) => !own.has(place)).sort((a, b) => a - b)
    .flatMap((place) => portAt(box, place) ?? []);
}

/** The empty ports amid those that lead to a tier. */
export function portsSkipped(box: Box, tier: number): FabricPort[] {
  const places = [...layoutOf(box, tier).keys()];
  const first = Math.min(...places);
  const last = Math.max(...places);
  return box.emptyPorts.filter((port) => placeOf(box, port) > first && placeOf(box, port) < last);
}
