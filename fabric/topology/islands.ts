import type { FabricNode, FabricPort, Topology } from "./topology.ts";

/** The groups of nodes that are joined through the ports that `leadsOn` allows, in the order of `nodes`. */
export function joinedGroups(
  nodes: readonly FabricNode[],
  leadsOn: (port: FabricPort) => boolean = () => true,
): FabricNode[][] {
  const left = new Set(nodes);
  const groups: FabricNode[][] = [];
  for (const first of left) {
    const group = [first];
    left.delete(first);
    for (const node of group) {
      for (const port of node.externalPorts) {
        if (port.peer && leadsOn(port) && left.delete(port.peer.node)) group.push(port.peer.node);
      }
    }
    groups.push(group);
  }
  return groups;
}

/** The parts of a fabric that no link joins, the origin's first. Only a file can have more than one. */
export function islandsOf({ nodes, origin }: Topology): FabricNode[][] {
  return joinedGroups([origin, ...nodes]);
}

/** A node, and all that links lead to from it. */
export function reachableFrom(origin: FabricNode): FabricNode[] {
  const found = new Set([origin]);
  for (const node of found) {
    for (const { peer } of node.externalPorts) if (peer) found.add(peer.node);
  }
  return [...found];
}
