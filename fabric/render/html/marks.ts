/** Which findings concern each port and node. A finding is known by its place in the list, worst first. */
import { append } from "../../../base/collections.ts";
import { type Finding, isPort } from "../../check/finding.ts";
import type { FabricNode, FabricPort, Topology } from "../../topology/topology.ts";

export class Marks {
  readonly #byPlace = new Map<FabricPort | FabricNode, number[]>();

  constructor(topology: Topology, readonly findings: readonly Finding[]) {
    // A lost link is named by the baseline's ports.
    const present = new Set(topology.nodes);
    const today = (node: FabricNode): FabricNode | undefined =>
      present.has(node) ? node : topology.node(node.guid);
    findings.forEach(({ links, nodes }, index) => {
      const ends = links.flatMap(({ from, to }) => [from, to]).filter(isPort);
      const places = [...nodes.map(today), ...ends.map(({ node, number }) => today(node)?.ports[number])];
      for (const place of new Set(places)) if (place) append(this.#byPlace, place, index);
    });
  }

  ofNode(node: FabricNode): readonly number[] {
    return this.#byPlace.get(node) ?? [];
  }

  /** A finding about an adapter is one about its cables too, since the map has no other place for it. */
  ofPort(port: FabricPort): number[] {
    const adapters = [port.node, port.peer?.node].flatMap((node) =>
      node && !node.isSwitch ? this.ofNode(node) : []
    );
    return [...new Set([...this.#byPlace.get(port) ?? [], ...adapters])].sort((a, b) => a - b);
  }

  /** The severity of the worst, or nothing. */
  severity(indexes: readonly number[]): string {
    return this.findings[indexes.reduce((a, b) => Math.min(a, b), Infinity)]?.severity ?? "";
  }
}
