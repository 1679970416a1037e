/** The gap that a switch has left: the same ports, empty on all its neighbours, in the midst of a row of cables. */
import { append, most } from "../../base/collections.ts";
import type { FabricPort } from "../topology/topology.ts";
import type { Block, Level } from "./blocks.ts";
import { NEARLY_ALL, QUORUM } from "./norm.ts";
import type { Box } from "../cabling/boxes.ts";
import { numberOneBefore, stepBetween } from "./naming.ts";
import { commonLayout, layoutOf, portAt, positionsSkipped, unusedPorts } from "./port_patterns.ts";

/** A row in which more than this share of the switches are absent was laid out with gaps. */
const MOST_VACANT = 1 / 6;

/** A switch that an absent one should be cabled to. It has no `ports` where no pattern gives them. */
export interface Neighbour {
  readonly box: Box;
  readonly ports: readonly FabricPort[];
}

export interface Vacancy {
  /** Of the absent switch. */
  readonly tier: number;
  readonly block: Block;
  readonly neighbours: readonly Neighbour[];
  /** The switches in the ports before and after; only the one after, at the start of a row. */
  readonly between: readonly Box[];
  /** The name that their names skip. */
  readonly name?: string;
  /** Their names follow each other, so the ports were left out on purpose. */
  readonly isUnnumbered: boolean;
}

export function emptyPortsAt(box: Box, positions: readonly number[]): FabricPort[] {
  return positions.map((position) => portAt(box, position)).filter((port): port is FabricPort =>
    port !== undefined && !port.peer
  );
}

/** Each of `boxes`, with the empty ports that `models` use for a tier, if there are no more than `limit`. */
export function neighboursLike(
  boxes: readonly Box[],
  models: readonly Box[],
  tier: number,
  limit: number,
): Neighbour[] {
  return boxes.map((box) => {
    const ports = unusedPorts(box, models, tier).filter(({ peer }) => !peer);
    return { box, ports: ports.length <= limit ? ports : [] };
  });
}

/** From the ports of one switch to those of the next: parallel cables are side by side, or else in rounds. */
function stepOf(positions: readonly number[]): number {
  return positions.at(-1)! - positions[0] < positions.length ? positions.length : 1;
}

/** Among the `members` of one side of a block, as the `viewers` on its other side see them. */
function vacanciesAmong(block: Block, members: readonly Box[], viewers: readonly Box[]): Vacancy[] {
  if (members.length === 0 || viewers.length < 2) return [];
  const { tier } = members[0];
  const layout = commonLayout(viewers.map((box) => layoutOf(box, tier)));
  const positionsOf = new Map<Box, number[]>();
  const used = [...layout.keys()].sort((a, b) => a - b);
  for (const position of used) append(positionsOf, layout.get(position)!, position);
  if (positionsOf.size < QUORUM || positionsOf.size < NEARLY_ALL * members.length) return [];

  const vacancyAt = (positions: readonly number[], between: Box[], name?: string): Vacancy[] => {
    const neighbours = viewers.map((box) => ({ box, ports: emptyPortsAt(box, positions) }));
    const isEmpty = most(neighbours, ({ ports }) => ports.length === positions.length);
    return isEmpty ? [{ tier, block, neighbours, between, name, isUnnumbered: false }] : [];
  };
  const inside = [...positionsOf].flatMap(([before, positions]) => {
    const step = stepOf(positions);
    const vacant = positions.map((position) => position + step);
    const after = layout.get(vacant[0] + step);
    if (!after || layout.has(vacant[0]) || vacant.some((position) => layout.get(position + step) !== after)) {
      return [];
    }
    const names = stepBetween(before.name, after.name);
    return vacancyAt(vacant, [before, after], names?.step === 2 ? names.next : undefined)
      .map((vacancy) => ({ ...vacancy, isUnnumbered: names?.step === 1 }));
  });
  // Where the row has other gaps, or many, it is no row.
  const [[first, positions], [second]] = positionsOf;
  const skipped = positionsSkipped(used);
  if (skipped === inside.length * positions.length && inside.length > 0) {
    return inside.length <= Math.max(1, MOST_VACANT * members.length) ? inside : [];
  }
  // Any row has empty ports before it. They count only if its names start at 2.
  const name = numberOneBefore(first.name, second.name);
  return name && skipped < positions.length
    ? vacancyAt(positions.map((position) => position - stepOf(positions)), [first], name)
    : [];
}

/** A gap that most blocks have is part of the design. */
export function vacanciesIn({ blocks, hasPods }: Level): Vacancy[] {
  if (!hasPods) return [];
  const ofLowers = blocks.map((block) => vacanciesAmong(block, block.lowers, block.uppers));
  const ofUppers = blocks.map((block) => vacanciesAmong(block, block.uppers, block.lowers));
  return [ofLowers, ofUppers].filter((side) => side.length === 1 || !most(side, ({ length }) => length > 0))
    .flat(2);
}
