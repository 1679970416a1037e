/** What a capture would be if some links and nodes were gone. */
import { PhysicalState, PortInfo, PortState } from "../../mad/attributes/port_info.ts";
import { type FabricNode, type FabricPort, Topology } from "../topology/topology.ts";
import type { Capture } from "./capture.ts";

export interface Removal {
  /** Each by either end. */
  readonly links?: Iterable<FabricPort>;
  readonly nodes?: Iterable<FabricNode>;
}

export interface ReducedCapture extends Capture {
  /** Its own node for one of the whole capture, unless that was removed. Unlike a GUID, this tells twins apart. */
  readonly counterparts: ReadonlyMap<FabricNode, FabricNode>;
}

function unplug(link: FabricPort): void {
  for (const end of link.ends) {
    end.peer = undefined;
    if (end.isRead) {
      PortInfo.encode({ state: PortState.Down, physicalState: PhysicalState.Polling }, end.info);
    }
  }
}

/**
 * The tables and counters stay as they are, as before the subnet manager has noticed, and their bytes are shared
 * with `capture`, which does not change. The origin stays even if it is removed, without its links.
 */
export function captureWithout(capture: Capture, { links = [], nodes = [] }: Removal): ReducedCapture {
  const whole = capture.topology;
  const copy = whole.copy();
  const counterparts = new Map(whole.nodes.map((node, index) => [node, copy.nodes[index]]));
  for (const { node, number } of links) unplug(counterparts.get(node)!.ports[number]!);
  for (const node of new Set(nodes)) {
    counterparts.get(node)!.externalPorts.forEach(unplug);
    if (node !== whole.origin) counterparts.delete(node);
  }
  const kept = new Set(counterparts.values());
  const topology = new Topology([...kept], copy.origin, copy.originPort);
  topology.maxHops = copy.maxHops;
  topology.gaps = copy.gaps.filter(({ node }) => kept.has(node));
  return { ...capture, topology, attributes: capture.attributes.sharedWith(counterparts), counterparts };
}
