/** The breadth-first walk over a fabric's links. Walks by the thousand use the flat arrays of `Channels`. */
import type { FabricNode, FabricPort } from "./topology.ts";

/**
 * The nodes that can be reached from `starts`, nearest first, each with its distance in hops. A link is taken if
 * `leadsOn` allows the port by which it leaves.
 */
export function walk(
  starts: Iterable<FabricNode>,
  leadsOn: (port: FabricPort, peer: FabricPort) => boolean = () => true,
): Map<FabricNode, number> {
  const distances = new Map(Array.from(starts, (node) => [node, 0]));
  for (const [node, distance] of distances) {
    for (const port of node.ports) {
      if (port?.peer && !distances.has(port.peer.node) && leadsOn(port, port.peer)) {
        distances.set(port.peer.node, distance + 1);
      }
    }
  }
  return distances;
}

/** The nodes at the far ends of a node's cables, once for each cable. A cable back to itself is left out. */
export function neighbours(node: FabricNode): FabricNode[] {
  return node.externalPorts.flatMap(({ peer }) => peer && peer.node !== node ? [peer.node] : []);
}
