import { isFault } from "../../fabric/check/finding.ts";
import { command } from "../core/command.ts";
import { UsageError } from "../core/failures.ts";
import { diagnosisJson } from "./check_json.ts";
import { writeDiagnosis } from "./check_text.ts";
import { examine, examineOptions, unseenChecks } from "./examine.ts";

export default command({
  options: {
    ...examineOptions,
    verbose: { ...examineOptions.verbose, help: "list every link and node of each finding" },
  },
  operands: "[file]",
  details:
    "It only reads. A file is checked in place of the live fabric, as with --fabric. The exit status is 0 " +
    "when the fabric is sound (advice does not count), 1 for faults, 2 for usage, and 3 when it could not scan.",
  examples: [
    "",
    "--fabric sample",
    "--baseline good.snapshot --interval 10",
    "--only routes,credit-loops --json",
  ],
  async run(options, operands, context) {
    const [fabric, other] = [...operands, ...options.fabric === undefined ? [] : [options.fabric]];
    if (other !== undefined) {
      throw new UsageError("only one fabric can be checked; to compare, use --baseline");
    }
    const examination = await examine({ ...options, fabric }, context);
    if (unseenChecks(examination, fabric === undefined).length) context.incomplete();
    return {
      status: examination.findings.some(isFault) ? 1 : 0,
      text: (out) => writeDiagnosis(out, examination, options.verbose > 0),
      json: () => diagnosisJson(examination),
    };
  },
});
