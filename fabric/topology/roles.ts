/** Which nodes are computers. */
import { NodeType } from "../../mad/attributes/node.ts";
import type { FabricNode, FabricPort } from "./topology.ts";

/** The SHARP engines of Switch-IB 2 and of the Quantum family. */
const AGGREGATION_DEVICE_ID = 0xcf09;

/** The adapter inside a switch that does SHARP's arithmetic. It has no cable and runs no jobs. */
export function isAggregationNode(node: FabricNode): boolean {
  return node.type === NodeType.Adapter &&
    (node.deviceId === AGGREGATION_DEVICE_ID || node.parts.isAggregation);
}

/** An adapter in a computer. */
export function isHost(node: FabricNode): boolean {
  return node.type === NodeType.Adapter && !isAggregationNode(node);
}

/** The ports of hosts and routers. */
export function terminalPorts(nodes: readonly FabricNode[]): FabricPort[] {
  return nodes.flatMap((node) => node.isSwitch || isAggregationNode(node) ? [] : node.externalPorts);
}
