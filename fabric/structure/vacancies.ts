/** The place that a switch has left: the same ports, empty on all its neighbours, in the midst of a row of cables. */
import { append } from "../../base/collections.ts";
import { most } from "../topology/likeness.ts";
import type { FabricPort } from "../topology/topology.ts";
import { type Block, type Level, QUORUM } from "./blocks.ts";
import type { Box } from "./boxes.ts";
import { stepBetween } from "./naming.ts";
import { commonLayout, layoutOf, portAt } from "./port_patterns.ts";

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
  /** The switches in the ports before and after. */
  readonly between: readonly [Box, Box];
  /** The name that their names skip. */
  readonly name?: string;
  /** Their names follow each other, so the ports were left out on purpose. */
  readonly isUnnumbered: boolean;
}

export function emptyPortsAt(box: Box, places: readonly number[]): FabricPort[] {
  return places.flatMap((place) => portAt(box, place) ?? []).filter(({ peer }) => !peer);
}

/** Among the `members` of one side of a block, as the `viewers` on its other side see them. */
function vacanciesAmong(block: Block, members: readonly Box[], viewers: readonly Box[]): Vacancy[] {
  if (members.length < QUORUM || viewers.length < 2) return [];
  const { tier } = members[0];
  const layout = commonLayout(viewers.map((box) => layoutOf(box, tier)));
  const placesOf = new Map<Box, number[]>();
  const used = [...layout.keys()].sort((a, b) => a - b);
  for (const place of used) append(placesOf, layout.get(place)!, place);
  if (4 * placesOf.size < 3 * members.length) return [];

  const found = [...placesOf].flatMap(([before, places]) => {
    // Parallel cables are side by side, or else in rounds.
    const step = places.at(-1)! - places[0] < places.length ? places.length : 1;
    const vacant = places.map((place) => place + step);
    const after = layout.get(vacant[0] + step);
    const isSlot = vacant.every((place) => !layout.has(place) && layout.get(place + step) === after);
    const neighbours = viewers.map((box) => ({ box, ports: emptyPortsAt(box, vacant) }));
    if (!after || !isSlot || !most(neighbours, ({ ports }) => ports.length === vacant.length)) return [];
    const names = stepBetween(before.name, after.name);
    const name = names?.step === 2 ? names.next : undefined;
    const between: [Box, Box] = [before, after];
    return { vacancy: { tier, block, neighbours, between, name, isUnnumbered: names?.step === 1 }, vacant };
  });
  // Where the row has other gaps, or many, it is no row.
  const skipped = used.at(-1)! - used[0] + 1 - used.length;
  const inNumbers = found.flatMap(({ vacant }) => vacant).length;
  const isRow = inNumbers === skipped && found.length <= Math.max(1, members.length / 6);
  return isRow ? found.map(({ vacancy }) => vacancy) : [];
}

/** A gap that most blocks have is part of the design. */
export function vacanciesIn({ blocks, hasPods }: Level): Vacancy[] {
  if (!hasPods) return [];
  const ofLowers = blocks.map((block) => vacanciesAmong(block, block.lowers, block.uppers));
  const ofUppers = blocks.map((block) => vacanciesAmong(block, block.uppers, block.lowers));
  return [ofLowers, ofUppers].filter((side) => side.length === 1 || !most(side, ({ length }) => length > 0))
    .flat(2);
}
