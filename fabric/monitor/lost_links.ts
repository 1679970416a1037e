import { diffFabrics } from "../topology/diff.ts";
import type { NameMap } from "../naming/name_map.ts";
import type { FabricPort, Topology } from "../topology/topology.ts";

/** Plain values: a reference to a port would keep the whole of an old topology alive. */
interface LostLink {
  readonly text: string;
  readonly ends: readonly { guid: bigint; number: number }[];
}

/** Remembers the watched links that have gone, until either end has a link again. */
export class LostLinks {
  #previous: Topology | undefined;
  #lost: LostLink[] = [];

  constructor(readonly names: NameMap, readonly isWatched: (port: FabricPort) => boolean) {}

  /** One sentence for each, the latest first. */
  update(topology: Topology | undefined): string[] {
    if (topology && topology !== this.#previous) {
      const gone = this.#previous ? diffFabrics(this.#previous, topology).lost : [];
      const time = new Date().toTimeString().slice(0, 8);
      const news = gone.filter((link) => link.ends.some(this.isWatched)).map((link): LostLink => ({
        text: `the link ${this.names.between(link)} was lost at ${time}`,
        ends: link.ends.map(({ node, number }) => ({ guid: node.guid, number })),
      }));
      const isBack = ({ ends }: LostLink): boolean =>
        ends.some(({ guid, number }) => topology.node(guid)?.ports[number]?.peer);
      this.#lost = [...news, ...this.#lost].filter((link) => !isBack(link));
      this.#previous = topology;
    }
    return this.#lost.map(({ text }) => text);
  }
}
