/** Links that are not active. A port that is only polling has no cable, as far as anyone can tell. */
import { distinct } from "../../../base/collections.ts";
import { counted } from "../../../base/text.ts";
import { findingKind, type Kind } from "../../../diagnosis/kind.ts";
import { PhysicalState, PortState } from "../../../mad/attributes/port_info.ts";
import { PORT_STATES } from "../../capture/capture.ts";
import { statesText } from "../../naming/describe.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { check } from "../check.ts";
import { type Evidence, isLocalPortDown } from "../evidence.ts";
import type { Findings, NotedLink } from "../findings.ts";
import { bySuspect, fewOrAll, suspectTitle } from "../grouping.ts";
import { RESWEEP, undrainCommand } from "../remedies.ts";

const LINK_NOT_ACTIVE = findingKind("link-not-active", { suspectsCable: true, upsetsRoutes: true });
const LINK_NOT_TRAINING = findingKind("link-not-training", { suspectsCable: true, upsetsRoutes: true });
export const LOCAL_PORT_DOWN: Kind = findingKind("local-port-down", {
  concernsAll: true,
  suspectsCable: true,
  upsetsRoutes: true,
});
const PORT_DISABLED = findingKind("port-disabled", { suspectsCable: true, upsetsRoutes: true });

const LINK_ERROR_RECOVERY = 6;
const MAX_COMMANDS = 3;

function withStates(port: FabricPort): NotedLink {
  return { port, note: distinct(port.ends.map(statesText)).join(" and ") };
}

function reportLocalPort({ names, live }: Evidence, findings: Findings, local: FabricPort): void {
  const linkDown = live?.unrest.changes.find(({ kind, port }) =>
    kind === "down" && port.node.guid === local.node.guid
  );
  const far = linkDown?.port.peer;
  const device = live
    ? `${live.localPort.device} port ${live.localPort.number} of ${names.node(local.node)}`
    : names.port(local);
  findings.report({
    kind: LOCAL_PORT_DOWN,
    severity: "critical",
    title: `The local port, ${device}, ${linkDown ? "went down during the check" : "is down"}`,
    links: [{ from: local, to: far, note: statesText(local) }],
    evidence: ["Nothing else of the fabric can be seen from it."],
    action: "Check its cable and the switch port, or choose another port with -C and -P.",
    explains: [local],
  });
}

function reportInactive({ names }: Evidence, findings: Findings, places: readonly NotedLink[]): void {
  const report = (title: string, links: readonly NotedLink[]): void => {
    findings.report({
      kind: LINK_NOT_ACTIVE,
      severity: "critical",
      title,
      links,
      evidence: ["A link that is up carries no data until the subnet manager makes it active."],
      action: `${RESWEEP}. If the link stays as it is, the SM's log says why.`,
      explains: links.map(({ port }) => port),
    });
  };
  const suspects = bySuspect(places);
  const switches = suspects.filter(({ node }) => node);
  const isWidespread = fewOrAll(switches).length < switches.length;
  if (isWidespread) return report(`${places.length} links are not active`, places);
  for (const group of switches) report(suspectTitle(group, names, "", "are not active"), group.items);
  for (const cables of fewOrAll(suspects.filter(({ node }) => !node))) {
    const title = cables.length > 1
      ? `${cables.length} links are not active`
      : suspectTitle(cables[0], names, "is not active", "");
    report(title, cables.flatMap(({ items }) => items));
  }
}

function reportTraining({ names }: Evidence, findings: Findings, places: readonly NotedLink[]): void {
  for (const suspects of bySuspect(places)) {
    findings.report({
      kind: LINK_NOT_TRAINING,
      severity: "warning",
      title: suspectTitle(suspects, names, "fails to come up", "fail to come up"),
      links: suspects.items,
      evidence: ["The port senses a far end, but the two have not agreed on a link."],
      action: "Unless the far end is starting up, reseat the cable at both ends, and then replace it.",
      explains: suspects.items.map(({ port }) => port),
    });
  }
}

function reportDisabled(evidence: Evidence, findings: Findings, places: readonly NotedLink[]): void {
  if (places.length === 0) return;
  const ports = places.map(({ port }) => port);
  // Each may have been drained for a reason of its own, so no command enables them all.
  const few = ports.length <= MAX_COMMANDS ? ports : [];
  const finding = findings.report({
    kind: PORT_DISABLED,
    severity: "advice",
    title: `${counted(places.length, "port is", "ports are")} disabled`,
    links: places,
    evidence: [
      "A port that was drained, or disabled otherwise, stays so until it is enabled or its switch restarts.",
    ],
    action: "Once its cable or switch is repaired, enable it with undrain, which also checks the link.",
    commands: few.map((port) => undrainCommand(evidence, [port])),
  });
  // Someone chose this, so its cable is not lost, nor missing.
  findings.explain(finding, ports);
}

export default check({
  name: "links",
  kinds: [LINK_NOT_ACTIVE, LINK_NOT_TRAINING, LOCAL_PORT_DOWN, PORT_DISABLED],
  needs: [PORT_STATES],
  isMain: true,
  run(evidence, findings): void {
    const { topology, links } = evidence;
    if (isLocalPortDown(topology)) return reportLocalPort(evidence, findings, topology.localPort!);
    const isNew = (port: FabricPort): boolean => !findings.causeAt(port);
    const loose = topology.nodes.flatMap((node) => node.externalPorts).filter((port) =>
      !port.peer && !port.isActive
    );
    const looseIn = (...states: number[]): FabricPort[] =>
      loose.filter((port) => states.includes(port.physicalState) && isNew(port));
    // LinkUp with a state of Down is a virtual function's way to say that it is switched off.
    const idle = [
      ...links.filter((link) => !link.ends.every(({ isActive }) => isActive) && isNew(link)),
      ...looseIn(PhysicalState.LinkUp).filter(({ state }) => state !== PortState.Down),
    ];
    reportInactive(evidence, findings, idle.map(withStates));
    reportTraining(evidence, findings, looseIn(PhysicalState.Training, LINK_ERROR_RECOVERY).map(withStates));
    reportDisabled(evidence, findings, looseIn(PhysicalState.Disabled).map(withStates));
  },
});
