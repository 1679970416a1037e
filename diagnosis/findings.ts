/** Collects what the checks find, and what they could not see. */
import type { BaseDraft, BaseFinding } from "./finding.ts";

/** A check that could not run, or could not see everything. */
export interface Unchecked {
  readonly check: string;
  readonly reason: string;
  /** It ran on the rest. */
  readonly isPartial: boolean;
}

export class BaseFindings<Found extends BaseFinding = BaseFinding> {
  readonly all: Found[] = [];
  readonly unchecked: Unchecked[] = [];
  /** What was not looked at, by design or for want of an option. */
  readonly blindSpots: string[] = [];
  /** The check that is running, to which all that is reported belongs. */
  check = "";

  cannotRun(reason: string): void {
    this.unchecked.push({ check: this.check, reason, isPartial: false });
  }

  /** The check ran, but a part of what it looks at did not answer. */
  missed(reason: string): void {
    this.unchecked.push({ check: this.check, reason, isPartial: true });
  }

  /** `what` completes "Not looked at:". */
  notLookedAt(what: string): void {
    this.blindSpots.push(what);
  }

  protected fromDraft<Where>(draft: BaseDraft<Where>): BaseFinding<Where> {
    const { kind, severity, title, evidence, measurements = [], action, commands = [] } = draft;
    return {
      check: this.check,
      kind: kind.name,
      traits: kind.traits,
      severity,
      title,
      evidence: [...evidence],
      measurements: [...measurements],
      action,
      commands,
    };
  }
}
