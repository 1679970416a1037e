/** Sets aside the faults that the site has accepted, so that they hide nothing that is worse or other. */
import { distinct, memoized } from "../../../base/collections.ts";
import { InputError } from "../../../base/errors.ts";
import { expandHostlist, shortList } from "../../../base/lists.ts";
import { isFault } from "../../../diagnosis/severity.ts";
import { portKey } from "../../history/port_key.ts";
import { type Target, TargetResolver } from "../../naming/targets.ts";
import { foldName } from "../../topology/description.ts";
import type { FabricNode } from "../../topology/topology.ts";
import type { Evidence } from "../evidence.ts";
import {
  type End,
  endsOf,
  type Finding,
  isPort,
  type Link,
  type Measurement,
  ownerOf,
  type Subject,
} from "../finding.ts";
import { type Effect, Findings } from "../findings.ts";
import { type Acceptance, hasEnded } from "./acceptance.ts";

export interface AcceptedFault {
  readonly finding: Finding;
  /** Several, where the finding gathers several places. */
  readonly acceptances: readonly Acceptance[];
}

/** What one acceptance names, in the fabric or in its baseline. */
class Named {
  readonly #ports = new Set<string>();
  readonly #nodes = new Set<bigint>();
  /** For what only a plan or an expectation has. */
  readonly #absent: ReadonlySet<string>;

  constructor(readonly acceptance: Acceptance, resolvers: readonly TargetResolver[]) {
    // The exporter writes a cable with both its ends.
    const texts = acceptance.where.split(" - ");
    this.#absent = new Set(
      texts.flatMap((text) => [text, ...orNone(() => expandHostlist(text))]).map(foldName),
    );
    for (const resolver of resolvers) {
      for (const text of texts) {
        for (const target of orNone(() => resolver.some(text).found)) this.#add(target);
      }
    }
  }

  /** A switch or a host does not stand for its cables, of which another may fail tomorrow. An only cable is its own. */
  #add({ nodes, port }: Target): void {
    const linked = nodes.flatMap(({ externalPorts }) => externalPorts).filter(({ peer }) => peer);
    const sockets = distinct(linked.map(({ planes }) => planes[0]));
    const only = !nodes[0].isSwitch && sockets.length === 1 ? sockets[0] : undefined;
    for (const plane of (port ?? only)?.planes ?? []) this.#ports.add(portKey(plane));
    if (!port || !port.node.isSwitch) { for (const { guid } of nodes) this.#nodes.add(guid); }
  }

  hasNode({ guid }: FabricNode): boolean {
    return this.#nodes.has(guid);
  }

  #hasEnd(end: End): boolean {
    if (isPort(end)) return this.#ports.has(portKey(end));
    return this.#absent.has(foldName([end.name, end.label ?? end.port].filter(Boolean).join("/")));
  }

  /** The links of a node that the finding is about go with the node. */
  hasLink(link: Link, { nodes }: Finding): boolean {
    const isWithNode = (end: End): boolean =>
      nodes.some((node) => node === ownerOf(end) && this.hasNode(node));
    const isOfLostSwitch = (end: End): boolean =>
      !isPort(end) && !end.owner && this.#absent.has(foldName(end.name));
    return endsOf(link).some((end) => this.#hasEnd(end) || isWithNode(end) || isOfLostSwitch(end));
  }

  /** An adapter that is named beside its link goes with the link. */
  covers(place: Link | FabricNode, finding: Finding): boolean {
    if ("from" in place) return this.hasLink(place, finding);
    return this.hasNode(place) ||
      finding.links.some((link) =>
        endsOf(link).some((end) => ownerOf(end) === place) && this.hasLink(link, finding)
      );
  }
}

/** A name that the fabric lacks, or that is ambiguous, accepts nothing. */
function orNone<T>(find: () => T[]): T[] {
  try {
    return find();
  } catch (error) {
    if (error instanceof InputError) return [];
    throw error;
  }
}

/** Whether it is one of the figures that make the fault. One that only counts the places says nothing more. */
function isAmiss({ value, limit, isCeiling, where }: Measurement, placeCount: number): boolean {
  if (limit === undefined) return where !== undefined || value > placeCount;
  return isCeiling || typeof value === "bigint" ? value > limit : value !== limit;
}

function isWithin({ name, value, limit = -Infinity }: Measurement, { figures }: Acceptance): boolean {
  const worst = figures.get(name.toLowerCase());
  return worst !== undefined && (value < limit ? value >= worst : value <= worst);
}

function isAt({ where }: Measurement, place: Link | FabricNode): boolean {
  return "from" in place ? endsOf(place).some((end) => end === where) : place === where;
}

/** The acceptances that name a place of a finding and, if they do not hold, why. */
interface Ruling {
  readonly acceptances: readonly Acceptance[];
  refusal?: string;
}

function figuresRefusal(
  finding: Finding,
  byPlace: ReadonlyMap<Link | FabricNode, Acceptance[]>,
): string | undefined {
  const beyond = finding.measurements.filter((figure) => {
    if (!isAmiss(figure, byPlace.size)) return false;
    const own = [...byPlace].filter(([place]) => isAt(figure, place));
    return !(own.length ? own : [...byPlace]).some(([, acceptances]) =>
      acceptances.some((one) => isWithin(figure, one))
    );
  });
  if (beyond.length === 0) return undefined;
  const worst = Array.from(Map.groupBy(beyond, ({ name }) => name), ([name, alike]) => {
    const values = alike.map(({ value }) => Number(value)).sort((a, b) => a - b);
    return `${name} ${values.at(alike[0].value < (alike[0].limit ?? -Infinity) ? 0 : -1)}`;
  });
  const stated = [...byPlace.values()].flat().some(({ figures }) =>
    beyond.some(({ name }) => figures.has(name.toLowerCase()))
  );
  return stated
    ? `it has got worse, and now has ${worst.join(", ")}`
    : `the line must say how bad it may be, as in "with ${worst.join(", ")}"`;
}

function rulingOn(finding: Finding, all: readonly Named[]): Ruling | undefined {
  const ofKind = all.filter(({ acceptance }) => acceptance.kinds.includes(finding.kind));
  if (ofKind.length === 0) return undefined;
  const naming = [...finding.nodes, ...finding.links].map((place) =>
    [
      place,
      ofKind.filter((named) => named.covers(place, finding)).map(({ acceptance }) => acceptance),
    ] as const
  );
  const acceptances = distinct(naming.flatMap(([, own]) => own));
  if (acceptances.length === 0) return undefined;
  const others = naming.filter(([, own]) => own.length === 0).length;
  if (others) {
    return {
      acceptances,
      refusal: `it is also at places that are not accepted (${others} of ${naming.length})`,
    };
  }
  const current = new Map(naming.map(([place, own]) => [place, own.filter((one) => !hasEnded(one))]));
  if ([...current.values()].some(({ length }) => length === 0)) {
    return { acceptances, refusal: `its acceptance ended on ${acceptances.find(hasEnded)!.until}` };
  }
  return {
    acceptances: acceptances.filter((one) => !hasEnded(one)),
    refusal: figuresRefusal(finding, current),
  };
}

/** Findings of which an accepted one is the cause of nothing but the emptiness of its ports. */
export class SiteFindings extends Findings {
  readonly #rulingOn: (finding: Finding) => Ruling | undefined;

  constructor(readonly evidence: Evidence) {
    super(evidence.topology);
    const { topology, baseline, names, acceptances = [] } = evidence;
    const views = acceptances.length ? [topology, ...baseline ? [baseline.topology] : []] : [];
    const resolvers = views.map((view) => new TargetResolver(view, names));
    const named = acceptances.map((acceptance) => new Named(acceptance, resolvers));
    this.#rulingOn = memoized((finding: Finding) => rulingOn(finding, named));
  }

  #isAccepted(finding: Finding): boolean {
    const ruling = this.#rulingOn(finding);
    return ruling !== undefined && ruling.refusal === undefined;
  }

  override explain(finding: Finding, subjects: readonly Subject[]): void {
    const isEmpty = (subject: Subject): boolean => isPort(subject) && !subject.peer;
    super.explain(finding, this.#isAccepted(finding) ? subjects.filter(isEmpty) : subjects);
  }

  override absorb(cause: Finding, effect: Effect): void {
    const { severity = "advice", measurements = [] } = effect;
    const ruling = this.#rulingOn(cause);
    // A warning without figures only says the same again, as a plan does of a lost cable.
    const isFurtherFault = severity === "critical" || (severity === "warning" && measurements.length > 0);
    if (ruling && isFurtherFault) {
      ruling.refusal ??= `the ${this.check} check finds more harm there`;
    }
    super.absorb(cause, effect);
  }

  /** Parts the accepted faults from the findings that stand, which learn why an acceptance does not hold. */
  sortOut(findings: readonly Finding[]): { standing: Finding[]; accepted: AcceptedFault[] } {
    const standing: Finding[] = [];
    const accepted: AcceptedFault[] = [];
    for (const finding of findings) {
      const ruling = isFault(finding) ? this.#rulingOn(finding) : undefined;
      const isTooSevere = finding.severity === "critical" &&
        !ruling?.acceptances.every(({ isCritical }) => isCritical);
      const refusal = ruling?.refusal ??
        (isTooSevere && 'it is critical, and the line does not start with "critical"');
      if (ruling && !refusal) accepted.push({ finding, acceptances: ruling.acceptances });
      else standing.push(finding);
      if (ruling && refusal) {
        finding.evidence.push(
          `Not accepted by ${shortList(ruling.acceptances.map(({ line }) => line))}: ${refusal}.`,
        );
      }
    }
    return { standing, accepted };
  }

  /** The acceptances that no fault was found for. */
  get idle(): Acceptance[] {
    const used = new Set(
      this.all.filter(isFault).flatMap((finding) => this.#rulingOn(finding)?.acceptances ?? []),
    );
    return this.evidence.acceptances?.filter((acceptance) => !used.has(acceptance)) ?? [];
  }
}
