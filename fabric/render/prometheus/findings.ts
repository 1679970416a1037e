import type { StandingFinding } from "../../monitor/standing.ts";
import { type Exposition, labels } from "./exposition.ts";

/** `completeness` says of each check whether it saw all that it looks at. */
export function writeFindings(
  out: Exposition,
  findings: readonly StandingFinding[],
  completeness: ReadonlyMap<string, boolean>,
): void {
  out.metric("infiniband_finding", "A finding of ibtool check. Its labels stay the same while it lasts.");
  for (const { check, kind, severity, where } of findings) {
    out.sample(labels({ check, kind, severity, where }), 1);
  }
  out.metric("infiniband_finding_info", "What a finding is about, what it says now, and what to do.");
  for (const { check, kind, severity, where, subject, title, action } of findings) {
    out.sample(labels({ check, kind, severity, where, subject, title, action }), 1);
  }
  out.metric(
    "infiniband_check_complete",
    "1 if a check saw all that it looks at, and 0 if not. Absent until it has run.",
  );
  for (const [check, isComplete] of completeness) out.sample(labels({ check }), Number(isComplete));
}
