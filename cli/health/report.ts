import { InputError } from "../../base/errors.ts";
import { inputName } from "../../base/files.ts";
import { isReplaceable } from "../../base/writing.ts";
import { STANDARD_STREAM, statOf } from "../../base/paths.ts";
import { counted, printable } from "../../base/text.ts";
import { isFault } from "../../diagnosis/severity.ts";
import { verdictOf } from "../../diagnosis/verdict.ts";
import { incompleteChecks } from "../../fabric/check/diagnose.ts";
import { diagnosisJson } from "../../fabric/check/json.ts";
import { siteText } from "../../fabric/check/signoff/wording.ts";
import { reportHtml } from "../../fabric/render/html/report.ts";
import { command } from "../core/command.ts";
import { examine, examineOptions } from "../core/examine.ts";
import { UsageError } from "../core/failures.ts";
import { reportGaps } from "../core/scan.ts";

function canTakePage(path: string): boolean {
  return /\.html?$/i.test(path) || path === STANDARD_STREAM || !isReplaceable(path);
}

export default command({
  operands: "<file.html>",
  details: "The page holds the findings of `check`, a map and a table of ports, and works with no network. " +
    "The exit status is 0 once it is written, whatever it shows, and 3 when the fabric could not be scanned.",
  examples: ["fabric.html", "fabric.html --fabric sample", "today.html --baseline good.snapshot"],
  options: examineOptions,
  async run(options, [file, extra], context) {
    // `check FILE` reads that file, so a slip here must not overwrite it, even if it is no fabric that we know.
    if (file === undefined || extra !== undefined || !canTakePage(file)) {
      throw new UsageError(
        "give one file to write, whose name ends in .html; a saved fabric goes with --fabric",
      );
    }
    // A soak may take hours, so this is not left to the writing.
    const folder = file.replace(/[^/]*$/, "");
    if (options.interval && folder && !statOf(folder)) {
      throw new InputError(`cannot write ${printable(file)}: there is no such folder`);
    }
    const diagnosis = await examine(options, context);
    const { topology, names } = diagnosis.evidence;
    reportGaps(topology, names, context);
    const incomplete = incompleteChecks(diagnosis);
    if (incomplete.length) {
      context.incomplete(`these checks could not see the whole fabric: ${incomplete.join(", ")}`);
    }
    context.save(
      file,
      reportHtml(diagnosis, options.fabric && inputName(options.fabric).replace(/.*\//, "")),
    );
    const outcome = verdictOf(diagnosis) === "inconclusive"
      ? `no verdict, since ${diagnosis.whyInconclusive}`
      : counted(diagnosis.findings.filter(isFault).length, "fault");
    const accepted = diagnosis.accepted.length ? `, besides ${diagnosis.accepted.length} accepted` : "";
    const site = siteText(diagnosis);
    return {
      text: (out) =>
        out.line(
          `Wrote ${file === STANDARD_STREAM ? "the page" : printable(file)}: ${outcome}${accepted}.${
            site ? ` ${site}` : ""
          }`,
        ),
      json: () => ({ file, ...diagnosisJson(diagnosis) }),
    };
  },
});
