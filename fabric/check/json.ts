/** A diagnosis as plain data, which is what `check --json` prints and the library returns. */
import type { Severity } from "../../diagnosis/severity.ts";
import { type VerdictJson, verdictJson } from "../../diagnosis/verdict.ts";
import { type ScanJson, scanJson } from "../naming/gaps.ts";
import { isHost } from "../topology/roles.ts";
import type { Diagnosis } from "./diagnose.ts";
import { type FindingJson, findingJson } from "./finding.ts";
import { type ScopeJson, scopeJson } from "./scope.ts";
import { type SignoffJson, signoffJson } from "./signoff/wording.ts";

export type Summary = Record<"switches" | "adapters" | "links" | Severity, number>;

export function summaryOf({ findings, evidence: { topology, links } }: Diagnosis): Summary {
  const count = (level: Severity): number => findings.filter(({ severity }) => severity === level).length;
  return {
    switches: topology.switches.length,
    adapters: topology.nodes.filter(isHost).length,
    links: links.length,
    critical: count("critical"),
    warning: count("warning"),
    advice: count("advice"),
  };
}

export type DiagnosisJson = ScanJson & VerdictJson & SignoffJson & {
  findings: FindingJson[];
  scope: ScopeJson;
  summary: Summary;
};

export function diagnosisJson(diagnosis: Diagnosis): DiagnosisJson {
  const { findings, evidence: { names, topology } } = diagnosis;
  return {
    findings: findings.map((finding) => findingJson(finding, names)),
    ...verdictJson(diagnosis),
    ...signoffJson(diagnosis),
    scope: scopeJson(diagnosis),
    summary: summaryOf(diagnosis),
    ...scanJson(topology, names),
  };
}
