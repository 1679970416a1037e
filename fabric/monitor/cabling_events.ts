/** The events that lie between two topologies: one for each cause. */
import { distinct } from "../../base/collections.ts";
import { counted } from "../../base/text.ts";
import { byCommonCause, type LinkGroup } from "../check/grouping.ts";
import type { EventKind, EventLink, FabricEvent, UntimedEvent } from "../history/event.ts";
import type { LinkHistory } from "../history/link_history.ts";
import { eventLink, eventNodes, linkSubject, wholeNodeText } from "../history/wording.ts";
import { type RateJson, rateJson, statesText } from "../naming/describe.ts";
import type { NameMap } from "../naming/name_map.ts";
import { type Alteration, diffFabrics, isUnseen } from "../topology/diff.ts";
import { isAggregationNode } from "../topology/roles.ts";
import type { FabricNode, FabricPort, Topology } from "../topology/topology.ts";

export interface EventContext {
  readonly names: NameMap;
  readonly history: LinkHistory;
  isWatched(port: FabricPort): boolean;
}

function rateText({ width, speed }: RateJson): string {
  return width ? `${width} ${speed}` : "an unknown rate";
}

type Wording = Pick<FabricEvent, "kind" | "text">;

function lossWording(group: LinkGroup, isSilent: boolean, now: Topology, names: NameMap): Wording {
  const { links: [link], nodes: [node] } = group;
  const whole = wholeNodeText(group, names);
  const verb = isSilent ? "has stopped answering" : "is lost";
  if (whole) return { kind: "node-lost", text: `${whole.subject} ${verb}, with ${whole.extent}` };
  const subject = linkSubject(link, names);
  if (isSilent && node) {
    return { kind: "node-lost", text: `${names.node(node)} ${verb}; ${subject} is still up` };
  }
  const states = distinct(link.ends.flatMap((end) => now.counterpart(end) ?? []).map(statesText));
  return { kind: "link-down", text: `${subject} is down (${states.join(" and ")})` };
}

function returnWording(
  group: LinkGroup,
  links: readonly EventLink[],
  { names, history }: EventContext,
): Wording {
  const slower = links.filter((link) => history.isSlower(link));
  const whole = wholeNodeText(group, names);
  if (whole) {
    const remark = slower.length
      ? `; ${counted(slower.length, "link is", "links are")} slower than before`
      : "";
    return { kind: "node-back", text: `${whole.subject} is back, with ${whole.extent}${remark}` };
  }
  const text = `${linkSubject(group.links[0], names)} is up at ${rateText(links[0])}`;
  if (slower.length === 0) return { kind: "link-up", text };
  return { kind: "link-slowed", text: `${text}, where it had ${rateText(history.of(slower[0]).link)}` };
}

export function cablingEvents(earlier: Topology, now: Topology, context: EventContext): UntimedEvent[] {
  const { names } = context;
  const { lost, lostNodes, added, newNodes, moved, slowed, faster } = diffFabrics(earlier, now);
  const isWatched = ({ ends }: FabricPort): boolean => ends.some(context.isWatched);
  const causesOf = (links: readonly FabricPort[], nodes: readonly FabricNode[]): LinkGroup[] =>
    byCommonCause(links, nodes, names).filter(({ links }) => links.some(isWatched))
      .map(({ links, nodes }) => ({ links, nodes: nodes.filter((node) => !isAggregationNode(node)) }));

  const losses = causesOf(lost, lostNodes).map((group) => {
    const isSilent = group.links.some((link) => isUnseen(link, now));
    const links = group.links.map((link) => ({ ...eventLink(link, names), unseen: isSilent || undefined }));
    return { ...lossWording(group, isSilent, now, names), links, nodes: eventNodes(group.nodes, names) };
  });
  const returns = causesOf(added, newNodes).map((group) => {
    const links = group.links.map((link) => eventLink(link, names));
    return { ...returnWording(group, links, context), links, nodes: eventNodes(group.nodes, names) };
  });
  const altered = (
    kind: EventKind,
    alterations: readonly Alteration[],
    textOf: (alteration: Alteration) => string,
  ): UntimedEvent[] =>
    alterations.filter(({ before, after }) => isWatched(before) || isWatched(after))
      .map((change) => ({ kind, text: textOf(change), links: [eventLink(change.after, names)], nodes: [] }));
  const moveText = ({ before, after }: Alteration): string =>
    `${names.port(after)} has moved from ${names.port(before.peer!)} to ${names.port(after.peer!)}`;
  const rateChangeText = ({ before, after }: Alteration): string =>
    `${linkSubject(after, names)} went from ${rateText(rateJson(before))} to ${rateText(rateJson(after))}`;
  return [
    ...losses,
    ...returns,
    ...altered("link-moved", moved, moveText),
    ...altered("link-slowed", slowed, rateChangeText),
    ...altered("link-faster", faster, rateChangeText),
  ];
}
