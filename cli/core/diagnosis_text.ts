/** The text of a finding and of what was not checked, be it of a fabric or of a host. */
import { printable } from "../../base/text.ts";
import type { BaseFinding } from "../../diagnosis/finding.ts";
import type { Unchecked } from "../../diagnosis/findings.ts";
import type { Severity } from "../../diagnosis/severity.ts";
import { byReason } from "../../diagnosis/verdict.ts";
import { type Colors, colorsFor } from "./colors.ts";
import type { Output } from "./output.ts";

const COLORS: Record<Severity, keyof Colors> = { critical: "red", warning: "yellow", advice: "cyan" };

export function severityText(severity: Severity, colors: Colors): string {
  return colors[COLORS[severity]](severity.toUpperCase());
}

/** `places` are the lines that say where it is. */
export function writeFinding(out: Output, finding: BaseFinding, places: readonly string[] = []): void {
  const { severity, check, title, evidence, action, commands } = finding;
  const colors = colorsFor(out);
  out.line(`${severityText(severity, colors)} [${check}] ${colors.bold(printable(title))}`);
  for (const line of [...places, ...evidence]) out.line(`  ${printable(line)}`);
  out.line(`  ${colors.bold("What to do:")} ${printable(action)}`);
  for (const command of commands) out.line(`    ${printable(command)}`);
  out.line();
}

export function omissionLines(unchecked: readonly Unchecked[], blindSpots: readonly string[]): string[] {
  const lines = byReason(unchecked).map(({ checks, reason, isPartial }) =>
    `${isPartial ? "Checked in part" : "Could not run"}: ${checks.join(", ")}: ${reason}.`
  );
  if (blindSpots.length) lines.push(`Not looked at: ${blindSpots.join("; ")}.`);
  return lines.map(printable);
}
