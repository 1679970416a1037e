/** LIDs that two ports share, and ports that have none. */
import { distinct } from "../../../base/collections.ts";
import { shortList } from "../../../base/lists.ts";
import { findingKind } from "../../../diagnosis/kind.ts";
import { islandsOf } from "../../topology/islands.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import type { Findings } from "../findings.ts";
import { clusters, fewOrAll } from "../grouping.ts";

const DUPLICATE_LID = findingKind("duplicate-lid");
const NO_LID = findingKind("no-lid");

/** A port that the subnet manager has not reached has whatever LID it had before, or none. */
function isExplained(port: FabricPort, findings: Findings): boolean {
  const { node } = port;
  if (findings.causeAt(port)) return true;
  const links = node.externalPorts.filter(({ peer }) => peer);
  return node.isSwitch && links.every((link) => findings.causeAt(link));
}

function reportDuplicates({ topology }: Evidence, findings: Findings, ports: readonly FabricPort[]): void {
  const owners = topology.lidOwners;
  const suspects = new Set(ports.filter((port) => port.lids.some((lid) => owners.get(lid)!.length > 1)));
  if (suspects.size === 0) return;
  // Separate subnets in one file each count their LIDs from 1.
  const islandOf = new Map(islandsOf(topology).flatMap((nodes, index) => nodes.map((node) => [node, index])));
  const isRival = (port: FabricPort, other: FabricPort): boolean =>
    suspects.has(other) && !port.planes.includes(other) &&
    islandOf.get(other.node) === islandOf.get(port.node);
  const shared = (port: FabricPort): number[] =>
    port.lids.filter((lid) => owners.get(lid)!.some((other) => isRival(port, other)));
  for (const groups of fewOrAll(clusters([...suspects].filter((port) => shared(port).length), shared))) {
    const twins = groups.flat();
    const lids = distinct(twins.flatMap(shared)).sort((a, b) => a - b);
    findings.report({
      kind: DUPLICATE_LID,
      severity: "critical",
      title: `${twins.length} ports have the duplicate LID${lids.length > 1 ? "s" : ""} ${shortList(lids)}`,
      links: twins.map((port) => ({ port, note: `LID ${port.lid}${port.lmc ? `, LMC ${port.lmc}` : ""}` })),
      evidence: ["Packets for a LID reach only one of the ports that have it."],
      action: "Look for a second subnet manager, and for a LID that was set by hand. " +
        "Then make the subnet manager sweep again, which gives one of the ports a new LID.",
      explains: twins,
    });
  }
}

/** A switch without a LID is told on its own, since it matters more than any host. */
function reportMissing({ names }: Evidence, findings: Findings, ports: readonly FabricPort[]): void {
  const bare = Map.groupBy(ports.filter(({ lids }) => lids.length === 0), ({ node }) => node.isSwitch);
  for (const group of [...fewOrAll(bare.get(true) ?? []), ...fewOrAll(bare.get(false) ?? [])]) {
    const [first] = group;
    const { isSwitch } = first.node;
    const one = isSwitch ? `Switch ${names.node(first.node)}` : names.port(first);
    findings.report({
      kind: NO_LID,
      severity: "critical",
      title: group.length > 1
        ? `${group.length} ${isSwitch ? "switches" : "ports"} have no LID`
        : `${one} has no LID`,
      links: group.map((port) => ({ port, note: `LID ${port.lid}` })),
      evidence: ["The link is up, but nothing can be addressed to the port."],
      action: "Look in the subnet manager's log for why it passed the port over, and make it sweep again.",
      explains: group,
    });
  }
}

export default check({
  name: "lids",
  kinds: [DUPLICATE_LID, NO_LID],
  run(evidence, findings): void {
    const { topology, capture } = evidence;
    if (topology.lidOwners.size === 0 && capture.isFromText) {
      return findings.cannotRun("the file holds no LIDs");
    }
    const ports = topology.endPorts.filter((port) =>
      port.isRead && (port.node.isSwitch || port.isLinkUp) && port.isFirstPlane &&
      !isExplained(port, findings)
    );
    reportDuplicates(evidence, findings, ports);
    reportMissing(evidence, findings, ports);
  },
});
