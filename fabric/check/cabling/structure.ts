/** Cabling that departs from the fabric's own pattern. It needs no baseline and no plan. */
import { QUORUM } from "../../structure/norm.ts";
import { structureOf } from "../../structure/structure.ts";
import { check } from "../check.ts";
import {
  FACTORY_NAME,
  LOOPED_CABLE,
  MISPLACED_CABLE,
  MISSING_ADAPTER,
  MISSING_CABLE,
  MISSING_SWITCH,
  SWAPPED_CABLES,
  SWAPPED_RAILS,
  UNEVEN_OVERSUBSCRIPTION,
  WRONG_RAIL,
} from "./kinds.ts";
import { adapterDrafts } from "./structure/adapters.ts";
import { factoryNameDrafts, oversubscriptionDrafts } from "./structure/advice.ts";
import { cableDrafts } from "./structure/cables.ts";
import { starvedDrafts } from "./structure/floors.ts";
import { switchDrafts } from "./structure/switches.ts";

export default check({
  name: "structure",
  kinds: [
    SWAPPED_RAILS,
    WRONG_RAIL,
    MISSING_ADAPTER,
    MISSING_CABLE,
    MISSING_SWITCH,
    MISPLACED_CABLE,
    SWAPPED_CABLES,
    LOOPED_CABLE,
    FACTORY_NAME,
    UNEVEN_OVERSUBSCRIPTION,
  ],
  run({ topology, names }, findings): void {
    const structure = structureOf(topology, names);
    if (structure.levels.length === 0 && structure.cabling.boxes.length > QUORUM) {
      findings.notLookedAt("the pattern of the cables between switches, which form no fat tree");
    }
    // All are drafted before any is reported, so that only earlier checks can explain one away.
    const drafts = [
      ...switchDrafts(structure, names, findings),
      ...cableDrafts(structure, names, findings),
      ...starvedDrafts(structure, names, findings),
      ...adapterDrafts(structure, names, findings),
      ...oversubscriptionDrafts(structure, names),
      ...factoryNameDrafts(structure, names),
    ];
    for (const draft of drafts) findings.report(draft);
  },
});
