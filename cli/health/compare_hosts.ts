import { STANDARD_STREAM } from "../../base/paths.ts";
import { counted, printable } from "../../base/text.ts";
import type { Severity } from "../../diagnosis/severity.ts";
import { Answers } from "../../rdma/compare/answers.ts";
import {
  compareAnswers,
  type HostComparison,
  requireSettings,
  SETTING_NAMES,
} from "../../rdma/compare/comparison.ts";
import { readAnswers } from "../../rdma/compare/reader.ts";
import { colorsFor } from "../core/colors.ts";
import { command, level, repeated } from "../core/command.ts";
import { severityText } from "../core/diagnosis_text.ts";
import { UsageError } from "../core/failures.ts";
import { hostListOf, hostsOption, jobOption } from "../core/hosts_option.ts";
import type { Output } from "../core/output.ts";
import { orInconclusive, STATUS_OF } from "../core/verdicts.ts";

/** Without `-v`, so many lines of one sort. */
const LINES = 10;

function parseSettings(text: string): string[] {
  const names = text.toLowerCase().split(/[\s,]+/).filter(Boolean);
  requireSettings(names);
  return names;
}

function verdictLine(
  { verdict, answered, unfit, kinds, differences, noAnswer, noVerdict }: HostComparison,
): string {
  const hosts = counted(answered, "host");
  if (verdict === "faulty") {
    return `${unfit.count} of ${hosts} ${
      unfit.count === 1 ? "is" : "are"
    } faulty or set up differently: ${unfit.hosts}`;
  }
  if (verdict === "sound") {
    const areAlike = differences.length === 0 && kinds.every(({ count }) => count > 1);
    return `No faults: ${hosts}${areAlike ? ", each set up as its peers are" : ""}.`;
  }
  if (answered === 0) return "No verdict: no report of `check --local --json` could be read.";
  const unknown = [...noAnswer, ...noVerdict].reduce((sum, { count }) => sum + count, 0);
  const areSomeJudged = answered > noVerdict.reduce((sum, { count }) => sum + count, 0);
  return `No verdict: ${counted(unknown, "host")} could not be judged.${
    areSomeJudged ? " The others have no faults." : ""
  }`;
}

function writeComparison(out: Output, comparison: HostComparison, isVerbose: boolean): void {
  const { kinds, differences, findings, noAnswer, noVerdict, notLookedAt, answered } = comparison;
  const colors = colorsFor(out);
  const section = (...lists: (readonly string[])[]): void => {
    for (const lines of lists) {
      const shown = isVerbose || lines.length <= LINES + 1 ? lines : lines.slice(0, LINES);
      for (const line of shown) out.line(line);
      if (shown !== lines) out.line(`And ${lines.length - LINES} more like these (-v lists them).`);
    }
    if (lists.some(({ length }) => length)) out.line();
  };
  const graded = <T extends { severity: Severity; hosts: string; title: string }>(
    items: readonly T[],
    sortOf: (item: T) => string,
  ): string[][] =>
    Array.from(
      Map.groupBy(items, (item) => item.severity + sortOf(item)).values(),
      (alike) =>
        alike.map(({ severity, hosts, title }) =>
          `${severityText(severity, colors)} ${printable(`${hosts}: ${title}`)}`
        ),
    );
  section(
    kinds.map(({ hosts, count, description }) =>
      printable(`${hosts} (${counted(count, "host")}): ${description}`)
    ),
  );
  section(...graded(findings, ({ kind }) => kind));
  section(...graded(differences, ({ setting }) => setting));
  section(
    noAnswer.map(({ hosts, reason }) => printable(`No answer from ${hosts}: ${reason}`)),
    noVerdict.map(({ hosts, reason }) => printable(`No verdict on ${hosts}: ${reason}`)),
    notLookedAt.map(({ hosts, count, what }) =>
      printable(`Not looked at${count < answered ? ` on ${hosts}` : ""}: ${what}.`)
    ),
  );
  out.line(printable(verdictLine(comparison)));
}

export default command({
  operands: "[file...]",
  options: {
    hosts: hostsOption("name those of these hosts that gave no answer"),
    ...jobOption,
    skip: repeated(
      "--skip <settings>",
      `settings that may differ, separated by commas: ${SETTING_NAMES.join(", ")}`,
      parseSettings,
    ),
    verbose: level("-v, --verbose", "list every finding and difference"),
  },
  details:
    "It reads what `check --local --json` printed on each host, from files or from standard input, bare or " +
    "as labelled by srun -l, clush or pdsh. The exit status is 0 when all are healthy and alike (advice does not " +
    "count), 1 for faults or differences, 2 for usage, and 3 when there are none but some host gave no answer.",
  examples: ["reports/*.json", "--hosts gpu[001-256] --skip kernel clush.out"],
  run(options, operands) {
    if (operands.length === 0 && Deno.stdin.isTerminal()) {
      throw new UsageError(
        "give files, or a pipe as in `srun -l ibtool check --local --json | ibtool compare-hosts`",
      );
    }
    const hosts = hostListOf(options);
    return orInconclusive(() => {
      const answers = new Answers();
      for (const path of operands.length ? operands : [STANDARD_STREAM]) readAnswers(path, answers);
      const comparison = compareAnswers(answers, { hosts, skip: options.skip.flat() });
      return {
        status: STATUS_OF[comparison.verdict],
        text: (out) => writeComparison(out, comparison, options.verbose > 0),
        json: () => comparison,
      };
    });
  },
});
