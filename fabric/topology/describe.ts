/** Nodes, ports and gaps as every command's JSON and messages name them. */
import { counted, guidText } from "../../base/text.ts";
import { physicalStateText, stateText } from "../../mad/attributes/formats.ts";
import { NodeInfo, NodeType } from "../../mad/attributes/node.ts";
import { PortState } from "../../mad/attributes/port_info.ts";
import type { Json } from "../../mad/wire/field.ts";
import { pathText } from "../../mad/wire/route.ts";
import {
  activeSpeed,
  activeWidth,
  bestSpeed,
  bestWidth,
  rateGbps,
  signallingText,
  type Speed,
  type Width,
} from "./link.ts";
import type { NameMap } from "./name_map.ts";
import type { FabricNode, FabricPort, Gap, Topology } from "./topology.ts";

export type JsonObject = Record<string, Json>;

const TYPE_NAMES: Readonly<Record<number, string>> = {
  [NodeType.Adapter]: "ca",
  [NodeType.Switch]: "switch",
  [NodeType.Router]: "router",
};

export function typeName(node: FabricNode): string {
  return TYPE_NAMES[node.type] ?? "unknown";
}

export function widthName({ lanes, code }: Width): string {
  return lanes ? `${lanes}X` : `undefined (${code})`;
}

export function speedName(speed: Speed): string {
  return speed.name ?? signallingText(speed);
}

/** `"leaf-1" (0x0000000000000a00) port 3`, safe for a terminal. */
export function placeText(names: NameMap, node: FabricNode, port?: number): string {
  return `"${names.label(node)}" (${guidText(node.guid)})${port === undefined ? "" : ` port ${port}`}`;
}

/** One end of a cable, by name, GUID and port. */
export function endJson(port: FabricPort, names: NameMap): JsonObject {
  const { node } = port;
  return {
    name: names.name(node),
    type: typeName(node),
    guid: guidText(node.guid),
    port: port.number,
    portGuid: guidText(port.guid),
    lid: port.isRead || node.isSwitch ? port.lid : undefined,
  };
}

/** A port that is down has no width, speed or rate: what it reports of them is stale. */
export function portJson(port: FabricPort, names: NameMap): JsonObject {
  const { peer, isRead } = port;
  const isUp = isRead && port.state !== PortState.Down;
  const comparable = isUp && peer?.isRead;
  return {
    port: port.number,
    externalPort: port.externalNumber || undefined,
    guid: guidText(port.guid),
    lid: isRead ? port.lid : undefined,
    lmc: isRead ? port.lmc : undefined,
    state: isRead ? stateText(port.state) : undefined,
    physicalState: isRead ? physicalStateText(port.physicalState) : undefined,
    width: isUp ? widthName(activeWidth(port)) : undefined,
    speed: isUp ? speedName(activeSpeed(port)) : undefined,
    rateGbps: isUp ? rateGbps(port) : undefined,
    bestWidth: comparable ? widthName(bestWidth(port, peer)) : undefined,
    bestSpeed: comparable ? speedName(bestSpeed(port, peer)) : undefined,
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

/** The cable to pull when a node itself, and not one port of it, fails to answer. */
function neighbourOf({ node, attribute, port }: Gap): FabricPort | undefined {
  if (attribute === NodeInfo.name) return undefined;
  const way = node.isSwitch || port === undefined ? NodeInfo.fields.localPort.get(node.info) : port;
  return node.ports[way]?.peer;
}

function gapText(gap: Gap, names: NameMap, ports: string): string {
  const { node, route, reason, attribute } = gap;
  const neighbour = neighbourOf(gap);
  const where = route ? ` [directed route ${pathText(route)}]` : "";
  if (attribute === NodeInfo.name) {
    return `cannot see beyond ${placeText(names, node, gap.port)}${where}: ${reason}`;
  }
  const behind = neighbour ? `, cabled to ${placeText(names, neighbour.node, neighbour.number)}` : "";
  return `cannot read ${attribute} of ${placeText(names, node)}${ports}${behind}${where}: ${reason}`;
}

/** One message for each thing that a scan missed or found ambiguous. A node's unread ports share one. */
export function scanProblems(topology: Topology, names: NameMap): string[] {
  const groups: Gap[][] = [];
  for (const gap of topology.gaps) {
    const last = groups.at(-1)?.[0];
    if (last?.node === gap.node && last.attribute === gap.attribute && gap.attribute !== NodeInfo.name) {
      groups.at(-1)!.push(gap);
    } else groups.push([gap]);
  }
  const gaps = groups.map((group) => {
    const ports = group.flatMap((gap) => gap.port ?? []);
    return gapText(
      group[0],
      names,
      ports.length ? ` port${ports.length > 1 ? "s" : ""} ${ports.join(", ")}` : "",
    );
  });
  const duplicates = topology.duplicates.map((twins) => {
    const places = twins.map((node) => {
      const way = wayIn(node);
      return `"${names.label(node)}"${way ? ` on ${placeText(names, way.node, way.number)}` : ""}`;
    });
    return `duplicate GUID ${guidText(twins[0].guid)} on ${counted(twins.length, "node")}: ${
      places.join(" and ")
    }`;
  });
  return [...gaps, ...duplicates];
}

function wayIn(node: FabricNode): FabricPort | undefined {
  return node.externalPorts.find((port) => port.peer)?.peer;
}

export function gapJson(gap: Gap, names: NameMap): JsonObject {
  const { kind, attribute, node, port, route, reason } = gap;
  const neighbour = neighbourOf(gap);
  return {
    kind,
    attribute,
    name: names.name(node),
    guid: guidText(node.guid),
    port,
    neighbor: neighbour && endJson(neighbour, names),
    route: route && pathText(route),
    reason,
  };
}

/** The members that every sweeping command adds to its JSON. */
export function scanJson(topology: Topology, names: NameMap): JsonObject {
  return {
    complete: topology.gaps.length === 0,
    unreachable: topology.gaps.map((gap) => gapJson(gap, names)),
    duplicateGuids: topology.duplicates.map((twins) => ({
      guid: guidText(twins[0].guid),
      nodes: twins.map((node) => ({
        name: names.name(node),
        neighbor: wayIn(node) && endJson(wayIn(node)!, names),
      })),
    })),
  };
}
