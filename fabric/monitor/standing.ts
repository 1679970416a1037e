/** Findings that stand from one check to the next, each under a name that stays the same while its fault lasts. */
import type { Traits } from "../../diagnosis/kind.ts";
import { isFault, type Severity, worseOf } from "../../diagnosis/severity.ts";
import type { Diagnosis } from "../check/diagnose.ts";
import type { Finding } from "../check/finding.ts";
import { CHECKS } from "../check/list.ts";
import { countersOf, portCounters } from "../sources/port_counters.ts";
import {
  commonNode,
  type Places,
  placesOf,
  type Spot,
  spotsOf,
  subjectOf,
  whereOf,
} from "./finding_places.ts";

export interface StandingFinding {
  readonly check: string;
  readonly kind: string;
  readonly severity: Severity;
  /** The cable or the node, as the commands take it. */
  readonly where: string;
  readonly subject: string;
  readonly title: string;
  readonly action: string;
}

interface Entry extends StandingFinding {
  readonly traits: Traits;
  readonly spots: readonly Spot[];
}

/** One kind of fault at one place. Advice that becomes a fault is another matter. */
function keysOf(finding: Pick<Finding, "check" | "kind" | "severity">, spots: readonly Spot[]): string[] {
  return spots.map(({ key }) => `${finding.check} ${finding.kind} ${isFault(finding)} ${key}`);
}

/** Whether the check did not run, or saw none of the places. What is lost is rightly absent. */
function isOutOfSight(
  { check, traits, spots }: Entry,
  { checked, evidence: { capture, topology } }: Diagnosis,
): boolean {
  if (!checked.includes(check)) return true;
  const readsCounters = CHECKS.named(check)?.needs?.includes(portCounters);
  const isSeen = ({ guid, port }: Spot): boolean => {
    const node = guid === undefined ? topology.origin : topology.node(guid);
    if (!node || port === undefined) return node !== undefined;
    return readsCounters ? countersOf(capture).has(node.ports[port]!) : node.ports[port]?.isRead === true;
  };
  return !traits.isLoss && !spots.some(isSeen);
}

/** A finding may gather many faults. Gives the places of those that have no entry yet, if there are any. */
function newPlacesOf(finding: Finding, known: ReadonlySet<string>): Places | undefined {
  const isNew = (places: Partial<Places>): boolean =>
    !keysOf(finding, spotsOf(places)).some((key) => known.has(key));
  const places = placesOf(finding);
  if (isNew(places)) return places;
  const nodes = places.nodes.filter((node) => isNew({ nodes: [node] }));
  const isAboutNodes = places.nodes.length > 0 || commonNode(places) !== undefined;
  const links = isAboutNodes ? [] : places.links.filter((link) => isNew({ links: [link] }));
  return nodes.length + links.length > 0 ? { nodes, links } : undefined;
}

export class StandingFindings {
  #entries: Entry[] = [];

  get all(): readonly StandingFinding[] {
    return this.#entries;
  }

  /** Takes the findings of the checks that are named. What a check could not see is not taken for mended. */
  update(diagnosis: Diagnosis, checks: readonly string[]): void {
    const findings = diagnosis.findings.filter(({ check }) => checks.includes(check));
    const byKey = new Map(
      findings.flatMap((finding) => keysOf(finding, spotsOf(placesOf(finding))).map((key) => [key, finding])),
    );
    const lasting = this.#entries.flatMap((entry) => {
      const finding = keysOf(entry, entry.spots).map((key) => byKey.get(key)).find(Boolean);
      if (!finding) return !checks.includes(entry.check) || isOutOfSight(entry, diagnosis) ? entry : [];
      const worst = worseOf(entry.severity, finding.severity);
      return { ...entry, severity: worst, title: finding.title, action: finding.action };
    });
    const known = new Set(lasting.flatMap((entry) => keysOf(entry, entry.spots)));
    const fresh = findings.flatMap((finding) => {
      const { check, kind, traits, severity, title, action } = finding;
      const places = newPlacesOf(finding, known);
      if (!places) return [];
      const where = whereOf(places, diagnosis.evidence.names);
      return {
        check,
        kind,
        traits,
        severity,
        title,
        action,
        where,
        subject: subjectOf(places),
        spots: spotsOf(places),
      };
    });
    this.#entries = [...lasting, ...fresh];
  }
}
