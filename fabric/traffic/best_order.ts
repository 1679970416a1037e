/** A search for an order of the hosts in which a pattern runs faster. It is seeded, and ends after a set amount of work. */
import { distinct } from "../../base/collections.ts";
import { sortedByName } from "../../base/lists.ts";
import { SeededRandom } from "../../base/random.ts";
import type { Channels } from "../routing/channels.ts";
import { type Load, ROUNDING } from "../routing/load.ts";
import type { FabricPort } from "../topology/topology.ts";
import { efficiencyOf, sampled, senderCount } from "./efficiency.ts";
import type { Participants } from "./participants.ts";
import type { Traffic } from "./patterns.ts";

/** The hosts, by their places in the list that was given. */
export type HostOrder = Int32Array;

/** The search lays about so many flows, which takes a second or two, in at most so many orders. */
const SEARCH_FLOWS = 4_000_000;
const MOST_TRIALS = 20_000;
/** Most moves stay within so many places, about a leaf's hosts, so that a leaf's hosts stay together. */
const NEARBY = 24;
const FAR_MOVES = 1 / 4;

interface Trial {
  readonly order: HostOrder;
  readonly efficiency: number;
  /** What all links are offered beyond their rates. It shows progress while the worst link stays as it is. */
  readonly excess: number;
  readonly worstStage: number;
}

function compare(a: Trial, b: Trial): number {
  const differences = [b.efficiency - a.efficiency, a.excess - b.excess];
  return differences.find((difference) => Math.abs(difference) > ROUNDING) ?? 0;
}

/** From each leaf to the nearest that is left, the first of them if several are. This keeps a pod together. */
function tour(channels: Channels, leaves: readonly number[]): number[] {
  const left = new Set(leaves.slice(1));
  const visited = leaves.slice(0, 1);
  while (left.size > 0) {
    const distances = channels.distancesFrom(visited.at(-1)!);
    const nearest = [...left].reduce((best, leaf) => distances[leaf] < distances[best] ? leaf : best);
    left.delete(nearest);
    visited.push(nearest);
  }
  return visited;
}

/**
 * The orders for which routing engines balance their routes. ftree numbers the hosts by their ports, leaf by leaf, in
 * the order in which the leaves hang on a spine; the others go through the LIDs or the GUIDs.
 */
function naturalOrders({ hosts, rails, endpoints }: Participants, channels: Channels): HostOrder[] {
  const byName = sortedByName(hosts.keys(), (host) => hosts[host].name);
  const firstPortOf = (host: number): FabricPort =>
    endpoints.ports[rails[0].endpoints[host]] ?? hosts[host].ports[0];
  const sockets = hosts.map((_, host) => channels.lastChannels(firstPortOf(host))[0] ?? 0);
  const leaves = distinct(byName.map((host) => channels.owner[sockets[host]]));
  const spinePortOf = (leaf: number): number =>
    channels.switches[leaf].externalPorts.find(({ peer }) => peer?.node.isSwitch)?.peer?.number ?? 0;
  const byCabling = [leaves, leaves.toSorted((a, b) => spinePortOf(a) - spinePortOf(b))].map((listed) => {
    const turns = new Map(tour(channels, listed).map((leaf, turn) => [leaf, turn]));
    const turnOf = (host: number): number => turns.get(channels.owner[sockets[host]])!;
    return byName.toSorted((a, b) => turnOf(a) - turnOf(b) || sockets[a] - sockets[b]);
  });
  const byLid = byName.toSorted((a, b) => firstPortOf(a).lid - firstPortOf(b).lid);
  return [byName, ...byCabling, byLid].map((order) => Int32Array.from(order));
}

/** Swaps a host with another, or reverses all between them, which in a ring changes only two flows' ends. */
function moved(order: HostOrder, host: number, random: SeededRandom): HostOrder {
  const changed = order.slice();
  const place = order.indexOf(host);
  const reach = random.next() < FAR_MOVES ? order.length : NEARBY;
  const other = (place + reach * order.length + random.below(2 * reach) - reach) % order.length;
  if (random.next() < 1 / 2) [changed[place], changed[other]] = [order[other], order[place]];
  else changed.subarray(Math.min(place, other), Math.max(place, other) + 1).reverse();
  return changed;
}

/** The best that was found, which may be the order given. `trafficIn` gives the pattern for an order. */
export function bestOrder(
  load: Load,
  participants: Participants,
  trafficIn: (order: HostOrder) => Traffic,
): HostOrder {
  const trialOf = (order: HostOrder): Trial => {
    let excess = 0;
    let worst = { stage: 0, slowdown: 0 };
    const efficiency = efficiencyOf(load, sampled(trafficIn(order)), (stage) => {
      const { slowdown } = load;
      excess += load.used.reduce((sum, link) => sum + Math.max(0, load.demandOn(link) - 1), 0);
      if (slowdown > worst.slowdown) worst = { stage, slowdown };
    });
    return { order, efficiency, excess, worstStage: worst.stage };
  };
  /** The hosts at both ends of the flows that are held back. */
  const victimsOf = ({ order, worstStage }: Trial): number[] => {
    const stage = sampled(trafficIn(order)).stage(worstStage);
    load.lay(stage);
    return stage.flatMap((flows) => {
      const shares = load.sharesOf(flows);
      const isHeldBack = (_: number, pair: number): boolean => shares[pair] < 1 - ROUNDING;
      return [...flows.senders.filter(isHeldBack), ...flows.targets!.filter(isHeldBack)];
    }).map((endpoint) => load.endpoints.host[endpoint]);
  };

  const given = Int32Array.from(participants.hosts.keys());
  const { channels } = load.forwarding;
  const starts = channels.switches.length ? [given, ...naturalOrders(participants, channels)] : [given];
  let [best] = starts.map(trialOf).sort(compare);
  // Where flows spread, all that an order can do is to keep them local, as the natural ones have.
  if (load.isSpread) return best.order;

  const traffic = sampled(trafficIn(given));
  const trials = Math.min(MOST_TRIALS, SEARCH_FLOWS / (traffic.stageCount * senderCount(traffic.stage(0))));
  const random = new SeededRandom(1);
  let victims = victimsOf(best);
  for (let count = 0; count < trials && victims.length > 0; count++) {
    const trial = trialOf(moved(best.order, victims[random.below(victims.length)], random));
    if (compare(trial, best) >= 0) continue;
    best = trial;
    victims = victimsOf(best);
  }
  return best.order;
}
