/** What changed while the fabric was being checked. The other checks judge the fabric as it was afterwards. */
import { counted } from "../../../base/text.ts";
import { isFault } from "../../../diagnosis/severity.ts";
import { type Change, changeText } from "../../discovery/changes.ts";
import { diffFabrics } from "../../topology/diff.ts";
import type { FabricPort, Topology } from "../../topology/topology.ts";
import { check } from "../check.ts";
import { type Evidence, isLocalPortDown } from "../evidence.ts";
import type { Findings } from "../findings.ts";
import { FABRIC_CHANGED, LOST_LINK, LOST_NODE, REPLACED_NODE } from "./kinds.ts";
import { type EarlierView, LOSSES, Losses } from "./losses.ts";
import { linkAction, RESEAT } from "../remedies.ts";

const START: EarlierView = {
  ...LOSSES,
  since: "since the check began",
  titleEnd: " since the check began",
  lostHost: "advice",
};

/** Nothing is switched off on purpose during a soak. */
const SOAK_START: EarlierView = {
  ...LOSSES,
  since: "since the soak began",
  titleEnd: " since the soak began",
  lostHost: "warning",
};

/** Ports that were seen up, and are now down, though the sweep never learned what was beyond them. */
function downUncrossed(earlier: Topology, { topology }: Evidence): FabricPort[] {
  const uncrossed = earlier.nodes.flatMap((node) => node.externalPorts).filter((port) =>
    port.isLinkUp && !port.peer
  );
  return uncrossed.flatMap((port) => topology.counterpart(port) ?? []).filter((port) =>
    port.isRead && !port.isLinkUp
  );
}

function reportDown(evidence: Evidence, findings: Findings, ports: readonly FabricPort[]): void {
  const { names } = evidence;
  const down = ports.filter((port) => !findings.causeAt(port));
  if (down.length === 0) return;
  const lostSwitch = findings.all.find(({ kind, severity }) =>
    kind === LOST_NODE.name && severity === "critical"
  );
  if (lostSwitch) {
    findings.absorb(lostSwitch, { evidence: [`${counted(down.length, "more port")} went down with it.`] });
    return findings.explain(lostSwitch, down);
  }
  findings.report({
    kind: LOST_LINK,
    severity: "warning",
    title: down.length > 2
      ? `${down.length} ports went down during the check`
      : `The link at ${down.map((port) => names.port(port)).join(" and ")} went down during the check`,
    links: down.map((port) => ({ port })),
    evidence: ["It was up when the check began, and went down before the check could see its far end."],
    action: linkAction(down[0], `Unless a node there was switched off: ${RESEAT}`),
    explains: down,
  });
}

/** A link between switches has no reason to go down, and a switch none to go silent. */
function isAlarming({ kind, port }: Change): boolean {
  if (kind === "silent") return port.node.isSwitch;
  return kind === "down" && port.peer !== undefined && port.ends.every(({ node }) => node.isSwitch);
}

function reportChanges(evidence: Evidence, findings: Findings, changes: readonly Change[]): void {
  const { names, topology, live } = evidence;
  if (changes.length === 0) return;
  const ports = changes.map(({ port }) => topology.counterpart(port) ?? port);
  const hasBounced = changes.some(isAlarming);
  const isSettled = !changes.some((change) => live!.unrest.unsettled.includes(change));
  const finding = findings.report({
    kind: FABRIC_CHANGED,
    severity: hasBounced ? "warning" : "advice",
    title: changes.length > 1
      ? `The fabric changed in ${changes.length} places during the check`
      : `During the check, ${changeText(changes[0], names)}`,
    links: changes.map(({ text }, index) => ({ port: ports[index], note: text })),
    evidence: [
      isSettled
        ? "The fabric was swept again, and the other findings are of its state afterwards."
        : "The fabric was still changing when the last sweep ended.",
    ],
    action: hasBounced
      ? "Run the check again. If it happens again there, treat it as a flapping link or a failing switch."
      : "Nothing, if the change is intended.",
  });
  // A link that has just come up still waits for the subnet manager.
  findings.explain(finding, isFault(finding) ? ports : ports.filter((port) => !port.isActive));
}

export default check({
  name: "changes",
  kinds: [FABRIC_CHANGED, LOST_LINK, LOST_NODE, REPLACED_NODE],
  isImplicit: true,
  run(evidence, findings): void {
    const { topology, live } = evidence;
    // All is out of sight then, and the finding about the local port says why.
    if (!live || isLocalPortDown(topology)) return;
    const { earlier, changes } = live.unrest;
    if (live.soak) {
      new Losses(evidence, findings, SOAK_START).report(diffFabrics(live.interval!.start.topology, topology));
    }
    const losses = new Losses(evidence, findings, START);
    for (const before of earlier) {
      losses.report(diffFabrics(before, topology));
      reportDown(evidence, findings, downUncrossed(before, evidence));
    }
    const isTold = ({ port }: Change): boolean => {
      const now = topology.counterpart(port);
      return !now || findings.causeAt(now) !== undefined;
    };
    reportChanges(evidence, findings, changes.filter((change) => !isTold(change)));
  },
});
