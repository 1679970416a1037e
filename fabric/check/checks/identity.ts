/** GUIDs and host names that more than one node has. */
import { guidText, printable } from "../../../base/text.ts";
import { isFactoryName, isHost } from "../../topology/hosts.ts";
import type { FabricNode } from "../../topology/topology.ts";
import type { Place } from "../finding.ts";
import type { Inquiry } from "../inquiry.ts";

/** Where a node is plugged in, which is all that tells twins apart. */
function whereabouts(node: FabricNode): Place[] {
  const cabled = node.externalPorts.flatMap(({ peer }) => peer ? { port: peer } : []);
  return node.isSwitch ? cabled.slice(0, 1) : cabled;
}

export function checkGuids(inquiry: Inquiry): void {
  const report = (what: string, guid: bigint, nodes: readonly FabricNode[]): void =>
    inquiry.report({
      kind: "duplicate-guid",
      severity: "critical",
      title: `${nodes.length} nodes have the duplicate ${what} ${guidText(guid)}`,
      links: nodes.flatMap(whereabouts),
      nodes,
      evidence: ["The subnet manager takes them for one node, so that at most one of them works."],
      action: "Unplug all but one, and give the others GUIDs of their own.",
    }, nodes);
  for (const twins of inquiry.topology.duplicates) report("GUID", twins[0].guid, twins);
  for (const [guid, ports] of Map.groupBy(inquiry.topology.endPorts, ({ guid }) => guid)) {
    if (guid === 0n || ports.length < 2) continue;
    const nodes = [...new Set(ports.map(({ node }) => node))];
    if (new Set(nodes.map((node) => node.guid)).size > 1) report("port GUID", guid, nodes);
  }
}

/** The nodes' own descriptions count, not a name map's: it is these that other software sees. */
export function checkNames(inquiry: Inquiry): void {
  const named = inquiry.topology.nodes.filter((node) =>
    isHost(node) && !isFactoryName(node.description) && !inquiry.causeIn(node)
  );
  const groups = [...Map.groupBy(named, ({ description }) => description.trim())];
  // The ports of one card can show as nodes of their own.
  const isShared = (nodes: FabricNode[]): boolean =>
    new Set(nodes.map(({ systemGuid, guid }) => systemGuid || guid)).size > 1;
  const isBare = (name: string): boolean => !/\s/.test(name);
  // Some sites give every adapter of a host the bare host name.
  const bare = groups.filter(([name]) => isBare(name));
  const repeated = bare.filter(([, nodes]) => isShared(nodes));
  const isCustom = repeated.length >= 3 && repeated.length > bare.length / 2;
  for (const [name, nodes] of groups) {
    if (!isShared(nodes) || (isCustom && isBare(name))) continue;
    inquiry.report({
      kind: "duplicate-name",
      severity: "warning",
      title: `${nodes.length} adapters have the duplicate name "${printable(name)}"`,
      links: nodes.flatMap(whereabouts),
      nodes,
      evidence: [
        "They are different cards, so two hosts have one name, or a name is left from a cloned image.",
      ],
      action: "Correct the host name, and restart rdma-ndd there so that the adapter takes it.",
    });
  }
}
