/** The words and figures that the structure check's findings share. */
import { counted, printable } from "../../../../base/text.ts";
import type { Box } from "../../../cabling/boxes.ts";
import type { ExpectedEnd } from "../../../structure/missing_cables.ts";
import type { Support } from "../../../structure/norm.ts";
import type { NameMap } from "../../../naming/name_map.ts";
import type { FabricNode } from "../../../topology/topology.ts";
import type { End, Measurement } from "../../finding.ts";
import type { Reference } from "../discrepancy.ts";
import { MISPLACED_CABLE, MISSING_CABLE, MISSING_SWITCH, SWAPPED_CABLES } from "../kinds.ts";

const TIERS = [["leaf", "leaves"], ["spine", "spines"], ["core switch", "core switches"]];

function nounsOf(tier: number): string[] {
  return TIERS[tier] ?? [`switch of tier ${tier + 1}`, `switches of tier ${tier + 1}`];
}

/** `leaf`. */
export function tierNoun(tier: number): string {
  return nounsOf(tier)[0];
}

/** `3 leaves`. */
export function tierCount(count: number, tier: number): string {
  const [one, many] = nounsOf(tier);
  return counted(count, one, many);
}

/** A chip by its description, and a switch of several by the name that they share. */
export function boxText({ chips, name }: Box, names: NameMap): string {
  return chips.length > 1 ? `"${printable(name)}"` : names.node(chips[0]);
}

export function expectedEndText({ box, port }: ExpectedEnd, names: NameMap): string {
  return port ? names.port(port) : boxText(box, names);
}

/** The port, or else the switch. */
export function endOf({ box, port }: ExpectedEnd): End {
  if (port) return port;
  return box.isDirector ? { name: box.name, isOneOfSeveral: true } : { name: box.name, owner: box.chips[0] };
}

/** No board stands for a director, so it has none. */
export function nodesOf(boxes: Iterable<Box>): FabricNode[] {
  return [...new Set(boxes)].filter(({ isDirector }) => !isDirector).map(({ chips }) => chips[0]);
}

/** How large the majority is. */
export function majorityOf({ agreeing, compared }: Support): Measurement[] {
  return [{ name: "agreeing", value: agreeing }, { name: "compared", value: compared }];
}

/** The fabric's own pattern, as a reference. */
export const PATTERN: Reference = {
  kinds: {
    missingCable: MISSING_CABLE,
    missingSwitch: MISSING_SWITCH,
    misplacedCable: MISPLACED_CABLE,
    swappedCables: SWAPPED_CABLES,
    extraCable: MISPLACED_CABLE,
  },
  gone: "missing",
};
