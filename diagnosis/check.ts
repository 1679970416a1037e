/** What every check declares, and the list from which the operator chooses. */
import { InputError } from "../base/errors.ts";
import type { BaseFindings } from "./findings.ts";
import type { Kind } from "./kind.ts";

export interface BaseCheck<Evidence, Findings extends BaseFindings> {
  /** As `--only` and `--skip` take it. */
  readonly name: string;
  /** All that it can report. */
  readonly kinds: readonly Kind[];
  /** It always runs, since the other findings cannot be read without it. It has no place in `--only` or `--skip`. */
  readonly isImplicit?: boolean;
  /** False where it has nothing to look at, and is not worth a word. It runs all the same if asked for by name. */
  applies?(evidence: Evidence): boolean;
  run(evidence: Evidence, findings: Findings): void;
}

export interface CheckChoice {
  /** The checks to run; all by default. */
  readonly only?: readonly string[];
  readonly skip?: readonly string[];
}

/** The names of the checks that ran, if only in part, and of those that the operator left out. */
export interface Attendance {
  readonly checked: readonly string[];
  readonly skipped: readonly string[];
}

/** Checks in the order in which they run: causes before their effects, so that each can leave out what is explained. */
export class CheckList<Evidence, Findings extends BaseFindings, Check extends BaseCheck<Evidence, Findings>> {
  /** What `--only` and `--skip` take. */
  readonly names: readonly string[];

  /** `whyUnable` says what a check lacks, if it cannot run at all. */
  constructor(
    readonly all: readonly Check[],
    readonly whyUnable: (check: Check, evidence: Evidence) => string | undefined = () => undefined,
  ) {
    this.names = all.filter(({ isImplicit }) => !isImplicit).map(({ name }) => name);
  }

  named(name: string): Check | undefined {
    return this.all.find((check) => check.name === name);
  }

  chosen({ only = [], skip = [] }: CheckChoice): Check[] {
    const unknown = [...only, ...skip].find((name) => !this.names.includes(name));
    if (unknown !== undefined) {
      throw new InputError(`there is no check "${unknown}"; there are ${this.names.join(", ")}`);
    }
    const isWanted = (name: string): boolean =>
      (only.length === 0 || only.includes(name)) && !skip.includes(name);
    return this.all.filter(({ name, isImplicit }) => isImplicit || isWanted(name));
  }

  run(choice: CheckChoice, evidence: Evidence, findings: Findings): Attendance {
    const applicable = this.all.filter((check) =>
      choice.only?.includes(check.name) || (check.applies?.(evidence) ?? true)
    );
    const chosen = this.chosen(choice).filter((check) => applicable.includes(check));
    for (const check of chosen) {
      const lack = this.whyUnable(check, evidence);
      findings.check = check.name;
      if (lack) findings.cannotRun(lack);
      else check.run(evidence, findings);
    }
    const failed = new Set(
      findings.unchecked.filter(({ isPartial }) => !isPartial).map(({ check }) => check),
    );
    return {
      checked: chosen.filter(({ name, isImplicit }) => !isImplicit && !failed.has(name)).map(({ name }) =>
        name
      ),
      skipped: applicable.filter((check) => !chosen.includes(check)).map(({ name }) => name),
    };
  }
}
