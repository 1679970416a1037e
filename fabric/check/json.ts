/** A diagnosis as plain data, which is what `check --json` prints and the library returns. */
import { type ScanJson, scanJson } from "../topology/gaps.ts";
import { isHost } from "../naming/hosts.ts";
import { type Diagnosis, type Verdict, verdictOf } from "./diagnose.ts";
import { type FindingJson, findingJson, type Severity } from "./finding.ts";
import type { Unchecked } from "./findings.ts";
import { type ScopeJson, scopeJson } from "./scope.ts";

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

type UncheckedJson = { check: string; reason: string; partial: boolean };

export function uncheckedJson({ check, reason, isPartial }: Unchecked): UncheckedJson {
  return { check, reason, partial: isPartial };
}

export type DiagnosisJson = ScanJson & {
  findings: FindingJson[];
  /** True only for the verdict `sound`. */
  sound: boolean;
  verdict: Verdict;
  whyInconclusive?: string;
  scope: ScopeJson;
  summary: Summary;
  checked: string[];
  unchecked: UncheckedJson[];
};

export function diagnosisJson(diagnosis: Diagnosis): DiagnosisJson {
  const { findings, checked, unchecked, evidence: { names, topology } } = diagnosis;
  const verdict = verdictOf(diagnosis);
  return {
    findings: findings.map((finding) => findingJson(finding, names)),
    sound: verdict === "sound",
    verdict,
    whyInconclusive: verdict === "inconclusive" ? diagnosis.whyInconclusive : undefined,
    scope: scopeJson(diagnosis),
    summary: summaryOf(diagnosis),
    checked: [...checked],
    unchecked: unchecked.map(uncheckedJson),
    ...scanJson(topology, names),
  };
}
