/** What is taken out of service, or fails. */
import { distinct } from "../../base/collections.ts";
import type { Cabling } from "../cabling/cabling.ts";
import { portsOf, type Target } from "../naming/targets.ts";
import { parseDescription } from "../topology/description.ts";
import { cableKey } from "../topology/planes.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";

/** It is a `Removal`, so `captureWithout` gives the fabric that is left. */
export interface Outage {
  /** Switch chips and adapters that are gone as a whole. */
  readonly nodes: readonly FabricNode[];
  /** Every link that is gone, those of the nodes too, each by one end. */
  readonly links: readonly FabricPort[];
}

/** Of a link that is given twice, the first end stays. */
export function outageOf(nodes: readonly FabricNode[], ports: readonly FabricPort[] = []): Outage {
  const links = new Set<FabricPort>();
  for (const port of [...ports, ...nodes.flatMap((node) => node.externalPorts)]) {
    if (port.peer && !links.has(port.peer)) links.add(port);
  }
  return { nodes, links: [...links] };
}

/** Its links, but for those that go with its nodes. */
export function separateLinks({ nodes, links }: Outage): FabricPort[] {
  const removed = new Set(nodes);
  return links.filter(({ ends }) => !ends.some(({ node }) => removed.has(node)));
}

/** The chips on one board of a director. Any other node stands alone. */
export function boardOf(node: FabricNode, cabling: Cabling): FabricNode[] {
  const slotOf = (chip: FabricNode): string | undefined => parseDescription(chip.description).slot;
  if (!node.isSwitch || !slotOf(node)) return [node];
  return cabling.boxOf(node).chips.filter((chip) => slotOf(chip) === slotOf(node));
}

/** The links that one cable carries, each by its end on the side of `port`. There are several if it has planes. */
export function planesOf(port: FabricPort, cabling: Cabling): FabricPort[] {
  const key = cableKey(port);
  if (key === port) return [port];
  const beside = port.node.isSwitch ? cabling.boxOf(port).ports : port.planes;
  return distinct([port, ...beside.filter((other) => cableKey(other) === key)]);
}

/** A port stands for its whole cable, and a director's chip for its board, since no less can be pulled. */
export function outageOfTargets(targets: readonly Target[], cabling: Cabling): Outage {
  const nodes = targets.flatMap(({ nodes, port }) => port ? [] : nodes);
  const ports = targets.filter(({ port }) => port).flatMap(portsOf);
  return outageOf(
    distinct(nodes.flatMap((node) => boardOf(node, cabling))),
    ports.flatMap((port) => planesOf(port, cabling)),
  );
}
