/** What changed in the cabling between two views of a fabric. Nodes are known by GUID, links by their ends. */
import { PortState } from "../../mad/attributes/port_info.ts";
import { rateGbps } from "./link.ts";
import type { FabricNode, FabricPort, Topology } from "./topology.ts";

/** The same port, then and now. */
export interface Change {
  readonly before: FabricPort;
  readonly after: FabricPort;
}

/** A link is given by one end, whose `peer` is the other. */
export interface FabricDiff {
  readonly lostNodes: FabricNode[];
  readonly newNodes: FabricNode[];
  readonly lost: FabricPort[];
  readonly added: FabricPort[];
  /** By the end that stayed. */
  readonly moved: Change[];
  readonly slowed: Change[];
  readonly faster: Change[];
}

function endKey({ node, number }: FabricPort): string {
  return `${node.guid}:${number}`;
}

/** Each link by an end that does not depend on how it was found: a switch's, and then the lower. */
function linksOf({ nodes }: Topology): Map<string, FabricPort[]> {
  const leads = (port: FabricPort, peer: FabricPort): boolean =>
    port.node.isSwitch !== peer.node.isSwitch
      ? port.node.isSwitch
      : port.node.guid !== peer.node.guid
      ? port.node.guid < peer.node.guid
      : port.number <= peer.number;
  const ports = nodes.flatMap((node) =>
    node.externalPorts.filter((port) => port.peer && leads(port, port.peer))
  );
  return Map.groupBy(ports.sort(byPlace), (port) => `${endKey(port)}-${endKey(port.peer!)}`);
}

function byGuid(a: FabricNode, b: FabricNode): number {
  return a.guid === b.guid ? 0 : a.guid < b.guid ? -1 : 1;
}

function byPlace(a: FabricPort, b: FabricPort): number {
  return byGuid(a.node, b.node) || a.number - b.number;
}

/** The end from which a link's rate can be read, if either can. */
export function measuredEnd(port: FabricPort): FabricPort | undefined {
  return [port, port.peer].find((end) => end?.isRead && end.state !== PortState.Down);
}

function linkRate(port: FabricPort): number | undefined {
  const end = measuredEnd(port);
  return end && rateGbps(end);
}

/** The port of the same node and number in another view. */
export function counterpart({ node, number }: FabricPort, other: Topology): FabricPort | undefined {
  return other.node(node.guid)?.ports[number];
}

export function diffFabrics(before: Topology, after: Topology): FabricDiff {
  const remaining = linksOf(after);
  const gone: FabricPort[] = [];
  const slowed: Change[] = [];
  const faster: Change[] = [];
  for (const [key, ports] of linksOf(before)) {
    for (const port of ports) {
      const same = remaining.get(key)?.shift();
      const then = linkRate(port);
      const now = same && linkRate(same);
      if (!same) gone.push(port);
      else if (then && now && then !== now) {
        (now < then ? slowed : faster).push({ before: port, after: same });
      }
    }
  }
  const lost = new Set(gone);
  const added = new Set([...remaining.values()].flat());
  const moved = takeMoves(lost, added, before, after);
  return {
    lostNodes: before.nodes.filter(({ guid }) => !after.node(guid)).sort(byGuid),
    newNodes: after.nodes.filter(({ guid }) => !before.node(guid)).sort(byGuid),
    lost: [...lost],
    added: [...added],
    moved,
    slowed,
    faster,
  };
}

/** Takes out each lost link and new link that have an end in common. A node that was replaced did not move. */
function takeMoves(
  lost: Set<FabricPort>,
  added: Set<FabricPort>,
  before: Topology,
  after: Topology,
): Change[] {
  const newEnds = new Map([...added].flatMap((port) => [port, port.peer!]).map((end) => [endKey(end), end]));
  const moves: Change[] = [];
  // Hosts first: when two swap places, it is they that moved, and not the switch's ports.
  for (const atSwitch of [false, true]) {
    for (const link of lost) {
      for (const end of [link, link.peer!].filter(({ node }) => node.isSwitch === atSwitch)) {
        const now = newEnds.get(endKey(end));
        if (!now || !(after.node(end.peer!.node.guid) || before.node(now.peer!.node.guid))) continue;
        if (!added.delete(now) && !added.delete(now.peer!)) continue;
        lost.delete(link);
        moves.push({ before: end, after: now });
        break;
      }
    }
  }
  return moves;
}
