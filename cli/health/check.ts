import { cables } from "../../fabric/check/inquiry.ts";
import { findingJson, isFault, SEVERITIES } from "../../fabric/check/finding.ts";
import { scanJson } from "../../fabric/describe.ts";
import { isHost } from "../../fabric/hosts.ts";
import { command } from "../core/command.ts";
import { UsageError } from "../core/failures.ts";
import { type Summary, writeDiagnosis } from "./check_text.ts";
import { examine, examineOptions } from "./examine.ts";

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
    const { findings, checked, unchecked, names, capture: { topology } } = examination;
    if (unchecked.some(({ isPartial }) => isPartial)) context.incomplete();
    const [critical, warning, advice] = SEVERITIES.map((level) =>
      findings.filter(({ severity }) => severity === level).length
    );
    const summary: Summary = {
      switches: topology.switches.length,
      adapters: topology.nodes.filter(isHost).length,
      links: cables({ topology }).filter(({ peer }) => peer).length,
      critical,
      warning,
      advice,
    };
    const isSound = !findings.some(isFault);
    return {
      status: isSound ? 0 : 1,
      text: (out) => writeDiagnosis(out, examination, summary, options.verbose > 0),
      json: () => ({
        findings: findings.map((finding) => findingJson(finding, names)),
        sound: isSound,
        summary: { ...summary },
        checked,
        unchecked: unchecked.map(({ check, reason, isPartial }) => ({ check, reason, partial: isPartial })),
        ...scanJson(topology, names),
      }),
    };
  },
});
