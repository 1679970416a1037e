/** Finds a directed route to a port GUID, since a fabric may drop SMPs that are routed by LID. */
import { IbtoolError } from "../../base/errors.ts";
import { NodeInfo, NodeType } from "../../mad/attributes/node.ts";
import { LIDS_PER_LINEAR_BLOCK, LinearForwardingTable, NO_ROUTE } from "../../mad/attributes/tables.ts";
import type { SaClient } from "../../mad/clients/sa_client.ts";
import { type DirectedRoute, extendRoute, LOCAL_ROUTE, MAX_HOPS } from "../../mad/wire/route.ts";
import type { FabricPort, Topology } from "../topology/topology.ts";

/** Asks the subnet manager for the port's LID, and follows the forwarding tables. Undefined if either fails. */
export async function routeByForwarding(sa: SaClient, portGuid: bigint): Promise<DirectedRoute | undefined> {
  try {
    const { lid } = await sa.routeTo(portGuid);
    const modifier = Math.floor(lid / LIDS_PER_LINEAR_BLOCK);
    for (let route = LOCAL_ROUTE; route.path.length < MAX_HOPS;) {
      const node = await sa.mad.get(NodeInfo, route);
      if (node.portGuid === portGuid) return route;
      if (node.nodeType !== NodeType.Switch && route.path.length > 0) break;
      const exit = node.nodeType === NodeType.Switch
        ? (await sa.mad.get(LinearForwardingTable, route, { modifier })).ports[lid % LIDS_PER_LINEAR_BLOCK]
        : node.localPort;
      if (exit === 0 || exit === NO_ROUTE) break;
      route = extendRoute(route, exit);
    }
  } catch (error) {
    if (!(error instanceof IbtoolError)) throw error;
  }
  return undefined;
}

/** The route that enters a discovered node by this port. For a switch, any way in will do. */
export function routeToPort({ node, peer, guid }: FabricPort): DirectedRoute | undefined {
  if (node.isSwitch || guid === node.portGuid || !peer?.node.route) return node.route;
  return extendRoute(peer.node.route, peer.number);
}

export function routeInTopology(topology: Topology, portGuid: bigint): DirectedRoute | undefined {
  const port = topology.nodeWithPort(portGuid)?.ports.find((port) => port?.guid === portGuid);
  return port && routeToPort(port);
}
