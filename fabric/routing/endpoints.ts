/** The ports that send and receive traffic, numbered, so that millions of flows fit in flat arrays. */
import { isUnicastLid } from "../../mad/wire/route.ts";

import type { FabricPort } from "../topology/topology.ts";
import type { Channels } from "./channels.ts";

/** Where ports are cabled: one switch, one for each plane, or none. */
export type Home = readonly number[];

export class Endpoints {
  readonly ports: readonly FabricPort[];
  /** By endpoint: its host's place in the list. */
  readonly host: Int32Array;
  /** By endpoint: its base LID. The others of an LMC carry traffic only where an application asks for them. */
  readonly lid: Int32Array;
  /** By endpoint: its place in {@link homes}. */
  readonly home: Int32Array;
  readonly homes: Home[] = [];
  /** By channel: the endpoint that it leads to, or -1. */
  readonly atChannel: Int32Array;
  readonly #numbers: ReadonlyMap<FabricPort, number>;

  /** `hosts` has the ports of each host, a multi-plane port by its first plane. */
  constructor(channels: Channels, hosts: readonly (readonly FabricPort[])[]) {
    this.ports = hosts.flat();
    this.#numbers = new Map(this.ports.map((port, endpoint) => [port, endpoint]));
    this.host = Int32Array.from(hosts.flatMap((ports, host) => ports.map(() => host)));
    this.lid = Int32Array.from(
      this.ports,
      (port) => port.planes.map(({ lid }) => lid).find(isUnicastLid) ?? 0,
    );
    this.home = new Int32Array(this.ports.length);
    this.atChannel = new Int32Array(channels.count).fill(-1);
    const known = new Map<string, number>();
    for (const [endpoint, port] of this.ports.entries()) {
      const lastChannels = channels.lastChannels(port);
      for (const channel of lastChannels) this.atChannel[channel] = endpoint;
      const switches = lastChannels.map((channel) => channels.owner[channel]);
      const key = switches.length ? switches.join() : this.#cableOf(port, channels);
      if (!known.has(key)) known.set(key, this.homes.push(switches) - 1);
      this.home[endpoint] = known.get(key)!;
    }
  }

  numberOf(port: FabricPort): number {
    return this.#numbers.get(port)!;
  }

  /** Two ports that are cabled back to back share a home without a switch. Any other has such a home alone. */
  #cableOf(port: FabricPort, channels: Channels): string {
    const ends = channels.carries(port) ? [port, port.peer!.planes[0]] : [port];
    return `cable ${Math.min(...ends.flatMap((end) => this.#numbers.get(end) ?? []))}`;
  }
}
