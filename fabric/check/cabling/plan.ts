/** Where the cabling differs from the plans. */
import { memoized } from "../../../base/collections.ts";
import { counted } from "../../../base/text.ts";
import { comparePlans, type Comparison } from "../../plan/compare.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import {
  AMBIGUOUS_NAME,
  FACTORY_NAME,
  FOREIGN_PLAN,
  MISSING_CABLE,
  MISSING_SWITCH,
  PLAN_ERROR,
  SWAPPED_CABLES,
  UNKNOWN_NAME,
  UNPLANNED_CABLE,
  WRONG_PORT,
} from "./kinds.ts";
import { PlanCableReport } from "./plan_cables.ts";
import { reportNames } from "./plan_names.ts";
import { reportRows } from "./plan_rows.ts";

export const comparisonOf: (evidence: Evidence) => Comparison = memoized(
  ({ topology, plans = [], names }: Evidence) => comparePlans(topology, plans, names),
);

export default check({
  name: "plan",
  kinds: [
    SWAPPED_CABLES,
    WRONG_PORT,
    MISSING_CABLE,
    MISSING_SWITCH,
    UNPLANNED_CABLE,
    UNKNOWN_NAME,
    PLAN_ERROR,
    FOREIGN_PLAN,
    FACTORY_NAME,
    AMBIGUOUS_NAME,
  ],
  applies: ({ plans = [] }) => plans.length > 0,
  run(evidence, findings): void {
    const { plans = [], names, links } = evidence;
    if (plans.length === 0) return findings.cannotRun("no plan was given");
    if (links.length === 0) return findings.cannotRun("no link was seen");
    const comparison = comparisonOf(evidence);
    const { absences: { unseen }, uncoveredCount, foreign } = comparison;
    new PlanCableReport(comparison, names, findings).report();
    reportNames(comparison, names, findings);
    reportRows(comparison, plans, names, findings);
    if (unseen.length) {
      findings.missed(
        `${counted(unseen.length, "planned cable is", "planned cables are")} in a part that was not seen`,
      );
    }
    if (uncoveredCount && foreign.length < plans.length) {
      findings.notLookedAt(
        `whether ${counted(uncoveredCount, "cable")} outside what the plan covers should be there`,
      );
    }
  },
});
