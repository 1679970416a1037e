/** Collects what the checks find, so that one cause becomes one finding. */
import { distinct } from "../../base/collections.ts";
import type { BaseDraft } from "../../diagnosis/finding.ts";
import { BaseFindings } from "../../diagnosis/findings.ts";
import { isFault, type Severity, worseOf } from "../../diagnosis/severity.ts";
import type { FabricNode, FabricPort, Topology } from "../topology/topology.ts";
import type { TreeWithHosts } from "./congestion/tree.ts";
import {
  type End,
  endsOf,
  type Finding,
  isPort,
  type Link,
  type Measurement,
  type Subject,
} from "./finding.ts";

/** A link of this fabric, by one end. */
export interface NotedLink {
  readonly port: FabricPort;
  readonly note?: string;
}

/** Where a node is plugged in, which is all that tells twins apart. */
export function whereabouts(node: FabricNode): NotedLink[] {
  const cabled = node.externalPorts.flatMap(({ peer }) => peer ? { port: peer } : []);
  return node.isSwitch ? cabled.slice(0, 1) : cabled;
}

export interface Draft extends BaseDraft<End | FabricNode> {
  readonly links?: readonly (NotedLink | Link)[];
  readonly nodes?: readonly FabricNode[];
  /** The links, each by either end, and the nodes, about which later checks need not speak. Advice explains nothing. */
  readonly explains?: readonly Subject[];
  /** What it rests on besides its links and nodes, to be read again before it is believed. */
  readonly restsOn?: readonly Subject[];
  readonly trees?: readonly TreeWithHosts[];
}

/** An effect that a later check adds to the finding of its cause. */
export interface Effect {
  readonly severity?: Severity;
  readonly evidence: readonly string[];
  readonly measurements?: readonly Measurement[];
}

/** A finding with more lines of evidence than this takes no more. */
const MAX_EVIDENCE = 12;

function linkOf(place: NotedLink | Link): Link {
  return "from" in place ? place : { from: place.port, to: place.port.peer, note: place.note };
}

export class Findings extends BaseFindings<Finding> {
  readonly #causes = new Map<Subject, Finding>();
  readonly #nodes: ReadonlySet<FabricNode>;

  constructor(readonly topology: Topology) {
    super();
    this.#nodes = new Set(topology.nodes);
  }

  report({ explains = [], restsOn = [], trees, ...draft }: Draft): Finding {
    const links = draft.links?.map(linkOf) ?? [];
    const nodes = draft.nodes ?? [];
    const ports = links.flatMap(endsOf).filter(isPort);
    const finding = {
      ...this.fromDraft(draft),
      links,
      nodes,
      ...trees && { trees },
      subjects: distinct([...ports, ...nodes, ...restsOn].flatMap((subject) => this.present(subject) ?? [])),
    };
    this.all.push(finding);
    if (isFault(finding)) this.explain(finding, explains);
    return finding;
  }

  /** Makes a finding the cause of what later checks see at these places. */
  explain(finding: Finding, subjects: readonly Subject[]): void {
    for (const subject of subjects) if (!this.#causes.has(subject)) this.#causes.set(subject, finding);
  }

  /** Adds an effect, such as a tree of congestion, to its cause, which takes the worse of the two severities. */
  absorb(
    cause: Finding,
    { severity = "advice", evidence, measurements = [], tree }: Effect & { readonly tree?: TreeWithHosts },
  ): void {
    const isWorse = worseOf(cause.severity, severity) !== cause.severity;
    if (isWorse) cause.severity = severity;
    const news = evidence.filter((line) => !cause.evidence.includes(line));
    const isFirstTree = tree !== undefined && !cause.trees;
    if (isWorse || isFirstTree || cause.evidence.length < MAX_EVIDENCE) cause.evidence.push(...news);
    if (tree) cause.trees = [...cause.trees ?? [], tree];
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

  /** This fabric's own port or node for one that may be of another view, such as the baseline. */
  present(subject: Subject): Subject | undefined {
    if (this.#nodes.has(isPort(subject) ? subject.node : subject)) return subject;
    return isPort(subject) ? this.topology.counterpart(subject) : this.topology.node(subject.guid);
  }
}
