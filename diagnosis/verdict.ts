/** What comes of running the checks, and the verdict on it. */
import type { Attendance } from "./check.ts";
import type { BaseFinding } from "./finding.ts";
import type { Unchecked } from "./findings.ts";
import { isFault } from "./severity.ts";

export interface BaseDiagnosis<Found extends BaseFinding = BaseFinding> extends Attendance {
  /** Worst first. */
  readonly findings: readonly Found[];
  readonly unchecked: readonly Unchecked[];
  /** What else was not looked at. */
  readonly blindSpots: readonly string[];
  /** Why a lack of faults would be no all-clear. */
  readonly whyInconclusive?: string;
}

export type Verdict = "sound" | "faulty" | "inconclusive";

export function verdictOf({ findings, whyInconclusive }: BaseDiagnosis): Verdict {
  if (findings.some(isFault)) return "faulty";
  return whyInconclusive === undefined ? "sound" : "inconclusive";
}

/** A fault in one place outweighs the lack of a verdict on another. */
export function jointVerdict(verdicts: readonly Verdict[]): Verdict {
  if (verdicts.includes("faulty")) return "faulty";
  return verdicts.includes("inconclusive") ? "inconclusive" : "sound";
}

export type UncheckedJson = { check: string; reason: string; partial: boolean };

export function uncheckedJson({ check, reason, isPartial }: Unchecked): UncheckedJson {
  return { check, reason, partial: isPartial };
}

export type VerdictJson = {
  /** True only for the verdict `sound`. */
  sound: boolean;
  verdict: Verdict;
  whyInconclusive?: string;
  checked: string[];
  unchecked: UncheckedJson[];
};

export function verdictJson(diagnosis: BaseDiagnosis): VerdictJson {
  const verdict = verdictOf(diagnosis);
  return {
    sound: verdict === "sound",
    verdict,
    whyInconclusive: verdict === "inconclusive" ? diagnosis.whyInconclusive : undefined,
    checked: [...diagnosis.checked],
    unchecked: diagnosis.unchecked.map(uncheckedJson),
  };
}

/** The checks that share a reason, so that it is said once. */
export function byReason(
  unchecked: readonly Unchecked[],
): (Omit<Unchecked, "check"> & { checks: string[] })[] {
  const groups = Map.groupBy(unchecked, ({ reason, isPartial }) => `${isPartial} ${reason}`);
  return Array.from(groups.values(), (alike) => {
    const [{ reason, isPartial }] = alike;
    return { reason, isPartial, checks: alike.map(({ check }) => check) };
  });
}
