/** Which ports of some hosts talk to each other. */
import { commonest } from "../../base/collections.ts";
import { sortedByName } from "../../base/lists.ts";
import type { NameMap } from "../naming/name_map.ts";
import type { Target } from "../naming/targets.ts";
import { parseDescription } from "../topology/description.ts";
import type { FabricPort } from "../topology/topology.ts";

/** The ports with a LID that a target has, in the order of their names. A multi-plane port counts once. */
export function endPortsOf({ nodes, port }: Target, names: NameMap): FabricPort[] {
  const all = port && !port.node.isSwitch ? [port.planes[0]] : nodes.flatMap((node) => node.endPorts);
  return sortedByName(
    all.filter((end) => end.planes[0] === end),
    (end) => `${names.name(end.node)} ${end.number}`,
  );
}

/** How many ports a host usually has. Hosts count by their ports, so that unnamed adapters do not outvote them. */
export function usualPortCount(hosts: readonly (readonly FabricPort[])[]): number {
  const counts = hosts.flatMap((ports) => ports.map(() => ports.length));
  return commonest(counts.sort((a, b) => b - a))?.value ?? 0;
}

/** `mlx5_0/1`, with a count where the name repeats within the host. */
function devicesOf(ports: readonly FabricPort[], names: NameMap): string[] {
  const devices = ports.map((port) => `${parseDescription(names.name(port.node)).device}/${port.number}`);
  return devices.map((device, place) => `${device}/${place - devices.indexOf(device)}`);
}

/** One port of each host, by the host's place in the list. A host that lacks the rail has none. */
export type Rail = readonly (FabricPort | undefined)[];

/**
 * Sorts the ports of some hosts into rails: those that talk to each other. Hosts with the usual number of ports pair
 * them in order, whatever their devices are called. In any other host, a device goes where those hosts have its name.
 */
export function railsOf(hosts: readonly (readonly FabricPort[])[], names: NameMap): Rail[] {
  const usual = usualPortCount(hosts);
  const devices = hosts.map((ports) => devicesOf(ports, names));
  const complete = devices.filter(({ length }) => length === usual);
  const places = complete.flatMap((own) => own.map((device, place) => ({ device, place })));
  const usualPlaces = new Map(
    Array.from(
      Map.groupBy(places, ({ device }) => device),
      ([device, seen]) => [device, commonest(seen.map(({ place }) => place))!.value],
    ),
  );
  const rails = new Map<number | string, (FabricPort | undefined)[]>();
  for (let place = 0; place < usual; place++) rails.set(place, hosts.map(() => undefined));
  for (const [host, own] of devices.entries()) {
    const goesByPlace = own.length === usual || !own.some((device) => usualPlaces.has(device));
    for (const [place, device] of own.entries()) {
      const wanted = goesByPlace ? place : usualPlaces.get(device) ?? device;
      const key = rails.get(wanted)?.[host] ? device : wanted;
      if (!rails.has(key)) rails.set(key, hosts.map(() => undefined));
      rails.get(key)![host] = hosts[host][place];
    }
  }
  return [...rails.values()];
}
