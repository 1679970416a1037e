/** Findings that stand from one check to the next, each under a name that stays the same while its fault lasts. */
import type { Traits } from "../../diagnosis/kind.ts";
import { isFault, type Severity, worseOf } from "../../diagnosis/severity.ts";
import type { Diagnosis } from "../check/diagnose.ts";
import type { Finding } from "../check/finding.ts";
import { CHECKS } from "../check/list.ts";
import { countersOf, portCounters } from "../sources/port_counters.ts";
import {
  type Affected,
  affectedBy,
  type Anchor,
  anchorsOf,
  commonNode,
  subjectOf,
  whereOf,
} from "./affected.ts";

export interface StandingFinding {
  readonly check: string;
  readonly kind: string;
  readonly severity: Severity;
  /** The cable or the node, as the commands take it. */
  readonly where: string;
  readonly subject: ReturnType<typeof subjectOf>;
  readonly title: string;
  readonly action: string;
}

interface Entry extends StandingFinding {
  readonly traits: Traits;
  readonly anchors: readonly Anchor[];
}

/** One kind of fault at one port or node. Advice that becomes a fault is another matter. */
function keysOf(finding: Pick<Finding, "check" | "kind" | "severity">, anchors: readonly Anchor[]): string[] {
  return anchors.map(({ key }) => `${finding.check} ${finding.kind} ${isFault(finding)} ${key}`);
}

/** Whether the check did not run, or saw none of its ports and nodes. What is lost is rightly absent. */
function isOutOfSight(
  { check, traits, anchors }: Entry,
  { checked, evidence: { capture, topology } }: Diagnosis,
): boolean {
  if (!checked.includes(check)) return true;
  const readsCounters = CHECKS.named(check)?.needs?.includes(portCounters);
  const isSeen = ({ guid, port }: Anchor): boolean => {
    const node = guid === undefined ? topology.origin : topology.node(guid);
    if (!node || port === undefined) return node !== undefined;
    return readsCounters ? countersOf(capture).has(node.ports[port]!) : node.ports[port]?.isRead === true;
  };
  return !traits.isLoss && !anchors.some(isSeen);
}

/** A finding may gather many faults. Gives the links and nodes of those that have no entry yet, if there are any. */
function newlyAffectedBy(finding: Finding, known: ReadonlySet<string>): Affected | undefined {
  const isNew = (affected: Partial<Affected>): boolean =>
    !keysOf(finding, anchorsOf(affected)).some((key) => known.has(key));
  const affected = affectedBy(finding);
  if (isNew(affected)) return affected;
  const nodes = affected.nodes.filter((node) => isNew({ nodes: [node] }));
  const isAboutNodes = affected.nodes.length > 0 || commonNode(affected) !== undefined;
  const links = isAboutNodes ? [] : affected.links.filter((link) => isNew({ links: [link] }));
  return nodes.length + links.length > 0 ? { nodes, links } : undefined;
}

export class StandingFindings {
  #entries: Entry[] = [];

  get all(): readonly StandingFinding[] {
    return this.#entries;
  }

  /** Takes the findings of the checks that are named. What a check could not see is not taken to be repaired. */
  update(diagnosis: Diagnosis, checks: readonly string[]): void {
    const findings = diagnosis.findings.filter(({ check }) => checks.includes(check));
    const byKey = new Map(
      findings.flatMap((finding) =>
        keysOf(finding, anchorsOf(affectedBy(finding))).map((key) => [key, finding])
      ),
    );
    const lasting = this.#entries.flatMap((entry) => {
      const finding = keysOf(entry, entry.anchors).map((key) => byKey.get(key)).find(Boolean);
      if (!finding) return !checks.includes(entry.check) || isOutOfSight(entry, diagnosis) ? entry : [];
      const worst = worseOf(entry.severity, finding.severity);
      return { ...entry, severity: worst, title: finding.title, action: finding.action };
    });
    const known = new Set(lasting.flatMap((entry) => keysOf(entry, entry.anchors)));
    const fresh = findings.flatMap((finding) => {
      const { check, kind, traits, severity, title, action } = finding;
      const affected = newlyAffectedBy(finding, known);
      if (!affected) return [];
      const where = whereOf(affected, diagnosis.evidence.names);
      return {
        check,
        kind,
        traits,
        severity,
        title,
        action,
        where,
        subject: subjectOf(affected),
        anchors: anchorsOf(affected),
      };
    });
    this.#entries = [...lasting, ...fresh];
  }
}
