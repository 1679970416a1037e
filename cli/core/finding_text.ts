/** Findings for people. */
import { distinct } from "../../base/collections.ts";
import { hostlist, sortedByName } from "../../base/lists.ts";
import { counted, printable } from "../../base/text.ts";
import type { Diagnosis } from "../../fabric/check/diagnose.ts";
import { endText, type Finding, type Link, nodesAt, type Severity } from "../../fabric/check/finding.ts";
import type { Unchecked } from "../../fabric/check/findings.ts";
import { CHECKS } from "../../fabric/check/list.ts";
import { jobText, notLookedAt, scopeText } from "../../fabric/check/scope.ts";
import { hostName, isHost } from "../../fabric/naming/hosts.ts";
import type { NameMap } from "../../fabric/naming/name_map.ts";
import { type Colors, colorsFor } from "./colors.ts";
import type { Output } from "./output.ts";

/** Without `-v`: so many links or nodes of one finding, and so many findings of one kind. */
const PLACES = 10;
const FINDINGS = 5;
const LONGEST_HOSTLIST = 300;
const COLORS: Record<Severity, keyof Colors> = { critical: "red", warning: "yellow", advice: "cyan" };

export function severityText(severity: Severity, colors: Colors): string {
  return colors[COLORS[severity]](severity.toUpperCase());
}

function linkLines({ from, to, note }: Link, names: NameMap): string[] {
  const ends = to ? `${endText(from, names)} <-> ${endText(to, names)}` : endText(from, names);
  return note ? [ends, `  ${note}`] : [ends];
}

/** The hosts that a finding is about, in the form that Slurm and clush take. */
function hostsLine({ links, nodes }: Finding, names: NameMap, isVerbose: boolean): string[] {
  const adapters = [...nodes, ...links.flatMap(nodesAt)].filter(isHost);
  const hosts = distinct(adapters.flatMap((node) => hostName(names.name(node)) ?? []));
  const list = hostlist(sortedByName(hosts, String));
  const isWorthIt = adapters.length > PLACES && hosts.length > 1 &&
    (isVerbose || list.length <= LONGEST_HOSTLIST);
  return isWorthIt ? [`${counted(hosts.length, "host")}: ${list}`] : [];
}

function findingLines(finding: Finding, names: NameMap, isVerbose: boolean): string[] {
  const { kind, links, nodes, evidence } = finding;
  const hosts = hostsLine(finding, names, isVerbose);
  // A cycle with links left out would be no cycle.
  const isWhole = isVerbose || kind === "credit-loop";
  const room = hosts.length ? FINDINGS : PLACES;
  const listed = <T>(items: readonly T[], linesOf: (item: T) => string[]): string[] => {
    if (isWhole || items.length <= room + 1) return items.flatMap(linesOf);
    return [...items.slice(0, room).flatMap(linesOf), `and ${items.length - room} more (-v lists them)`];
  };
  const linked = new Set(links.flatMap(nodesAt));
  return [
    ...hosts,
    ...listed(nodes.filter((node) => !linked.has(node)), (node) => [names.place(node)]),
    ...listed(links, (link) => linkLines(link, names)),
    ...evidence,
  ];
}

function writeFinding(out: Output, finding: Finding, names: NameMap, isVerbose: boolean): void {
  const { severity, check, title, action, commands } = finding;
  const colors = colorsFor(out);
  out.line(`${severityText(severity, colors)} [${check}] ${colors.bold(printable(title))}`);
  for (const line of findingLines(finding, names, isVerbose)) out.line(`  ${printable(line)}`);
  out.line(`  ${colors.bold("What to do:")} ${printable(action)}`);
  for (const command of commands) out.line(`    ${printable(command)}`);
  out.line();
}

/** A few findings of each kind, or all of them. */
export function writeFindings(
  out: Output,
  findings: readonly Finding[],
  names: NameMap,
  isVerbose: boolean,
): void {
  for (
    const alike of Map.groupBy(findings, ({ severity, check, kind }) => `${severity} ${check} ${kind}`)
      .values()
  ) {
    const shown = isVerbose || alike.length <= FINDINGS + 1 ? alike : alike.slice(0, FINDINGS);
    for (const finding of shown) writeFinding(out, finding, names, isVerbose);
    const rest = alike.length - shown.length;
    if (rest) out.line(`And ${rest} more of the kind ${alike[0].kind} (-v lists them).\n`);
  }
}

function uncheckedLines(unchecked: readonly Unchecked[]): string[] {
  const groups = Map.groupBy(unchecked, ({ reason, isPartial }) => `${isPartial} ${reason}`);
  return Array.from(groups.values(), (alike) => {
    const [{ reason, isPartial }] = alike;
    const checks = alike.map(({ check }) => check).join(", ");
    return `${isPartial ? "Checked in part" : "Could not run"}: ${checks}: ${reason}.`;
  });
}

/** A topology file lacks what most checks need, which takes one line to say. */
function brieflyUnchecked({ unchecked, evidence: { capture } }: Diagnosis): readonly Unchecked[] {
  const isOnlyTopology = !capture.parts?.length && !capture.takenAt;
  const reason = "the file holds too little for them; a snapshot holds it all";
  const lacks = ({ check }: Unchecked): boolean =>
    CHECKS.find(({ name }) => name === check)?.needs?.some((need) => need.whyMissing(capture)) ?? false;
  return unchecked.map((entry) => isOnlyTopology && lacks(entry) ? { ...entry, reason } : entry);
}

/** What was examined, and what was not. */
export function scopeLines(diagnosis: Diagnosis, isVerbose: boolean): string[] {
  const omissions = notLookedAt(diagnosis);
  const unchecked = isVerbose ? diagnosis.unchecked : brieflyUnchecked(diagnosis);
  const lines = [scopeText(diagnosis), jobText(diagnosis) ?? [], uncheckedLines(unchecked)].flat();
  if (omissions.length) lines.push(`Not looked at: ${omissions.join("; ")}.`);
  return lines.map(printable);
}
