/** From traffic to the load of each link: the one place where flows are laid on the routes. */
import { distinct } from "../../base/collections.ts";
import type { FabricPort } from "../topology/topology.ts";
import type { Endpoints } from "./endpoints.ts";
import type { Flows, Stage } from "./flows.ts";
import type { Forwarding } from "./forwarding.ts";
import { ARRIVES, BROKEN, LinkTotals, type RoutesToTarget } from "./routes_to_target.ts";
import { TargetBatches } from "./target_batches.ts";

/** Sums of fractions are off by less than this. */
export const ROUNDING = 1e-6;

/** Flows that do not arrive, or of which it is not known. */
export interface FlowLoss {
  count: number;
  /** The sender and the target of the first. */
  example?: readonly [number, number];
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
  broken: FlowLoss = { count: 0 };
  unknown: FlowLoss = { count: 0 };
  /** How many times longer the stage takes than it would at the flows' own rates. */
  slowdown = 1;
  readonly batches: TargetBatches;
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
    this.batches = new TargetBatches(forwarding, endpoints, isSpread);
    this.#routes = this.batches.routes;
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
    for (const batch of this.batches.batchesOf(targets)) {
      for (const place of batch) {
        let share = Math.min(passes(this.linkFrom(senders[place])), passes(this.linkTo(targets[place])));
        for (const at of this.batches.entriesOf(senders[place])) {
          share = Math.min(share, this.#routes.throughput(at, passes));
        }
        shares[place] = share;
      }
    }
    return shares;
  }

  /** A shift has millions of batches of one flow, so no array is made for each. */
  #layPairs({ senders, gbps }: Flows, targets: Int32Array): void {
    const { home } = this.endpoints;
    const places = this.batches.byDestination(targets);
    for (let at = 0; at < places.length;) {
      for (const end = this.batches.aimAtBatch(targets, places, at); at < end; at++) {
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
      this.batches.groupsOf(ports).flatMap((group) => {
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
    const groups = this.batches.groupsOf(senders);
    const homes = Int32Array.from(groups, ([first]) => home[first]);
    const withinHost = new Int32Array(this.endpoints.homes.length);
    for (const batch of this.batches.batchesOf(receivers)) {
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
        if (loss) loss.example ??= this.batches.pairAmong(groups[index], targets);
      }
      this.#routes.deliver(this.#totals);
    }
  }

  /**
   * Starts flows from one home to another, sprayed over the planes on which they fare best. If they do not arrive, it
   * counts them, and gives their loss.
   */
  #inject(from: number, to: number, count: number, gbps: number): FlowLoss | undefined {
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
