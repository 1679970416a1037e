/** A subnet needs exactly one master subnet manager (SM). */
import { counted, guidText } from "../../../base/text.ts";
import { findingKind } from "../../../diagnosis/kind.ts";
import { SmInfo } from "../../../mad/attributes/node.ts";
import { PortInfo, PortState } from "../../../mad/attributes/port_info.ts";
import { isUnicastLid } from "../../../mad/wire/route.ts";
import { type Capture, has, PORT_INFO } from "../../capture/capture.ts";
import { carriesData } from "../../routing/channels.ts";
import { managerPorts, managers, masterPorts, storedManager } from "../../sources/managers.ts";
import { managerStateText } from "../../subnet/managers.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import type { Findings, NotedLink } from "../findings.ts";
import { clearMajority, fewOrAll } from "../grouping.ts";
import { RESWEEP } from "../remedies.ts";

const NO_MASTER = findingKind("no-master", { concernsAll: true, isNamedBy: "fabric", upsetsRoutes: true });
const MANY_MASTERS = findingKind("many-masters", {
  concernsAll: true,
  isNamedBy: "fabric",
  upsetsRoutes: true,
});
const SILENT_MANAGER = findingKind("silent-manager");
const WRONG_SM_LID = findingKind("wrong-sm-lid");
const WRONG_SUBNET_PREFIX = findingKind("wrong-subnet-prefix");

function managerPlace(capture: Capture, port: FabricPort): NotedLink {
  const info = storedManager(capture, port);
  const state = info && `${managerStateText(info.state)}, priority ${info.priority}`;
  return {
    port,
    note: `LID ${port.lid}, ${state ?? "claims to run a subnet manager, which does not answer"}`,
  };
}

/** A manager that ends gives up its port, so one that holds it and does not answer has hung. */
function isSilent({ attributes }: Capture, { node, number }: FabricPort): boolean {
  return attributes.answer(node, SmInfo, { port: number }) === "silent";
}

function reportNoMaster({ capture, topology, links, names }: Evidence, findings: Findings): void {
  const local = topology.localPort;
  if (!local || (!local.node.isSwitch && !local.isLinkUp)) {
    return findings.cannotRun("the local port is down");
  }
  if (links.length === 0 && topology.gaps.length) {
    return findings.cannotRun("nothing beyond the local port answers");
  }
  const smLid = PortInfo.fields.smLid.get(local.info);
  const last = topology.lidOwners.get(smLid)?.[0];
  if (topology.gaps.length && isUnicastLid(smLid) && (!last || findings.causeIn(last.node))) {
    return findings.cannotRun(`the subnet manager's LID, ${smLid}, is in the part that did not answer`);
  }
  const ports = managerPorts(topology.nodes);
  const silent = ports.filter((port) => isSilent(capture, port));
  const hung = silent.find((port) => port === last) ?? silent[0];
  const waiting = links.filter((link) => !link.ends.every(({ isActive }) => isActive));
  const unaddressed = topology.endPorts.filter((port) => port.isRead && !isUnicastLid(port.lid));
  const evidence = [ports.length ? "No subnet manager answers as master." : "No port runs a subnet manager."];
  if (last && local.isActive) evidence.push(`The last one ran on ${names.place(last.node, last.number)}.`);
  evidence.push(
    waiting.length || unaddressed.length
      ? `${counted(waiting.length, "link")} cannot become active, and ${
        counted(unaddressed.length, "port has", "ports have")
      } no LID.`
      : "Traffic still flows, but no new connection can be resolved, and no change will be routed.",
  );
  findings.report({
    kind: NO_MASTER,
    severity: "critical",
    title: "There is no master subnet manager",
    links: ports.map((port) => managerPlace(capture, port)),
    evidence,
    measurements: [{ name: "masters", value: 0, limit: 1 }],
    action: hung
      ? `Restart the subnet manager on ${names.node(hung.node)}: it still holds its port, and so has hung. ` +
        "Do not start another beside it."
      : "Start a subnet manager, such as opensm, on a host or a managed switch.",
    explains: [...waiting, ...unaddressed],
  });
}

function reportSilent({ capture, topology, names }: Evidence, findings: Findings): void {
  const silent = managerPorts(topology.nodes).filter((port) =>
    isSilent(capture, port) && !findings.causeAt(port)
  );
  for (const port of silent) {
    findings.report({
      kind: SILENT_MANAGER,
      severity: "warning",
      title: `The subnet manager on ${names.node(port.node)} does not answer`,
      links: [managerPlace(capture, port)],
      evidence: ["If it has hung, it will not take over from the master."],
      action: "Restart it, unless it has another SM_Key on purpose.",
    });
  }
}

function prefixText({ info }: FabricPort): string {
  return guidText(PortInfo.fields.gidPrefix.get(info));
}

/** What the master writes to every end port. */
const SETTINGS_OF_MASTER = [{
  kind: WRONG_SM_LID,
  name: "SM LID",
  textOf: ({ info }: FabricPort): string => String(PortInfo.fields.smLid.get(info)),
  rightTexts: (master: FabricPort): string[] => master.lids.map(String),
  harm: "Its queries for paths, its multicast joins and its traps do not reach the master.",
}, {
  kind: WRONG_SUBNET_PREFIX,
  name: "subnet prefix",
  textOf: prefixText,
  // The master's own port may be the one that was changed.
  rightTexts: (master: FabricPort, managed: readonly FabricPort[]): string[] => [
    clearMajority(managed.map(prefixText))?.value ?? prefixText(master),
  ],
  harm:
    "Its GIDs belong to another subnet, so the SA gives no path to them, and MPI takes it for another fabric.",
}];

function reportStraySettings({ topology, names }: Evidence, findings: Findings, master: FabricPort): void {
  // The SM has written to each port that is active, and to each switch that has a LID.
  const managed = topology.endPorts.filter((port) =>
    port.isRead && port.lids.length > 0 && port.isFirstPlane &&
    (port.node.isSwitch ? port.node.externalPorts.some(carriesData) : port.state === PortState.Active)
  );
  for (const { kind, name, textOf, rightTexts, harm } of SETTINGS_OF_MASTER) {
    const right = rightTexts(master, managed);
    const wrong = managed.filter((port) => !right.includes(textOf(port)) && !findings.causeAt(port));
    for (const group of right.length ? fewOrAll(wrong) : []) {
      const [first] = group;
      const one = first.node.isSwitch ? `Switch ${names.node(first.node)}` : names.port(first);
      findings.report({
        kind,
        severity: group.every(({ node }) => node.isSwitch) ? "warning" : "critical",
        title: `${group.length > 1 ? `${group.length} ports have` : `${one} has`} the wrong ${name}`,
        links: group.map((port) => ({ port, note: `${name} ${textOf(port)}` })),
        evidence: [
          `The master, ${names.node(master.node)}, gives ${right[0]}, which ` +
          `${managed.length - wrong.length} of ${managed.length} ports have.`,
          harm,
        ],
        action: `${RESWEEP}. If it comes back, look for a second subnet manager.`,
      });
    }
  }
}

export default check({
  name: "sm",
  kinds: [NO_MASTER, MANY_MASTERS, SILENT_MANAGER, WRONG_SM_LID, WRONG_SUBNET_PREFIX],
  needs: [managers],
  isMain: true,
  run(evidence, findings): void {
    const masters = masterPorts(evidence.capture);
    if (masters.length === 0) return reportNoMaster(evidence, findings);
    reportSilent(evidence, findings);
    if (masters.length === 1) {
      if (has(evidence.capture, PORT_INFO)) reportStraySettings(evidence, findings, masters[0]);
      return;
    }
    findings.report({
      kind: MANY_MASTERS,
      severity: "critical",
      title: `${masters.length} subnet managers are master at once`,
      links: masters.map((port) => managerPlace(evidence.capture, port)),
      evidence: ["Each assigns LIDs and routes, and undoes the other's work."],
      measurements: [{ name: "masters", value: masters.length, limit: 1 }],
      action: "Stop all but one. SMs that should hand over to each other need the same SM_Key.",
    });
  },
});
