/** The place that a switch has left: the same ports, empty on all its neighbours, in the midst of a row of cables. */
import { append } from "../../base/collections.ts";
import { most } from "../cabling/likeness.ts";
import type { FabricPort } from "../topology/topology.ts";
import { type Block, type Level, QUORUM } from "./blocks.ts";
import type { Box } from "../cabling/boxes.ts";
import { numberOneBefore, stepBetween } from "./naming.ts";
import { commonLayout, layoutOf, placesSkipped, portAt, unusedPorts } from "./port_patterns.ts";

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

export function emptyPortsAt(box: Box, places: readonly number[]): FabricPort[] {
  return places.flatMap((place) => portAt(box, place) ?? []).filter(({ peer }) => !peer);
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
function stepOf(places: readonly number[]): number {
  return places.at(-1)! - places[0] < places.length ? places.length : 1;
}

/** Among the `members` of one side of a block, as the `viewers` on its other side see them. */
function vacanciesAmong(block: Block, members: readonly Box[], viewers: readonly Box[]): Vacancy[] {
  if (members.length < QUORUM || viewers.length < 2) return [];
  const { tier } = members[0];
  const layout = commonLayout(viewers.map((box) => layoutOf(box, tier)));
  const placesOf = new Map<Box, number[]>();
  const used = [...layout.keys()].sort((a, b) => a - b);
  for (const place of used) append(placesOf, layout.get(place)!, place);
  if (placesOf.size < QUORUM || 4 * placesOf.size < 3 * members.length) return [];

  const vacancyAt = (places: readonly number[], between: Box[], name?: string): Vacancy[] => {
    const neighbours = viewers.map((box) => ({ box, ports: emptyPortsAt(box, places) }));
    const isEmpty = most(neighbours, ({ ports }) => ports.length === places.length);
    return isEmpty ? [{ tier, block, neighbours, between, name, isUnnumbered: false }] : [];
  };
  const inside = [...placesOf].flatMap(([before, places]) => {
    const step = stepOf(places);
    const vacant = places.map((place) => place + step);
    const after = layout.get(vacant[0] + step);
    if (!after || vacant.some((place) => layout.has(place) || layout.get(place + step) !== after)) return [];
    const names = stepBetween(before.name, after.name);
    return vacancyAt(vacant, [before, after], names?.step === 2 ? names.next : undefined)
      .map((vacancy) => ({ ...vacancy, isUnnumbered: names?.step === 1 }));
  });
  // Where the row has other gaps, or many, it is no row.
  const [[first, places], [second]] = placesOf;
  const skipped = placesSkipped(used);
  if (skipped === inside.length * places.length && inside.length > 0) {
    return inside.length <= Math.max(1, members.length / 6) ? inside : [];
  }
  // Any row has empty ports before it. They count only if its names start at 2.
  const name = numberOneBefore(first.name, second.name);
  return name && skipped < places.length
    ? vacancyAt(places.map((place) => place - stepOf(places)), [first], name)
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
