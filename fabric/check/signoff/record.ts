/** The sign-off record: each criterion with its limit, how much was measured, and its result. */
import { distinct, memoized } from "../../../base/collections.ts";
import { isFault } from "../../../diagnosis/severity.ts";
import { has } from "../../capture/capture.ts";
import type { Diagnosis } from "../diagnose.ts";
import type { Evidence } from "../evidence.ts";
import { endsOf, type Finding, isPort, type Subject } from "../finding.ts";
import { jobOf } from "../job.ts";
import { CHECKS } from "../list.ts";
import { type Criterion, having, type Trial, type TrialOutcome } from "./criterion.ts";
import { firmwareCriteria } from "./firmware_versions.ts";
import { hostCriteria } from "./host_ports.ts";
import { linkCriteria, planCriteria } from "./link_criteria.ts";
import { rateCriteria } from "./rates.ts";

export type CriterionResult = {
  check?: string;
  name: string;
  limit: string;
  unit: string;
  total: number;
  measured: number;
  /** Those that are accepted are among them. */
  failed: number;
  /** `accepted` where all that fails is among the site's accepted faults. */
  result: TrialOutcome | "accepted";
};

const statedCriteria = memoized((evidence: Evidence): Criterion[] => [
  ...rateCriteria(evidence),
  ...hostCriteria(evidence),
  ...firmwareCriteria(evidence),
]);

function placesOf(findings: readonly Finding[]): Set<Subject | string> {
  const absent = findings.flatMap(({ links }) => links.flatMap(endsOf)).flatMap((end) =>
    isPort(end) ? [] : end.name
  );
  return new Set([...findings.flatMap(({ subjects }) => subjects), ...absent]);
}

/** With `--hosts`, only what lies on those hosts' paths counts. */
function trialsInScope({ trials }: Criterion, evidence: Evidence): readonly Trial[] {
  const job = jobOf(evidence);
  if (!job) return trials;
  const ports = [...job.ports];
  const inScope = new Set<Subject | string>([...ports, ...ports.map(({ node }) => node), ...job.absent]);
  return trials.filter(({ places }) => places.length === 0 || places.some((place) => inScope.has(place)));
}

function resultOf(
  criterion: Criterion,
  { evidence, checked, findings, accepted }: Diagnosis,
): CriterionResult {
  const { check, name, limit, unit } = criterion;
  const trials = trialsInScope(criterion, evidence);
  const judged = checked.includes(check) ? trials : [];
  const failures = having("fail", judged);
  const measured = failures.length + having("pass", judged).length;
  const row = { check, name, limit, unit, total: trials.length, measured, failed: failures.length };
  const standing = placesOf(findings.filter(isFault));
  const excused = placesOf(accepted.map(({ finding }) => finding));
  const isAccepted = ({ places }: Trial): boolean =>
    places.some((place) => excused.has(place)) && !places.some((place) => standing.has(place));
  if (!failures.every(isAccepted)) return { ...row, result: "fail" };
  if (measured === 0 || measured < trials.length) return { ...row, result: "not measured" };
  return { ...row, result: failures.length ? "accepted" : "pass" };
}

/** The checks that have no row of their own, so that a record that passes throughout stands for no fault at all. */
function otherChecks(rows: readonly CriterionResult[], diagnosis: Diagnosis): CriterionResult {
  const { evidence: { capture }, checked, unchecked, skipped, findings, accepted } = diagnosis;
  // A check may find a fault that none of its own rows counts, such as a raised BER that bad optics bear out.
  const faulty = new Set(findings.filter(isFault).map(({ check }) => check));
  const own = new Set(
    rows.filter(({ check, result }) => result === "fail" || !faulty.has(check!)).map(({ check }) => check),
  );
  const others = (checks: readonly string[]): string[] => distinct(checks).filter((check) => !own.has(check));
  const failing = others([...faulty]);
  const excused = others(accepted.map(({ finding }) => finding.check));
  const unread = CHECKS.all.filter(({ onDemand }) =>
    onDemand?.essential && !has(capture, onDemand.essential.source)
  );
  const short = others([
    ...unchecked.map(({ check }) => check),
    ...skipped,
    ...unread.map(({ name }) => name),
  ]);
  const lacking = short.filter((check) => !failing.includes(check));
  const all = others([...checked, ...short, ...failing, ...excused]);
  const row = {
    name: "All other checks",
    limit: "no fault",
    unit: "checks",
    total: all.length,
    measured: all.length - lacking.length,
    failed: distinct([...failing, ...excused]).length,
  };
  if (failing.length) return { ...row, result: "fail" };
  if (lacking.length) return { ...row, result: "not measured" };
  return { ...row, result: excused.length ? "accepted" : "pass" };
}

/** Empty unless there is an expectation or a soak. */
export const recordOf: (diagnosis: Diagnosis) => CriterionResult[] = memoized((diagnosis: Diagnosis) => {
  const { evidence } = diagnosis;
  const stated = statedCriteria(evidence);
  if (stated.length === 0 && !evidence.live?.soak) return [];
  const criteria = [...stated, ...planCriteria(evidence), ...linkCriteria(evidence)];
  const inScope = criteria.filter((one) =>
    one.trials.length === 0 || trialsInScope(one, evidence).length > 0
  );
  const rows = inScope.map((criterion) => resultOf(criterion, diagnosis));
  return [...rows, otherChecks(rows, diagnosis)];
});

/** Why a lack of faults does not show that the fabric is as stated. A check that was left out on purpose is no reason. */
export function whyUnproved(diagnosis: Diagnosis): string | undefined {
  const { evidence, skipped, unchecked } = diagnosis;
  if (evidence.live?.soak?.isInterrupted) {
    return "the soak was interrupted, though it showed no fault until then";
  }
  // A planned cable that is missing has no rate, and is a fault of its own that the site may have accepted.
  const isUnmeasured = (criterion: Criterion): boolean =>
    !skipped.includes(criterion.check) &&
    unchecked.some(({ check }) => check === criterion.check) &&
    resultOf(criterion, diagnosis).result === "not measured";
  const unmeasuredChecks = (criteria: readonly Criterion[]): string =>
    distinct(criteria.filter(isUnmeasured).map(({ check }) => check)).join(", ");
  const stated = unmeasuredChecks(statedCriteria(evidence));
  if (stated) return `what is expected could not all be measured (${stated})`;
  const soaked = evidence.live?.soak && unmeasuredChecks(linkCriteria(evidence));
  return soaked
    ? `the soak showed no fault, but did not prove its limits on every port (${soaked})`
    : undefined;
}

/** `47 of 48 cables`. */
export function measuredText({ measured, total, unit }: CriterionResult): string {
  return `${measured} of ${total} ${unit}`;
}

/** `fail (2)`. */
export function resultText({ result, failed }: CriterionResult): string {
  return result === "fail" || result === "accepted" ? `${result} (${failed})` : result;
}
