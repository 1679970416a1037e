/** Runs the checks on what a file or a sweep holds. */
import { wholeList } from "../../base/lists.ts";
import { counted } from "../../base/text.ts";
import type { CheckChoice } from "../../diagnosis/check.ts";
import type { Unchecked } from "../../diagnosis/findings.ts";
import { worstFirst } from "../../diagnosis/severity.ts";
import type { BaseDiagnosis } from "../../diagnosis/verdict.ts";
import type { Capture } from "../capture/capture.ts";
import type { Check } from "./check.ts";
import {
  type CheckSettings,
  type Evidence,
  evidenceOf,
  isLocalPortDown,
  type LiveFacts,
} from "./evidence.ts";
import { type Finding, isPort } from "./finding.ts";
import type { Findings } from "./findings.ts";
import { CHECKS } from "./list.ts";
import smLog from "./log/sm_log.ts";
import { withPhysicalScope } from "./physical_scope.ts";
import { questionOf } from "./question.ts";
import type { Acceptance } from "./signoff/acceptance.ts";
import { type AcceptedFault, SiteFindings } from "./signoff/accepted.ts";
import { whyUnproved } from "./signoff/record.ts";

export interface Diagnosis extends BaseDiagnosis<Finding> {
  readonly evidence: Evidence;
  /** The faults that the site has accepted. They are not among the findings. */
  readonly accepted: readonly AcceptedFault[];
  /** The site's acceptances that no fault was found for. */
  readonly idleAcceptances: readonly Acceptance[];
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

/** The chosen checks, less those that take the whole fabric. */
export function narrowChoice({ only, skip = [] }: CheckChoice): CheckChoice {
  const needWhole = CHECKS.all.filter(({ ofWholeFabric }) => ofWholeFabric);
  return { only, skip: [...skip, ...needWhole.map(({ name }) => name)] };
}

function beyondExtent(needWhole: readonly Check[]): string {
  const topics = [
    "the rest of the fabric and the routes to it",
    ...needWhole.flatMap(({ ofWholeFabric }) => ofWholeFabric ?? []),
  ];
  return `${wholeList(topics)}, which a check of the whole fabric covers`;
}

export function diagnose(capture: Capture, settings: CheckSettings, live?: LiveFacts): Diagnosis {
  const evidence = evidenceOf(capture, settings, live);
  const findings = new SiteFindings(evidence);
  if (!settings.baseline && !settings.plans?.length) {
    findings.notLookedAt("missing cables and nodes that break no pattern, which --baseline would show");
  }
  if (settings.site?.leftOut) findings.notLookedAt(settings.site.leftOut);
  if (live?.soak) findings.notLookedAt("the errors that were counted before the soak");
  const { checked, skipped } = CHECKS.run(
    capture.extent ? narrowChoice(settings) : settings,
    evidence,
    findings,
  );
  const { standing: confirmed, accepted } = findings.sortOut(withdrawUnsettled(evidence, findings));
  const focus = questionOf(evidence)?.focus(evidence);
  const relevant = focus?.narrow(confirmed) ?? confirmed;
  const needWhole = capture.extent
    ? CHECKS.chosen(settings).filter(({ ofWholeFabric }) => ofWholeFabric)
    : [];
  if (capture.extent) findings.notLookedAt(beyondExtent(needWhole));
  else if (evidence.hosts !== undefined && relevant.length < confirmed.length) {
    findings.notLookedAt(`${counted(confirmed.length - relevant.length, "finding")} elsewhere in the fabric`);
  }
  const { unchecked, blindSpots } = findings;
  const diagnosis = {
    evidence,
    findings: relevant.sort(worstFirst),
    accepted: accepted.filter(({ finding }) => !focus || focus.narrow([finding]).length),
    idleAcceptances: findings.idle,
    checked,
    unchecked,
    skipped: skipped.filter((name) => !needWhole.includes(CHECKS.named(name)!)),
    blindSpots,
  };
  const why = whyInconclusive(evidence, checked, unchecked) ?? whyUnproved(diagnosis);
  return withPhysicalScope({ ...diagnosis, whyInconclusive: why }, CHECKS.all);
}

/** The checks that missed part of the fabric. A file may lack what a check needs, but a live fabric has it. */
export function incompleteChecks({ unchecked, evidence }: Diagnosis): string[] {
  const incomplete = unchecked.filter(({ check, isPartial }) =>
    isPartial || (evidence.live && CHECKS.named(check)!.isMain)
  );
  return [...new Set(incomplete.map(({ check }) => check))];
}
