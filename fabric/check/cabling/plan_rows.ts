/** Accounts for the rows of a plan that could not be compared with the fabric, or only in part. */
import { shortList } from "../../../base/lists.ts";
import { counted, printable } from "../../../base/text.ts";
import type { NameMap } from "../../naming/name_map.ts";
import type { Comparison } from "../../plan/compare.ts";
import type { Remark } from "../../plan/matching.ts";
import { NOTES, type Plan } from "../../plan/plan.ts";
import { isUnnamedAdapter } from "../../plan/wording.ts";
import type { Link } from "../finding.ts";
import type { Findings } from "../findings.ts";
import { AMBIGUOUS_NAME, PLAN_ERROR } from "./kinds.ts";
import { plannedLink } from "./plan_cables.ts";

/** If more than this share of the planned cables could be wrong unnoticed, the fabric has not passed. */
const MOST_UNCONFIRMED = 0.1;
const ROWS_SHOWN = 8;

function linksOf(remarks: readonly Remark[]): Link[] {
  return remarks.map(({ intent, reason }) => plannedLink(intent, [reason]));
}

/** A warning if the ambiguous rows and those of unnamed adapters are many together. */
export function severityOfUnconfirmed(
  { doubts, strangers, intents, cabling }: Comparison,
  names: NameMap,
): "warning" | "advice" {
  const unnamed = strangers.filter((stranger) => isUnnamedAdapter(stranger, cabling, names));
  return doubts.length + unnamed.length > MOST_UNCONFIRMED * intents.length ? "warning" : "advice";
}

function reportErrors({ errors, unread }: Comparison, findings: Findings): void {
  if (unread.length) {
    findings.report({
      kind: PLAN_ERROR,
      severity: "warning",
      title: `${counted(unread.length, "row")} of the plan could not be read`,
      evidence: [
        ...Array.from(
          Map.groupBy(unread, ({ reason }) => reason),
          ([reason, alike]) => `${shortList(alike.map(({ row }) => row), ROWS_SHOWN)}: ${reason}.`,
        ).slice(0, ROWS_SHOWN),
        "A cable without a row may belong to one of these rows, so no cable is reported as unplanned.",
      ],
      measurements: [{ name: "rows", value: unread.length }],
      action: "Correct the plan.",
    });
  }
  if (errors.length === 0) return;
  findings.report({
    kind: PLAN_ERROR,
    severity: "warning",
    title: `${counted(errors.length, "row")} of the plan cannot be right`,
    links: linksOf(errors),
    evidence: ["Their cables were not compared."],
    measurements: [{ name: "rows", value: errors.length }],
    action: "Correct the plan.",
  });
}

function reportDoubts(comparison: Comparison, names: NameMap, findings: Findings): void {
  const { doubts, intents } = comparison;
  if (doubts.length === 0) return;
  findings.report({
    kind: AMBIGUOUS_NAME,
    severity: severityOfUnconfirmed(comparison, names),
    title: `${
      counted(doubts.length, "row of the plan names", "rows of the plan name")
    } an end that can be several ports`,
    links: linksOf(doubts),
    evidence: [
      "The fabric has such a cable, but one in the wrong port of the same name would fit as well.",
      `That leaves ${doubts.length} of ${counted(intents.length, "planned cable")} unconfirmed.`,
    ],
    measurements: [{ name: "rows", value: doubts.length }],
    action:
      "Give each device a name of its own, and write an adapter as its description has it, such as mlx5_0. " +
      "If the plan has columns for the ports that were not recognized, name them with --plan-columns.",
  });
  const rows = shortList(doubts.map(({ intent }) => intent.cable.row), 1);
  findings.missed(`some rows are ambiguous (${rows})`);
}

function reportLeftOut({ path, cables, freePorts, leftOut, skippedSheets }: Plan, findings: Findings): void {
  for (const [reason, alike] of Map.groupBy(leftOut, ({ reason }) => reason)) {
    const rows = shortList(alike.map(({ row }) => row), 1);
    findings.notLookedAt(`${counted(alike.length, "row")} of the plan with ${reason} (${rows})`);
    // A title to each cable is the most that a table has.
    if (reason !== NOTES || alike.length <= Math.max(cables.length + freePorts.length, ROWS_SHOWN)) continue;
    findings.report({
      kind: PLAN_ERROR,
      severity: "warning",
      title: `Most rows of the plan ${printable(path)} give no cable`,
      evidence: [
        `${alike.length} rows lack a device at one end or both (${rows}), and ${cables.length} have both.`,
      ],
      measurements: [{ name: "rows", value: alike.length }],
      action: "Correct the plan, or name its columns with --plan-columns.",
    });
  }
  for (const [isHidden, sheets] of Map.groupBy(skippedSheets, ({ isHidden }) => isHidden)) {
    const quoted = shortList(sheets.map(({ name }) => `"${printable(name)}"`), ROWS_SHOWN);
    const which = `${sheets.length > 1 ? "sheets" : "sheet"} ${quoted} of ${printable(path)}`;
    findings.notLookedAt(
      isHidden ? `the hidden ${which}` : `the ${which}, where no table of cables was recognized`,
    );
  }
}

export function reportRows(
  comparison: Comparison,
  plans: readonly Plan[],
  names: NameMap,
  findings: Findings,
): void {
  reportErrors(comparison, findings);
  reportDoubts(comparison, names, findings);
  for (const plan of plans) reportLeftOut(plan, findings);
}
