/** Which ports of some hosts talk to each other. */
import { append } from "../../base/collections.ts";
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
