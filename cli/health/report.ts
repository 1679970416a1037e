import { counted, printable } from "../../base/text.ts";
import { isFault } from "../../fabric/check/finding.ts";
import { reportHtml } from "../../fabric/render/html/report.ts";
import { command } from "../core/command.ts";
import { UsageError } from "../core/failures.ts";
import { reportGaps } from "../core/scan.ts";
import { diagnosisJson } from "./check_json.ts";
import { examine, examineOptions, unseenChecks } from "./examine.ts";

export default command({
  operands: "<file.html>",
  details: "The page holds the findings of `check`, a map and a table of ports, and works with no network. " +
    "The exit status is 0 once it is written, whatever it shows, and 3 when the fabric could not be scanned.",
  examples: ["fabric.html", "fabric.html --fabric sample", "today.html --baseline good.snapshot"],
  options: examineOptions,
  async run(options, [file, extra], context) {
    // `check FILE` reads that file, so a slip here must not overwrite a snapshot.
    if (!/\.html?$/i.test(file ?? "") || extra !== undefined) {
      throw new UsageError(
        "give one file to write, whose name ends in .html; a saved fabric goes with --fabric",
      );
    }
    const examination = await examine(options, context);
    const { capture: { topology, takenAt, isFromText }, names, findings, unchecked, counters } = examination;
    reportGaps(topology, names, context);
    const unseen = unseenChecks(examination, options.fabric === undefined);
    if (unseen.length) {
      context.incomplete(`these checks could not see the whole fabric: ${unseen.join(", ")}`);
    }
    const source = options.fabric?.replace(/.*\//, "");
    context.save(
      file,
      reportHtml({ topology, names, findings, unchecked, counters, source, takenAt, isFromText }),
    );
    return {
      text: (out) =>
        out.line(`Wrote ${printable(file)}: ${counted(findings.filter(isFault).length, "fault")}.`),
      json: () => ({ file, ...diagnosisJson(examination) }),
    };
  },
});
