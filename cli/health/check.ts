import { type Diagnosis, incompleteChecks, verdictOf } from "../../fabric/check/diagnose.ts";
import { diagnosisJson } from "../../fabric/check/json.ts";
import { command, flag } from "../core/command.ts";
import { examine, examineOptions, INCONCLUSIVE } from "../core/examine.ts";
import { UsageError } from "../core/failures.ts";
import { writeDiagnosis } from "./check_text.ts";
import { examineSubnets, subnetsJson, writeSubnets } from "./subnets.ts";

/** A fault in one subnet outweighs the lack of a verdict on another. */
function statusOf(diagnoses: readonly Diagnosis[], hasFailures = false): number {
  const verdicts = diagnoses.map(verdictOf);
  if (verdicts.includes("faulty")) return 1;
  return hasFailures || verdicts.includes("inconclusive") ? INCONCLUSIVE : 0;
}

export default command({
  options: {
    allSubnets: flag("--all-subnets", "check each subnet that this machine has an active port on, once"),
    ...examineOptions,
    verbose: { ...examineOptions.verbose, help: "list every finding, with all its links and nodes" },
  },
  operands: "[file]",
  details:
    "It only reads. A file is checked in place of the live fabric, as with --fabric. The exit status is 0 " +
    "when the fabric is sound (advice does not count), 1 for faults, 2 for usage, and 3 when there is no verdict: " +
    "no fabric was seen, or the main checks could not run.",
  examples: [
    "",
    "--fabric sample",
    "--baseline good.snapshot",
    "--interval 10 --rising-only",
    "--only routes,credit-loops --json",
  ],
  async run(given, operands, context) {
    const [fabric, other] = [...operands, ...given.fabric === undefined ? [] : [given.fabric]];
    if (other !== undefined) {
      throw new UsageError("only one fabric can be checked; to compare, use --baseline");
    }
    const options = { ...given, fabric };
    const isVerbose = options.verbose > 0;
    if (options.allSubnets) {
      const subnets = await examineSubnets(options, context);
      if (subnets.diagnoses.flatMap(incompleteChecks).length) context.incomplete();
      return {
        status: statusOf(subnets.diagnoses, subnets.failures.length > 0),
        text: (out) => writeSubnets(out, subnets, isVerbose),
        json: () => subnetsJson(subnets),
      };
    }
    const diagnosis = await examine(options, context);
    if (incompleteChecks(diagnosis).length) context.incomplete();
    return {
      status: statusOf([diagnosis]),
      text: (out) => writeDiagnosis(out, diagnosis, isVerbose),
      json: () => diagnosisJson(diagnosis),
    };
  },
});
