/** What every finding has, be it about a fabric or about one host. `Where` is how each names a place. */
import type { Kind, Traits } from "./kind.ts";
import type { Severity } from "./severity.ts";

/** A figure that a finding rests on. */
export interface BaseMeasurement<Where = unknown> {
  /** Such as `symbolErrors`. */
  readonly name: string;
  /** A counter is a bigint, whatever its width. */
  readonly value: number | bigint;
  /** What the value was held against. */
  readonly limit?: number | bigint;
  /** The limit is the most that the value may be, so a value below it is healthy. That holds of every counter. */
  readonly isCeiling?: boolean;
  readonly unit?: string;
  /** For a counter's gain: the time over which it was gained, or when the earlier count was taken. */
  readonly seconds?: number;
  readonly since?: string;
  readonly where?: Where;
}

/** One cause. Its texts may hold names from the fabric: safe for a terminal, but not escaped for markup. */
export interface BaseFinding<Where = unknown> {
  readonly check: string;
  /** The name of its kind, and what that kind declares. */
  readonly kind: string;
  readonly traits: Traits;
  /** The worst of all that it explains. */
  severity: Severity;
  readonly title: string;
  readonly evidence: string[];
  readonly measurements: BaseMeasurement<Where>[];
  /** What to do. */
  readonly action: string;
  /** Whole command lines that help to do it. */
  readonly commands: readonly string[];
}

/** A finding as its check writes it. */
export interface BaseDraft<Where = unknown> {
  readonly kind: Kind;
  readonly severity: Severity;
  readonly title: string;
  readonly evidence: readonly string[];
  readonly measurements?: readonly BaseMeasurement<Where>[];
  readonly action: string;
  readonly commands?: readonly string[];
}

/** Counters are decimal strings, as everywhere in JSON. */
export type MeasurementJson<Where> = {
  name: string;
  value: number | string;
  limit?: number | string;
  unit?: string;
  seconds?: number;
  since?: string;
  where?: Where;
};

export type BaseFindingJson<Where> = {
  check: string;
  kind: string;
  severity: Severity;
  title: string;
  evidence: string[];
  measurements: MeasurementJson<Where>[];
  action: string;
  commands: string[];
};

function figureJson(figure: number | bigint): number | string {
  return typeof figure === "bigint" ? String(figure) : figure;
}

/** `places` are the members that say where it is. */
export function baseFindingJson<Where, WhereJson, Places>(
  { check, kind, severity, title, evidence, measurements, action, commands }: BaseFinding<Where>,
  places: Places,
  whereJson: (where: Where) => WhereJson,
): BaseFindingJson<WhereJson> & Places {
  return {
    check,
    kind,
    severity,
    title,
    ...places,
    evidence,
    measurements: measurements.map(({ value, limit, where, isCeiling: _, ...rest }) => ({
      ...rest,
      value: figureJson(value),
      limit: limit === undefined ? undefined : figureJson(limit),
      where: where === undefined ? undefined : whereJson(where),
    })),
    action,
    commands: [...commands],
  };
}
