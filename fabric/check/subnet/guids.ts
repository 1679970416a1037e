/** GUIDs that more than one node has. */
import { distinct } from "../../../base/collections.ts";
import { guidText } from "../../../base/text.ts";
import { findingKind } from "../../../diagnosis/kind.ts";
import type { FabricNode } from "../../topology/topology.ts";
import { check } from "../check.ts";
import { whereabouts } from "../findings.ts";

const DUPLICATE_GUID = findingKind("duplicate-guid", { explainsFarEnd: true, upsetsRoutes: true });

export default check({
  name: "guids",
  kinds: [DUPLICATE_GUID],
  run({ topology }, findings): void {
    const report = (what: string, guid: bigint, nodes: readonly FabricNode[]): void => {
      findings.report({
        kind: DUPLICATE_GUID,
        severity: "critical",
        title: `${nodes.length} nodes have the duplicate ${what} ${guidText(guid)}`,
        links: nodes.flatMap(whereabouts),
        nodes,
        evidence: ["The subnet manager takes them for one node, so that at most one of them works."],
        action: "Unplug all but one, and give the others GUIDs of their own.",
        explains: nodes,
      });
    };
    for (const twins of topology.duplicates) report("GUID", twins[0].guid, twins);
    for (const [guid, ports] of Map.groupBy(topology.endPorts, ({ guid }) => guid)) {
      if (guid === 0n || ports.length < 2) continue;
      const nodes = distinct(ports.map(({ node }) => node));
      if (distinct(nodes.map((node) => node.guid)).length > 1) report("port GUID", guid, nodes);
    }
  },
});
