/** All that the page shows: the fabric's nodes and ports, and those that a baseline or a finding says are missing. */
import { append, distinct } from "../../../base/collections.ts";
import type { Diagnosis } from "../../check/diagnose.ts";
import { type AbsentEnd, type End, isPort, type Link } from "../../check/finding.ts";
import { diffFabrics } from "../../topology/diff.ts";
import { foldName, hostName, switchName } from "../../topology/description.ts";
import { isHost } from "../../topology/roles.ts";
import type { NameMap } from "../../naming/name_map.ts";
import { labelOf, portNumberOf } from "../../naming/port_labels.ts";
import { Cabling } from "../../cabling/cabling.ts";
import { neighbours } from "../../topology/walk.ts";
import { type FabricNode, type FabricPort, Topology } from "../../topology/topology.ts";
import { sortedNodes } from "../order.ts";

/** As in `leaf 7`, whose first word names no host. */
const NUMBERED_NAME = /\s\d+$/;

export interface PageNode {
  /** Its place in the page's data. */
  readonly index: number;
  readonly name: string;
  /** In this fabric, or in the view that had it. A node that is only named has none. */
  readonly source?: FabricNode;
  readonly isMissing: boolean;
  /** The folded name of the computer that it is, or may be, an adapter of. */
  readonly host?: string;
  readonly ports: PagePort[];
}

/** A row of the table. A port has a second one for a cable that it should have in place of its own. */
export interface PagePort {
  readonly node: PageNode;
  readonly number?: number;
  readonly label?: string;
  /** In this fabric. */
  readonly source?: FabricPort;
  peer?: PagePort;
  /** Its cable is not there. */
  isMissing: boolean;
}

/** Whether the page has a node for it. */
export function isPlaced(end: End | undefined): end is End {
  return end !== undefined && (isPort(end) || !end.isOneOfSeveral);
}

/** A link that is only a switch's port 0 stands for the switch. */
export function isCable({ from, to }: Link): boolean {
  return isPort(from) ? from.number > 0 : isPlaced(from) || isPlaced(to);
}

/** A figure may be of a host or a director as a whole, which is no node. */
export function isOnlyNamed(place: End | FabricNode): place is AbsentEnd {
  return "name" in place && place.owner === undefined;
}

export function peersOf({ ports }: PageNode): PageNode[] {
  return ports.flatMap(({ peer, node }) => peer && peer.node !== node ? peer.node : []);
}

/** One end of each cable of these ports. */
export function cableEndsOf(ports: Iterable<PagePort>): PagePort[] {
  const ends = new Set<PagePort>();
  for (const port of ports) if (!port.peer || !ends.has(port.peer)) ends.add(port);
  return [...ends];
}

/** The tier of a switch in the view that had it, which its cables still lead through. */
function formerTiers(lost: readonly FabricNode[], names: NameMap): Map<FabricNode, number> {
  const view = new Set(lost);
  for (const node of view) for (const other of neighbours(node)) view.add(other);
  return lost.length ? new Cabling(new Topology([...view], lost[0], 0), names).chipTiers() : new Map();
}

export class Inventory {
  readonly nodes: PageNode[] = [];
  readonly #topology: Topology;
  readonly #names: NameMap;
  /** By today's node, by the GUID of a lost one, and by the folded name of one that is only named. */
  readonly #nodesByKey = new Map<FabricNode | bigint | string, PageNode>();
  readonly #nodesByName = new Map<string, PageNode[]>();

  constructor({ findings, checked, evidence: { topology, names, baseline } }: Diagnosis) {
    this.#topology = topology;
    this.#names = names;
    this.#addFabric();
    if (baseline && checked.includes("baseline")) this.#addLosses(baseline.topology);
    for (const { nodes, links, measurements } of findings) {
      for (const node of nodes) this.nodeOf(node);
      for (const link of links.filter(isCable)) this.portOf(link);
      for (const { where } of measurements) if (where && !isOnlyNamed(where)) this.nodeAt(where);
    }
  }

  get ports(): PagePort[] {
    return this.nodes.flatMap(({ ports }) => ports);
  }

  /** The tier of each switch, present or lost. */
  tiers(): Map<PageNode, number> {
    const switches = this.nodes.filter(({ source }) => source?.isSwitch);
    const today = new Cabling(this.#topology, this.#names).chipTiers();
    const lost = switches.filter(({ isMissing }) => isMissing).map(({ source }) => source!);
    const former = formerTiers(lost, this.#names);
    return new Map(switches.map((node) => [node, today.get(node.source!) ?? former.get(node.source!)!]));
  }

  /** For a node of this fabric, or of another view of it. */
  nodeOf(node: FabricNode): PageNode {
    const known = this.#nodesByKey.get(node) ??
      this.#nodesByKey.get(this.#topology.node(node.guid) ?? node.guid);
    return known ?? this.#addNode(node.guid, this.#names.name(node), node);
  }

  nodeAt(end: End | FabricNode): PageNode {
    if ("isSwitch" in end) return this.nodeOf(end);
    if (isPort(end)) return this.nodeOf(end.node);
    return end.owner ? this.nodeOf(end.owner) : this.#nodeNamed(end);
  }

  /** The row at the `from` of a link. Unless that link is in the fabric, it is added as missing. */
  portOf({ from, to }: Link): PagePort {
    if (to && !(isPlaced(from) && isPlaced(to))) return this.#addLooseEnd(isPlaced(from) ? from : to);
    const rows = this.#rowsAt(from);
    if (!to) return rows[0] ?? this.#addRow(from);
    const farRows = this.#rowsAt(to);
    const known = rows.find(({ peer }) => peer && farRows.includes(peer));
    if (known) return known;
    const near = rows.find(({ peer }) => !peer) ?? this.#addRow(from);
    const far = farRows.find((row) => !row.peer && row !== near) ?? this.#addRow(to);
    Object.assign(near, { peer: far, isMissing: true });
    Object.assign(far, { peer: near, isMissing: true });
    return near;
  }

  /** The row of a missing cable whose other end has no place. */
  #addLooseEnd(end: End): PagePort {
    const row = this.#rowsAt(end).find(({ peer }) => !peer) ?? this.#addRow(end);
    row.isMissing = true;
    return row;
  }

  #addFabric(): void {
    const rows = new Map<FabricPort | undefined, PagePort>();
    for (const source of sortedNodes(this.#topology.nodes, this.#names)) {
      const node = this.#addNode(source, this.#names.name(source), source);
      for (const port of source.externalPorts) {
        const row = { node, number: port.number, label: labelOf(port), source: port, isMissing: false };
        node.ports.push(row);
        rows.set(port, row);
      }
    }
    for (const [port, row] of rows) row.peer = rows.get(port!.peer);
  }

  /** Findings name only the edge of what is lost. */
  #addLosses(baseline: Topology): void {
    const { lost, lostNodes } = diffFabrics(baseline, this.#topology);
    if (lostNodes.length === baseline.nodes.length) return;
    for (const node of sortedNodes(lostNodes, this.#names)) this.nodeOf(node);
    for (const port of lost) this.portOf({ from: port, to: port.peer });
  }

  #addNode(key: FabricNode | bigint | string, name: string, source?: FabricNode): PageNode {
    const mayBeHost = source ? isHost(source) : !NUMBERED_NAME.test(name);
    const host = mayBeHost ? hostName(name) : undefined;
    const isMissing = key !== source;
    const node = {
      index: this.nodes.length,
      name,
      source,
      isMissing,
      host: host && foldName(host),
      ports: [],
    };
    this.nodes.push(node);
    this.#nodesByKey.set(key, node);
    for (const known of distinct([name, switchName(name)].map(foldName))) {
      append(this.#nodesByName, known, node);
    }
    return node;
  }

  /** An end may be absent though its node is not, as a port that has no link. */
  #nodeNamed({ name }: AbsentEnd): PageNode {
    const key = foldName(name);
    const named = this.#nodesByName.get(key) ?? [];
    return this.#nodesByKey.get(key) ?? (named.length === 1 ? named[0] : this.#addNode(key, name));
  }

  #placeOf(end: End): Pick<PagePort, "node" | "number" | "label"> {
    const node = this.nodeAt(end);
    if (isPort(end)) return { node, number: end.number, label: labelOf(end) };
    const byLabel = node.source && end.label !== undefined ? portNumberOf(node.source, end.label) : undefined;
    return { node, number: end.port ?? byLabel, label: end.label };
  }

  #rowsAt(end: End): PagePort[] {
    const { node, number, label } = this.#placeOf(end);
    return node.ports.filter((row) => row.number === number && (number !== undefined || row.label === label));
  }

  #addRow(end: End): PagePort {
    const row = { ...this.#placeOf(end), isMissing: true };
    row.node.ports.push(row);
    return row;
  }
}
