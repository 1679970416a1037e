/** What has been lost, moved or slowed since a baseline. */
import { counted } from "../../../base/text.ts";
import { type Change, counterpart, diffFabrics, type FabricDiff, measuredEnd } from "../../topology/diff.ts";
import { isAggregationNode } from "../../topology/hosts.ts";
import type { FabricNode, FabricPort } from "../../topology/topology.ts";
import type { Place } from "../finding.ts";
import { bySuspect, clusters, fewOrAll, some } from "../grouping.ts";
import { endsOf, type Inquiry } from "../inquiry.ts";
import { statesText } from "./links.ts";
import { linkText } from "./speed.ts";

export function checkBaseline(inquiry: Inquiry): void {
  const { baseline } = inquiry.evidence;
  if (!baseline) return inquiry.cannotRun("no --baseline was given");
  const diff = diffFabrics(baseline, inquiry.topology);
  if (diff.lostNodes.length === baseline.nodes.length) {
    return inquiry.report({
      kind: "foreign-baseline",
      severity: "warning",
      title: "The baseline has no node in common with this fabric",
      evidence: ["It is of another fabric, or only one of the two is anonymized."],
      action: "Give a baseline of this fabric.",
    });
  }
  reportLosses(inquiry, diff);
  reportMoves(inquiry, diff.moved);
  reportSlowed(inquiry, diff.slowed);
}

/** The ends of a link of the baseline, as they are now. */
function endsNow(inquiry: Inquiry, link: FabricPort): FabricPort[] {
  return endsOf(link).flatMap((end) => counterpart(end, inquiry.topology) ?? []);
}

function lostPlace(inquiry: Inquiry, port: FabricPort): Place {
  const now = endsNow(inquiry, port).map((end) =>
    end.peer ? `leads to ${inquiry.place(end.peer.node, end.peer.number)}` : statesText(end)
  );
  return { port, note: now.length ? `now ${[...new Set(now)].join(" and ")}` : undefined };
}

/** A lost switch takes its cables and its hosts along: they are one loss. */
function reportLosses(inquiry: Inquiry, { lost, lostNodes }: FabricDiff): void {
  const gone = new Set(lostNodes);
  const goneAt = (link: FabricPort): FabricNode[] =>
    endsOf(link).map(({ node }) => node).filter((node) => gone.has(node));
  const hosts: FabricPort[][] = [];
  const cables: FabricPort[] = [];
  for (const links of clusters(lost, goneAt)) {
    const nodes = [...new Set(links.flatMap(goneAt))];
    const ends = links.flatMap((link) => endsNow(inquiry, link));
    const cause = ends.map((end) => end.peer ? undefined : inquiry.causeAt(end)).find(Boolean);
    if (cause) {
      const unnamed = nodes.filter((node) => !cause.nodes.includes(node));
      if (unnamed.length) {
        cause.evidence.push(`Out of sight since the baseline: ${nodesText(inquiry, unnamed)}.`);
      }
      if (nodes.length === 0) cause.evidence.push(`The baseline has a link ${inquiry.between(links[0])}.`);
      inquiry.explain(cause, ends);
    } else if (nodes.some(({ isSwitch }) => isSwitch)) reportMissing(inquiry, links, nodes);
    else if (nodes.length) hosts.push(links);
    else cables.push(...links);
  }
  for (const links of fewOrAll(hosts, 8).map((group) => group.flat())) {
    reportMissing(inquiry, links, [...new Set(links.flatMap(goneAt))]);
  }
  for (const { node, items } of bySuspect(cables.map((port) => lostPlace(inquiry, port)))) {
    inquiry.report({
      kind: "lost-link",
      severity: "warning",
      title: node
        ? `Switch ${inquiry.name(node)} has lost ${items.length} links`
        : `The link ${inquiry.between(items[0].port)} is lost`,
      links: items,
      evidence: ["It is in the baseline, and the nodes at both ends are still there."],
      action: "Reseat the cable at both ends, see that neither port is disabled, and then replace the cable.",
    }, items.flatMap(({ port }) => endsNow(inquiry, port)));
  }
}

function nodesText(inquiry: Inquiry, nodes: readonly FabricNode[]): string {
  return `${counted(nodes.length, "node")} (${some(nodes.map((node) => inquiry.name(node)))})`;
}

function reportMissing(inquiry: Inquiry, links: readonly FabricPort[], missing: readonly FabricNode[]): void {
  // Only the cables that led to the part that is missing can be looked at.
  const edge = links.filter((link) => endsNow(inquiry, link).length);
  const ends = edge.flatMap((link) => endsNow(inquiry, link));
  const switches = missing.filter(({ isSwitch }) => isSwitch);
  const nodes = switches.length ? switches : missing;
  const along = missing.filter((node) => !nodes.includes(node) && !isAggregationNode(node));
  const isReplaced = ends.length > 0 && ends.every(({ peer }) => peer);
  const verb = isReplaced ? "replaced" : "lost";
  const subject = nodes.length > 1
    ? `${nodes.length} ${switches.length ? "switches" : "nodes"} are`
    : `${switches.length ? "Switch " : ""}${inquiry.name(nodes[0])} is`;
  inquiry.report({
    kind: `${verb}-node`,
    severity: switches.length && !isReplaced ? "critical" : "warning",
    title: `${subject} ${verb}`,
    links: edge.map((link) => lostPlace(inquiry, link)),
    nodes,
    evidence: [
      `Gone since the baseline: ${counted(links.length, "link")}.`,
      ...along.length ? [`Out of sight behind: ${nodesText(inquiry, along)}.`] : [],
    ],
    action: isReplaced
      ? "If the replacement is meant, take a new baseline."
      : "Check the power, and then the cables. If the removal is meant, take a new baseline.",
  }, ends);
}

/** Cables that were swapped with each other are one mistake. */
function reportMoves(inquiry: Inquiry, moved: readonly Change[]): void {
  const touched = (
    { before, after }: Change,
  ): FabricPort[] => [...endsNow(inquiry, before), ...endsOf(after)];
  for (const moves of fewOrAll(clusters(moved, touched), 8).map((groups) => groups.flat())) {
    inquiry.report({
      kind: "moved-link",
      severity: "warning",
      title: moves.length > 1
        ? `${moves.length} cables have moved`
        : `The cable of ${inquiry.end(moves[0].after)} has moved`,
      links: moves.map(({ before: { peer }, after }) => ({
        port: after,
        note: `in the baseline it leads to ${inquiry.place(peer!.node, peer!.number)}`,
      })),
      evidence: ["The cabling differs from the baseline."],
      action: "Move the cable back or, if the move is meant, take a new baseline.",
    }, moves.flatMap(touched));
  }
}

function reportSlowed(inquiry: Inquiry, slowed: readonly Change[]): void {
  const places = slowed.filter(({ after }) => !inquiry.causeAt(after)).map(({ before, after }) => ({
    port: after,
    note: `runs at ${linkText(measuredEnd(after)!)}; in the baseline, ${linkText(measuredEnd(before)!)}`,
  }));
  for (const { node, items } of bySuspect(places)) {
    inquiry.report({
      kind: "slowed-link",
      severity: "warning",
      title: node
        ? `${items.length} links of switch ${inquiry.name(node)} have slowed`
        : `The link ${inquiry.between(items[0].port)} has slowed`,
      links: items,
      evidence: ["It has run faster before."],
      action: "Reseat the cable at both ends. If the link stays slow, replace the cable.",
    }, items.map(({ port }) => port));
  }
}
