/** An order of nodes that is the same from wherever, and whenever, the fabric is seen. */
import { sortedByName } from "../../base/lists.ts";
import type { NameMap } from "../naming/name_map.ts";
import type { FabricNode } from "../topology/topology.ts";

/** Switches first; then by name, and by GUID. */
export function sortedNodes(nodes: readonly FabricNode[], names: NameMap): FabricNode[] {
  return sortedByName(nodes, (node) => `${node.isSwitch ? "a" : "b"}${names.name(node)}\0${node.guid}`);
}
