/** A diagnosis for people: the findings, worst first; what was examined and what was not; and then the verdict. */
import { counted, printable } from "../../base/text.ts";
import { verdictOf } from "../../diagnosis/verdict.ts";
import type { Diagnosis } from "../../fabric/check/diagnose.ts";
import type { Finding } from "../../fabric/check/finding.ts";
import { summaryOf } from "../../fabric/check/json.ts";
import { type Colors, colorsFor } from "../core/colors.ts";
import { scopeLines, writeFindings } from "../core/finding_text.ts";
import type { Output } from "../core/output.ts";
import { tableLines } from "../core/table.ts";
import { measuredText, recordOf, resultText } from "../../fabric/check/signoff/record.ts";
import { acceptanceLines } from "../../fabric/check/signoff/wording.ts";

/** `critical: links 2, routes 1; warning: errors 997`, so that the worst is not scrolled away. */
function countsByCheck(findings: readonly Finding[]): string {
  return Array.from(Map.groupBy(findings, ({ severity }) => severity), ([severity, alike]) => {
    const counts = Array.from(
      Map.groupBy(alike, ({ check }) => check),
      ([check, own]) => `${check} ${own.length}`,
    );
    return `${severity}: ${counts.join(", ")}`;
  }).join("; ");
}

function verdictLine(diagnosis: Diagnosis, colors: Colors): string {
  const { switches, adapters, links, critical, warning, advice } = summaryOf(diagnosis);
  const verdict = verdictOf(diagnosis);
  if (verdict === "inconclusive") return `${colors.yellow("No verdict")}: ${diagnosis.whyInconclusive}.`;
  const faults = verdict === "sound"
    ? colors.green("No faults")
    : colors.red(`${counted(critical + warning, "fault")} (${critical} critical)`);
  const { accepted, evidence: { site } } = diagnosis;
  const besides = accepted.length ? `${faults}, besides ${accepted.length} accepted,` : faults;
  const found = advice ? `${besides} and ${counted(advice, "piece")} of advice` : besides;
  const held = site?.applied.length ? `, with ${printable(site.files.join(" and "))} applied` : "";
  const nodes = `${counted(switches, "switch", "switches")}, ${counted(adapters, "adapter")}`;
  return `${found} from ${counted(diagnosis.checked.length, "check")} of ${nodes} and ${
    counted(links, "link")
  }${held}.`;
}

function writeAccepted(out: Output, { accepted }: Diagnosis): void {
  const colors = colorsFor(out);
  for (const fault of accepted) {
    out.line(
      `${colors.cyan("ACCEPTED")} [${fault.finding.check}] ${colors.bold(printable(fault.finding.title))}`,
    );
    for (const line of acceptanceLines(fault)) out.line(`  ${printable(line)}`);
    out.line();
  }
}

function writeRecord(out: Output, diagnosis: Diagnosis): void {
  const rows = recordOf(diagnosis).map((row) => [row.name, row.limit, measuredText(row), resultText(row)]);
  if (rows.length === 0) return;
  for (const line of tableLines([["Criterion", "Limit", "Measured", "Result"], ...rows])) out.line(line);
  out.line();
}

export function writeDiagnosis(out: Output, diagnosis: Diagnosis, isVerbose: boolean): void {
  const { findings, evidence } = diagnosis;
  writeFindings(out, findings, evidence.names, isVerbose);
  writeAccepted(out, diagnosis);
  writeRecord(out, diagnosis);
  for (const line of scopeLines(diagnosis, isVerbose)) out.line(line);
  if (findings.length > 1) out.line(`Findings by check: ${countsByCheck(findings)}.`);
  out.line(verdictLine(diagnosis, colorsFor(out)));
}
