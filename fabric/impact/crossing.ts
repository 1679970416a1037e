/** Whose routes lead over an outage, so that their packets are lost until the SM has rerouted. */
import type { Forwarding } from "../routing/forwarding.ts";
import type { FabricPort } from "../topology/topology.ts";
import type { Outage } from "./outage.ts";

export interface Crossing {
  /** A route leads from one end port to another, so a pair has two. */
  readonly routes: number;
  readonly allRoutes: number;
  readonly senders: readonly FabricPort[];
  readonly receivers: readonly FabricPort[];
  /** Why every shortest path is counted, so that these routes only may cross. */
  readonly whySpread?: string;
}

/** The end ports that enter the fabric at the same switches. */
interface Entry {
  readonly switches: readonly number[];
  readonly ports: readonly FabricPort[];
}

const UNKNOWN = 0;
const AVOIDS = 1;
const CROSSES = 2;

/** Among `ports`, which keep their links. */
export function crossingOf(
  forwarding: Forwarding,
  { links }: Outage,
  ports: readonly FabricPort[],
): Crossing {
  const { channels, whySpread } = forwarding;
  const { next, owner } = channels;
  const out = new Set(links.flatMap(({ ends }) => ends).flatMap((end) => channels.channelOf(end) ?? []));
  const switchesOf = (port: FabricPort): number[] => channels.lastChannels(port).map((last) => owner[last]);
  const entries = Array.from(
    Map.groupBy(ports, (port) => switchesOf(port).join()).values(),
    (own): Entry => ({ switches: switchesOf(own[0]), ports: own }),
  );
  const fates = new Uint8Array(channels.switches.length);
  /** The entries from which a packet for `lid` of `target` may come to a link that is out. */
  const entriesCrossing = (target: FabricPort, lid: number): Entry[] => {
    const leadsOut = (channel: number | undefined): boolean =>
      channel !== undefined && (out.has(channel) || (next[channel] >= 0 && crosses(next[channel])));
    const crosses = (at: number): boolean => {
      if (fates[at] !== UNKNOWN) return fates[at] === CROSSES;
      // This also ends a loop.
      fates[at] = AVOIDS;
      const isOut = whySpread
        ? forwarding.shortestChannels(at, target).some(leadsOut)
        : leadsOut(forwarding.staticChannel(at, lid));
      if (isOut) fates[at] = CROSSES;
      return isOut;
    };
    fates.fill(UNKNOWN);
    return entries.filter(({ switches }) => switches.some(crosses));
  };
  const exits = [...out];
  const isSentOut = (lid: number): boolean =>
    exits.some((channel) => forwarding.staticChannel(owner[channel], lid) === channel);
  const sending = new Set<Entry>();
  const receivers: FabricPort[] = [];
  let routes = 0;
  for (const entry of entries) {
    const shared = whySpread && entriesCrossing(entry.ports[0], 0);
    for (const target of entry.ports) {
      const from = new Set(
        shared || target.lids.filter(isSentOut).flatMap((lid) => entriesCrossing(target, lid)),
      );
      const count = [...from].reduce((sum, { ports }) => sum + ports.length, 0) - Number(from.has(entry));
      if (count === 0) continue;
      routes += count;
      receivers.push(target);
      for (const other of from) sending.add(other);
    }
  }
  const senders = [...sending].flatMap((entry) => entry.ports);
  return { routes, allRoutes: ports.length * Math.max(0, ports.length - 1), senders, receivers, whySpread };
}
