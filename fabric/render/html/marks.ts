/** Which findings concern each port and node. A finding is known by its place in the list, worst first. */
import { append, distinct } from "../../../base/collections.ts";
import { isFault } from "../../../diagnosis/severity.ts";
import { type Finding, isPort } from "../../check/finding.ts";
import { type Inventory, isCable, isPlaced, type PageNode, type PagePort } from "./inventory.ts";

/** What one finding is about. */
export interface Concern {
  readonly nodes: readonly PageNode[];
  /** Both ends of each of its cables. */
  readonly ports: readonly PagePort[];
  /** The other ports that it rests on, such as the one that a misplaced cable belongs in. */
  readonly related: readonly PagePort[];
}

/** A finding that rests on more ports than this compares with its peers, and names none of them. */
const MOST_RELATED = 16;

function concernOf(finding: Finding, inventory: Inventory): Concern {
  const linked = finding.links.filter(isCable).map((link) => inventory.portOf(link));
  const nodes = distinct([
    ...finding.nodes.map((node) => inventory.nodeOf(node)),
    ...finding.links.filter((link) => !isCable(link) && isPlaced(link.from)).map(({ from }) =>
      inventory.nodeAt(from)
    ),
  ]);
  const withPeer = (port: PagePort): PagePort[] => port.peer ? [port, port.peer] : [port];
  const machineOf = (node: PageNode): unknown => node.host ?? node;
  const pinpointed = new Set(linked.flatMap(withPeer).map(({ node }) => machineOf(node)));
  // The map has no place for an adapter but its cables, and a lost node takes all of its cables along.
  const whole = nodes.filter((node) =>
    node.isMissing || !(node.source?.isSwitch || pinpointed.has(machineOf(node)))
  );
  const ports = new Set([...linked, ...whole.flatMap(({ ports }) => ports)].flatMap(withPeer));
  const related = finding.subjects.filter(isPort)
    .flatMap((port) => inventory.nodeOf(port.node).ports.find(({ source }) => source === port) ?? [])
    .filter((row) => !ports.has(row));
  return { nodes, ports: [...ports], related: related.length > MOST_RELATED ? [] : related };
}

export class Marks {
  /** In the order of the findings. */
  readonly concerns: readonly Concern[];
  readonly #byPlace = new Map<PagePort | PageNode, number[]>();

  constructor(inventory: Inventory, readonly findings: readonly Finding[]) {
    this.concerns = findings.map((finding) => concernOf(finding, inventory));
    this.concerns.forEach(({ nodes, ports }, index) => {
      for (const place of [...nodes, ...ports]) append(this.#byPlace, place, index);
    });
  }

  of(place: PagePort | PageNode): readonly number[] {
    return this.#byPlace.get(place) ?? [];
  }

  /** The worst finding about any of these places, unless it is only advice. */
  worstFault(places: readonly (PagePort | PageNode)[]): Finding | undefined {
    const worst = this.findings[Math.min(...places.flatMap((place) => this.of(place)[0] ?? []))];
    return worst && isFault(worst) ? worst : undefined;
  }
}
