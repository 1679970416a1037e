/** Worst first. `critical` stops traffic, `warning` harms it, and `advice` is no fault. */
export const SEVERITIES = ["critical", "warning", "advice"] as const;
export type Severity = typeof SEVERITIES[number];

interface Graded {
  readonly severity: Severity;
}

export function isFault({ severity }: Graded): boolean {
  return severity !== "advice";
}

export function worstFirst(a: Graded, b: Graded): number {
  return SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity);
}

export function worseOf(a: Severity, b: Severity): Severity {
  return SEVERITIES.indexOf(a) <= SEVERITIES.indexOf(b) ? a : b;
}
