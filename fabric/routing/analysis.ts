/**
 * Follows the forwarding tables from every switch to every LID. Ports are numbered across the fabric as
 * "channels", and all is kept in flat arrays: a full subnet has hundreds of millions of entries.
 */
import { SwitchInfo } from "../../mad/attributes/node.ts";
import { PortState } from "../../mad/attributes/port_info.ts";
import { LIDS_PER_LINEAR_BLOCK, LinearForwardingTable, NO_ROUTE } from "../../mad/attributes/tables.ts";
import { type Capture, codeOf } from "../capture/capture.ts";
import { lidOwners } from "../check/checks/lids.ts";
import { endsOf, isActive } from "../check/inquiry.ts";
import { masterPorts } from "../sources/managers.ts";
import { isAggregationNode } from "../topology/hosts.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";

/** Where a channel leads, if not to a switch. */
const END_NODE = -1;
const DOWN = -2;
const UNKNOWN = -3;

/** The routes that go wrong at one place, in one way. */
export interface RouteFault {
  readonly kind: "no-entry" | "dead-port" | "wrong-node" | "loop";
  readonly node: FabricNode;
  /** The exit, where the switch has such a port; for a loop, all its exits in order. */
  readonly ports: readonly FabricPort[];
  /** The first few destinations. */
  readonly lids: number[];
  count: number;
  /** Whether a host's packets come this way, and not only a switch's own. */
  affectsHosts: boolean;
}

/** Which sources are being followed. Some engines leave out routes that nothing needs. */
type Need = "hosts" | "manager" | "none";

const traced = new WeakMap<Capture, Routing>();

export function routingOf(capture: Capture): Routing {
  if (!traced.has(capture)) traced.set(capture, new Routing(capture));
  return traced.get(capture)!;
}

export class Routing {
  /** Those with an active link. */
  readonly switches: readonly FabricNode[];
  /** Those whose table was not read, or not all of it. */
  readonly unread: FabricNode[] = [];
  /** The switches that have active hosts, by index, each with the LID of one. */
  readonly edges = new Map<number, number>();
  /** By switch: its channel of port 0. */
  readonly firstChannel: Int32Array;
  /** By channel: its switch, and the switch that it leads to, or a negative number. */
  readonly owner: Int32Array;
  readonly next: Int32Array;
  /** By channel: the hosts' LIDs that the table sends this way, and how many of those other hosts really use. */
  readonly entries: Int32Array;
  readonly load: Int32Array;
  /** At `firstTurn[channel] + port`: source LID << 16 | destination LID of a route that goes on by that port. */
  readonly turns: Uint32Array;
  readonly firstTurn: Int32Array;
  readonly faults = new Map<number, RouteFault>();
  destinations = 0;
  readonly #indexes: Map<FabricNode, number>;
  readonly #tables: Uint8Array[];
  readonly #missingBlocks: (Set<number> | "all" | undefined)[];
  /** By switch: the number of the last walk that came by, and whether that one arrived. */
  readonly #visit: Int32Array;
  readonly #arrives: Uint8Array;
  /** The channels of the current walk. */
  readonly #path: Int32Array;
  #walks = 0;

  constructor(capture: Capture) {
    const carriesData = (port: FabricPort): boolean =>
      port.peer !== undefined && endsOf(port).every(isActive);
    const switches = this.switches = capture.topology.switches.filter((node) =>
      node.externalPorts.some(carriesData)
    );
    this.#indexes = new Map(switches.map((node, index) => [node, index]));
    this.firstChannel = new Int32Array(switches.length + 1);
    switches.forEach((node, index) =>
      this.firstChannel[index + 1] = this.firstChannel[index] + node.portCount + 1
    );
    const channels = this.firstChannel[switches.length];
    [this.owner, this.next, this.entries, this.load] = [0, 0, 0, 0].map(() => new Int32Array(channels));
    this.firstTurn = new Int32Array(channels + 1);
    switches.forEach((node, index) =>
      node.ports.forEach((port, number) => {
        const channel = this.firstChannel[index] + number;
        const far = port && carriesData(port) ? port.peer!.node : undefined;
        const isUnseen = !port?.isRead || (port.state === PortState.Active && !port.peer);
        this.owner[channel] = index;
        this.next[channel] = number === 0
          ? END_NODE
          : far
          ? this.#indexes.get(far) ?? END_NODE
          : isUnseen
          ? UNKNOWN
          : DOWN;
        this.firstTurn[channel + 1] = this.firstTurn[channel] + (far?.isSwitch ? far.portCount + 1 : 0);
      })
    );
    this.turns = new Uint32Array(this.firstTurn[channels]);
    this.#visit = new Int32Array(switches.length);
    this.#arrives = new Uint8Array(switches.length);
    this.#path = new Int32Array(switches.length);
    this.#tables = switches.map((node) =>
      capture.attributes.table(node, LinearForwardingTable) ?? new Uint8Array(0)
    );
    this.#missingBlocks = switches.map((node) => this.#findMissing(capture, node));
    this.#traceAll(capture);
  }

  portOf(channel: number): FabricPort {
    const index = this.owner[channel];
    return this.switches[index].ports[channel - this.firstChannel[index]]!;
  }

  #findMissing({ attributes }: Capture, node: FabricNode): Set<number> | "all" | undefined {
    // A switch with no linear table forwards by a random one, which is not read.
    const isRead = attributes.table(node, LinearForwardingTable) &&
      SwitchInfo.fields.linearFdbCap.get(node.switchInfo);
    const failed = attributes.answersOf(node).filter(({ attribute }) =>
      codeOf(attribute) === codeOf(LinearForwardingTable)
    );
    if (isRead && failed.length === 0) return undefined;
    this.unread.push(node);
    return isRead ? new Set(failed.map(({ modifier }) => modifier)) : "all";
  }

  /** The channel by which packets leave for an end port, if they can. */
  #lastChannel(port: FabricPort): number | undefined {
    const exit = port.node.isSwitch ? port : port.peer;
    const index = exit && this.#indexes.get(exit.node);
    if (index === undefined) return undefined;
    const channel = this.firstChannel[index] + exit!.number;
    return this.next[channel] === END_NODE ? channel : undefined;
  }

  #traceAll(capture: Capture): void {
    const twins = new Set(capture.topology.duplicates.flat());
    const targets = [...lidOwners(capture.topology)].sort(([a], [b]) => a - b).flatMap(
      ([lid, [port, other]]) => {
        const last = other || twins.has(port.node) ? undefined : this.#lastChannel(port);
        return last === undefined
          ? []
          : { lid, last, isHost: !port.node.isSwitch && !isAggregationNode(port.node) };
      },
    );
    for (const { lid, last, isHost } of targets) if (isHost) this.edges.set(this.owner[last], lid);
    this.destinations = targets.length;
    const managers = masterPorts(capture).flatMap((port) => this.#lastChannel(port) ?? []);
    const sources = Int32Array.from(this.edges.keys());
    const sourceLids = Int32Array.from(this.edges.values());
    for (const { lid, last, isHost } of targets) {
      const since = this.#walks;
      if (isHost) {
        for (let at = 0; at < sources.length; at++) {
          this.#walk(sources[at], lid, last, since, "hosts", sourceLids[at]);
        }
      } else for (const channel of managers) this.#walk(this.owner[channel], lid, last, since, "manager", 0);
      for (let index = 0; index < this.switches.length; index++) {
        if (this.#visit[index] <= since) this.#walk(index, lid, last, since, "none", isHost ? 1 : 0);
      }
    }
  }

  /**
   * Follows one route until it joins one that is already known, which is any walk after number `since`.
   * `sourceLid` is 0 unless the destination is a host.
   */
  #walk(start: number, lid: number, last: number, since: number, need: Need, sourceLid: number): void {
    const { firstChannel, next } = this;
    const visit = this.#visit;
    const path = this.#path;
    const walk = ++this.#walks;
    let length = 0;
    let arrives = 0;
    let at = start;
    while (visit[at] <= since) {
      visit[at] = walk;
      this.#arrives[at] = 0;
      const table = this.#tables[at];
      const exit = lid < table.length ? table[lid] : NO_ROUTE;
      const channel = firstChannel[at] + exit;
      if (exit === NO_ROUTE || channel >= firstChannel[at + 1]) {
        const missing = this.#missingBlocks[at];
        const isExpected = need !== "none" || sourceLid || exit !== NO_ROUTE;
        const isUnread = missing === "all" || missing?.has(Math.floor(lid / LIDS_PER_LINEAR_BLOCK));
        if (isExpected && !isUnread) {
          this.#fail(exit === NO_ROUTE ? "no-entry" : "dead-port", at, [], lid, need);
        }
        return;
      }
      path[length++] = channel;
      if (sourceLid) this.entries[channel]++;
      if (channel === last) {
        arrives = 1;
        break;
      }
      if (next[channel] < 0) {
        const kind = next[channel] === DOWN ? "dead-port" : "wrong-node";
        return next[channel] === UNKNOWN ? undefined : this.#fail(kind, at, [channel], lid, need);
      }
      at = next[channel];
      if (visit[at] === walk) return this.#failLoop(at, length, lid, need);
    }
    if (!arrives && !(length && this.#arrives[at])) return;
    for (let step = 0; step < length; step++) {
      const channel = path[step];
      const far = next[channel];
      this.#arrives[this.owner[channel]] = 1;
      if (need !== "hosts" || far < 0) continue;
      this.load[channel]++;
      this.turns[this.firstTurn[channel] + this.#tables[far][lid]] = sourceLid << 16 | lid;
    }
  }

  #failLoop(at: number, length: number, lid: number, need: Need): void {
    const walked = [...this.#path.subarray(0, length)];
    const loop = walked.slice(walked.findIndex((channel) => this.owner[channel] === at));
    const first = loop.indexOf(loop.reduce((a, b) => Math.min(a, b)));
    this.#fail("loop", this.owner[loop[first]], [...loop.slice(first), ...loop.slice(0, first)], lid, need);
  }

  #fail(kind: RouteFault["kind"], index: number, channels: number[], lid: number, need: Need): void {
    const way = kind === "loop" ? 0 : kind === "no-entry" ? 1 : channels.length ? 2 : 3;
    const key = 4 * (channels[0] ?? this.firstChannel[index]) + way;
    let fault = this.faults.get(key);
    if (!fault) {
      const ports = channels.map((channel) => this.portOf(channel));
      this.faults.set(
        key,
        fault = { kind, node: this.switches[index], ports, lids: [], count: 0, affectsHosts: false },
      );
    }
    if (fault.count++ < 3) fault.lids.push(lid);
    fault.affectsHosts ||= need !== "none";
  }
}
