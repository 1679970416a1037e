/** Runs the checks on what a file or a sweep holds. */
import { counted } from "../../base/text.ts";
import type { Unchecked } from "../../diagnosis/findings.ts";
import { worstFirst } from "../../diagnosis/severity.ts";
import type { BaseDiagnosis } from "../../diagnosis/verdict.ts";
import type { Capture } from "../capture/capture.ts";
import {
  type CheckSettings,
  type Evidence,
  evidenceOf,
  isLocalPortDown,
  type LiveFacts,
} from "./evidence.ts";
import { type Finding, isPort } from "./finding.ts";
import { Findings } from "./findings.ts";
import { jobOf } from "./job.ts";
import { CHECKS } from "./list.ts";
import smLog from "./log/sm_log.ts";
import { withPhysicalScope } from "./physical_scope.ts";

export interface Diagnosis extends BaseDiagnosis<Finding> {
  readonly evidence: Evidence;
}

/** Takes out the findings that rest on what changed too late for another sweep. */
function withdrawUnsettled({ live }: Evidence, findings: Findings): Finding[] {
  const ports = live?.unrest.unsettled.flatMap(({ port }) => port.ends) ?? [];
  const wholeNodes = live?.unrest.unsettled.filter(({ kind }) => kind === "silent" || kind === "tables") ??
    [];
  const changed = new Set([...ports, ...wholeNodes.map(({ port }) => port.node)]);
  const isInDoubt = ({ check, subjects }: Finding): boolean =>
    !CHECKS.named(check)!.isImplicit &&
    subjects.some((subject) => changed.has(subject) || (isPort(subject) && changed.has(subject.node)));
  const withdrawn = findings.all.filter(isInDoubt);
  for (const check of new Set(withdrawn.map((finding) => finding.check))) {
    findings.unchecked.push({
      check,
      reason: "the fabric kept changing, so a finding could not be confirmed",
      isPartial: true,
    });
  }
  return findings.all.filter((finding) => !withdrawn.includes(finding));
}

/** By its name, by `--physical`, or by `--log`. */
function isAskedFor(name: string, { only = [], physical = false, timeline }: CheckSettings): boolean {
  if (timeline && name === smLog.name) return true;
  return only.includes(name) || (physical && CHECKS.named(name)!.onDemand?.essential !== undefined);
}

function whyInconclusive(
  evidence: Evidence,
  checked: readonly string[],
  unchecked: readonly Unchecked[],
): string | undefined {
  const { topology, links, live } = evidence;
  if (isLocalPortDown(topology)) return "the local port is down, so no fabric was seen";
  if (links.length === 0 && topology.nodes.length > 1) return "the file holds no links";
  if (links.length === 0) return "no fabric was seen, only a node without links";
  if (checked.length === 0) return "no check could run";
  const failed = unchecked.filter(({ isPartial }) => !isPartial).map(({ check }) => check);
  const main = live ? failed.filter((name) => CHECKS.named(name)!.isMain) : [];
  if (main.length) return `the main checks could not all run (${main.join(", ")})`;
  const asked = failed.filter((name) => isAskedFor(name, evidence));
  return asked.length ? `what was asked for could not run (${asked.join(", ")})` : undefined;
}

export function diagnose(capture: Capture, settings: CheckSettings, live?: LiveFacts): Diagnosis {
  const evidence = evidenceOf(capture, settings, live);
  const findings = new Findings(capture.topology);
  if (!settings.baseline && !settings.plans?.length) {
    findings.notLookedAt("missing cables and nodes that break no pattern, which --baseline would show");
  }
  const { checked, skipped } = CHECKS.run(settings, evidence, findings);
  const confirmed = withdrawUnsettled(evidence, findings);
  const relevant = jobOf(evidence)?.narrow(confirmed) ?? confirmed;
  if (relevant.length < confirmed.length) {
    findings.notLookedAt(`${counted(confirmed.length - relevant.length, "finding")} elsewhere in the fabric`);
  }
  const { unchecked, blindSpots } = findings;
  const diagnosis = {
    evidence,
    findings: relevant.sort(worstFirst),
    checked,
    unchecked,
    skipped,
    blindSpots,
    whyInconclusive: whyInconclusive(evidence, checked, unchecked),
  };
  return withPhysicalScope(diagnosis, CHECKS.all);
}

/** The checks that missed part of the fabric. A file may lack what a check needs, but a live fabric has it. */
export function incompleteChecks({ unchecked, evidence }: Diagnosis): string[] {
  const incomplete = unchecked.filter(({ check, isPartial }) =>
    isPartial || (evidence.live && CHECKS.named(check)!.isMain)
  );
  return [...new Set(incomplete.map(({ check }) => check))];
}
