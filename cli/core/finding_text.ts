/** A fabric's findings for people. */
import { distinct } from "../../base/collections.ts";
import { sortedHostlist } from "../../base/lists.ts";
import { counted, printable } from "../../base/text.ts";
import type { Unchecked } from "../../diagnosis/findings.ts";
import type { Diagnosis } from "../../fabric/check/diagnose.ts";
import { endText, type Finding, type Link, nodesAt } from "../../fabric/check/finding.ts";
import { CHECKS } from "../../fabric/check/list.ts";
import { jobText, notLookedAt, scopeText } from "../../fabric/check/scope.ts";
import { isHost } from "../../fabric/topology/roles.ts";
import type { NameMap } from "../../fabric/naming/name_map.ts";
import { omissionLines, writeFinding } from "./diagnosis_text.ts";
import type { Output } from "./output.ts";
import { siteText, soakText } from "../../fabric/check/signoff/wording.ts";

/** Without `-v`: so many links or nodes of one finding, and so many findings of one kind. */
const PLACES = 10;
const FINDINGS = 5;
const LONGEST_HOSTLIST = 300;

function linkLines({ from, to, note }: Link, names: NameMap): string[] {
  const ends = to ? `${endText(from, names)} <-> ${endText(to, names)}` : endText(from, names);
  return note ? [ends, `  ${note}`] : [ends];
}

/** The hosts that a finding is about, in the form that Slurm and clush take. */
function hostsLine({ links, nodes }: Finding, names: NameMap, isVerbose: boolean): string[] {
  const adapters = [...nodes, ...links.flatMap(nodesAt)].filter(isHost);
  const hosts = distinct(adapters.flatMap((node) => names.host(node) ?? []));
  const list = sortedHostlist(hosts);
  const isWorthIt = adapters.length > PLACES && hosts.length > 1 &&
    (isVerbose || list.length <= LONGEST_HOSTLIST);
  return isWorthIt ? [`${counted(hosts.length, "host")}: ${list}`] : [];
}

function placeLines(finding: Finding, names: NameMap, isVerbose: boolean): string[] {
  const { traits, links, nodes } = finding;
  // The hosts in a tree are not at fault, and its evidence says what part each has.
  const hosts = finding.traits.isNamedBy === "root" ? [] : hostsLine(finding, names, isVerbose);
  const isWhole = isVerbose || traits.isCycle;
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
  ];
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
    for (const finding of shown) writeFinding(out, finding, placeLines(finding, names, isVerbose));
    const rest = alike.length - shown.length;
    if (rest) out.line(`And ${rest} more of the kind ${alike[0].kind} (-v lists them).\n`);
  }
}

/** A topology file lacks what most checks need, which takes one line to say. */
function brieflyUnchecked({ unchecked, evidence }: Diagnosis): readonly Unchecked[] {
  const { capture } = evidence;
  const isOnlyTopology = !capture.parts?.length && (capture.isFromText || !capture.takenAt);
  const reason = "the file holds too little for them; a snapshot holds it all";
  const lacks = ({ check }: Unchecked): boolean =>
    CHECKS.whyUnable(CHECKS.named(check)!, evidence) !== undefined;
  return unchecked.map((entry) => isOnlyTopology && lacks(entry) ? { ...entry, reason } : entry);
}

/** What was examined, and what was not. */
export function scopeLines(diagnosis: Diagnosis, isVerbose: boolean): string[] {
  const unchecked = isVerbose ? diagnosis.unchecked : brieflyUnchecked(diagnosis);
  const examined = [scopeText(diagnosis), jobText(diagnosis), siteText(diagnosis), soakText(diagnosis)]
    .flatMap((text) => text ? printable(text) : []);
  return [...examined, ...omissionLines(unchecked, notLookedAt(diagnosis))];
}
