/** From traffic to the load of each port: the one place where flows are laid on the routes. */
import { memoized } from "../../base/collections.ts";
import { MAX_HOPS } from "../../mad/wire/route.ts";
import type { FabricPort } from "../topology/topology.ts";
import type { Channels } from "./channels.ts";
import type { Forwarding } from "./forwarding.ts";

/** Each of the senders, but for the target itself, sends one flow to the target. */
export interface Demand {
  /** Demands that share this very array share the work of finding where their flows enter the fabric. */
  readonly senders: readonly FabricPort[];
  readonly target: FabricPort;
}

export function allToAll(ports: readonly FabricPort[]): Demand[] {
  return ports.map((target) => ({ senders: ports, target }));
}

/** By switch, as `Channels` numbers them: how many flows are there. */
type FlowsAt = Map<number, number>;

function addFlows(flows: FlowsAt, at: number, count: number): void {
  flows.set(at, (flows.get(at) ?? 0) + count);
}

/** A multi-plane port spreads each flow over its planes. */
function entriesOf(channels: Channels, senders: readonly FabricPort[]): FlowsAt {
  const flows: FlowsAt = new Map();
  for (const sender of senders) {
    const planes = channels.lastChannels(sender);
    for (const channel of planes) addFlows(flows, channels.owner[channel], 1 / planes.length);
  }
  return flows;
}

/** A flow that meets a dead end loads the links before it. */
function followTables(forwarding: Forwarding, flows: FlowsAt, lid: number, load: Float64Array): void {
  const { next } = forwarding.channels;
  for (const [entry, count] of flows) {
    let at = entry;
    for (let hops = 0; at >= 0 && hops <= MAX_HOPS; hops++) {
      const channel = forwarding.staticChannel(at, lid);
      if (channel === undefined) break;
      load[channel] += count;
      at = next[channel];
    }
  }
}

/** Each switch shares what reaches it evenly among its exits, the farthest switches first. */
function spread(forwarding: Forwarding, flows: FlowsAt, target: FabricPort, load: Float64Array): void {
  const { next } = forwarding.channels;
  const distances = forwarding.distancesTo(target);
  const byDistance: FlowsAt[] = [];
  const add = (at: number, count: number): void => {
    byDistance[distances[at]] ??= new Map();
    addFlows(byDistance[distances[at]], at, count);
  };
  flows.forEach((count, at) => add(at, count));
  for (let distance = byDistance.length - 1; distance > 0; distance--) {
    for (const [at, count] of byDistance[distance] ?? []) {
      const exits = forwarding.shortestChannels(at, target);
      for (const channel of exits) {
        load[channel] += count / exits.length;
        if (next[channel] >= 0) add(next[channel], count / exits.length);
      }
    }
  }
}

/** How many flows leave by each switch port that carries any. Where flows spread, they count in fractions. */
export function loadOf(forwarding: Forwarding, traffic: Iterable<Demand>): Map<FabricPort, number> {
  const { channels } = forwarding;
  const load = new Float64Array(channels.count);
  const groupOf = memoized((senders: readonly FabricPort[]) => ({
    members: new Set(senders),
    entries: entriesOf(channels, senders),
  }));
  for (const { senders, target } of traffic) {
    const { members, entries } = groupOf(senders);
    const flows = new Map(entries);
    if (members.has(target)) {
      entriesOf(channels, [target]).forEach((count, at) => addFlows(flows, at, -count));
    }
    if (forwarding.whySpread) spread(forwarding, flows, target, load);
    else followTables(forwarding, flows, target.lid, load);
  }
  const loaded = new Map<FabricPort, number>();
  load.forEach((flows, channel) => flows > 0 && loaded.set(channels.portOf(channel), flows));
  return loaded;
}
