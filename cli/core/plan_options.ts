/** The options of the plan check. Its readers are loaded only when a plan is named. */
import type { Diagnosis } from "../../fabric/check/diagnose.ts";
import { requireColumns } from "../../fabric/plan/headings.ts";
import type { Plan, PlanSettings } from "../../fabric/plan/plan.ts";
import { type OptionValues, repeated, value } from "./command.ts";
import type { Context } from "./context.ts";
import { UsageError } from "./failures.ts";

export const planOptions = {
  plan: repeated(
    "--plan <file>",
    "also compare the cabling with this plan: CSV, TSV, xlsx, an ibdm topology or any fabric file; may be repeated",
  ),
  planColumns: repeated(
    "--plan-columns <columns>",
    "the headings or letters of a plan's columns, as in Host,HCA,Switch,Port or A,B,D,E",
    (text) => requireColumns(text.split(",").map((name) => name.trim())),
  ),
  planSheet: repeated("--plan-sheet <name>", "read only this sheet of a workbook; may be repeated"),
};

export const worklistOption = {
  worklist: value(
    "--worklist <file.csv>",
    "with --plan, write a row for each cable to swap, move, connect or remove",
  ),
};

type PlanValues = OptionValues<typeof planOptions> & Partial<OptionValues<typeof worklistOption>> & {
  readonly only: readonly string[][];
  readonly skip?: readonly string[][];
  readonly allSubnets?: boolean;
};

/** Before the sweep, so that no one waits for it in vain. */
function requireWorklist(path: string, { only, skip = [] }: PlanValues): void {
  const isLeftOut = skip.flat().includes("plan") || (only.length > 0 && !only.flat().includes("plan"));
  if (isLeftOut) throw new UsageError("--worklist needs the plan check, which --only or --skip leaves out");
  if (/\.xlsx?$/i.test(path)) throw new UsageError("the worklist is CSV; give it a name that ends in .csv");
}

export async function planSettingsOf(options: PlanValues): Promise<PlanSettings> {
  const { plan: paths, planColumns: columns, planSheet: sheets, worklist, only, allSubnets } = options;
  if (paths.length === 0) {
    if (only.flat().includes("plan")) throw new UsageError("the plan check needs --plan");
    if (worklist !== undefined) throw new UsageError("--worklist needs --plan");
    if (columns.length || sheets.length) throw new UsageError("--plan-columns and --plan-sheet need --plan");
    return {};
  }
  if (allSubnets) {
    throw new UsageError("--all-subnets does not go with --plan; choose a subnet with -C and -P");
  }
  if (worklist !== undefined) requireWorklist(worklist, options);
  const { NoTableError, readPlan } = await import("../../fabric/plan/read_plan.ts");
  const plans: Plan[] = [];
  try {
    for (const path of paths) plans.push(await readPlan(path, { columns, sheets }));
  } catch (error) {
    if (error instanceof NoTableError) error.message += "; name its columns with --plan-columns";
    throw error;
  }
  return { plans };
}

export async function saveWorklist(
  { worklist }: OptionValues<typeof worklistOption>,
  { evidence: { topology, plans = [], names }, checked }: Diagnosis,
  context: Context,
): Promise<void> {
  if (worklist === undefined) return;
  const [{ comparePlans }, { worklistRows }, { csvTable }] = await Promise.all([
    import("../../fabric/plan/compare.ts"),
    import("../../fabric/plan/worklist.ts"),
    import("../../fabric/render/csv.ts"),
  ]);
  const comparison = comparePlans(topology, plans, names);
  // An empty list would say that there is nothing to do.
  if (!checked.includes("plan") || comparison.intents.length === 0) {
    return context.warn(`${worklist} is not written, since no cable of the plan could be compared`);
  }
  context.save(worklist, csvTable(worklistRows(comparison, names)));
}
