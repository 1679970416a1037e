/**
 * Which end ports can no longer reach each other after an outage. A pair is cut if it had a path and has none, or if
 * it had an up-and-down path and has none of those. Adapters forward nothing, so each port is judged by itself.
 */
import { connected, memoized, tally } from "../../base/collections.ts";
import { lazy } from "../../base/lazy.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";
import type { Outage } from "./outage.ts";
import { type LinkMask, SwitchGraph, UNRANKED } from "./switch_graph.ts";
import { UpDown, WORD_BITS } from "./up_down.ts";

/** No port of one side reaches any of the other. The smaller side comes first. */
export type Separation = readonly [readonly FabricPort[], readonly FabricPort[]];

export interface Cuts {
  /** The ports that lose their link, or every path to the largest part of the fabric. */
  readonly lost: readonly FabricPort[];
  /** Those of them that keep their link, by the parts that still hang together. */
  readonly islands: readonly (readonly FabricPort[])[];
  /** Among the other ports: links still join them, but no up-and-down path. */
  readonly separations: readonly Separation[];
}

export interface ReachSettings {
  readonly switches: readonly FabricNode[];
  /** None where any path counts. */
  readonly roots: readonly FabricNode[];
  /** A multi-plane port is given once. Of two parts that are equally large, that with the earlier port is the fabric. */
  readonly endPorts: readonly FabricPort[];
  /** Whether a link can be used. */
  counts(link: FabricPort): boolean;
}

/** The end ports that are cabled to the same switch or, if they have planes, to the same switches. */
interface Home {
  readonly switches: readonly number[];
  readonly ports: FabricPort[];
}

/** The paths that are left with some links out. */
interface Paths {
  readonly components: Int32Array;
  readonly upDown: () => UpDown;
  readonly goneSwitches: ReadonlySet<number>;
}

/** By home: a bit for each of 32 homes that it has any path to, and an up-and-down path to. */
interface Rows {
  readonly joined: Int32Array;
  readonly routed: Int32Array;
}

export class Reach {
  readonly graph: SwitchGraph;
  /** The homes are numbered, and a word stands for 32 of them. */
  readonly allWords: readonly number[];
  readonly #counts: (link: FabricPort) => boolean;
  readonly #roots: readonly number[];
  readonly #homes: readonly Home[];
  /** By end port, for those that can be used. Ports that are cabled back to back have no home. */
  readonly #homeOf = new Map<FabricPort, Home | undefined>();
  readonly #whole: Paths;
  readonly #wholeRows: readonly Rows[];
  readonly #wholeParts = lazy(() => this.#parts(this.#whole, this.#homes));
  readonly #transit = lazy(() => this.#whole.upDown().transitSwitches);

  constructor({ switches, roots, endPorts, counts }: ReachSettings) {
    this.graph = new SwitchGraph(switches, counts);
    this.#counts = counts;
    this.#roots = roots.map((root) => this.graph.indexOf(root));
    const homes = new Map<string, Home>();
    for (const port of endPorts) {
      const nodes = port.node.isSwitch ? [port.node] : this.#linksOf(port).map(({ peer }) => peer!.node);
      const own = nodes.filter(({ isSwitch }) => isSwitch).map((node) => this.graph.indexOf(node));
      const home = homes.get(own.join()) ?? { switches: own, ports: [] };
      home.ports.push(port);
      if (own.length) homes.set(own.join(), home);
      if (nodes.length) this.#homeOf.set(port, homes.get(own.join()));
    }
    this.#homes = [...homes.values()];
    this.allWords = Array.from({ length: Math.ceil(homes.size / WORD_BITS) }, (_, word) => word);
    this.#whole = this.#paths(this.graph.maskOf());
    this.#wholeRows = this.allWords.map((word) => this.#rows(this.#whole, word));
  }

  /** Whether all end ports that links join have an up-and-down path too. */
  readonly isAllRouted: () => boolean = lazy(() =>
    this.#wholeRows.every(({ joined, routed }) => joined.every((bits, home) => bits === routed[home]))
  );

  /** Whether an up-and-down path leads through a switch, and does not only start or end there. */
  isTransit(node: FabricNode): boolean {
    return this.#transit().has(this.graph.indexOf(node));
  }

  /** `words` narrows the search to the separations of which one side is in them. */
  cutsOf({ nodes, links }: Outage, words: readonly number[] = this.allWords): Cuts {
    const { graph } = this;
    const gone = new Set(nodes.filter(({ isSwitch }) => isSwitch).map((node) => graph.indexOf(node)));
    const paths = this.#paths(graph.maskOf(graph.indexesOf(links)), gone);
    const unplugged = this.#unplugged({ nodes, links });
    const touched = new Set(Array.from(unplugged, (port) => this.#homeOf.get(port)));
    const portsAt = memoized((home: Home) =>
      touched.has(home) ? home.ports.filter((port) => !unplugged.has(port)) : home.ports
    );
    const sizeOf = (homes: readonly Home[]): number =>
      homes.reduce((sum, home) => sum + portsAt(home).length, 0);
    const cutOff = this.#wholeParts().flatMap((whole) => {
      const parts = this.#parts(paths, whole.filter((home) => portsAt(home).length > 0));
      return parts.sort((a, b) => sizeOf(b) - sizeOf(a)).slice(1);
    });
    const islands = cutOff.map((homes) => homes.flatMap(portsAt));
    const away = new Set(cutOff.flat());
    const stays = (home: Home): boolean => !away.has(home) && portsAt(home).length > 0;
    const separations = this.#separations(paths, words, stays).map((sides): Separation => {
      const [smaller, larger] = sides.sort((a, b) => sizeOf(a) - sizeOf(b));
      return [smaller.flatMap(portsAt), larger.flatMap(portsAt)];
    });
    return { lost: [...unplugged, ...islands.flat()], islands, separations };
  }

  /**
   * Those of `words` in which the loss of these links, or of only some of them, may cut a pair. A switch that would
   * change its rank is taken as lost, so that fewer links out never cut more.
   */
  suspectWords(out: LinkMask, words: readonly number[]): number[] {
    const { graph } = this;
    const kept = this.#whole.upDown().ranks;
    const ranks = graph.ranks(this.#roots, out, kept);
    if (this.#homes.some(({ switches }) => switches.some((at) => ranks[at] !== kept[at]))) return [...words];
    const upDown = lazy(() => new UpDown(graph, ranks, out));
    const paths = { components: graph.components(out), upDown, goneSwitches: new Set<number>() };
    return words.filter((word) => this.#cutRows(paths, word).some((bits) => bits !== 0));
  }

  /**
   * The links that are the only uplink by which a switch with end ports reaches some others. Each comes with the words
   * that {@link cutsOf} needs for it.
   */
  soleUplinks(): Map<number, readonly number[]> {
    const { first, far, link } = this.graph;
    const upDown = this.#whole.upDown();
    const found = new Map<number, readonly number[]>();
    const homesAt = tally(this.#homes.flatMap(({ switches }) => switches));
    const isEnd = (at: number): boolean => homesAt.get(at) === 1 && !this.#transit().has(at);
    const uplinks = this.#homes.flatMap(({ switches }, home) =>
      switches.map((at) => ({
        exits: Array.from({ length: first[at + 1] - first[at] }, (_, offset) => first[at] + offset)
          .filter((exit) => upDown.ranks[far[exit]] < upDown.ranks[at]),
        words: switches.every(isEnd) ? [Math.floor(home / WORD_BITS)] : this.allWords,
      }))
    );
    for (const word of this.allWords) {
      const reached = upDown.reach(this.#starts(word, new Set()));
      for (const { exits, words } of uplinks) {
        let once = 0;
        let twice = 0;
        for (const exit of exits) {
          twice |= once & reached[far[exit]];
          once |= reached[far[exit]];
        }
        for (const exit of exits) {
          if (reached[far[exit]] & ~twice) found.set(link[exit], words);
        }
      }
    }
    return found;
  }

  #linksOf(port: FabricPort): FabricPort[] {
    return port.planes.filter((plane) => plane.peer && this.#counts(plane));
  }

  #unplugged({ nodes, links }: Outage): Set<FabricPort> {
    const out = new Set(links.flatMap(({ ends }) => ends));
    const ofHosts = [...out].filter((port) =>
      !port.node.isSwitch && this.#linksOf(port).every((link) => out.has(link))
    );
    const ports = [...ofHosts.map(({ planes }) => planes[0]), ...nodes.flatMap((node) => node.endPorts)];
    return new Set(ports.filter((port) => this.#homeOf.has(port)));
  }

  #paths(out: LinkMask, goneSwitches: ReadonlySet<number> = new Set()): Paths {
    const { graph } = this;
    const upDown = lazy(() => new UpDown(graph, graph.ranks(this.#roots, out), out));
    return { components: graph.components(out), upDown, goneSwitches };
  }

  /** The groups of these homes that links join. The planes of a port join what they are cabled to. */
  #parts({ components, goneSwitches }: Paths, homes: readonly Home[]): Home[][] {
    const labelsOf = ({ switches }: Home): number[] =>
      switches.filter((at) => !goneSwitches.has(at)).map((at) => components[at]);
    const alike = [...Map.groupBy(homes, (home) => labelsOf(home).join()).values()];
    const labelled = alike.flatMap((group) => labelsOf(group[0]).map((label) => ({ label, group })));
    const byLabel = Map.groupBy(labelled, ({ label }) => label);
    const beside = ([home]: Home[]): Home[][] =>
      labelsOf(home).flatMap((label) => byLabel.get(label)!.map(({ group }) => group));
    return connected(alike, beside).map((groups) => groups.flat());
  }

  /** By switch: the bits of the word's homes that are there. */
  #starts(word: number, goneSwitches: ReadonlySet<number>): Int32Array {
    const starts = new Int32Array(this.graph.switches.length);
    for (const [bit, { switches }] of this.#homes.slice(word * WORD_BITS, (word + 1) * WORD_BITS).entries()) {
      for (const at of switches) if (!goneSwitches.has(at)) starts[at] |= 1 << bit;
    }
    return starts;
  }

  #rows({ components, upDown, goneSwitches }: Paths, word: number): Rows {
    const homes = this.#homes;
    const starts = this.#starts(word, goneSwitches);
    const inComponent = new Int32Array(components.length);
    for (let at = 0; at < starts.length; at++) inComponent[components[at]] |= starts[at];
    const { ranks } = upDown();
    const reached = upDown().reach(starts);
    const joined = new Int32Array(homes.length);
    const routed = new Int32Array(homes.length);
    for (let home = 0; home < homes.length; home++) {
      for (const at of homes[home].switches) {
        joined[home] |= inComponent[components[at]];
        // Without a root, both engines leave the fabric to minhop, which takes any path.
        routed[home] |= ranks[at] === UNRANKED ? inComponent[components[at]] : reached[at];
      }
    }
    return { joined, routed };
  }

  /** By home: a bit for each home of the word that it is cut from. */
  #cutRows(paths: Paths, word: number): Int32Array {
    const before = this.#wholeRows[word];
    const { joined, routed } = this.#rows(paths, word);
    return joined.map((bits, home) => (before.joined[home] & ~bits) | (before.routed[home] & ~routed[home]));
  }

  /** Homes that are cut from the same others form a side. Each pair of homes is in one separation. */
  #separations(paths: Paths, words: readonly number[], stays: (home: Home) => boolean): Home[][][] {
    const homes = this.#homes;
    const staying = homes.map(stays);
    const isSearched = new Set(words);
    const cutFrom = homes.map((): number[] => []);
    for (const word of words) {
      this.#cutRows(paths, word).forEach((bits, home) => {
        for (let bit = 0; bits !== 0 && staying[home] && bit < WORD_BITS; bit++) {
          const other = word * WORD_BITS + bit;
          if (!(bits & (1 << bit)) || !staying[other]) continue;
          cutFrom[home].push(other);
          if (!isSearched.has(Math.floor(home / WORD_BITS))) cutFrom[other].push(home);
        }
      });
    }
    const cut = [...homes.keys()].filter((home) => cutFrom[home].length > 0);
    for (const home of cut) cutFrom[home].sort((a, b) => a - b);
    const sides = [...Map.groupBy(cut, (home) => cutFrom[home].join()).values()]
      .sort(([a], [b]) => cutFrom[b].length - cutFrom[a].length);
    const told = new Set<number>();
    return sides.flatMap((side) => {
      const others = cutFrom[side[0]].filter((home) => !told.has(home));
      for (const home of side) told.add(home);
      return others.length ? [[side, others].map((indexes) => indexes.map((home) => homes[home]))] : [];
    });
  }
}
