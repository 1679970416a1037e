/** What an earlier view of the fabric had, and this one lacks. */
import { distinct } from "../../../base/collections.ts";
import { counted } from "../../../base/text.ts";
import type { Severity } from "../../../diagnosis/severity.ts";
import { has, PORT_STATES } from "../../capture/capture.ts";
import { nodesText, statesText } from "../../naming/describe.ts";
import type { FabricDiff } from "../../topology/diff.ts";
import { isAggregationNode } from "../../topology/roles.ts";
import { isInternal } from "../../topology/internal_links.ts";
import type { FabricNode, FabricPort } from "../../topology/topology.ts";
import type { Evidence } from "../evidence.ts";
import type { Finding, Link } from "../finding.ts";
import type { Findings } from "../findings.ts";
import { byCommonCause, bySuspect, fewOrAll, type LinkGroup } from "../grouping.ts";
import { draftOf, type Reference } from "./discrepancy.ts";
import { LOST_LINK, LOST_NODE, MOVED_LINK, REPLACED_NODE } from "./kinds.ts";

/** An earlier view of the fabric, as a reference. */
export interface EarlierView extends Reference {
  /** As in "Gone since the baseline". */
  readonly since: string;
  /** Hosts are switched off all the time, which is a fault only against a baseline. */
  readonly lostHost: Severity;
}

export const LOSSES: Reference = {
  kinds: {
    missingCable: LOST_LINK,
    missingSwitch: LOST_NODE,
    missingHost: LOST_NODE,
    replacedNode: REPLACED_NODE,
    misplacedCable: MOVED_LINK,
  },
  gone: "lost",
};

/** So many separate hosts are still told one by one. */
const FEW_HOSTS = 8;

export class Losses {
  constructor(readonly evidence: Evidence, readonly findings: Findings, readonly view: EarlierView) {}

  /** A lost switch takes its links and its hosts along: they are one loss. */
  report({ lost, lostNodes }: FabricDiff): void {
    const hosts: LinkGroup[] = [];
    const lone: FabricPort[] = [];
    for (const { links, nodes } of byCommonCause(lost, lostNodes, this.evidence.names)) {
      const ends = links.flatMap((link) => this.endsNow(link));
      const cause = ends.map((end) => end.peer ? undefined : this.findings.causeAt(end)).find(Boolean);
      if (cause) this.#addTo(cause, links, nodes);
      else if (nodes.some(({ isSwitch }) => isSwitch)) this.#reportNodes(links, nodes);
      else if (nodes.length) hosts.push({ links, nodes });
      else lone.push(...links);
    }
    for (const group of fewOrAll(hosts, FEW_HOSTS)) {
      this.#reportNodes(group.flatMap(({ links }) => links), group.flatMap(({ nodes }) => nodes));
    }
    this.#reportLinks(lone);
  }

  /** The ends of an earlier link, as they are now. */
  endsNow(link: FabricPort): FabricPort[] {
    return link.ends.flatMap((end) => this.evidence.topology.counterpart(end) ?? []);
  }

  #linkOf(link: FabricPort): Link {
    const { capture, names } = this.evidence;
    const now = this.endsNow(link).flatMap((end) => {
      if (end.peer) return `leads to ${names.place(end.peer.node, end.peer.number)}`;
      return has(capture, PORT_STATES) ? statesText(end) : [];
    });
    return { from: link, to: link.peer, note: now.length ? `now ${distinct(now).join(" and ")}` : undefined };
  }

  #addTo(cause: Finding, links: readonly FabricPort[], nodes: readonly FabricNode[]): void {
    const { since } = this.view;
    const unnamed = nodes.filter((node) => !cause.nodes.some(({ guid }) => guid === node.guid));
    const evidence: string[] = [];
    if (unnamed.length) evidence.push(`Unreachable ${since}: ${nodesText(unnamed, this.evidence.names)}.`);
    if (nodes.length === 0) {
      evidence.push(`Gone ${since}: the link ${this.evidence.names.between(links[0])}.`);
    }
    this.findings.absorb(cause, { evidence });
    this.findings.explain(cause, links.flatMap((link) => this.endsNow(link)));
  }

  #reportLinks(links: readonly FabricPort[]): void {
    const { names } = this.evidence;
    for (const { node, items } of bySuspect(links.map((port) => ({ port })))) {
      const [{ port }] = items;
      this.findings.report(draftOf({
        form: "missingCable",
        subject: node
          ? `${items.length} links of switch ${names.node(node)}`
          : `The ${isInternal(port) ? "internal " : ""}link ${names.between(port)}`,
        isPlural: node !== undefined,
        links: items.map(({ port }) => this.#linkOf(port)),
        evidence: [`It has gone ${this.view.since}, and the nodes at both ends are still there.`],
        explains: items.flatMap(({ port }) => this.endsNow(port)),
      }, this.view));
    }
  }

  #subjectOf(nodes: readonly FabricNode[]): string {
    const { names } = this.evidence;
    const [first] = nodes;
    if (first.isSwitch) return nodes.length > 1 ? `${nodes.length} switches` : `Switch ${names.node(first)}`;
    if (nodes.length === 1) return names.node(first);
    const [host, ...others] = distinct(nodes.map((node) => names.host(node)));
    return `${nodes.length} ${host && others.length === 0 ? `adapters of ${host}` : "nodes"}`;
  }

  #reportNodes(links: readonly FabricPort[], missing: readonly FabricNode[]): void {
    // Only the links that led to the part that is missing can be looked at.
    const edge = links.filter((link) => this.endsNow(link).length);
    const ends = edge.flatMap((link) => this.endsNow(link));
    const switches = missing.filter(({ isSwitch }) => isSwitch);
    const nodes = switches.length ? switches : missing;
    const along = missing.filter((node) => !nodes.includes(node) && !isAggregationNode(node));
    const isReplaced = ends.length > 0 && ends.every(({ peer }) => peer);
    const lost = switches.length ? "missingSwitch" : "missingHost";
    const evidence = [`Gone ${this.view.since}: ${counted(links.length, "link")}.`];
    if (along.length) {
      evidence.push(`No longer reachable behind it: ${nodesText(along, this.evidence.names)}.`);
    }
    const finding = this.findings.report(draftOf({
      form: isReplaced ? "replacedNode" : lost,
      ...switches.length === 0 && { severity: this.view.lostHost },
      subject: this.#subjectOf(nodes),
      isPlural: nodes.length > 1,
      links: edge.map((link) => this.#linkOf(link)),
      nodes,
      evidence,
      measurements: [{ name: "lostLinks", value: links.length }],
    }, this.view));
    this.findings.explain(finding, ends);
  }
}
