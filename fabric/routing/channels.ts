/** The ports of all switches, numbered across the fabric, so that routes can be followed through flat arrays. */
import { commonest, distinct } from "../../base/collections.ts";
import { lazy } from "../../base/lazy.ts";
import { PortState } from "../../mad/attributes/port_info.ts";
import { dataGbps } from "../topology/link.ts";
import type { FabricNode, FabricPort, Topology } from "../topology/topology.ts";

/** Where a channel leads, if not to a switch. */
export const END_NODE = -1;
export const DOWN = -2;
export const UNSEEN = -3;

export function carriesData(port: FabricPort): boolean {
  return port.peer !== undefined && port.isActive && port.peer.isActive;
}

export class Channels {
  /** Those with an active link. A switch's index is its place here. */
  readonly switches: readonly FabricNode[];
  /** By switch: the channel of its port 0. One more entry ends the last switch. */
  readonly first: Int32Array;
  /** By channel: its switch. */
  readonly owner: Int32Array;
  /** By channel: the switch that it leads to, or `END_NODE`, `DOWN` or `UNSEEN`. */
  readonly next: Int32Array;
  readonly #indexes: Map<FabricNode, number>;
  readonly #rates = lazy(() => {
    const stated = Array.from(this.next, (far, channel) => far < 0 ? 0 : dataGbps(this.portOf(channel)));
    const usual = commonest(stated.filter(Boolean))?.value ?? 1;
    return { usual, gbps: Float64Array.from(stated, (gbps) => gbps ?? usual) };
  });
  /** The switches next to each, once each. Those of a switch start at its `first` in `far`. */
  readonly #neighbours = lazy(() => {
    const lists = this.switches.map((_, at) =>
      distinct(this.next.subarray(this.first[at], this.first[at + 1])).filter((far) => far >= 0)
    );
    const first = new Int32Array(lists.length + 1);
    for (const [at, { length }] of lists.entries()) first[at + 1] = first[at] + length;
    return { first, far: Int32Array.from(lists.flat()) };
  });

  /** `carries` tells the links that are in use. */
  constructor(topology: Topology, readonly carries: (link: FabricPort) => boolean = carriesData) {
    const switches = topology.switches.filter((node) => node.externalPorts.some(carries));
    this.switches = switches;
    this.#indexes = new Map(switches.map((node, index) => [node, index]));
    this.first = new Int32Array(switches.length + 1);
    for (const [index, node] of switches.entries()) {
      this.first[index + 1] = this.first[index] + node.portCount + 1;
    }
    this.owner = new Int32Array(this.count);
    this.next = new Int32Array(this.count);
    for (const [index, node] of switches.entries()) {
      for (const [number, port] of node.ports.entries()) {
        this.owner[this.first[index] + number] = index;
        this.next[this.first[index] + number] = number === 0 ? END_NODE : this.#farEnd(port);
      }
    }
  }

  get count(): number {
    return this.first[this.switches.length];
  }

  /** By channel between switches: its data rate. Any other has 0. */
  get gbps(): Float64Array {
    return this.#rates().gbps;
  }

  /** What a link is taken to carry if its file gives no rate. */
  get usualGbps(): number {
    return this.#rates().usual;
  }

  /** What the active planes of an end port carry together. 0 if none is active. */
  gbpsOf(port: FabricPort): number {
    return port.planes.filter(this.carries).reduce(
      (sum, plane) => sum + (dataGbps(plane) ?? this.usualGbps),
      0,
    );
  }

  portOf(channel: number): FabricPort {
    const index = this.owner[channel];
    return this.switches[index].ports[channel - this.first[index]]!;
  }

  /** Undefined for a node that is no switch with an active link. */
  indexOf(node: FabricNode): number | undefined {
    return this.#indexes.get(node);
  }

  /** Undefined for a port that is not an active switch's. */
  channelOf({ node, number }: FabricPort): number | undefined {
    const index = this.#indexes.get(node);
    return index === undefined ? undefined : this.first[index] + number;
  }

  /** The channels by which packets leave for an end port: one for each of its planes that is active. */
  lastChannels(port: FabricPort): number[] {
    const exits = port.node.isSwitch ? [port] : port.planes.flatMap((plane) => plane.peer ?? []);
    const channels = exits.flatMap((exit) => this.channelOf(exit) ?? []);
    return channels.filter((channel) => this.next[channel] === END_NODE);
  }

  /** By switch: one more than the hops from the nearest of these, or 0 if no active links lead there. */
  distancesFrom(...starts: number[]): Int32Array {
    const { first, far } = this.#neighbours();
    const { length } = this.switches;
    const distances = new Int32Array(length);
    const queue = new Int32Array(length);
    queue.set(starts);
    for (const start of starts) distances[start] = 1;
    let tail = starts.length;
    for (let head = 0; head < tail && tail < length; head++) {
      const at = queue[head];
      const end = first[at + 1];
      for (let index = first[at]; index < end; index++) {
        if (distances[far[index]]) continue;
        distances[far[index]] = distances[at] + 1;
        queue[tail++] = far[index];
      }
    }
    return distances;
  }

  #farEnd(port: FabricPort | undefined): number {
    if (port && this.carries(port)) return this.#indexes.get(port.peer!.node) ?? END_NODE;
    return !port?.isRead || (port.state === PortState.Active && !port.peer) ? UNSEEN : DOWN;
  }
}
