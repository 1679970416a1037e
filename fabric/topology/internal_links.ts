/** Links that are no cables: those inside a switch chip, and those on the backplane of a chassis. */
import { NodeType } from "../../mad/attributes/node.ts";
import { isAggregationNode } from "./roles.ts";
import type { FabricNode, FabricPort } from "./topology.ts";

/** The router that Quantum switches have built in. */
const BUILT_IN_ROUTER = 0xc839;

function isBuiltInto(part: FabricNode, chip: FabricNode): boolean {
  if (!chip.isSwitch || part.isSwitch) return false;
  if (part.type !== NodeType.Router) return isAggregationNode(part);
  return part.deviceId === BUILT_IN_ROUTER || part.description.startsWith(chip.description + "/");
}

/** Whether the link joins a switch to its own aggregation node or router. */
export function isInChip({ node, peer }: FabricPort): boolean {
  return peer !== undefined && (isBuiltInto(node, peer.node) || isBuiltInto(peer.node, node));
}

/** Whether the link joins two chips of one chassis. Two line boards can be joined only by a cable. */
export function isInChassis({ node, peer }: FabricPort): boolean {
  if (!peer || peer.node === node || !node.isSwitch || !peer.node.isSwitch) return false;
  const ours = node.parts.board;
  const theirs = peer.node.parts.board;
  const near = node.systemGuid;
  const far = peer.node.systemGuid;
  if (ours === "spine" || theirs === "spine") {
    const mayShareSystem = near === far || !near || !far;
    return mayShareSystem || (ours !== undefined && theirs !== undefined);
  }
  if (ours === "line" && theirs === "line") return false;
  return near === far && near !== 0n;
}

export function isInternal(port: FabricPort): boolean {
  return isInChip(port) || isInChassis(port);
}
