/** The node check, and the comparison of hosts, for scripts. */
import type { CheckChoice } from "../diagnosis/check.ts";
import { diagnoseHost, hostEvidenceOf } from "./check/diagnose.ts";
import { parseExpectations, parsePortNames } from "../diagnosis/expected_ports.ts";
import { type HostDescription, hostDescription, type HostReport } from "./check/json.ts";
import { Answers } from "./compare/answers.ts";
import { compareAnswers, type ComparisonOptions, type HostComparison } from "./compare/comparison.ts";
import { readHostFacts } from "./host/facts.ts";
import type { HostChoice } from "./host/ports.ts";

export interface HostOptions extends HostChoice, CheckChoice {
  /** As `--expect` and `--ignore` take them. */
  readonly expect?: string;
  readonly ignore?: string;
}

/** Does what `ibtool check --local` does, and gives its findings with all that `show --local --json` prints. */
export function checkHost({ device, port, expect, ignore, only, skip }: HostOptions = {}): HostDescription {
  const demands = {
    device,
    port,
    expect: expect === undefined ? undefined : parseExpectations(expect),
    ignore: parsePortNames(ignore ?? ""),
  };
  const host = readHostFacts({ device, port, isThorough: true });
  return hostDescription(diagnoseHost(hostEvidenceOf(host, demands), { only, skip }));
}

/** Gives what `ibtool compare-hosts --json` prints, for what {@link checkHost} or `check --local --json` gave on each. */
export function compareHosts(reports: Iterable<HostReport>, options: ComparisonOptions = {}): HostComparison {
  const answers = new Answers();
  for (const report of reports) answers.add(report.host.name, report);
  return compareAnswers(answers, options);
}
