import { distinct } from "../../../base/collections.ts";
import type { StandingFinding } from "../../monitor/standing.ts";
import { type Exposition, labels } from "./exposition.ts";

/** `completeness` says of each check whether it saw all that it looks at. Those that are `pending` have yet to run. */
export function writeFindingMetrics(
  out: Exposition,
  findings: readonly StandingFinding[],
  completeness: ReadonlyMap<string, boolean>,
  pending: readonly string[] = [],
): void {
  out.metric("infiniband_finding", "A finding of ibtool check. Its labels stay the same while it lasts.");
  const labelsOf = ({ check, kind, severity, where }: StandingFinding): Record<string, string> => ({
    check,
    kind,
    severity,
    where,
  });
  // Findings with the same labels, such as two unmet expectations of one host, are one series that says both.
  const series = [...Map.groupBy(findings, (finding) => labels(labelsOf(finding)).identity).values()];
  for (const [first] of series) out.sample(labels(labelsOf(first)), 1);
  out.metric("infiniband_finding_info", "What a finding is about, what it says now, and what to do.");
  for (const alike of series) {
    const [first] = alike;
    const title = distinct(alike.map(({ title }) => title)).join("; ");
    const action = distinct(alike.map(({ action }) => action)).join(" ");
    out.sample(labels({ ...labelsOf(first), subject: first.subject, title, action }), 1);
  }
  out.metric(
    "infiniband_check_complete",
    "1 if a check saw all that it looks at, and 0 if not. Absent until it has run.",
  );
  for (const [check, isComplete] of completeness) out.sample(labels({ check }), Number(isComplete));
  out.metric("infiniband_check_pending", "1 for a check that has yet to run since the exporter started.");
  for (const check of pending) out.sample(labels({ check }), 1);
}

export function writeAccepted(out: Exposition, faults: readonly StandingFinding[]): void {
  out.metric(
    "infiniband_finding_accepted",
    "A fault that the site's configuration accepts. It is no infiniband_finding.",
  );
  const all = faults.map(({ check, kind, severity, where }) => labels({ check, kind, severity, where }));
  for (const [first] of Map.groupBy(all, ({ identity }) => identity).values()) out.sample(first, 1);
}
