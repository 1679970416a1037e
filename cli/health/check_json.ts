import { findingJson, isFault, type Severity } from "../../fabric/check/finding.ts";
import { cables } from "../../fabric/check/inquiry.ts";
import { type JsonObject, scanJson } from "../../fabric/topology/describe.ts";
import { isHost } from "../../fabric/topology/hosts.ts";
import type { Examination } from "./examine.ts";

export function summaryOf(
  { findings, capture: { topology } }: Examination,
): Record<"switches" | "adapters" | "links" | Severity, number> {
  const count = (level: Severity): number => findings.filter(({ severity }) => severity === level).length;
  return {
    switches: topology.switches.length,
    adapters: topology.nodes.filter(isHost).length,
    links: cables({ topology }).filter(({ peer }) => peer).length,
    critical: count("critical"),
    warning: count("warning"),
    advice: count("advice"),
  };
}

export function diagnosisJson(examination: Examination): JsonObject {
  const { findings, checked, unchecked, names, capture } = examination;
  return {
    findings: findings.map((finding) => findingJson(finding, names)),
    sound: !findings.some(isFault),
    summary: summaryOf(examination),
    checked,
    unchecked: unchecked.map(({ check, reason, isPartial }) => ({ check, reason, partial: isPartial })),
    ...scanJson(capture.topology, names),
  };
}
