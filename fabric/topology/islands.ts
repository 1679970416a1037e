import { connected } from "../../base/collections.ts";
import type { FabricNode, FabricPort, Topology } from "./topology.ts";

/** The groups of nodes that are joined through the ports that `leadsOn` allows, in the order of `nodes`. */
export function joinedGroups(
  nodes: readonly FabricNode[],
  leadsOn: (port: FabricPort) => boolean = () => true,
): FabricNode[][] {
  return connected(nodes, (node) => {
    const next: FabricNode[] = [];
    for (const port of node.ports) if (port?.peer && leadsOn(port)) next.push(port.peer.node);
    return next;
  });
}

/** The parts of a fabric that no link joins, the origin's first. Only a file can have more than one. */
export function islandsOf({ nodes, origin }: Topology): FabricNode[][] {
  return joinedGroups([origin, ...nodes]);
}
