import { verdictOf } from "../../diagnosis/verdict.ts";
import { incompleteChecks } from "../../fabric/check/diagnose.ts";
import { diagnosisJson } from "../../fabric/check/json.ts";
import { command, flag } from "../core/command.ts";
import type { Context } from "../core/context.ts";
import { examine, examineOptions } from "../core/examine.ts";
import { UsageError } from "../core/failures.ts";
import { STATUS_OF } from "../core/verdicts.ts";
import { writeDiagnosis } from "./check_text.ts";
import { checkLocal, localOptions } from "./local_check.ts";
import { examineSubnets, subnetsJson, subnetsVerdict, writeSubnets } from "./subnets.ts";

const ONLY_LOCAL = ["ignore", "state", "accept"];
const ALSO_LOCAL = [
  "expect",
  "local",
  "device",
  "port",
  "json",
  "verbose",
  "strict",
  "only",
  "skip",
  "thresholdFile",
];

function requireLocalOrNot(isLocal: boolean, fabric: string | undefined, { given }: Context): void {
  if (!isLocal && given.some((key) => ONLY_LOCAL.includes(key))) {
    throw new UsageError("--ignore, --state and --accept need --local");
  }
  if (
    isLocal && (fabric !== undefined || given.some((key) => ![...ONLY_LOCAL, ...ALSO_LOCAL].includes(key)))
  ) {
    throw new UsageError(
      "--local looks at no fabric, and takes only --expect, --ignore, --state, --accept, --threshold-file, " +
        "--only, --skip, -C, -P and --json",
    );
  }
}

export default command({
  options: {
    allSubnets: flag("--all-subnets", "check each subnet that this machine has an active port on, once"),
    ...localOptions,
    ...examineOptions,
    verbose: { ...examineOptions.verbose, help: "list every finding, with all its links and nodes" },
  },
  operands: "[file]",
  details:
    "It only reads. A file is checked in place of the live fabric, as with --fabric. The exit status is 0 " +
    "when the fabric is healthy (advice does not count), 1 for faults, 2 for usage, and 3 when there is no verdict: " +
    "no fabric was seen, or the main checks could not run, or what is expected could not be measured.",
  examples: [
    "",
    "--fabric sample",
    "--hosts gpu[001-016]",
    "--local --expect 8x400 --state /var/tmp/ibtool.state",
    "--baseline good.snapshot",
    "--interval 10 --rising-only",
    "--min-rate 400 --physical --interval 1h",
    "--only routes,credit-loops --json",
  ],
  async run(given, operands, context) {
    const [fabric, other] = [...operands, ...given.fabric === undefined ? [] : [given.fabric]];
    if (other !== undefined) {
      throw new UsageError("only one fabric can be checked; to compare, use --baseline");
    }
    const options = { ...given, fabric };
    requireLocalOrNot(options.local, fabric, context);
    if (options.local) return await checkLocal(options, context);
    const isVerbose = options.verbose > 0;
    if (options.allSubnets) {
      const subnets = await examineSubnets(options, context);
      if (subnets.diagnoses.flatMap(incompleteChecks).length) context.incomplete();
      return {
        status: STATUS_OF[subnetsVerdict(subnets)],
        text: (out) => writeSubnets(out, subnets, isVerbose),
        json: () => subnetsJson(subnets),
      };
    }
    const diagnosis = await examine(options, context);
    if (incompleteChecks(diagnosis).length) context.incomplete();
    return {
      status: STATUS_OF[verdictOf(diagnosis)],
      text: (out) => writeDiagnosis(out, diagnosis, isVerbose),
      json: () => diagnosisJson(diagnosis),
    };
  },
});
