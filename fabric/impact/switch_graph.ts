/** The links between switches in flat arrays, for questions that are asked thousands of times with some links out. */
import { type FabricNode, type FabricPort, linksAmong } from "../topology/topology.ts";

/** By link: 1 if it is out. */
export type LinkMask = Uint8Array;

/** The rank of a switch that no root reaches. */
export const UNRANKED = -1;

export class SwitchGraph {
  /** Each by one end. A link's index is its place here. */
  readonly links: readonly FabricPort[];
  /** By switch: where its exits start. One more entry ends the last switch. */
  readonly first: Int32Array;
  /** By exit: the switch that it leads to, and its link. */
  readonly far: Int32Array;
  readonly link: Int32Array;
  readonly #switchIndexes: ReadonlyMap<FabricNode, number>;
  readonly #linkIndexes = new Map<FabricPort, number>();

  /** A switch's index is its place in `switches`. Only the links that `counts` allows are taken. */
  constructor(readonly switches: readonly FabricNode[], counts: (link: FabricPort) => boolean) {
    this.#switchIndexes = new Map(switches.map((node, index) => [node, index]));
    this.links = linksAmong(switches).filter((link) => link.node !== link.peer!.node && counts(link));
    this.links.forEach((link, index) => this.#linkIndexes.set(link, index).set(link.peer!, index));
    this.first = new Int32Array(switches.length + 1);
    this.far = new Int32Array(2 * this.links.length);
    this.link = new Int32Array(2 * this.links.length);
    let exit = 0;
    for (const [index, node] of switches.entries()) {
      for (const port of node.externalPorts) {
        const link = this.#linkIndexes.get(port);
        if (link === undefined) continue;
        this.far[exit] = this.indexOf(port.peer!.node);
        this.link[exit] = link;
        exit++;
      }
      this.first[index + 1] = exit;
    }
  }

  indexOf(node: FabricNode): number {
    return this.#switchIndexes.get(node)!;
  }

  /** The indexes of those links, each given by either end, that are in the graph. */
  indexesOf(links: Iterable<FabricPort>): number[] {
    return Array.from(links, (link) => this.#linkIndexes.get(link)).filter((index) => index !== undefined);
  }

  maskOf(indexes: Iterable<number> = []): LinkMask {
    const mask = new Uint8Array(this.links.length);
    for (const index of indexes) mask[index] = 1;
    return mask;
  }

  /** By switch: the hops from the nearest root. With `kept`, a switch has the rank that it has there, or none. */
  ranks(roots: readonly number[], out: LinkMask, kept?: Int32Array): Int32Array {
    const ranks = new Int32Array(this.switches.length).fill(UNRANKED);
    for (const root of roots) ranks[root] = 0;
    this.#flood([...roots], ranks, 1, out, kept);
    return ranks;
  }

  /** By switch: the lowest index among the switches that links join it to. */
  components(out: LinkMask): Int32Array {
    const labels = new Int32Array(this.switches.length).fill(UNRANKED);
    for (let start = 0; start < labels.length; start++) {
      if (labels[start] !== UNRANKED) continue;
      labels[start] = start;
      this.#flood([start], labels, 0, out);
    }
    return labels;
  }

  /** Gives each switch that has no value that of its first neighbour that has one, plus `step`. */
  #flood(queue: number[], values: Int32Array, step: number, out: LinkMask, allowed?: Int32Array): void {
    const { first, far, link } = this;
    for (let head = 0; head < queue.length; head++) {
      const at = queue[head];
      const value = values[at] + step;
      const end = first[at + 1];
      for (let exit = first[at]; exit < end; exit++) {
        const next = far[exit];
        if (values[next] !== UNRANKED || out[link[exit]] || (allowed && allowed[next] !== value)) continue;
        values[next] = value;
        queue.push(next);
      }
    }
  }
}
