import { counted } from "../../../base/text.ts";
import { PortInfo } from "../../../mad/attributes/port_info.ts";
import { isUnicastLid } from "../../../mad/wire/route.ts";
import { managerPorts, masterPorts, storedManager } from "../../sources/managers.ts";
import { localPort } from "../../sweep/gather.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { Place } from "../finding.ts";
import { cables, endsOf, type Inquiry, isActive } from "../inquiry.ts";

const STATES = ["not active", "discovering", "standby", "master"];

/** A subnet needs exactly one master subnet manager. */
export function checkManagers(inquiry: Inquiry): void {
  const { topology } = inquiry;
  const { attributes } = inquiry.evidence.capture;
  const ports = managerPorts(topology);
  const masters = masterPorts(inquiry.evidence.capture);
  const place = (port: FabricPort): Place => {
    const info = storedManager(attributes, port);
    const state = info && `${STATES[info.state] ?? `in state ${info.state}`}, priority ${info.priority}`;
    return {
      port,
      note: `LID ${port.lid}, ${state ?? "claims to run a subnet manager, which does not answer"}`,
    };
  };
  if (masters.length === 1) return;
  if (masters.length > 1) {
    return inquiry.report({
      kind: "many-masters",
      severity: "critical",
      title: `${masters.length} subnet managers are master at once`,
      links: masters.map(place),
      evidence: ["Each assigns LIDs and routes, and undoes the other's work."],
      action: "Stop all but one. Managers that should hand over to each other need the same SM_Key.",
    });
  }
  const local = localPort(topology);
  if (!local || (!local.node.isSwitch && !local.isLinkUp)) return inquiry.cannotRun("the local port is down");
  const smLid = PortInfo.fields.smLid.get(local.info);
  const last = isUnicastLid(smLid) ? topology.endPorts.find(({ lid }) => lid === smLid) : undefined;
  if (topology.gaps.length && isUnicastLid(smLid) && (!last || inquiry.causeIn(last.node))) {
    return inquiry.cannotRun(`the subnet manager's LID, ${smLid}, is in the part that did not answer`);
  }
  const waiting = inquiry.shared(cables).filter((port) => port.peer && !endsOf(port).every(isActive));
  const unaddressed = topology.endPorts.filter((port) => port.isRead && !isUnicastLid(port.lid));
  inquiry.report({
    kind: "no-master",
    severity: "critical",
    title: "There is no master subnet manager",
    links: ports.map(place),
    evidence: [
      ports.length ? "No subnet manager answers as master." : "No port runs a subnet manager.",
      ...last && isActive(local) ? [`The last one ran on ${inquiry.place(last.node, last.number)}.`] : [],
      waiting.length || unaddressed.length
        ? `${counted(waiting.length, "link")} cannot become active, and ${
          counted(unaddressed.length, "port has", "ports have")
        } no LID.`
        : "Traffic still flows, but no new connection can be resolved, and no change will be routed.",
    ],
    action: "Start a subnet manager, such as opensm, on a host or a managed switch.",
  }, [...waiting, ...unaddressed]);
}
