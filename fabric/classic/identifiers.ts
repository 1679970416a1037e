/** LIDs and GUIDs that are zero, or that more than one port or node has. */
import { NodeType } from "../../mad/attributes/node.ts";
import { groupChassis } from "../cabling/chassis/chassis.ts";
import type { FabricNode, FabricPort, Topology } from "../topology/topology.ts";

export type IdentifierFault =
  | { readonly kind: "zero-lid" | "zero-node-guid" | "zero-port-guid"; readonly port: FabricPort }
  | {
    readonly kind:
      | "duplicate-lid"
      | "duplicate-node-guid"
      | "duplicate-port-guid"
      | "port-guid-of-other-node";
    readonly port: FabricPort;
    /** The port that had it first. */
    readonly other: FabricPort;
  };

/** The nodes as `ibnetdiscover -g` lists them. The classic findings depend on which of two comes first. */
function groupedOrder(topology: Topology): Set<FabricNode> {
  const ofTypes = (nodes: readonly FabricNode[], ...types: number[]): FabricNode[] =>
    types.flatMap((type) => nodes.filter((node) => node.type === type));
  const inChassis = groupChassis(topology).chassis.filter(({ number }) => number).flatMap((
    { spines, lines, others },
  ) => spines.concat(lines, ofTypes(others, NodeType.Switch, NodeType.Adapter)).flat());
  return new Set([
    ...inChassis,
    ...ofTypes(topology.nodes, NodeType.Switch, NodeType.Adapter, NodeType.Router),
  ]);
}

/** A LID counts as taken anywhere in a port's range. */
export function identifierFaults(topology: Topology): IdentifierFault[] {
  const faults: IdentifierFault[] = [];
  const lids = new Map<number, FabricPort>();
  const guids = { node: new Map<bigint, FabricPort>(), port: new Map<bigint, FabricPort>() };
  const claimLids = (port: FabricPort): void => {
    if (port.lid === 0) return void faults.push({ kind: "zero-lid", port });
    const range = Array.from({ length: 1 << port.lmc }, (_, offset) => port.lid + offset);
    const other = range.map((lid) => lids.get(lid)).find(Boolean);
    if (other) faults.push({ kind: "duplicate-lid", port, other });
    for (const lid of range) if (!lids.has(lid)) lids.set(lid, port);
  };
  const claimGuid = (of: "node" | "port", guid: bigint, port: FabricPort): boolean => {
    const other = guids[of].get(guid);
    if (guid === 0n) faults.push({ kind: `zero-${of}-guid`, port });
    else if (other) faults.push({ kind: `duplicate-${of}-guid`, port, other });
    else guids[of].set(guid, port);
    return guids[of].get(guid) === port;
  };
  for (const node of groupedOrder(topology)) {
    const ports = node.isSwitch
      ? [node.ports[0] ?? []].flat()
      : node.externalPorts.filter(({ peer }) => peer);
    for (const port of ports) {
      // The LID of a port that did not answer is unknown, not zero.
      if (port.isRead) claimLids(port);
      if (port === ports[0]) claimGuid("node", node.guid, port);
      const other = claimGuid("port", port.guid, port) && port.guid !== node.guid &&
        guids.node.get(port.guid);
      if (other) faults.push({ kind: "port-guid-of-other-node", port, other });
    }
  }
  return faults;
}
