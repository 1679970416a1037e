/** Links that are not active. A port that is only polling has no cable, as far as anyone can tell. */
import { counted } from "../../../base/text.ts";
import { physicalStateText, stateText } from "../../../mad/attributes/formats.ts";
import { PhysicalState } from "../../../mad/attributes/port_info.ts";
import { localPort } from "../../sweep/gather.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { Place } from "../finding.ts";
import { bySuspect, fewOrAll } from "../grouping.ts";
import { cables, endsOf, type Inquiry, isActive } from "../inquiry.ts";

const LINK_ERROR_RECOVERY = 6;

/** `Initialize/LinkUp`. */
export function statesText(port: FabricPort): string {
  return port.isRead ? `${stateText(port.state)}/${physicalStateText(port.physicalState)}` : "not read";
}

function withStates(port: FabricPort): Place {
  return { port, note: [...new Set(endsOf(port).map(statesText))].join(" and ") };
}

export function checkLinks(inquiry: Inquiry): void {
  if (inquiry.evidence.capture.isFromText) return inquiry.cannotRun("a topology file holds no port states");
  const local = localPort(inquiry.topology);
  if (local?.isRead && !local.node.isSwitch && !local.isLinkUp) {
    return inquiry.report({
      kind: "local-port-down",
      severity: "critical",
      title: `The local port, ${inquiry.end(local)}, is down`,
      links: [withStates(local)],
      evidence: ["Nothing else of the fabric can be seen from it."],
      action: "Check its cable and the switch port, or choose another port with -C and -P.",
    }, [local]);
  }
  const idle = inquiry.shared(cables).filter((port) =>
    !endsOf(port).every(isActive) && !inquiry.causeAt(port)
  );
  const inState = (...states: number[]): Place[] =>
    idle.filter((port) =>
      port.peer ? states.includes(PhysicalState.LinkUp) : states.includes(port.physicalState)
    )
      .map(withStates);
  reportInactive(inquiry, inState(PhysicalState.LinkUp));
  for (const { node, items: links } of bySuspect(inState(PhysicalState.Training, LINK_ERROR_RECOVERY))) {
    inquiry.report({
      kind: "link-not-training",
      severity: "warning",
      title: node
        ? `${links.length} links of switch ${inquiry.name(node)} fail to come up`
        : `The link at ${inquiry.end(links[0].port)} fails to come up`,
      links,
      evidence: ["The port senses a far end, but the two have not agreed on a link."],
      action: "Unless the far end is starting up, reseat the cable at both ends, and then replace it.",
    }, links.map(({ port }) => port));
  }
  const disabled = inState(PhysicalState.Disabled);
  if (disabled.length === 0) return;
  inquiry.report({
    kind: "port-disabled",
    severity: "advice",
    title: `${counted(disabled.length, "port is", "ports are")} disabled`,
    links: disabled,
    evidence: ["A port stays disabled until someone enables it."],
    action: "If that is not meant, enable it with ibportstate.",
  });
}

function reportInactive(inquiry: Inquiry, places: readonly Place[]): void {
  const report = (title: string, links: readonly Place[]): void =>
    inquiry.report({
      kind: "link-not-active",
      severity: "critical",
      title,
      links,
      evidence: ["A link that is up carries no data until the subnet manager makes it active."],
      action: "Make the subnet manager sweep again. If the link stays as it is, the manager's log says why.",
    }, links.map(({ port }) => port));
  const suspects = bySuspect(places);
  const switches = suspects.filter(({ node }) => node);
  const whole = fewOrAll(switches).length < switches.length;
  if (whole) return report(`${places.length} links are not active`, places);
  for (const { node, items } of switches) {
    report(`${items.length} links of switch ${inquiry.name(node!)} are not active`, items);
  }
  for (const links of fewOrAll(suspects.flatMap(({ node, items }) => node ? [] : items))) {
    const subject = links.length > 1
      ? `${links.length} links are`
      : `The link ${inquiry.between(links[0].port)} is`;
    report(`${subject} not active`, links);
  }
}
