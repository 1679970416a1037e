/** The fabric as a Graphviz graph: an edge for each cable, and a rank for each tier. */
import { guidText, printable } from "../../base/text.ts";
import { PortState } from "../../mad/attributes/port_info.ts";
import { activeMode, modeText } from "../topology/link.ts";
import type { NameMap } from "../naming/name_map.ts";
import { type FabricNode, type FabricPort, linksAmong } from "../topology/topology.ts";

/** Graphviz reads escapes and HTML entities even in a plain string. */
function quoted(text: string): string {
  return `"${printable(text).replace(/["\\]/g, "\\$&").replaceAll("&", "&amp;")}"`;
}

/** GUIDs, with a number added to tell apart the nodes that share one. */
function identifiers(nodes: readonly FabricNode[]): Map<FabricNode, string> {
  const uses = new Map<bigint, number>();
  return new Map(nodes.map((node) => {
    const use = (uses.get(node.guid) ?? 0) + 1;
    uses.set(node.guid, use);
    return [node, `"${guidText(node.guid)}${use > 1 ? `-${use}` : ""}"`];
  }));
}

export function dotText(
  nodes: readonly FabricNode[],
  tiers: ReadonlyMap<FabricNode, number>,
  names: NameMap,
): string {
  const ids = identifiers(nodes);
  const tierOf = (node: FabricNode): number => tiers.get(node) ?? -1;
  const nodeLine = (node: FabricNode): string => {
    const look = node.isSwitch ? 'shape=box, fillcolor="#dbe7f5"' : 'fillcolor="#f2f2f2"';
    return `    ${ids.get(node)} [label=${quoted(names.name(node).trim() || guidText(node.guid))}, ${look}];`;
  };
  const ranks = [...new Set(nodes.map(tierOf))].sort((a, b) => b - a).flatMap((tier) => [
    "  {",
    "    rank=same;",
    ...nodes.filter((node) => tierOf(node) === tier).map(nodeLine),
    "  }",
  ]);
  const edgeLine = (end: FabricPort): string => {
    // The tail of an edge is drawn above its head.
    const [tail, head] = tierOf(end.node) >= tierOf(end.peer!.node) ? [end, end.peer!] : [end.peer!, end];
    const read = tail.isRead ? tail : head;
    const mode = activeMode(end);
    const link = mode ? modeText(mode) : "not read";
    return `  ${ids.get(tail.node)} -- ${
      ids.get(head.node)
    } [taillabel=${tail.number}, headlabel=${head.number}, ` +
      `tooltip=${quoted(link)}${read.state === PortState.Active ? "" : ", color=red, style=dashed"}];`;
  };
  return [
    "graph fabric {",
    "  graph [ranksep=1.5, outputorder=edgesfirst];",
    '  node [style=filled, fontname="sans-serif"];',
    '  edge [color=gray50, fontname="sans-serif", fontsize=8];',
    ...ranks,
    ...linksAmong(nodes).map(edgeLine),
    "}\n",
  ].join("\n");
}
