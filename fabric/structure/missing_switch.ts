/** A switch that the fabric has a place for, but that is not there. */
import { switchName } from "../topology/description.ts";
import type { Block } from "./blocks.ts";
import type { Box } from "../cabling/boxes.ts";
import type { HostGroup } from "./rails.ts";
import { type Deviation, QUORUM } from "./norm.ts";
import type { Neighbour, Vacancy } from "./vacancies.ts";

/** It has one or more of the grounds `rails`, `pods` and `vacancy`. With the first two, it may stand for several. */
export interface MissingSwitch {
  readonly tier: number;
  readonly block?: Block;
  /** What the names of its neighbours suggest. */
  readonly name?: string;
  readonly neighbours: readonly Neighbour[];
  /** The leaves of a group of hosts, against those of other groups. */
  readonly rails?: Deviation & { readonly group: HostGroup; readonly devices: readonly string[] };
  /** The upper switches of a block, against those of other blocks. */
  readonly pods?: Deviation;
  readonly vacancy?: Vacancy;
  /** False where a fabric might as well be built that way. */
  readonly isCertain: boolean;
}

/** For the vacancies that nothing else accounts for. Empty ports alone prove nothing: names or rails must agree. */
export function fromVacancies(
  vacancies: readonly Vacancy[],
  known: readonly MissingSwitch[],
  groups: readonly HostGroup[],
  boxes: readonly Box[],
): MissingSwitch[] {
  const present = new Set<string | undefined>(boxes.map(({ name }) => switchName(name)));
  const taken = new Set(known.flatMap(({ neighbours }) => neighbours.flatMap(({ ports }) => ports)));
  const isKnown = ({ tier, block, neighbours }: Vacancy): boolean =>
    neighbours.some(({ ports }) => ports.some((port) => taken.has(port))) ||
    known.some((other) =>
      other.tier === tier && other.block === block && !other.neighbours.some(({ ports }) => ports.length)
    );
  // Seen from the cores, a half-built pod leaves the same gap as an absent spine. The leaves know better.
  const isSeenFromCores = ({ tier, block }: Vacancy): boolean => tier > 0 && block.lowers[0].tier === tier;
  return vacancies.filter((vacancy) =>
    !vacancy.isUnnumbered && !present.has(vacancy.name) && !isSeenFromCores(vacancy) && !isKnown(vacancy)
  )
    .map((vacancy) => {
      const { tier, block, name, neighbours, between } = vacancy;
      const isRail = groups.some(({ leaves }) =>
        leaves.length >= QUORUM && between.every((leaf) => leaves.includes(leaf))
      );
      return { tier, block, name, neighbours, vacancy, isCertain: name !== undefined || isRail };
    });
}
