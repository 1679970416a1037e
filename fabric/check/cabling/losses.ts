/** What an earlier view of the fabric had, and this one lacks. */
import { distinct } from "../../../base/collections.ts";
import { shortList } from "../../../base/lists.ts";
import { counted } from "../../../base/text.ts";
import type { Severity } from "../../../diagnosis/severity.ts";
import { has, PORT_STATES } from "../../capture/capture.ts";
import { statesText } from "../../naming/describe.ts";
import type { FabricDiff } from "../../topology/diff.ts";
import { hostName, isAggregationNode } from "../../naming/hosts.ts";
import type { FabricNode, FabricPort } from "../../topology/topology.ts";
import type { Evidence } from "../evidence.ts";
import type { Finding } from "../finding.ts";
import type { Findings, Place } from "../findings.ts";
import { byCommonCause, bySuspect, fewOrAll, type LinkGroup, suspectTitle } from "../grouping.ts";
import { linkAction } from "../remedies.ts";
import { LOST_LINK, LOST_NODE, REPLACED_NODE } from "./kinds.ts";

/** How to speak of the earlier view. */
export interface Then {
  /** As in "Gone since the baseline". */
  readonly since: string;
  /** What is added to a title, as in "is lost since the check began". */
  readonly titleEnd: string;
  /** Hosts are switched off all the time, which is a fault only against a baseline. */
  readonly lostHost: Severity;
  /** What to do if the change is meant, as a sentence that starts with a space; or nothing. */
  readonly ifMeant: string;
}

/** So many separate hosts are still told one by one. */
const FEW_HOSTS = 8;

export class Losses {
  constructor(readonly evidence: Evidence, readonly findings: Findings, readonly then: Then) {}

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

  #place(link: FabricPort): Place {
    const { capture, names } = this.evidence;
    const now = this.endsNow(link).flatMap((end) => {
      if (end.peer) return `leads to ${names.place(end.peer.node, end.peer.number)}`;
      return has(capture, PORT_STATES) ? statesText(end) : [];
    });
    return { port: link, note: now.length ? `now ${distinct(now).join(" and ")}` : undefined };
  }

  #nodesText(nodes: readonly FabricNode[]): string {
    return `${counted(nodes.length, "node")} (${
      shortList(nodes.map((node) => this.evidence.names.node(node)))
    })`;
  }

  #addTo(cause: Finding, links: readonly FabricPort[], nodes: readonly FabricNode[]): void {
    const { since } = this.then;
    const unnamed = nodes.filter((node) => !cause.nodes.some(({ guid }) => guid === node.guid));
    const evidence: string[] = [];
    if (unnamed.length) evidence.push(`Out of sight ${since}: ${this.#nodesText(unnamed)}.`);
    if (nodes.length === 0) {
      evidence.push(`Gone ${since}: the link ${this.evidence.names.between(links[0])}.`);
    }
    this.findings.absorb(cause, { evidence });
    this.findings.explain(cause, links.flatMap((link) => this.endsNow(link)));
  }

  #reportLinks(links: readonly FabricPort[]): void {
    const { titleEnd, since } = this.then;
    for (const suspects of bySuspect(links.map((link) => this.#place(link)))) {
      const { node, items } = suspects;
      this.findings.report({
        kind: LOST_LINK,
        severity: "warning",
        title: node
          ? `Switch ${this.evidence.names.node(node)} has lost ${items.length} links${titleEnd}`
          : suspectTitle(suspects, this.evidence.names, `is lost${titleEnd}`, ""),
        links: items,
        evidence: [`It has gone ${since}, and the nodes at both ends are still there.`],
        action: linkAction(
          items[0].port,
          "Reseat the cable at both ends, see that neither port is disabled, and then replace the cable.",
        ),
        explains: items.flatMap(({ port }) => this.endsNow(port)),
      });
    }
  }

  #reportNodes(links: readonly FabricPort[], missing: readonly FabricNode[]): void {
    const { since, titleEnd, lostHost, ifMeant } = this.then;
    // Only the links that led to the part that is missing can be looked at.
    const edge = links.filter((link) => this.endsNow(link).length);
    const ends = edge.flatMap((link) => this.endsNow(link));
    const switches = missing.filter(({ isSwitch }) => isSwitch);
    const nodes = switches.length ? switches : missing;
    const along = missing.filter((node) => !nodes.includes(node) && !isAggregationNode(node));
    const isReplaced = ends.length > 0 && ends.every(({ peer }) => peer);
    const verb = isReplaced ? "replaced" : "lost";
    const [one, many] = switches.length ? ["Switch ", "switches"] : ["", "nodes"];
    const hosts = distinct(nodes.map((node) => hostName(this.evidence.names.name(node))));
    const several = hosts.length === 1 && hosts[0] && switches.length === 0
      ? `adapters of ${hosts[0]}`
      : many;
    const subject = nodes.length > 1
      ? `${nodes.length} ${several} are`
      : `${one}${this.evidence.names.node(nodes[0])} is`;
    const lostSwitch = isReplaced ? "warning" : "critical";
    const evidence = [`Gone ${since}: ${counted(links.length, "link")}.`];
    if (along.length) evidence.push(`Out of sight behind: ${this.#nodesText(along)}.`);
    const finding = this.findings.report({
      kind: isReplaced ? REPLACED_NODE : LOST_NODE,
      severity: switches.length ? lostSwitch : lostHost,
      title: `${subject} ${verb}${titleEnd}`,
      links: edge.map((link) => this.#place(link)),
      nodes,
      evidence,
      measurements: [{ name: "lostLinks", value: links.length }],
      action:
        (isReplaced ? "See whether the replacement is meant." : "Check the power, and then the cables.") +
        ifMeant,
    });
    this.findings.explain(finding, ends);
  }
}
