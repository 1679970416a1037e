/** The cables of a fabric, each with the few figures by which it is listed. */
import { distinct } from "../../base/collections.ts";
import { isInternal } from "../topology/internal_links.ts";
import { cableKey } from "../topology/planes.ts";
import type { FabricPort, Topology } from "../topology/topology.ts";
import type { PhysicalLayer, PortPhysical } from "./layer.ts";
import { BER_KINDS, type BerKind } from "./link_quality.ts";
import { type WeakestLane, weakestLane } from "./optical_faults.ts";

export interface Cable {
  /** One, for a cable that is plugged in and has no link. */
  readonly ends: readonly PortPhysical[];
  /** Each has one value for a whole cable, and may have two where the ends have transceivers. */
  readonly vendors: readonly string[];
  readonly parts: readonly string[];
  readonly serials: readonly string[];
  readonly length?: number;
  /** Each of these is that of the worse end. */
  readonly temperature?: number;
  readonly weakest?: WeakestLane;
  readonly ber: Readonly<Partial<Record<BerKind, number>>>;
}

function highest(values: readonly (number | undefined)[]): number | undefined {
  const known = values.filter((value) => value !== undefined);
  return known.length ? Math.max(...known) : undefined;
}

export function cableAt(layer: PhysicalLayer, port: FabricPort): Cable {
  const ends = layer.link(port);
  const each = (key: "vendor" | "part" | "serial"): string[] =>
    distinct(ends.flatMap(({ module }) => module?.[key] || []));
  return {
    ends,
    vendors: each("vendor"),
    parts: each("part"),
    serials: each("serial"),
    length: highest(ends.map(({ module }) => module?.length)),
    temperature: highest(ends.map(({ module }) => module?.temperature)),
    weakest: weakestLane(ends),
    ber: Object.fromEntries(BER_KINDS.map((kind) => [kind, highest(ends.map(({ ber }) => ber?.[kind]))])),
  };
}

/** The ports that have no link, or none that leads anywhere. Something may be plugged into them all the same. */
export function loosePorts({ nodes }: Topology): FabricPort[] {
  return nodes.flatMap((node) => node.externalPorts.filter((port) => !port.peer && port.isFirstPlane));
}

/** The first of these ports for each cable, which has two ends, and may have several planes. */
export function onePerCable(ports: readonly FabricPort[]): FabricPort[] {
  const links = new Set(ports);
  for (const port of links) if (port.peer && port.peer !== port) links.delete(port.peer);
  return Array.from(Map.groupBy(links, cableKey).values(), ([first]) => first);
}

/** The cables that end at these ports, each seen from the first of its ends among them. */
export function cablesOf(layer: PhysicalLayer, ports: readonly FabricPort[]): Cable[] {
  const hasCable = (port: FabricPort): boolean => {
    if (port.peer) return !isInternal(port);
    const { module } = layer.port(port);
    return module !== undefined && module.kind !== "backplane" && module.serial + module.part !== "";
  };
  return onePerCable(ports.filter(hasCable)).map((port) => cableAt(layer, port));
}
