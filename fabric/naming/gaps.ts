/** What a sweep could not see, as messages and as JSON. */
import { distinct } from "../../base/collections.ts";
import { counted, guidText } from "../../base/text.ts";
import { NodeInfo } from "../../mad/attributes/node.ts";
import { pathText } from "../../mad/wire/route.ts";
import { endJson, type JsonObject } from "./describe.ts";
import type { NameMap } from "./name_map.ts";
import type { FabricNode, FabricPort, Gap, Topology } from "../topology/topology.ts";

/** Whether the gap stands for whatever lies beyond its port, and not for an attribute of its own node. */
export function isBeyondPort({ attribute }: Gap): boolean {
  return attribute === NodeInfo.name;
}

/** The cable to pull when a node itself, and not one port of it, fails to answer. */
function neighbourOf(gap: Gap): FabricPort | undefined {
  const { node, port } = gap;
  if (isBeyondPort(gap)) return undefined;
  const way = node.isSwitch || port === undefined ? NodeInfo.fields.localPort.get(node.info) : port;
  return node.ports[way]?.peer;
}

/** One message for gaps that share a node and an attribute. */
function gapText(gaps: readonly Gap[], names: NameMap): string {
  const [gap] = gaps;
  const { node, route, reason, attribute } = gap;
  const where = route ? ` [directed route ${pathText(route)}]` : "";
  if (isBeyondPort(gap)) return `cannot see beyond ${names.place(node, gap.port)}${where}: ${reason}`;
  const numbers = gaps.flatMap(({ port }) => port ?? []);
  const ports = numbers.length ? ` port${numbers.length > 1 ? "s" : ""} ${numbers.join(", ")}` : "";
  const neighbour = neighbourOf(gap);
  const behind = neighbour ? `, cabled to ${names.place(neighbour.node, neighbour.number)}` : "";
  return `cannot read ${attribute} of ${names.place(node)}${ports}${behind}${where}: ${reason}`;
}

/** One message for each cause that kept many nodes from being asked. */
export function sharedGapTexts(gaps: readonly Gap[], names: NameMap): string[] {
  const byReason = Map.groupBy(gaps.filter((gap) => gap.isShared), (gap) => gap.reason);
  return Array.from(byReason, ([reason, alike]) => {
    const nodes = distinct(alike.map((gap) => gap.node));
    const example = names.place(nodes[0]);
    return `cannot read ${alike[0].attribute} of ${
      counted(nodes.length, "node")
    }, such as ${example}: ${reason}`;
  });
}

/** One message for each thing that was missed. A node's unread ports share one. */
export function gapTexts(gaps: readonly Gap[], names: NameMap): string[] {
  const groups: Gap[][] = [];
  for (const gap of gaps.filter((gap) => !gap.isShared)) {
    const last = groups.at(-1)?.[0];
    const isSame = last?.node === gap.node && last.attribute === gap.attribute && !isBeyondPort(gap);
    if (isSame) groups.at(-1)!.push(gap);
    else groups.push([gap]);
  }
  return [...sharedGapTexts(gaps, names), ...groups.map((group) => gapText(group, names))];
}

/** The far end of a node's first cable. */
function wayIn(node: FabricNode): FabricPort | undefined {
  return node.externalPorts.find((port) => port.peer)?.peer;
}

function duplicateText(twins: readonly FabricNode[], names: NameMap): string {
  const places = twins.map((node) => {
    const way = wayIn(node);
    return `"${names.label(node)}"${way ? ` on ${names.place(way.node, way.number)}` : ""}`;
  });
  return `duplicate GUID ${guidText(twins[0].guid)} on ${counted(twins.length, "node")}: ${
    places.join(" and ")
  }`;
}

/** One message for each thing that a scan missed or found ambiguous. */
export function scanProblems(topology: Topology, names: NameMap): string[] {
  return [
    ...gapTexts(topology.gaps, names),
    ...topology.duplicates.map((twins) => duplicateText(twins, names)),
  ];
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
export type ScanJson = { complete: boolean; unreachable: JsonObject[]; duplicateGuids: JsonObject[] };

export function scanJson(topology: Topology, names: NameMap): ScanJson {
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
