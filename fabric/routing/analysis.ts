/**
 * Follows the linear forwarding tables (LFTs) from every switch to every LID. All is kept in flat arrays, by switch
 * or by channel: a full subnet has hundreds of millions of entries.
 */
import { NO_ROUTE } from "../../mad/attributes/tables.ts";
import { isAggregationNode } from "../topology/roles.ts";
import { Cabling } from "../cabling/cabling.ts";
import { NameMap } from "../naming/name_map.ts";
import { joinedGroups } from "../topology/islands.ts";
import type { FabricNode, FabricPort, Topology } from "../topology/topology.ts";
import { carriesData, Channels, DOWN, UNSEEN } from "./channels.ts";
import type { Forwarding } from "./forwarding.ts";

const FAULT_KINDS = ["loop", "no-entry", "wrong-node", "dead-port"] as const;

/** The routes that go wrong at one place, in one way. */
export interface RouteFault {
  readonly kind: typeof FAULT_KINDS[number];
  readonly node: FabricNode;
  /** The exit, where the switch has such a port; for a loop, all its exits in order. */
  readonly ports: readonly FabricPort[];
  /** The first few destinations. */
  readonly lids: number[];
  count: number;
  /** Whether packets of a host or of the subnet manager come this way, and not only a switch's own. */
  affectsHosts: boolean;
  /**
   * The routes that lack an entry start and end above the leaves, so they may have to go down and up again. Engines
   * such as updn and ftree leave those out. The subnet manager's packets do not count for `affectsHosts` then.
   */
  readonly isAboveLeaves: boolean;
}

/** A route that leaves one link for the next. */
export interface Turn {
  readonly onward: number;
  readonly slid: number;
  readonly dlid: number;
}

interface Destination {
  readonly lid: number;
  readonly isHost: boolean;
  readonly lastChannels: readonly number[];
}

/** Whose packets are being followed. Some routing engines leave out the routes that nobody needs. */
type Sender = "host" | "manager" | "nobody";

const LIDS_KEPT = 3;

export class RouteAnalysis {
  readonly channels: Channels;
  /** The switches whose table was not read, or not all of it. */
  readonly unread: readonly FabricNode[];
  /** The switches that have active hosts, by index, each with the LID of one. */
  readonly edges = new Map<number, number>();
  readonly destinationCount: number;
  readonly #forwarding: Forwarding;
  readonly #faults = new Map<number, RouteFault>();
  readonly #tables: Uint8Array[];
  /** By channel: the hosts' LIDs that the table sends this way, and how many of those other hosts really use. */
  readonly #entries: Int32Array;
  readonly #load: Int32Array;
  /** At `#firstTurn[channel] + port`: `slid << 16 | dlid` of a route that goes on by that port of the next switch. */
  readonly #turns: Uint32Array;
  readonly #firstTurn: Int32Array;
  /** By channel: the destination being followed, if this channel leads straight to it. */
  readonly #endsAt: Int32Array;
  /** By switch: the number of the last walk that came by, and whether that one arrived. */
  readonly #lastWalk: Int32Array;
  readonly #arrives: Uint8Array;
  /** The channels of the current walk. */
  readonly #path: Int32Array;
  #walks = 0;
  /** Walks after this one are towards the current destination. */
  #since = 0;
  /** The switch of the current destination. */
  #target = 0;
  readonly #topology: Topology;
  #tiers?: ReadonlyMap<FabricNode, number>;

  /** `managers` are the ports of the master subnet manager, which must reach every switch. */
  constructor(topology: Topology, forwarding: Forwarding, managers: readonly FabricPort[]) {
    const channels = new Channels(topology);
    const { switches, next, count } = channels;
    this.channels = channels;
    this.#topology = topology;
    this.#forwarding = forwarding;
    this.unread = switches.filter((node) => !forwarding.isRead(node));
    this.#tables = switches.map((node) => forwarding.linearTable(node));
    this.#entries = new Int32Array(count);
    this.#load = new Int32Array(count);
    this.#endsAt = new Int32Array(count);
    this.#firstTurn = new Int32Array(count + 1);
    for (let channel = 0; channel < count; channel++) {
      const onwardPorts = next[channel] < 0 ? 0 : switches[next[channel]].portCount + 1;
      this.#firstTurn[channel + 1] = this.#firstTurn[channel] + onwardPorts;
    }
    this.#turns = new Uint32Array(this.#firstTurn[count]);
    this.#lastWalk = new Int32Array(switches.length);
    this.#arrives = new Uint8Array(switches.length);
    this.#path = new Int32Array(switches.length);
    const destinations = this.#destinationsOf(topology);
    this.destinationCount = destinations.length;
    this.#followAll(destinations, managers);
  }

  get faults(): RouteFault[] {
    return [...this.#faults.values()];
  }

  /** How many LIDs of hosts the table sends out by this port. */
  entriesOf(port: FabricPort): number {
    return this.#entries[this.channels.channelOf(port)!] ?? 0;
  }

  /** How many of those LIDs the traffic of other hosts really takes this way. */
  destinationsVia(port: FabricPort): number {
    return this.#load[this.channels.channelOf(port)!] ?? 0;
  }

  /** The channels between switches that the routes between hosts take after this one, each with such a route. */
  following(channel: number): Turn[] {
    const { first, next } = this.channels;
    const start = this.#firstTurn[channel];
    const turns: Turn[] = [];
    for (let at = start; at < this.#firstTurn[channel + 1]; at++) {
      const onward = first[next[channel]] + at - start;
      const route = this.#turns[at];
      if (route && next[onward] >= 0) turns.push({ onward, slid: route >>> 16, dlid: route & 0xffff });
    }
    return turns;
  }

  /** A LID or a GUID that several ports claim is a fault of its own, and its routes are not judged. */
  #destinationsOf(topology: Topology): Destination[] {
    const twins = new Set(topology.duplicates.flat());
    const destinations: Destination[] = [];
    for (const [lid, [port, rival]] of topology.lidOwners) {
      const lastChannels = rival || twins.has(port.node) ? [] : this.channels.lastChannels(port);
      const isHost = !port.node.isSwitch && !isAggregationNode(port.node);
      if (lastChannels.length) destinations.push({ lid, isHost, lastChannels });
    }
    return destinations.sort((a, b) => a.lid - b.lid);
  }

  /** By switch: the number of its plane or island. No route leads from one to another. */
  #regions(): Int32Array {
    const { channels } = this;
    const regions = new Int32Array(channels.switches.length);
    for (const [region, nodes] of joinedGroups(channels.switches, carriesData).entries()) {
      for (const node of nodes) regions[channels.owner[channels.channelOf(node.externalPorts[0])!]] = region;
    }
    return regions;
  }

  #followAll(destinations: readonly Destination[], managers: readonly FabricPort[]): void {
    const { owner, switches } = this.channels;
    for (const { lid, isHost, lastChannels } of destinations) {
      if (isHost) lastChannels.forEach((channel) => this.edges.set(owner[channel], lid));
    }
    const edges = Int32Array.from(this.edges.keys());
    const edgeLids = Int32Array.from(this.edges.values());
    const managerSwitches = managers.flatMap((port) => this.channels.lastChannels(port)).map((last) =>
      owner[last]
    );
    const regions = this.#regions();
    const holds = new Int32Array(switches.length);
    for (const { lid, isHost, lastChannels } of destinations) {
      this.#since = this.#walks;
      this.#target = owner[lastChannels[0]];
      for (const channel of lastChannels) {
        this.#endsAt[channel] = lid;
        holds[regions[owner[channel]]] = lid;
      }
      for (let at = 0; isHost && at < edges.length; at++) {
        if (holds[regions[edges[at]]] === lid) this.#walk(edges[at], lid, "host", edgeLids[at]);
      }
      for (const start of isHost ? [] : managerSwitches) {
        if (holds[regions[start]] === lid) this.#walk(start, lid, "manager", 0);
      }
      for (let start = 0; start < switches.length; start++) {
        const isLeft = this.#lastWalk[start] <= this.#since && holds[regions[start]] === lid;
        if (isLeft) this.#walk(start, lid, "nobody", Number(isHost));
      }
    }
  }

  /** Follows one route until it joins one that is already known. `slid` is 0 unless the destination is a host. */
  #walk(start: number, lid: number, sender: Sender, slid: number): void {
    const { first, next } = this.channels;
    const lastWalk = this.#lastWalk;
    this.#walks++;
    const walk = this.#walks;
    let length = 0;
    let at = start;
    while (lastWalk[at] <= this.#since) {
      lastWalk[at] = walk;
      this.#arrives[at] = 0;
      const table = this.#tables[at];
      const exit = lid < table.length ? table[lid] : NO_ROUTE;
      const channel = first[at] + exit;
      if (exit === NO_ROUTE || channel >= first[at + 1]) {
        return this.#failEntry(at, at === start, exit, lid, sender, slid);
      }
      this.#path[length] = channel;
      length++;
      if (slid) this.#entries[channel]++;
      if (this.#endsAt[channel] === lid) return this.#countArrival(length, lid, sender, slid);
      if (next[channel] === UNSEEN) return;
      if (next[channel] < 0) {
        return this.#fail(next[channel] === DOWN ? "dead-port" : "wrong-node", at, [channel], lid, sender);
      }
      at = next[channel];
      if (lastWalk[at] === walk) return this.#failLoop(at, length, lid, sender);
    }
    if (this.#arrives[at]) this.#countArrival(length, lid, sender, slid);
  }

  #countArrival(length: number, lid: number, sender: Sender, slid: number): void {
    const { owner, next } = this.channels;
    for (let step = 0; step < length; step++) {
      const channel = this.#path[step];
      const far = next[channel];
      this.#arrives[owner[channel]] = 1;
      if (sender !== "host" || far < 0) continue;
      this.#load[channel]++;
      this.#turns[this.#firstTurn[channel] + this.#tables[far][lid]] = slid << 16 | lid;
    }
  }

  #failEntry(index: number, isStart: boolean, exit: number, lid: number, sender: Sender, slid: number): void {
    const isNeeded = sender !== "nobody" || slid !== 0 || exit !== NO_ROUTE;
    if (!isNeeded || !this.#forwarding.isRead(this.channels.switches[index], lid)) return;
    if (exit !== NO_ROUTE) return this.#fail("dead-port", index, [], lid, sender);
    const isAboveLeaves = isStart && !this.#isLeaf(index) && !this.#isLeaf(this.#target);
    this.#fail("no-entry", index, [], lid, sender, isAboveLeaves);
  }

  #isLeaf(index: number): boolean {
    this.#tiers ??= new Cabling(this.#topology, new NameMap()).chipTiers();
    return this.#tiers.get(this.channels.switches[index]) === 0;
  }

  /** A loop starts at its lowest channel, so that it is the same from wherever it is entered. */
  #failLoop(at: number, length: number, lid: number, sender: Sender): void {
    const { owner } = this.channels;
    const walked = [...this.#path.subarray(0, length)];
    const loop = walked.slice(walked.findIndex((channel) => owner[channel] === at));
    const lowest = loop.indexOf(loop.reduce((a, b) => Math.min(a, b)));
    this.#fail("loop", owner[loop[lowest]], [...loop.slice(lowest), ...loop.slice(0, lowest)], lid, sender);
  }

  #fail(
    kind: RouteFault["kind"],
    index: number,
    exits: number[],
    lid: number,
    sender: Sender,
    isAboveLeaves = false,
  ): void {
    const { channels } = this;
    const way = isAboveLeaves ? FAULT_KINDS.length : FAULT_KINDS.indexOf(kind);
    const key = (FAULT_KINDS.length + 1) * (exits[0] ?? channels.first[index]) + way;
    let fault = this.#faults.get(key);
    if (!fault) {
      const ports = exits.map((channel) => channels.portOf(channel));
      fault = {
        kind,
        node: channels.switches[index],
        ports,
        lids: [],
        count: 0,
        affectsHosts: false,
        isAboveLeaves,
      };
      this.#faults.set(key, fault);
    }
    if (fault.lids.length < LIDS_KEPT) fault.lids.push(lid);
    fault.count++;
    fault.affectsHosts ||= sender === "host" || (sender === "manager" && !isAboveLeaves);
  }
}
