import { NodeInfo } from "../../mad/attributes/node.ts";
import { FabricNode, type FabricPort, Topology } from "../topology/topology.ts";

/** New GUIDs, by the node or port that gets them. */
export interface GuidEdit {
  readonly nodes: Map<FabricNode, bigint>;
  readonly systems: Map<FabricNode, bigint>;
  readonly ports: Map<FabricPort, bigint>;
}

/** A copy of the fabric with other GUIDs. As with the classic tool, a NodeInfo keeps its old port GUID. */
export function withGuids(topology: Topology, edit: GuidEdit): Topology {
  const copies = new Map(topology.nodes.map((node) => {
    const guids = { nodeGuid: edit.nodes.get(node), systemGuid: edit.systems.get(node) };
    const { descriptionBytes, switchInfo } = node;
    return [
      node,
      Object.assign(new FabricNode(NodeInfo.encode(guids, node.info.slice())), {
        descriptionBytes,
        switchInfo,
      }),
    ];
  }));
  const copyOf = (port: FabricPort): FabricPort =>
    copies.get(port.node)!.port(port.number, edit.ports.get(port) ?? port.guid);
  for (const port of topology.nodes.flatMap((node) => node.ports)) {
    if (!port) continue;
    const { info, mlnxInfo, externalNumber, peer } = port;
    Object.assign(copyOf(port), { info, mlnxInfo, externalNumber, peer: peer && copyOf(peer) });
  }
  const copy = new Topology([...copies.values()], copies.get(topology.origin)!, topology.originPort);
  copy.maxHops = topology.maxHops;
  return copy;
}
