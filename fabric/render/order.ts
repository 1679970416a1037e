/** An order of nodes and cables that is the same from wherever, and whenever, the fabric is seen. */
import type { NameMap } from "../topology/name_map.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";

function sortKey(text: string): string {
  return text.replace(/\d+/g, (digits) => digits.padStart(20, "0"));
}

/** By name, with `n2` before `n10`, in any locale. Equal names keep their order. */
export function sortedByName<T>(items: Iterable<T>, nameOf: (item: T) => string): T[] {
  return Array.from(items, (item) => ({ item, key: sortKey(nameOf(item)) }))
    .sort((a, b) => a.key < b.key ? -1 : Number(a.key > b.key)).map(({ item }) => item);
}

/** Switches first; then by name, and by GUID. */
export function sortedNodes(nodes: readonly FabricNode[], names: NameMap): FabricNode[] {
  return sortedByName(nodes, (node) => `${node.isSwitch ? "a" : "b"}${names.name(node)}\0${node.guid}`);
}

/** The first end of each cable between these nodes. */
export function cables(nodes: readonly FabricNode[]): FabricPort[] {
  const ends = new Set<FabricPort>();
  const among = new Set(nodes);
  for (const port of nodes.flatMap((node) => node.externalPorts)) {
    if (port.peer && among.has(port.peer.node) && !ends.has(port.peer)) ends.add(port);
  }
  return [...ends];
}
