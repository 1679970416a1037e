import { isUnicastLid } from "../../../mad/wire/route.ts";
import type { FabricPort, Topology } from "../../topology/topology.ts";
import { clusters, fewOrAll, some } from "../grouping.ts";
import type { Inquiry } from "../inquiry.ts";

const ownersByTopology = new WeakMap<Topology, Map<number, FabricPort[]>>();

/** The end ports that answer to each LID. Worked out once, since most checks ask. */
export function lidOwners(topology: Topology): ReadonlyMap<number, readonly FabricPort[]> {
  let owners = ownersByTopology.get(topology);
  if (owners) return owners;
  ownersByTopology.set(topology, owners = new Map());
  for (const port of topology.endPorts) {
    for (const lid of lidsOf(port)) if (!owners.get(lid)?.push(port)) owners.set(lid, [port]);
  }
  return owners;
}

function lidsOf({ lid, lmc }: FabricPort): number[] {
  return isUnicastLid(lid) ? Array.from({ length: 1 << lmc }, (_, offset) => lid + offset) : [];
}

export function checkLids(inquiry: Inquiry): void {
  const { topology } = inquiry;
  const owners = lidOwners(topology);
  if (owners.size === 0 && inquiry.evidence.capture.isFromText) {
    return inquiry.cannotRun("the file holds no LIDs");
  }
  // A port that the subnet manager has not reached has whatever LID it had before, or none.
  const isExplained = (port: FabricPort): boolean =>
    inquiry.causeAt(port) !== undefined ||
    (port.node.isSwitch && port.node.externalPorts.every((own) => !own.peer || inquiry.causeAt(own)));
  const ports = topology.endPorts.filter((port) =>
    port.isRead && (port.node.isSwitch || port.isLinkUp) && !isExplained(port)
  );
  const judged = new Set(ports);
  const shared = (port: FabricPort): number[] =>
    lidsOf(port).filter((lid) => owners.get(lid)!.some((other) => other !== port && judged.has(other)));
  for (const groups of fewOrAll(clusters(ports.filter((port) => shared(port).length), shared))) {
    const twins = groups.flat();
    const lids = [...new Set(twins.flatMap(shared))].sort((a, b) => a - b);
    inquiry.report({
      kind: "duplicate-lid",
      severity: "critical",
      title: `${twins.length} ports have the duplicate LID${lids.length > 1 ? "s" : ""} ${some(lids)}`,
      links: twins.map((port) => ({ port, note: `LID ${port.lid}${port.lmc ? `, LMC ${port.lmc}` : ""}` })),
      evidence: ["Packets for a LID reach only one of the ports that have it."],
      action:
        "Make the subnet manager assign LIDs afresh (opensm --reassign_lids), and look for a second manager.",
    }, twins);
  }
  for (const group of fewOrAll(ports.filter(({ lid }) => !isUnicastLid(lid)))) {
    inquiry.report({
      kind: "no-lid",
      severity: "critical",
      title: group.length > 1 ? `${group.length} ports have no LID` : `${inquiry.end(group[0])} has no LID`,
      links: group.map((port) => ({ port, note: `LID ${port.lid}` })),
      evidence: ["The link is up, but nothing can be addressed to the port."],
      action: "Look in the subnet manager's log for why it passed the port over, and make it sweep again.",
    }, group);
  }
}
