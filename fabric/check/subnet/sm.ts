/** A subnet needs exactly one master subnet manager (SM). */
import { counted } from "../../../base/text.ts";
import { findingKind } from "../../../diagnosis/kind.ts";
import { PortInfo } from "../../../mad/attributes/port_info.ts";
import { isUnicastLid } from "../../../mad/wire/route.ts";
import type { Capture } from "../../capture/capture.ts";
import { managerPorts, managers, masterPorts, storedManager } from "../../sources/managers.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import type { Findings, Place } from "../findings.ts";

const NO_MASTER = findingKind("no-master", { concernsAll: true, isNamedBy: "fabric", upsetsRoutes: true });
const MANY_MASTERS = findingKind("many-masters", {
  concernsAll: true,
  isNamedBy: "fabric",
  upsetsRoutes: true,
});

const STATES = ["not active", "discovering", "standby", "master"];

function managerPlace(capture: Capture, port: FabricPort): Place {
  const info = storedManager(capture, port);
  const state = info && `${STATES[info.state] ?? `in state ${info.state}`}, priority ${info.priority}`;
  return {
    port,
    note: `LID ${port.lid}, ${state ?? "claims to run a subnet manager, which does not answer"}`,
  };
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
    action: "Start a subnet manager, such as opensm, on a host or a managed switch.",
    explains: [...waiting, ...unaddressed],
  });
}

export default check({
  name: "sm",
  kinds: [NO_MASTER, MANY_MASTERS],
  needs: [managers],
  isMain: true,
  run(evidence, findings): void {
    const masters = masterPorts(evidence.capture);
    if (masters.length === 0) return reportNoMaster(evidence, findings);
    if (masters.length === 1) return;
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
