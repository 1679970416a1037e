/** Which port a cable belongs in, where peer switches are cabled alike. */
import { append, majority, memoized, most, tally } from "../../base/collections.ts";
import type { FabricPort } from "../topology/topology.ts";
import type { Box } from "../cabling/boxes.ts";

/** A port number has eight bits, so each board of a director has a range of positions of its own. */
const PORTS_PER_CHIP = 256;
/** So many peer switches are enough to show a pattern. A director has hundreds below it. */
const SAMPLE = 48;
/** One cable of one peer is no pattern. */
const LEAST_PRECEDENTS = 2;

/** A port's position on its switch, which is the same on all switches of a model. */
function positionOf(box: Box, { node, number }: FabricPort): number {
  return (box.isDirector ? box.chips.indexOf(node) * PORTS_PER_CHIP : 0) + number;
}

export function portAt(box: Box, position: number): FabricPort | undefined {
  const number = position % PORTS_PER_CHIP;
  return number > 0 ? box.chips[Math.floor(position / PORTS_PER_CHIP)]?.ports[number] : undefined;
}

/** How many positions lie unused amid these, which are in order. Each board of a director has a row of its own. */
export function positionsSkipped(used: readonly number[]): number {
  const rows = Map.groupBy(used, (position) => Math.floor(position / PORTS_PER_CHIP));
  return [...rows.values()].reduce((sum, row) => sum + row.at(-1)! - row[0] + 1 - row.length, 0);
}

const layoutsOf = memoized((box: Box) => {
  const layouts: Map<number, Box>[] = [];
  for (const [other, ports] of box.cables) {
    layouts[other.tier] ??= new Map();
    for (const port of ports) layouts[other.tier].set(positionOf(box, port), other);
  }
  return layouts;
});

/** The switch of a tier that each position leads to. */
export function layoutOf(box: Box, tier: number): ReadonlyMap<number, Box> {
  return layoutsOf(box)[tier] ?? new Map();
}

function sampleOf(peers: readonly Box[], box: Box): Box[] {
  return peers.slice(0, SAMPLE).filter((other) => other !== box);
}

/** Where more than half of these layouts agree. */
export function commonLayout(layouts: readonly ReadonlyMap<number, Box>[]): Map<number, Box> {
  const common = new Map<number, Box>();
  const positions = new Set<number>();
  for (const layout of layouts) for (const position of layout.keys()) positions.add(position);
  for (const position of positions) {
    const other = majority(layouts.map((layout) => layout.get(position)));
    if (other) common.set(position, other);
  }
  return common;
}

/** The ports of `box` that its peers use for each switch of a tier. Empty unless its own cables bear that out. */
export function expectedPorts(box: Box, peers: readonly Box[], tier: number): Map<Box, FabricPort[]> {
  const own = [...layoutOf(box, tier)];
  const others = sampleOf(peers, box).map((other) => layoutOf(other, tier));
  const models = others.filter((layout) =>
    2 * own.filter(([position, other]) => layout.get(position) === other).length >= own.length
  );
  const expected = new Map<Box, FabricPort[]>();
  if (2 * models.length <= others.length || models.length * own.length < LEAST_PRECEDENTS) return expected;
  for (const [position, other] of [...commonLayout(models)].sort(([a], [b]) => a - b)) {
    const port = portAt(box, position);
    if (port) append(expected, other, port);
  }
  return expected;
}

/** The ports that most of its peers use for a tier, and `box` does not. Empty if each uses others. */
export function unusedPorts(box: Box, peers: readonly Box[], tier: number): FabricPort[] {
  const others = sampleOf(peers, box);
  const uses = tally(others.flatMap((other) => [...layoutOf(other, tier).keys()]));
  const usual = new Set([...uses.keys()].filter((position) => 2 * uses.get(position)! > others.length));
  const own = layoutOf(box, tier);
  const keepsToUsual = (other: Box): boolean =>
    [...layoutOf(other, tier).keys()].every((position) => usual.has(position));
  if (others.length * own.size < LEAST_PRECEDENTS || !keepsToUsual(box) || !most(others, keepsToUsual)) {
    return [];
  }
  return [...usual].filter((position) => !own.has(position)).sort((a, b) => a - b)
    .flatMap((position) => portAt(box, position) ?? []);
}

/** The empty ports amid those that lead to a tier. */
export function portsSkipped(box: Box, tier: number): FabricPort[] {
  const positions = [...layoutOf(box, tier).keys()];
  const first = Math.min(...positions);
  const last = Math.max(...positions);
  return box.emptyPorts.filter((port) => positionOf(box, port) > first && positionOf(box, port) < last);
}
