/** Where the traffic between some hosts goes. */
import { append } from "../../base/collections.ts";
import { sortedByName } from "../../base/lists.ts";
import type { NameMap } from "../naming/name_map.ts";
import type { Target } from "../naming/targets.ts";
import { parseDescription } from "../topology/description.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";
import type { Forwarding } from "./forwarding.ts";

/** The ports with a LID that a target has, in the order of their names. A multi-plane port counts once. */
export function endPortsOf({ nodes, port }: Target, names: NameMap): FabricPort[] {
  const all = port && !port.node.isSwitch ? [port.planes[0]] : nodes.flatMap((node) => node.endPorts);
  return sortedByName(
    all.filter((end) => end.planes[0] === end),
    (end) => `${names.name(end.node)} ${end.number}`,
  );
}

/**
 * Sorts the ports of some hosts into rails: those that talk to each other, one of each host. Ports go together whose
 * devices have the same name or, if no two hosts share one, that come in the same place.
 */
export function railsOf(hosts: readonly (readonly FabricPort[])[], names: NameMap): FabricPort[][] {
  const byDevice = new Map<string, FabricPort[]>();
  const byPlace = new Map<number, FabricPort[]>();
  for (const ports of hosts) {
    const devices = ports.map((port) => `${parseDescription(names.name(port.node)).device}/${port.number}`);
    for (const [place, port] of ports.entries()) {
      append(byDevice, `${devices[place]}/${place - devices.indexOf(devices[place])}`, port);
      append(byPlace, place, port);
    }
  }
  const shared = (rails: Map<unknown, FabricPort[]>): FabricPort[][] =>
    [...rails.values()].filter(({ length }) => length > 1);
  return shared(byDevice).length ? shared(byDevice) : shared(byPlace);
}

/** The switch at which an end port's packets enter the fabric; without one, its own node. */
function homeOf({ node, peer }: FabricPort): FabricNode {
  return !node.isSwitch && peer?.node.isSwitch ? peer.node : node;
}

function trunksOf(node: FabricNode): FabricPort[] {
  return node.externalPorts.filter((port) => port.peer?.node.isSwitch && port.isActive);
}

function distancesFrom(start: FabricNode): Map<FabricNode, number> {
  const distances = new Map([[start, 0]]);
  for (const [node, distance] of distances) {
    for (const { peer } of trunksOf(node)) {
      if (!distances.has(peer!.node)) distances.set(peer!.node, distance + 1);
    }
  }
  return distances;
}

function exitsTowards(node: FabricNode, distances: ReadonlyMap<FabricNode, number>): FabricPort[] {
  return trunksOf(node).filter(({ peer }) => distances.get(peer!.node)! < distances.get(node)!);
}

/** The switch ports on every shortest path between any two of these end ports, which adaptive routing may all use. */
export function shortestExits(ports: readonly FabricPort[]): Set<FabricPort> {
  const homes = new Set(ports.flatMap((port) => port.planes).map(homeOf));
  const exits = new Set<FabricPort>();
  for (const home of homes) {
    const distances = distancesFrom(home);
    const passed = new Set(homes);
    for (const node of passed) {
      for (const exit of exitsTowards(node, distances)) {
        exits.add(exit);
        passed.add(exit.peer!.node);
      }
    }
  }
  return exits;
}

/** The exits of one shortest path, for a file that has no forwarding tables. Undefined if there is no path. */
export function aShortestPath(source: FabricPort, target: FabricPort): FabricPort[] | undefined {
  if (source.peer === target) return [source];
  const distances = distancesFrom(homeOf(target));
  if (!distances.has(homeOf(source))) return undefined;
  const exits = source.node.isSwitch ? [] : [source];
  for (let node = homeOf(source); distances.get(node)! > 0; node = exits.at(-1)!.peer!.node) {
    exits.push(exitsTowards(node, distances)[0]);
  }
  return target.node.isSwitch ? exits : [...exits, target.peer!];
}

/** How many of the routes between all pairs of a rail leave by each switch port, by the forwarding tables. */
export function routeCounts(forwarding: Forwarding, rail: readonly FabricPort[]): Map<FabricPort, number> {
  const counts = new Map<FabricPort, number>();
  for (const sources of Map.groupBy(rail, homeOf).values()) {
    for (const target of rail) {
      const others = sources.filter((source) => source !== target);
      const { exits } = others.length ? forwarding.path(others[0], target) : { exits: [] };
      for (const exit of exits.filter(({ node }) => node.isSwitch)) {
        counts.set(exit, (counts.get(exit) ?? 0) + others.length);
      }
    }
  }
  return counts;
}
