/** Host names that more than one adapter has. Its own description counts, not a name map's: other software sees that. */
import { distinct } from "../../../base/collections.ts";
import { printable } from "../../../base/text.ts";
import { findingKind } from "../../../diagnosis/kind.ts";
import { parseDescription } from "../../topology/description.ts";
import { isHost } from "../../topology/roles.ts";
import type { FabricNode } from "../../topology/topology.ts";
import { check } from "../check.ts";
import { whereabouts } from "../findings.ts";

const DUPLICATE_NAME = findingKind("duplicate-name");

/** The ports of one card can show as nodes of their own. */
function areDifferentCards(nodes: readonly FabricNode[]): boolean {
  return nodes.length > 1 && distinct(nodes.map(({ systemGuid, guid }) => systemGuid || guid)).length > 1;
}

function isBare(name: string): boolean {
  return parseDescription(name).device === "";
}

export default check({
  name: "names",
  kinds: [DUPLICATE_NAME],
  run({ topology }, findings): void {
    const named = topology.nodes.filter((node) =>
      isHost(node) && !node.parts.isFactory && !findings.causeIn(node)
    );
    const groups = [...Map.groupBy(named, ({ description }) => description.trim())];
    // Some sites give every adapter of a host the bare host name.
    const bare = groups.filter(([name]) => isBare(name));
    const repeated = bare.filter(([, nodes]) => areDifferentCards(nodes));
    const isCustom = repeated.length >= 3 && repeated.length > bare.length / 2;
    for (const [name, nodes] of groups) {
      if (!areDifferentCards(nodes) || (isCustom && isBare(name))) continue;
      findings.report({
        kind: DUPLICATE_NAME,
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
  },
});
