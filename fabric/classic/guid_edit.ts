import { NodeInfo } from "../../mad/attributes/node.ts";
import type { FabricNode, FabricPort, Topology } from "../topology/topology.ts";

/** New GUIDs, by the node or port that gets them. */
export interface GuidEdit {
  readonly nodes: Map<FabricNode, bigint>;
  readonly systems: Map<FabricNode, bigint>;
  readonly ports: Map<FabricPort, bigint>;
}

/** A copy of the fabric with other GUIDs. As with the classic tool, a NodeInfo keeps its old port GUID. */
export function withGuids(topology: Topology, edit: GuidEdit): Topology {
  return topology.copy({
    nodeInfo: (info, node) =>
      NodeInfo.encode({ nodeGuid: edit.nodes.get(node), systemGuid: edit.systems.get(node) }, info),
    portGuid: (port) => edit.ports.get(port) ?? port.guid,
  });
}
