/** The findings and the verdict of this machine's own ports, for `check --local` and `show --local`. */
import { tally } from "../../base/collections.ts";
import { counted, printable } from "../../base/text.ts";
import { isFault } from "../../diagnosis/severity.ts";
import type { HostDiagnosis } from "../../rdma/check/diagnose.ts";
import { type HostPort, isActive } from "../../rdma/host/ports.ts";
import { colorsFor } from "./colors.ts";
import { omissionLines, severityText, writeFinding } from "./diagnosis_text.ts";
import type { Output } from "./output.ts";

/** It holds no name, GUID or time, so that healthy hosts of one kind all print the same. */
function healthyLine(ports: readonly HostPort[]): string {
  const rates = [...tally(ports.filter(isActive).map(({ rateGbps = 0 }) => rateGbps))].sort(([a], [b]) =>
    b - a
  );
  const parts = rates.map(([gbps, count]) =>
    `${counted(count, "port")} active${gbps ? ` at ${gbps} Gb/s` : ""}`
  );
  return `No faults: ${parts.join(", ") || "no port is active"}.`;
}

/** One line for each finding, which a prolog can give as its reason; `-v` adds the evidence and the remedy. */
export function writeHostVerdict(out: Output, diagnosis: HostDiagnosis, isVerbose: boolean): void {
  const { findings, unchecked, blindSpots, whyInconclusive, evidence } = diagnosis;
  for (const finding of findings) {
    if (isVerbose) writeFinding(out, finding);
    else out.line(`${severityText(finding.severity, colorsFor(out))} ${printable(finding.title)}`);
  }
  const hasFaults = findings.some(isFault);
  // What was not looked at qualifies an all-clear. Beside a fault it would only blur the reason for a drain.
  for (const line of omissionLines(unchecked, hasFaults && !isVerbose ? [] : blindSpots)) out.line(line);
  if (hasFaults) return;
  out.line(whyInconclusive ? `No verdict: ${printable(whyInconclusive)}.` : healthyLine(evidence.ports));
}
