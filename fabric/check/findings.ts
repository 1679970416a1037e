/** Collects what the checks find, so that one cause becomes one finding. */
import { distinct } from "../../base/collections.ts";
import type { FabricNode, FabricPort, Topology } from "../topology/topology.ts";
import type { Check } from "./check.ts";
import {
  endsOf,
  type Finding,
  isFault,
  isPort,
  type Link,
  type Measurement,
  SEVERITIES,
  type Severity,
  type Subject,
} from "./finding.ts";

/** A link of this fabric, by one end. */
export interface Place {
  readonly port: FabricPort;
  readonly note?: string;
}

/** Where a node is plugged in, which is all that tells twins apart. */
export function whereabouts(node: FabricNode): Place[] {
  const cabled = node.externalPorts.flatMap(({ peer }) => peer ? { port: peer } : []);
  return node.isSwitch ? cabled.slice(0, 1) : cabled;
}

/** A finding as its check writes it. */
export interface Draft {
  readonly kind: string;
  readonly severity: Severity;
  readonly title: string;
  readonly links?: readonly (Place | Link)[];
  readonly nodes?: readonly FabricNode[];
  readonly evidence: readonly string[];
  readonly measurements?: readonly Measurement[];
  readonly action: string;
  readonly commands?: readonly string[];
  /** The links, each by either end, and the nodes, about which later checks need not speak. Advice explains nothing. */
  readonly explains?: readonly Subject[];
  /** What it rests on besides its links and nodes, to be read again before it is believed. */
  readonly restsOn?: readonly Subject[];
}

/** An effect that a later check adds to the finding of its cause. */
export interface Effect {
  readonly severity?: Severity;
  readonly evidence: readonly string[];
  readonly measurements?: readonly Measurement[];
}

/** A check that could not run, or could not see everything. */
export interface Unchecked {
  readonly check: string;
  readonly reason: string;
  /** It ran on the rest of the fabric. */
  readonly isPartial: boolean;
}

/** A finding with more lines of evidence than this takes no more. */
const MAX_EVIDENCE = 12;

function linkOf(place: Place | Link): Link {
  return "from" in place ? place : { from: place.port, to: place.port.peer, note: place.note };
}

export class Findings {
  readonly all: Finding[] = [];
  readonly unchecked: Unchecked[] = [];
  /** What was not looked at, by design or for want of an option. */
  readonly blindSpots: string[] = [];
  readonly #causes = new Map<Subject, Finding>();
  readonly #nodes: ReadonlySet<FabricNode>;
  #check!: Check;

  constructor(readonly topology: Topology) {
    this.#nodes = new Set(topology.nodes);
  }

  /** What is reported from now on belongs to this check. */
  begin(check: Check): void {
    this.#check = check;
  }

  report({ explains = [], restsOn = [], ...draft }: Draft): Finding {
    const links = draft.links?.map(linkOf) ?? [];
    const nodes = draft.nodes ?? [];
    const ports = links.flatMap(endsOf).filter(isPort);
    const finding = {
      ...draft,
      check: this.#check.name,
      links,
      nodes,
      evidence: [...draft.evidence],
      measurements: [...draft.measurements ?? []],
      commands: draft.commands ?? [],
      subjects: distinct([...ports, ...nodes, ...restsOn].flatMap((subject) => this.present(subject) ?? [])),
      upsetsRoutes: this.#check.upsetsRoutes === true,
    };
    this.all.push(finding);
    if (isFault(finding)) this.explain(finding, explains);
    return finding;
  }

  /** Makes a finding the cause of what later checks see at these places. */
  explain(finding: Finding, subjects: readonly Subject[]): void {
    for (const subject of subjects) if (!this.#causes.has(subject)) this.#causes.set(subject, finding);
  }

  /** Adds an effect to its cause, which takes the worse of the two severities. */
  absorb(cause: Finding, { severity = "advice", evidence, measurements = [] }: Effect): void {
    const isWorse = SEVERITIES.indexOf(severity) < SEVERITIES.indexOf(cause.severity);
    if (isWorse) cause.severity = severity;
    const news = evidence.filter((line) => !cause.evidence.includes(line));
    if (isWorse || cause.evidence.length < MAX_EVIDENCE) cause.evidence.push(...news);
    if (news.length) cause.measurements.push(...measurements);
  }

  /** The fault already found in this port's link, or in a node at either end. */
  causeAt(port: FabricPort): Finding | undefined {
    const causes = this.#causes;
    const { node, peer = port } = port;
    return causes.get(port) ?? causes.get(peer) ?? causes.get(node) ?? causes.get(peer.node);
  }

  causeIn(node: FabricNode): Finding | undefined {
    return this.#causes.get(node);
  }

  cannotRun(reason: string): void {
    this.unchecked.push({ check: this.#check.name, reason, isPartial: false });
  }

  /** The check ran, but a part of the fabric did not answer. */
  missed(reason: string): void {
    this.unchecked.push({ check: this.#check.name, reason, isPartial: true });
  }

  /** `what` completes "Not looked at:". */
  notLookedAt(what: string): void {
    this.blindSpots.push(what);
  }

  /** This fabric's own port or node for one that may be of another view, such as the baseline. */
  present(subject: Subject): Subject | undefined {
    if (this.#nodes.has(isPort(subject) ? subject.node : subject)) return subject;
    return isPort(subject) ? this.topology.counterpart(subject) : this.topology.node(subject.guid);
  }
}
