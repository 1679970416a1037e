/** Nodes, ports and links as every command's JSON gives them. */
import { shortList } from "../../base/lists.ts";
import { counted, guidText } from "../../base/text.ts";
import { physicalStateText, stateText } from "../../mad/attributes/formats.ts";
import { NodeType } from "../../mad/attributes/node.ts";
import { PortState } from "../../mad/attributes/port_info.ts";
import type { Json } from "../../mad/wire/field.ts";
import { activeMode, bestSpeed, bestWidth, modeGbps, speedName, widthName } from "../topology/link.ts";
import type { NameMap } from "./name_map.ts";
import { labelOf } from "./port_labels.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";

export type JsonObject = Record<string, Json>;

const TYPE_NAMES: Readonly<Record<number, string>> = {
  [NodeType.Adapter]: "ca",
  [NodeType.Switch]: "switch",
  [NodeType.Router]: "router",
};

export function typeName(node: FabricNode): string {
  return TYPE_NAMES[node.type] ?? "unknown";
}

/** `Initialize/LinkUp`. */
export function statesText(port: FabricPort): string {
  return port.isRead ? `${stateText(port.state)}/${physicalStateText(port.physicalState)}` : "not read";
}

/** A node by name and GUID. */
export type NodeJson = { name: string; type: string; guid: string };

export function briefNodeJson(node: FabricNode, names: NameMap): NodeJson {
  return { name: names.name(node), type: typeName(node), guid: guidText(node.guid) };
}

/** One end of a link. One that is only planned has no more than a name, and perhaps a port or a label. */
export type EndJson = {
  name: string;
  type?: string;
  guid?: string;
  port?: number;
  label?: string;
  portGuid?: string;
  lid?: number;
};

export function endJson(port: FabricPort, names: NameMap): EndJson {
  const { node } = port;
  return {
    ...briefNodeJson(node, names),
    port: port.number,
    label: labelOf(port),
    portGuid: guidText(port.guid),
    lid: port.isRead || node.isSwitch ? port.lid : undefined,
  };
}

/** What a link runs at, such as `4X`, `HDR` and 200. */
export type RateJson = { width?: string; speed?: string; rateGbps?: number };

/** Empty for a link that is down, or whose file gives no rate. */
export function rateJson(link: FabricPort): RateJson {
  const mode = activeMode(link);
  if (!mode) return {};
  return {
    width: widthName(mode.width),
    speed: speedName(mode.speed),
    rateGbps: modeGbps(mode) || undefined,
  };
}

/** A port that is down has no width, speed or rate: what it reports of them is stale. */
export function portJson(port: FabricPort, names: NameMap): JsonObject {
  const { peer, isRead } = port;
  const rate = isRead && port.state !== PortState.Down ? rateJson(port) : {};
  const isComparable = rate.width !== undefined && peer !== undefined && peer.isRead;
  return {
    port: port.number,
    externalPort: port.externalNumber || undefined,
    label: labelOf(port),
    guid: guidText(port.guid),
    lid: isRead ? port.lid : undefined,
    lmc: isRead ? port.lmc : undefined,
    state: isRead ? stateText(port.state) : undefined,
    physicalState: isRead ? physicalStateText(port.physicalState) : undefined,
    ...rate,
    bestWidth: isComparable ? widthName(bestWidth(port, peer)) : undefined,
    bestSpeed: isComparable ? speedName(bestSpeed(port, peer)) : undefined,
    peer: peer && endJson(peer, names),
  };
}

export function nodeJson(
  node: FabricNode,
  names: NameMap,
  ports: readonly FabricPort[] = node.externalPorts,
): JsonObject {
  return {
    guid: guidText(node.guid),
    type: typeName(node),
    name: names.name(node),
    description: node.description,
    systemGuid: guidText(node.systemGuid),
    vendorId: node.vendorId,
    deviceId: node.deviceId,
    lid: node.isSwitch ? node.lid : undefined,
    portCount: node.portCount,
    ports: ports.map((port) => portJson(port, names)),
  };
}

/** `12 nodes ("leaf-1", "leaf-2", "leaf-3" and 9 more)`. */
export function nodesText(nodes: readonly FabricNode[], names: NameMap): string {
  return `${counted(nodes.length, "node")} (${shortList(nodes.map((node) => names.node(node)))})`;
}
