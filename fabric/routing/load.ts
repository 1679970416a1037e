/** From traffic to the load of each link: the one place where flows are laid on the routes. */
import type { FabricPort } from "../topology/topology.ts";
import type { Endpoints } from "./endpoints.ts";
import type { Forwarding } from "./forwarding.ts";
import { ARRIVES, BROKEN, RouteGraph } from "./route_graph.ts";

/** Sums of fractions are off by less than this. */
export const ROUNDING = 1e-6;

/** Flows between endpoints, by their numbers. */
export interface Flows {
  readonly senders: Int32Array;
  /** The target of each sender. Without them, each sender sends to all the others but those of its own host. */
  readonly targets?: Int32Array;
  /** What each flow would send if nothing held it back. */
  readonly gbps: number;
}

/** Flows that run at the same time. */
export type Stage = readonly Flows[];

/** Flows that do not arrive, or of which it is not known. */
export interface Loss {
  count: number;
  /** The sender and the target of the first. */
  example?: readonly [number, number];
}

/** Some of the flows that cross one link. Each of the senders has a flow to at least one of the targets. */
export interface Crossing {
  readonly senders: readonly number[];
  readonly targets: readonly number[];
}

/** Flows to targets that are routed alike. `places` are their indexes in `targets`, or in `senders` without those. */
type Batch = readonly number[];

/**
 * The load of one stage at a time. A link, here, is one direction of it: a channel between switches or, numbered after
 * the channels, an endpoint's own link with all its planes. A flow counts once on each plane that it is sprayed over,
 * and in fractions where it spreads over several paths.
 */
export class Load {
  /** By link: its flows, what they would send, and what it can carry. A dead link has no capacity. */
  readonly flows: Float64Array;
  readonly gbps: Float64Array;
  readonly capacity: Float64Array;
  broken: Loss = { count: 0 };
  unknown: Loss = { count: 0 };
  readonly #graph: RouteGraph;
  readonly #channelCount: number;
  readonly #used: Int32Array;
  #usedCount = 0;
  readonly #add = (link: number, flows: number, gbps: number): void => {
    if (flows === 0) return;
    if (this.flows[link] === 0) this.#used[this.#usedCount++] = link;
    this.flows[link] += flows;
    this.gbps[link] += gbps;
  };

  constructor(
    readonly forwarding: Forwarding,
    readonly endpoints: Endpoints,
    readonly isSpread: boolean = forwarding.whySpread !== undefined,
  ) {
    const { channels } = forwarding;
    const count = channels.count + 2 * endpoints.ports.length;
    this.#graph = new RouteGraph(forwarding, endpoints, isSpread);
    this.#channelCount = channels.count;
    this.flows = new Float64Array(count);
    this.gbps = new Float64Array(count);
    this.capacity = new Float64Array(count);
    this.#used = new Int32Array(count);
    this.capacity.set(channels.gbps);
    for (const [endpoint, port] of endpoints.ports.entries()) {
      const link = this.linkFrom(endpoint);
      this.capacity.fill(channels.gbpsOf(port), link, link + 2);
    }
  }

  /** The links that carry any flow. */
  get used(): Int32Array {
    return this.#used.subarray(0, this.#usedCount);
  }

  linkFrom(endpoint: number): number {
    return this.#channelCount + 2 * endpoint;
  }

  linkTo(endpoint: number): number {
    return this.linkFrom(endpoint) + 1;
  }

  isOwnLink(link: number): boolean {
    return link >= this.#channelCount;
  }

  /** The port by which a link's traffic leaves. */
  exitOf(link: number): FabricPort {
    if (!this.isOwnLink(link)) return this.forwarding.channels.portOf(link);
    const endpoint = (link - this.#channelCount) >> 1;
    const own = this.endpoints.ports[endpoint];
    const port = own.planes.find(({ peer }) => peer) ?? own;
    return link === this.linkFrom(endpoint) ? port : port.peer ?? port;
  }

  /** What a link is offered, as a multiple of what it can carry. */
  demandOn(link: number): number {
    return this.capacity[link] > 0 ? this.gbps[link] / this.capacity[link] : 0;
  }

  /** How many times longer the stage takes than it would at the flows' own rates. */
  get slowdown(): number {
    return this.used.reduce((most, link) => Math.max(most, this.demandOn(link)), 1);
  }

  get losesFlows(): boolean {
    return this.broken.count + this.unknown.count > 0;
  }

  /** Replaces the load with that of a stage. A flow that does not arrive loads the links up to where it ends. */
  lay(stage: Stage): this {
    for (const link of this.used) {
      this.flows[link] = 0;
      this.gbps[link] = 0;
    }
    this.#usedCount = 0;
    this.broken = { count: 0 };
    this.unknown = { count: 0 };
    for (const flows of stage) {
      if (flows.targets) this.#layPairs(flows, flows.targets);
      else this.#layAllToAll(flows);
    }
    return this;
  }

  /** For each pair of the stage that was laid: the share of its rate that it gets at its busiest link. */
  sharesOf({ senders, targets = senders }: Flows): Float64Array {
    const shares = new Float64Array(senders.length);
    const passes = (link: number): number => Math.min(1, 1 / this.demandOn(link));
    for (const batch of this.#batchesOf(targets)) {
      this.#graph.aimAt(targets[batch[0]]);
      const entries = batch.map((place) => this.#entriesOf(this.endpoints.home[senders[place]]));
      const passed = this.#graph.throughput(passes);
      for (const [index, place] of batch.entries()) {
        const onward = entries[index].map((at) => passed[at]);
        const own = [this.linkFrom(senders[place]), this.linkTo(targets[place])].map(passes);
        shares[place] = Math.min(...onward, ...own);
      }
    }
    return shares;
  }

  /** For each of some channels: whose flows of a stage cross it. */
  crossings(stage: Stage, channels: readonly number[]): Crossing[][] {
    const found = stage.map((flows) =>
      flows.targets ? this.#pairsOver(flows, flows.targets, channels) : this.#groupsOver(flows, channels)
    );
    return channels.map((_, index) => found.flatMap((byChannel) => byChannel[index]));
  }

  #pairsOver({ senders }: Flows, targets: Int32Array, channels: readonly number[]): Crossing[][] {
    const places = channels.map((): number[] => []);
    for (const batch of this.#batchesOf(targets)) {
      this.#graph.aimAt(targets[batch[0]]);
      for (const [index, channel] of channels.entries()) {
        places[index].push(...this.#thoseOver(channel, batch, (place) => senders[place]));
      }
    }
    const crossingAt = (place: number): Crossing => ({
      senders: [senders[place]],
      targets: [targets[place]],
    });
    return places.map((own) => own.sort((a, b) => a - b).map(crossingAt));
  }

  #groupsOver({ senders }: Flows, channels: readonly number[]): Crossing[][] {
    const groups = this.#groupsOf(senders);
    const found = channels.map(() => ({ groups: new Set<number[]>(), targets: new Set<number>() }));
    for (const batch of this.#batchesOf(senders)) {
      const targets = batch.map((place) => senders[place]);
      this.#graph.aimAt(targets[0]);
      for (const [index, channel] of channels.entries()) {
        for (const group of this.#thoseOver(channel, groups, ([first]) => first)) {
          if (!this.#pairAmong(group, targets)) continue;
          found[index].groups.add(group);
          for (const target of targets) found[index].targets.add(target);
        }
      }
    }
    return found.map(({ groups, targets }) =>
      groups.size ? [{ senders: [...groups].flat(), targets: [...targets] }] : []
    );
  }

  /** The things whose sender has a route over a channel, to the target that the graph is aimed at. */
  #thoseOver<T>(channel: number, things: readonly T[], senderOf: (thing: T) => number): T[] {
    if (!this.#graph.mayUse(channel)) return [];
    const entries = things.map((thing) => this.#entriesOf(this.endpoints.home[senderOf(thing)]));
    const passed = this.#graph.throughput((other) => Number(other !== channel));
    return things.filter((_, index) => entries[index].some((at) => passed[at] < 1));
  }

  /** A sender and a target that are not of one host. */
  #pairAmong(senders: readonly number[], targets: readonly number[]): [number, number] | undefined {
    const { host } = this.endpoints;
    for (const sender of senders) {
      const target = targets.find((target) => host[target] !== host[sender]);
      if (target !== undefined) return [sender, target];
    }
    return undefined;
  }

  /** The senders of each home. */
  #groupsOf(senders: Int32Array): number[][] {
    return [...Map.groupBy(senders, (sender) => this.endpoints.home[sender]).values()];
  }

  /** The switches of a home from which the target is reached. */
  #entriesOf(home: number): number[] {
    return this.endpoints.homes[home].filter((at) => this.#graph.reach(at) === ARRIVES);
  }

  #batchesOf(targets: Int32Array): Iterable<Batch> {
    return Map.groupBy(targets.keys(), (place) => this.#graph.destinationOf(targets[place])).values();
  }

  #layPairs({ senders, gbps }: Flows, targets: Int32Array): void {
    const { home } = this.endpoints;
    for (const batch of this.#batchesOf(targets)) {
      this.#graph.aimAt(targets[batch[0]]);
      for (const place of batch) {
        const sender = senders[place];
        const target = targets[place];
        this.#add(this.linkFrom(sender), 1, gbps);
        this.#add(this.linkTo(target), 1, gbps);
        const loss = this.#inject(home[sender], home[target], 1, gbps);
        if (loss) loss.example ??= [sender, target];
      }
      this.#graph.deliver(this.#add);
    }
  }

  /** Flows are counted by the home that they come from, so the cost is that of targets times leaves. */
  #layAllToAll({ senders, gbps }: Flows): void {
    const { home, host } = this.endpoints;
    const ofHost = Map.groupBy(senders, (sender) => host[sender]);
    const groups = this.#groupsOf(senders);
    const homes = Int32Array.from(groups, ([first]) => home[first]);
    const withinHost = new Int32Array(this.endpoints.homes.length);
    for (const batch of this.#batchesOf(senders)) {
      const targets = batch.map((place) => senders[place]);
      this.#graph.aimAt(targets[0]);
      for (const target of targets) {
        const siblings = ofHost.get(host[target])!;
        const partners = senders.length - siblings.length;
        for (const sibling of siblings) withinHost[home[sibling]]++;
        this.#add(this.linkFrom(target), partners, partners * gbps);
        this.#add(this.linkTo(target), partners, partners * gbps);
      }
      for (let index = 0; index < groups.length; index++) {
        const count = groups[index].length * targets.length - withinHost[homes[index]];
        withinHost[homes[index]] = 0;
        if (count === 0) continue;
        const loss = this.#inject(homes[index], home[targets[0]], count, gbps);
        if (loss) loss.example ??= this.#pairAmong(groups[index], targets);
      }
      this.#graph.deliver(this.#add);
    }
  }

  /** Starts flows from one home to another. If they do not arrive, it counts them, and gives their loss. */
  #inject(from: number, to: number, count: number, gbps: number): Loss | undefined {
    const switches = this.endpoints.homes[from];
    const isBackToBack = from === to && switches.length === 0;
    const outcome = isBackToBack ? ARRIVES : this.#graph.inject(switches, count, count * gbps);
    if (outcome === ARRIVES) return undefined;
    const loss = outcome === BROKEN ? this.broken : this.unknown;
    loss.count += count;
    return loss;
  }
}
