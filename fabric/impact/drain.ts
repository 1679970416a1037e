/** Taking a cable out of service, and back: what that would do, and doing it with care. */
import { distinct } from "../../base/collections.ts";
import { IbtoolError } from "../../base/errors.ts";
import { EXTENDED_SPEEDS_MODIFIER } from "../../mad/attributes/modifier.ts";
import { NodeInfo } from "../../mad/attributes/node.ts";
import { Capability, PortInfo } from "../../mad/attributes/port_info.ts";
import { classicPortSet } from "../../mad/attributes/writable.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import { Method } from "../../mad/wire/classes.ts";
import type { Request } from "../../mad/wire/packet.ts";
import { changeIn, changeText } from "../discovery/changes.ts";
import { hostName } from "../topology/description.ts";
import { isAggregationNode, isHost } from "../topology/roles.ts";
import type { NameMap } from "../naming/name_map.ts";
import { cableKey } from "../topology/planes.ts";
import { Cabling } from "../cabling/cabling.ts";
import type { FabricNode, FabricPort, Topology } from "../topology/topology.ts";
import { walk } from "../topology/walk.ts";

const POLL_MS = 200;

export interface Drain {
  /** The end to disable, which stays reachable. A multi-plane cable has one for each plane. */
  readonly ends: readonly FabricPort[];
  /** It is the local port's own link. */
  readonly isLocal: boolean;
  /** The nodes to which it is the last way. */
  readonly cutOff: readonly FabricNode[];
  /** The adapters that lose capacity. */
  readonly adapters: readonly FabricNode[];
  /** The host, or the switch nearer to the hosts, and its remaining links to the same tier. */
  readonly lower: FabricNode;
  readonly linksLeft: readonly FabricPort[];
}

/** What subnet management and data can reach without some links. Adapters forward neither. */
function reachableWithout(
  { origin, localPort }: Topology,
  isOut: (port: FabricPort) => boolean,
): Set<FabricNode> {
  const forwards = (port: FabricPort): boolean =>
    port.node.isSwitch || localPort?.planes.includes(port) === true;
  // A link that is not active carries no data, so it is no other way.
  return new Set(walk([origin], (port) => forwards(port) && port.isActive && !isOut(port)).keys());
}

function adaptersBelow(top: FabricNode, tiers: ReadonlyMap<FabricNode, number>): FabricNode[] {
  const tierOf = ({ node }: FabricPort): number => tiers.get(node) ?? -1;
  return [...walk([top], (port, peer) => tierOf(peer) < tierOf(port)).keys()].filter(isHost);
}

/** `named` is either end of a link. It is the one disabled, if both would do. */
export function planDrain(topology: Topology, named: FabricPort, names: NameMap): Drain {
  const links = topology.links.filter((link) =>
    link.ends.includes(named) || cableKey(link) === cableKey(named)
  );
  const out = new Set(links.flatMap((link) => link.ends));
  const before = reachableWithout(topology, () => false);
  const after = reachableWithout(topology, (port) => out.has(port));
  const isLocal = out.has(topology.localPort!);
  const endToDisable = ({ ends }: FabricPort): FabricPort => {
    const usable = ends.filter(({ node }) => node.isSwitch && (after.has(node) || !before.has(node)));
    const local = isLocal ? ends.find(({ node }) => node === topology.origin) : undefined;
    return local ?? usable.find((end) => end === named) ?? usable[0] ?? ends[0];
  };
  const tiers = new Cabling(topology, names).chipTiers();
  const tierOf = ({ node }: FabricPort): number => tiers.get(node) ?? -1;
  const [lower, upper] = named.ends.toSorted((a, b) => tierOf(a) - tierOf(b));
  const host = isHost(lower.node) ? hostName(names.name(lower.node)) : undefined;
  const owners = host
    ? topology.nodes.filter((node) => isHost(node) && hostName(names.name(node)) === host)
    : [lower.node];
  const isAlike = (port: FabricPort): boolean => !lower.node.isSwitch || tierOf(port.peer!) === tierOf(upper);
  const losers = tierOf(lower) === tierOf(upper) ? [lower, upper] : [lower];
  return {
    ends: links.map(endToDisable),
    isLocal,
    cutOff: [...before].filter((node) => !after.has(node) && !isAggregationNode(node)),
    adapters: distinct(losers.flatMap(({ node }) => adaptersBelow(node, tiers))),
    lower: lower.node,
    linksLeft: owners.flatMap((node) => node.externalPorts).filter((port) =>
      port.peer && port.isActive && !out.has(port) && isAlike(port)
    ),
  };
}

function portInfoRequest(port: FabricPort): Request {
  return { attribute: PortInfo, route: port.route!, modifier: port.number, node: port.node };
}

/** Sends the Set that ibportstate sends, but only if the route still leads to that port, and the port is as it was seen. */
export async function setPhysicalState(
  mad: MadClient,
  port: FabricPort,
  physicalState: number,
  names: NameMap,
): Promise<void> {
  const request = portInfoRequest(port);
  const [{ nodeGuid }, current] = await Promise.all([
    mad.get(NodeInfo, request.route),
    mad.getBytes(request),
  ]);
  const change = changeIn(port, current);
  if (nodeGuid !== port.node.guid || change) {
    const what = change && nodeGuid === port.node.guid
      ? changeText(change, names)
      : `the way to ${names.node(port.node)} is another`;
    throw new IbtoolError(
      `the fabric has changed since it was scanned, so ${names.port(port)} was left alone: ${what}`,
    );
  }
  const hasExtendedSpeeds = PortInfo.fields.capabilityMask.get(port.endPortInfo) & Capability.ExtendedSpeeds;
  const modifier = port.number + (hasExtendedSpeeds ? EXTENDED_SPEEDS_MODIFIER : 0);
  await mad.request({
    ...request,
    modifier,
    method: Method.Set,
    data: classicPortSet(current, { physicalState }),
  });
}

/** Reads a port until it is as wanted, or the time is up, and keeps its last PortInfo. Returns whether it is as wanted. */
export async function awaitPort(
  mad: MadClient,
  port: FabricPort,
  seconds: number,
  isAsWanted: () => boolean,
): Promise<boolean> {
  const deadline = mad.transport.now() + 1000 * seconds;
  for (;;) {
    port.info = await mad.getBytes(portInfoRequest(port));
    if (isAsWanted() || mad.transport.now() >= deadline) return isAsWanted();
    await mad.pause(POLL_MS);
  }
}
