/** One row of the sign-off record, as the check that judges it gives it. */
import type { Subject } from "../finding.ts";

export type TrialOutcome = "pass" | "fail" | "not measured";

/** One cable, port, node or host that was held against a limit. */
export interface Trial {
  readonly outcome: TrialOutcome;
  /** Its ports and nodes in the fabric, and the name of a host that is not there. */
  readonly places: readonly (Subject | string)[];
}

export interface Criterion {
  /** The check that reports what fails it. */
  readonly check: string;
  readonly name: string;
  readonly limit: string;
  /** What is counted, in the plural. */
  readonly unit: string;
  readonly trials: readonly Trial[];
}

/** Undefined stands for what could not be told. */
export function outcomeOf(isMet: boolean | undefined): TrialOutcome {
  if (isMet === undefined) return "not measured";
  return isMet ? "pass" : "fail";
}

export function having<T extends Trial>(outcome: TrialOutcome, trials: readonly T[]): T[] {
  return trials.filter((trial) => trial.outcome === outcome);
}
