/** From traffic to the load of each link: the one place where flows are laid on the routes. */
import { distinct } from "../../base/collections.ts";
import type { FabricPort } from "../topology/topology.ts";
import type { Endpoints } from "./endpoints.ts";
import type { Forwarding } from "./forwarding.ts";
import { ARRIVES, BROKEN, LinkTotals, type RoutesToTarget } from "./routes_to_target.ts";
import { SpreadRoutes } from "./spread_routes.ts";
import { TableRoutes } from "./table_routes.ts";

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

export function routesAmong(forwarding: Forwarding, endpoints: Endpoints, isSpread: boolean): RoutesToTarget {
  return isSpread ? new SpreadRoutes(forwarding, endpoints) : new TableRoutes(forwarding, endpoints);
}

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
  /** How many times longer the stage takes than it would at the flows' own rates. */
  slowdown = 1;
  readonly #routes: RoutesToTarget;
  readonly #totals: LinkTotals;
  readonly #channelCount: number;

  constructor(
    readonly forwarding: Forwarding,
    readonly endpoints: Endpoints,
    readonly isSpread: boolean = forwarding.whySpread !== undefined,
  ) {
    const { channels } = forwarding;
    const count = channels.count + 2 * endpoints.ports.length;
    this.#routes = routesAmong(forwarding, endpoints, isSpread);
    this.#totals = new LinkTotals(count);
    this.#channelCount = channels.count;
    this.flows = this.#totals.flows;
    this.gbps = this.#totals.gbps;
    this.capacity = new Float64Array(count);
    this.capacity.set(channels.gbps);
    for (const [endpoint, port] of endpoints.ports.entries()) {
      const link = this.linkFrom(endpoint);
      this.capacity.fill(channels.gbpsOf(port), link, link + 2);
    }
  }

  /** The links that carry any flow. */
  get used(): Int32Array {
    return this.#totals.used;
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

  get losesFlows(): boolean {
    return this.broken.count + this.unknown.count > 0;
  }

  /** Replaces the load with that of a stage. A flow that does not arrive loads the links up to where it ends. */
  lay(stage: Stage): this {
    return this.#lay(stage, false);
  }

  /**
   * As {@link lay}, for a caller who only wants to know which links are used, in either direction, if flows spread.
   * All-to-all traffic is then sent to just one of the leaves that have the same neighbours, such as those of a pod:
   * the paths to the others differ only in the last hop, which their own flows take on their way out.
   */
  cover(stage: Stage): this {
    return this.#lay(stage, this.isSpread);
  }

  #lay(stage: Stage, skipsTwins: boolean): this {
    this.#totals.clear();
    this.broken = { count: 0 };
    this.unknown = { count: 0 };
    for (const flows of stage) {
      if (flows.targets) this.#layPairs(flows, flows.targets);
      else this.#layAllToAll(flows, skipsTwins ? this.#withoutTwins(flows.senders) : flows.senders);
    }
    const { used, gbps, capacity } = this;
    let slowdown = 1;
    for (let place = 0; place < used.length; place++) {
      if (gbps[used[place]] > slowdown * capacity[used[place]]) {
        slowdown = Math.max(slowdown, this.demandOn(used[place]));
      }
    }
    this.slowdown = slowdown;
    return this;
  }

  /** For each pair of the stage that was laid: the share of its rate that it gets at its busiest link. */
  sharesOf({ senders, targets = senders }: Flows): Float64Array {
    const shares = new Float64Array(senders.length);
    const passes = (link: number): number => Math.min(1, 1 / this.demandOn(link));
    for (const batch of this.#batchesOf(targets)) {
      for (const place of batch) {
        let share = Math.min(passes(this.linkFrom(senders[place])), passes(this.linkTo(targets[place])));
        for (const at of this.#entriesOf(senders[place])) {
          share = Math.min(share, this.#routes.throughput(at, passes));
        }
        shares[place] = share;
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
      for (const [index, channel] of channels.entries()) {
        places[index].push(...this.#thoseOver(channel, [...batch], (place) => senders[place]));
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
      const targets = Array.from(batch, (place) => senders[place]);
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

  /** The things whose sender has a route over a channel, to the target that the routes are aimed at. */
  #thoseOver<T>(channel: number, things: readonly T[], senderOf: (thing: T) => number): T[] {
    if (!this.#routes.uses(channel)) return [];
    return things.filter((thing) =>
      this.#entriesOf(senderOf(thing)).some((at) => this.#routes.crosses(at, channel))
    );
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

  /** A sender's switches from which the target is reached. */
  #entriesOf(sender: number): number[] {
    const { homes, home } = this.endpoints;
    return homes[home[sender]].filter((at) => this.#routes.outcomeFrom(at) === ARRIVES);
  }

  /** The places of some targets, sorted by counting so that those which are routed alike follow each other. */
  #byDestination(targets: Int32Array): Int32Array {
    const { destinations } = this.#routes;
    const starts = new Int32Array(destinations.length + 1);
    const places = new Int32Array(targets.length);
    for (let place = 0; place < targets.length; place++) starts[destinations[targets[place]] + 1]++;
    for (let destination = 1; destination < starts.length; destination++) {
      starts[destination] += starts[destination - 1];
    }
    for (let place = 0; place < targets.length; place++) {
      places[starts[destinations[targets[place]]]++] = place;
    }
    return places;
  }

  /** The places of each group of targets that are routed alike. The routes are aimed at each group in its turn. */
  *#batchesOf(targets: Int32Array): Generator<Int32Array> {
    const places = this.#byDestination(targets);
    for (let from = 0; from < places.length;) {
      const to = this.#aimAtBatch(targets, places, from);
      yield places.subarray(from, to);
      from = to;
    }
  }

  /** Gives the end of the batch that starts at `from`. */
  #aimAtBatch(targets: Int32Array, places: Int32Array, from: number): number {
    const { destinations } = this.#routes;
    const target = targets[places[from]];
    let to = from + 1;
    while (to < places.length && destinations[targets[places[to]]] === destinations[target]) to++;
    this.#routes.aimAt(target);
    return to;
  }

  /** A shift has millions of batches of one flow, so no array is made for each. */
  #layPairs({ senders, gbps }: Flows, targets: Int32Array): void {
    const { home } = this.endpoints;
    const places = this.#byDestination(targets);
    for (let at = 0; at < places.length;) {
      for (const end = this.#aimAtBatch(targets, places, at); at < end; at++) {
        const sender = senders[places[at]];
        const target = targets[places[at]];
        this.#totals.add(this.linkFrom(sender), 1, gbps);
        this.#totals.add(this.linkTo(target), 1, gbps);
        const loss = this.#inject(home[sender], home[target], 1, gbps);
        if (loss) loss.example ??= [sender, target];
      }
      this.#routes.deliver(this.#totals);
    }
  }

  /** A home with only one host stands for no other, since that host's own ports send nothing to it. */
  #withoutTwins(ports: Int32Array): Int32Array {
    const { first, next } = this.forwarding.channels;
    const { homes, home, host } = this.endpoints;
    const neighboursOf = (at: number): number[] =>
      distinct(next.slice(first[at], first[at + 1]).filter((far) => far >= 0).sort());
    const covered = new Set<string>();
    return Int32Array.from(
      this.#groupsOf(ports).flatMap((group) => {
        const neighbours = homes[home[group[0]]].map(neighboursOf).join(";");
        if (covered.has(neighbours)) return [];
        if (group.some((port) => host[port] !== host[group[0]])) covered.add(neighbours);
        return group;
      }),
    );
  }

  /** Flows are counted by the home that they come from, so the cost is that of targets times leaves. */
  #layAllToAll({ senders, gbps }: Flows, receivers: Int32Array): void {
    const { home, host } = this.endpoints;
    const ofHost = Map.groupBy(senders, (sender) => host[sender]);
    const groups = this.#groupsOf(senders);
    const homes = Int32Array.from(groups, ([first]) => home[first]);
    const withinHost = new Int32Array(this.endpoints.homes.length);
    for (const batch of this.#batchesOf(receivers)) {
      const targets = Array.from(batch, (place) => receivers[place]);
      for (const target of targets) {
        const siblings = ofHost.get(host[target])!;
        const partners = senders.length - siblings.length;
        for (const sibling of siblings) withinHost[home[sibling]]++;
        if (partners === 0) continue;
        this.#totals.add(this.linkFrom(target), partners, partners * gbps);
        this.#totals.add(this.linkTo(target), partners, partners * gbps);
      }
      for (let index = 0; index < groups.length; index++) {
        const count = groups[index].length * targets.length - withinHost[homes[index]];
        withinHost[homes[index]] = 0;
        if (count === 0) continue;
        const loss = this.#inject(homes[index], home[targets[0]], count, gbps);
        if (loss) loss.example ??= this.#pairAmong(groups[index], targets);
      }
      this.#routes.deliver(this.#totals);
    }
  }

  /**
   * Starts flows from one home to another, sprayed over the planes on which they fare best. If they do not arrive, it
   * counts them, and gives their loss.
   */
  #inject(from: number, to: number, count: number, gbps: number): Loss | undefined {
    const routes = this.#routes;
    const planes = this.endpoints.homes[from];
    const isBackToBack = from === to && planes.length === 0;
    let best = isBackToBack ? ARRIVES : BROKEN;
    let bestPlanes = 0;
    for (let plane = 0; plane < planes.length; plane++) {
      const outcome = routes.outcomeFrom(planes[plane]);
      if (outcome > best) bestPlanes = 0;
      if (outcome >= best) bestPlanes++;
      best = Math.max(best, outcome);
    }
    for (let plane = 0; plane < planes.length; plane++) {
      const isBest = bestPlanes === planes.length || routes.outcomeFrom(planes[plane]) === best;
      if (isBest) routes.inject(planes[plane], count, count * gbps / bestPlanes);
    }
    if (best === ARRIVES) return undefined;
    const loss = best === BROKEN ? this.broken : this.unknown;
    loss.count += count;
    return loss;
  }
}
