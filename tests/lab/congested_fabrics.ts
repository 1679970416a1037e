/** Seeded fat trees with background traffic and planted bottlenecks, for the model of back-pressure. */
import { type Flow, type Link, type Outcome, simulate } from "./back_pressure.ts";
import { Random } from "./random.ts";

export const CAUSES = ["slow-receiver", "many-senders", "slow-link", "oversubscribed-link"] as const;
const WARM_UP = 100, STEPS = 400;

const range = (length: number) => Array.from({ length }, (_, index) => index);

export class Network {
  readonly links: Link[] = [];
  readonly hosts: string[] = [];
  readonly #exits = new Map<string, Link[]>();
  /** By switch and host: the links on a shortest path, or the one of them that the table gives. */
  readonly #ways = new Map<string, Link[]>();

  constructor(readonly random: Random, readonly routing: "by-destination" | "random" | "adaptive") {
    const pods = random.pick([1, 1, 3]);
    const [leaves, hosts] = pods > 1 ? [3, 4] : [random.pick([4, 6]), random.pick([6, 8])];
    const spines = random.pick([hosts, hosts / 2]);
    for (const pod of range(pods)) {
      for (const leaf of range(leaves).map((index) => `leaf${pod}-${index}`)) {
        for (const _ of range(hosts)) {
          this.hosts.push(`gpu${String(this.hosts.length + 1).padStart(3, "0")}`);
          this.#cable(this.hosts.at(-1)!, leaf).drain = 1;
        }
        for (const spine of range(spines)) this.#cable(leaf, `spine${pod}-${spine}`);
      }
      for (const spine of pods > 1 ? range(spines) : []) {
        for (const core of range(leaves)) this.#cable(`spine${pod}-${spine}`, `core${spine}-${core}`);
      }
    }
    this.hosts.forEach((host, index) => this.#route(host, index, spines));
  }

  exits(node: string): Link[] {
    return this.#exits.get(node)!;
  }

  ways(node: string, host: string): Link[] {
    return this.#ways.get(`${node} ${host}`) ?? [];
  }

  /** The links from one host to another, each with those before it, and with the share of the traffic that it gets. */
  path(source: string, target: string): { hops: Map<Link, Link[]>; shares: Map<Link, number> } {
    const [first] = this.exits(source);
    const hops = new Map<Link, Link[]>([[first, []]]), shares = new Map([[first, 1]]);
    for (const link of hops.keys()) {
      const onward = this.ways(link.to, target);
      for (const next of onward) {
        hops.set(next, [...hops.get(next) ?? [], link]);
        shares.set(next, (shares.get(next) ?? 0) + shares.get(link)! / onward.length);
      }
    }
    return { hops, shares };
  }

  /** Returns the link down. */
  #cable(low: string, high: string): Link {
    const pair = [{ from: low, to: high, rate: 1 }, { from: high, to: low, rate: 1 }];
    for (const link of pair) this.#exits.set(link.from, [...this.#exits.get(link.from) ?? [], link]);
    this.links.push(...pair);
    return pair[1];
  }

  #route(host: string, index: number, spines: number): void {
    const distances = new Map([[host, 0]]);
    for (const [node, distance] of distances) {
      for (const { to } of this.exits(node)) if (!distances.has(to)) distances.set(to, distance + 1);
      const closer = this.exits(node).filter(({ to }) => distances.get(to)! < distance);
      if (closer.length === 0) continue;
      const turn = node.startsWith("leaf") ? index : Math.floor(index / spines);
      const chosen = this.routing === "random" ? this.random.pick(closer) : closer[turn % closer.length];
      this.#ways.set(`${node} ${host}`, this.routing === "adaptive" ? closer : [chosen]);
    }
  }
}

export interface Case {
  readonly network: Network;
  readonly outcomes: ReadonlyMap<Link, Outcome>;
  /** The bottlenecks that the queues show, whether or not they were planted, the worst first. */
  readonly roots: readonly { link: Link; cause: typeof CAUSES[number] }[];
  /** Links that hold up so little that naming them is neither right nor wrong. */
  readonly marginal: readonly Link[];
}

class Traffic {
  readonly flows: Flow[] = [];
  readonly #loads = new Map<Link, number>();

  constructor(readonly network: Network, readonly random: Random, readonly isPhased: boolean) {}

  /** Flows that send all that they can, throughout or for a part of the time. */
  #flood(pairs: string[][]): void {
    const end = this.isPhased ? STEPS * (0.5 + 0.4 * this.random.next()) : STEPS;
    for (const [source, target] of pairs) {
      this.flows.push({ hops: this.network.path(source, target).hops, offer: (step) => Number(step < end) });
    }
  }

  #anyPair(): string[] {
    const source = this.random.pick(this.network.hosts);
    return [source, this.random.pick(this.network.hosts.filter((host) => host !== source))];
  }

  #toOneHost(count: number): Link {
    const { hosts, links } = this.network;
    const [target, ...sources] = Array.from(
      this.random.shuffle(Int32Array.from(hosts.keys())),
      (at) => hosts[at],
    );
    this.#flood(sources.slice(0, count).map((source) => [source, target]));
    return links.find(({ to }) => to === target)!;
  }

  /** Up to so many pairs of different hosts whose paths take this link. */
  #across(link: Link, count: number): void {
    const pairs: string[][] = [];
    for (let tries = 0; tries < 1000 && pairs.length < count; tries++) {
      const pair = this.#anyPair();
      const isFree = pairs.every(([source, target]) => source !== pair[0] && target !== pair[1]);
      if (isFree && this.network.path(pair[0], pair[1]).hops.has(link)) pairs.push(pair);
    }
    this.#flood(pairs);
  }

  plant(cause: typeof CAUSES[number]): void {
    const { random, network } = this;
    const trunks = network.links.filter(({ from, to }) => !from.startsWith("gpu") && !to.startsWith("gpu"));
    const isAdaptive = network.routing === "adaptive";
    if (cause === "slow-receiver") this.#toOneHost(1 + random.below(3)).drain = 0.1 + 0.55 * random.next();
    if (cause === "many-senders") this.#toOneHost(2 + random.below(6));
    if (cause === "oversubscribed-link") {
      this.#across(
        random.pick(trunks.filter(({ from }) => from.startsWith("leaf"))),
        isAdaptive ? 8 : 2 + random.below(3),
      );
    }
    if (cause === "slow-link") {
      const link = isAdaptive || random.chance(0.3) ? this.#toOneHost(1) : random.pick(trunks);
      const back = network.exits(link.to).find(({ to }) => to === link.from)!;
      link.rate = back.rate = random.pick([0.25, 0.5]);
      if (trunks.includes(link)) this.#across(link, 1 + random.below(2));
    }
  }

  /**
   * Flows between random hosts that would fit on every link, were it not for what was planted: some at line rate, some
   * steady, and some in bursts at line rate that are longer than a buffer.
   */
  addBackground(tries: number): void {
    const { random, network } = this;
    for (const _ of range(tries)) {
      const [source, target] = this.#anyPair();
      const { hops, shares } = network.path(source, target);
      const kind = random.pick(["line-rate", "steady", "bursts", "bursts"]);
      const rate = kind === "line-rate" ? 1 : 0.05 + 0.45 * random.next();
      const loads = Array.from(
        shares,
        ([link, share]) => [link, (this.#loads.get(link) ?? 0) + share * rate] as const,
      );
      if (loads.some(([link, load]) => load > (kind === "line-rate" ? 1.0001 : 0.9) * link.rate)) continue;
      for (const [link, load] of loads) this.#loads.set(link, load);
      const period = 10 + random.below(20), phase = random.below(period);
      const burst = (step: number) =>
        Math.min(1, Math.max(0, rate * period - (step + WARM_UP + phase) % period));
      this.flows.push({ hops, offer: kind === "bursts" ? burst : () => rate });
    }
  }
}

/** A link is a root if it makes ports wait for the first share of the time, and none if for less than the second. */
const ROOT_SHARE = 0.25, MARGINAL_SHARE = 0.05;

export function congestedCase(seed: number, rootCount: number, { isPhased = false } = {}): Case {
  const random = new Random(seed);
  const network = new Network(random, random.pick(["by-destination", "random", "adaptive"] as const));
  const traffic = new Traffic(network, random, isPhased);
  for (const _ of range(rootCount)) traffic.plant(random.pick(CAUSES));
  traffic.addBackground(network.hosts.length * (rootCount ? random.pick([0.5, 2, 6]) : 40));
  const outcomes = simulate(traffic.flows, random, WARM_UP, STEPS);
  // Nothing but the host can make the last link wait.
  const slowDrain = (link: Link) => link.drain === undefined ? 0 : outcomes.get(link)!.waited;
  const harm = (link: Link) => Math.max(slowDrain(link), outcomes.get(link)!.holdsUp);
  const causeAt = (link: Link): typeof CAUSES[number] => {
    if (slowDrain(link) >= MARGINAL_SHARE) return "slow-receiver";
    if (link.rate < 1) return "slow-link";
    return link.to.startsWith("gpu") ? "many-senders" : "oversubscribed-link";
  };
  const links = [...outcomes.keys()].sort((a, b) => harm(b) - harm(a));
  const roots = links.filter((link) => harm(link) >= ROOT_SHARE).map((link) => ({
    link,
    cause: causeAt(link),
  }));
  const marginal = links.filter((link) => harm(link) >= MARGINAL_SHARE && harm(link) < ROOT_SHARE);
  return { network, outcomes, roots, marginal };
}
