/** Runs the checks on what a file or a sweep holds. */
import { InputError } from "../../base/errors.ts";
import { counted } from "../../base/text.ts";
import type { Capture } from "../capture/capture.ts";
import type { Check } from "./check.ts";
import {
  type CheckSettings,
  type Evidence,
  evidenceOf,
  isLocalPortDown,
  type LiveFacts,
} from "./evidence.ts";
import { type Finding, isFault, isPort, SEVERITIES } from "./finding.ts";
import { Findings, type Unchecked } from "./findings.ts";
import { jobOf } from "./job.ts";
import { CHECK_NAMES, CHECKS, IMPLICIT_CHECK } from "./list.ts";
import { withPhysicalScope } from "./physical_scope.ts";

/** All that comes out of the checks. */
export interface Diagnosis {
  readonly evidence: Evidence;
  /** Worst first. */
  readonly findings: readonly Finding[];
  /** The checks that ran, if only in part. */
  readonly checked: readonly string[];
  readonly unchecked: readonly Unchecked[];
  /** The checks that the operator left out. */
  readonly skipped: readonly string[];
  /** What else was not looked at. */
  readonly blindSpots: readonly string[];
  /** Why a lack of faults would be no all-clear. */
  readonly whyInconclusive?: string;
}

export type Verdict = "sound" | "faulty" | "inconclusive";

export function verdictOf({ findings, whyInconclusive }: Diagnosis): Verdict {
  if (findings.some(isFault)) return "faulty";
  return whyInconclusive === undefined ? "sound" : "inconclusive";
}

export function requireCheckName(name: string): string {
  if (CHECK_NAMES.includes(name)) return name;
  throw new InputError(`there is no check "${name}"; there are ${CHECK_NAMES.join(", ")}`);
}

/** The checks that the settings ask for, in order. */
export function chosenChecks({ only = [], skip = [] }: Pick<CheckSettings, "only" | "skip">): Check[] {
  [...only, ...skip].forEach(requireCheckName);
  const isChosen = ({ name }: Check): boolean =>
    (only.length === 0 || only.includes(name)) && !skip.includes(name);
  return CHECKS.filter((check) => check === IMPLICIT_CHECK || isChosen(check));
}

/** Takes out the findings that rest on what changed too late for another sweep. */
function withdrawUnsettled({ live }: Evidence, findings: Findings): Finding[] {
  const ports = live?.unrest.unsettled.flatMap(({ port }) => port.ends) ?? [];
  const wholeNodes = live?.unrest.unsettled.filter(({ kind }) => kind === "silent" || kind === "tables") ??
    [];
  const changed = new Set([...ports, ...wholeNodes.map(({ port }) => port.node)]);
  const isInDoubt = ({ check, subjects }: Finding): boolean =>
    check !== IMPLICIT_CHECK.name &&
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

function whyInconclusive(
  { topology, links, live }: Evidence,
  ran: readonly Check[],
  failed: readonly Check[],
): string | undefined {
  if (isLocalPortDown(topology)) return "the local port is down, so no fabric was seen";
  if (links.length === 0) return "no fabric was seen, only a node without links";
  if (ran.length === 0) return "no check could run";
  const main = live ? failed.filter(({ isMain }) => isMain).map(({ name }) => name) : [];
  return main.length ? `the main checks could not all run (${main.join(", ")})` : undefined;
}

export function diagnose(capture: Capture, settings: CheckSettings, live?: LiveFacts): Diagnosis {
  const evidence = evidenceOf(capture, settings, live);
  const findings = new Findings(capture.topology);
  const applies = (check: Check): boolean => check.applies?.(evidence) ?? true;
  const chosen = chosenChecks(settings).filter((check) =>
    applies(check) || settings.only?.includes(check.name)
  );
  if (!settings.baseline && !settings.plans?.length) {
    findings.notLookedAt("missing cables and nodes that break no pattern, which --baseline would show");
  }
  for (const check of chosen) {
    const lack = check.needs?.map((need) => need.whyMissing(capture)).find(Boolean);
    findings.begin(check);
    if (lack) findings.cannotRun(lack);
    else check.run(evidence, findings);
  }
  const confirmed = withdrawUnsettled(evidence, findings);
  const relevant = jobOf(evidence)?.focus.narrow(confirmed) ?? confirmed;
  if (relevant.length < confirmed.length) {
    findings.notLookedAt(`${counted(confirmed.length - relevant.length, "finding")} elsewhere in the fabric`);
  }
  const { unchecked, blindSpots } = findings;
  const hasFailed = ({ name }: Check): boolean =>
    unchecked.some(({ check, isPartial }) => check === name && !isPartial);
  const ran = chosen.filter((check) => check !== IMPLICIT_CHECK && !hasFailed(check));
  return withPhysicalScope({
    evidence,
    findings: relevant.sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity)),
    checked: ran.map(({ name }) => name),
    unchecked,
    skipped: CHECKS.filter((check) => !chosen.includes(check) && applies(check)).map(({ name }) => name),
    blindSpots,
    whyInconclusive: whyInconclusive(evidence, ran, chosen.filter(hasFailed)),
  });
}

/** The checks that missed part of the fabric. A file may lack what a check needs, but a live fabric has it. */
export function incompleteChecks({ unchecked, evidence }: Diagnosis): string[] {
  const isMain = (name: string): boolean => CHECKS.some((check) => check.name === name && check.isMain);
  const incomplete = unchecked.filter(({ check, isPartial }) =>
    isPartial || (evidence.live && isMain(check))
  );
  return [...new Set(incomplete.map(({ check }) => check))];
}
