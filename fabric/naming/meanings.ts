/** All that one name, GUID, LID or port can mean in a fabric. */
import { sortedByName } from "../../base/lists.ts";
import { guidText } from "../../base/text.ts";
import { NameIndex } from "../topology/name_index.ts";
import { isAggregationNode } from "../topology/roles.ts";
import type { FabricNode, FabricPort, Topology } from "../topology/topology.ts";
import type { NameMap } from "./name_map.ts";
import { portNumberOf } from "./port_labels.ts";
import type { Target } from "./targets.ts";
import { nodeAndPortCuts, typedGuid, typedLid, unquoted, withoutRepeats } from "./typed.ts";

/** An adapter with one port is the same target as that port, and the planes of a port are one. */
function anchorOf({ nodes, port }: Target): FabricNode | FabricPort {
  const [node] = nodes;
  if (port) return port.planes[0];
  if (node.isSwitch || nodes.length > 1) return node;
  const ports = node.externalPorts;
  return ports.length === ports[0]?.planes.length ? ports[0] : node;
}

/** Each thing once, however it was spelled. */
export function distinctTargets(targets: readonly Target[]): Target[] {
  const sizesSeen = new Map<FabricNode | FabricPort, Set<number>>();
  return targets.filter((target) => {
    const anchor = anchorOf(target);
    const sizes = sizesSeen.get(anchor) ?? new Set();
    if (sizes.has(target.nodes.length)) return false;
    sizesSeen.set(anchor, sizes.add(target.nodes.length));
    return true;
  });
}

export class Meanings {
  readonly index: NameIndex;
  #byGuid: Map<bigint, FabricNode[]> | undefined;
  #byPortGuid: Map<bigint, FabricPort[]> | undefined;

  constructor(readonly topology: Topology, readonly names: NameMap) {
    this.index = new NameIndex(topology.nodes, (node) => names.allNames(node));
  }

  /** Each different thing that a text which is no list can mean. */
  of(typed: string): Target[] {
    const text = withoutRepeats(unquoted(typed));
    const ports = nodeAndPortCuts(text).flatMap(([name, written]) =>
      this.ofNodeName(name).flatMap(({ nodes }) => nodes)
        .flatMap((node) => node.ports[portNumberOf(node, written) ?? -1] ?? [])
    );
    return distinctTargets([...this.ofNodeName(text), ...ports.map((port) => this.portTarget(port))]);
  }

  /** As {@link of}, but without a port after the name. */
  ofNodeName(text: string): Target[] {
    if (text === "") return [];
    const byLid = this.topology.lidOwners.get(typedLid(text) ?? 0) ?? [];
    const byGuid = this.#withGuid(text);
    // A GUID is the way out of an ambiguous name, so no description can take it over.
    return [...byLid.map((port) => this.portTarget(port)), ...byGuid.length ? byGuid : this.#withName(text)];
  }

  /** Many adapters give their first port the node's GUID, so the node comes first. */
  #withGuid(text: string): Target[] {
    const typed = typedGuid(text);
    if (!typed) return [];
    const guid = this.names.realGuid(typed);
    this.#byGuid ??= Map.groupBy(this.topology.nodes, (node) => node.guid);
    this.#byPortGuid ??= Map.groupBy(this.topology.endPorts, (port) => port.guid);
    return this.#byGuid.get(guid)?.map((node) => this.nodeTarget(node)) ??
      this.#byPortGuid.get(guid)?.map((port) => this.portTarget(port)) ?? [];
  }

  #withName(text: string): Target[] {
    const things = this.index.things(text);
    const real = things.filter(([node]) => !isAggregationNode(node));
    return (real.length ? real : things).map((nodes) =>
      nodes.length === 1
        ? this.nodeTarget(nodes[0])
        : { name: text, nodes: sortedByName(nodes, (node) => this.names.name(node)) }
    );
  }

  nodeTarget(node: FabricNode): Target {
    return { name: this.names.name(node).trim() || guidText(node.guid), nodes: [node] };
  }

  portTarget(port: FabricPort): Target {
    const whole = this.nodeTarget(port.node);
    return port.number === 0 ? whole : { ...whole, name: `${whole.name}/${port.number}`, port };
  }
}
