/** Builds a topology from a list of ports and links. */
import { InputError } from "../../../base/errors.ts";
import { NodeInfo, NodeType } from "../../../mad/attributes/node.ts";
import { Capability, PhysicalState, PortInfo, PortState } from "../../../mad/attributes/port_info.ts";
import { MELLANOX } from "../../../mad/vendor/mellanox/devices.ts";
import { FDR10 } from "../../topology/link.ts";
import {
  connectPorts,
  type FabricNode,
  type FabricPort,
  type Gap,
  type Topology,
} from "../../topology/topology.ts";
import {
  atLine,
  blank,
  cutShort,
  DOWN_PORT_INFO,
  NodeMaker,
  requirePort,
  stateRate,
  unansweredGap,
} from "../assembly.ts";
import { type LinkListEntry, type ListedPort, placeOf } from "./entry.ts";

export interface ListShape {
  /** Every port of a switch has a line, so that one without is unknown. Otherwise it has no link. */
  readonly listsEveryPort: boolean;
}

/** `entries` are in the order of the file. Where two disagree on a port, the later stands. */
export function buildTopology(entries: readonly LinkListEntry[], source: string, shape: ListShape): Topology {
  if (entries.length === 0) throw new InputError(`${source} holds no fabric: it lists no port`);
  return new ListBuilder(source).build(entries, shape);
}

/** Whether the far end, if it has a line of its own, agrees on the link. */
function isAgreed({ port, peer }: LinkListEntry, byPlace: ReadonlyMap<string, LinkListEntry>): boolean {
  const back = peer && byPlace.get(placeOf(peer));
  return !back || (back.peer !== undefined && placeOf(back.peer) === placeOf(port));
}

class ListBuilder {
  readonly #maker = new NodeMaker();
  readonly #nodes = new Map<string, FabricNode>();
  readonly #gaps: Gap[] = [];

  constructor(readonly source: string) {}

  build(entries: readonly LinkListEntry[], { listsEveryPort }: ListShape): Topology {
    const byPlace = new Map(entries.map((entry) => [placeOf(entry.port), entry]));
    const current = [...byPlace.values()];
    this.#addNodes(current);
    for (const entry of current) {
      atLine(this.source, entry.lineNumber, () => this.#describe(entry.port, entry));
    }
    for (const entry of current) atLine(this.source, entry.lineNumber, () => this.#link(entry, byPlace));
    const listed = new Set(current.map(({ port }) => this.#nodes.get(port.node.id)));
    for (const node of this.#maker.nodes.filter(({ isSwitch }) => isSwitch)) {
      this.#fillSwitch(node, listsEveryPort, listed.has(node));
    }
    // The classic tools list the local node last.
    const ends = current.flatMap(({ port, peer }) => peer ? [port, peer] : [port]);
    const local = ends.find(({ hasManager }) => hasManager) ?? current.at(-1)!.port;
    const origin = this.#nodes.get(local.node.id)!;
    return this.#maker.topology(this.#gaps, origin, origin.ports[origin.isSwitch ? 0 : local.number]);
  }

  /** In the order of their own lines, and then those that are only far ends. */
  #addNodes(entries: readonly LinkListEntry[]): void {
    const sightings = [
      ...entries.map(({ port, lineNumber }) => ({ port, lineNumber })),
      ...entries.flatMap(({ peer, lineNumber }) => peer ? { port: peer, lineNumber } : []),
    ];
    for (const [id, own] of Map.groupBy(sightings, ({ port }) => port.node.id)) {
      const ports = own.map(({ port }) => port).sort((a, b) => a.number - b.number);
      this.#nodes.set(id, atLine(this.source, own[0].lineNumber, () => this.#addNode(own[0].port, ports)));
    }
  }

  #addNode({ node: listed, lid }: ListedPort, ports: readonly ListedPort[]): FabricNode {
    const { type, systemGuid, vendorId, deviceId, revision, description } = listed;
    const node = this.#maker.add({
      nodeType: type,
      numPorts: listed.portCount || ports.at(-1)!.number,
      // On switches, and on adapters since ConnectX-4, the two are the same.
      nodeGuid: listed.guid ?? ports[0].guid,
      portGuid: ports[0].guid,
      systemGuid,
      vendorId,
      deviceId,
      revision,
    }, description);
    if (type !== NodeType.Switch) return node;
    node.switchInfo = blank();
    const state = lid ? PortState.Active : PortState.Initialize;
    const own = node.port(0, node.portGuid);
    own.info = PortInfo.encode({ lid, state, physicalState: PhysicalState.LinkUp }, blank());
    return node;
  }

  #port({ node: { id }, number, guid, label, externalNumber = 0 }: ListedPort): FabricPort {
    const node = this.#nodes.get(id)!;
    requirePort(node, number);
    const port = node.port(number, node.isSwitch ? node.portGuid : guid);
    port.label ??= label;
    port.externalNumber ||= externalNumber;
    return port;
  }

  #describe(listed: ListedPort, entry: LinkListEntry): void {
    const port = this.#port(listed);
    const { peer, width, speed, bestWidth, bestSpeed } = entry;
    const stateOfLink = listed.lid ? PortState.Active : PortState.Initialize;
    const state = entry.state ?? (peer ? stateOfLink : PortState.Down);
    const physicalState = entry.physicalState ?? (peer ? PhysicalState.LinkUp : PhysicalState.Polling);
    port.info = PortInfo.encode({ state, physicalState, lid: port.node.isSwitch ? 0 : listed.lid }, blank());
    if (state !== PortState.Down) stateRate(port, width, speed, { width: bestWidth, speed: bestSpeed });
    // Only Mellanox makes FDR10, and a scan asks no other maker's device about it.
    if (speed === FDR10 || bestSpeed === FDR10) NodeInfo.fields.vendorId.set(port.node.info, MELLANOX);
    if (listed.hasManager) {
      const { capabilityMask } = PortInfo.fields;
      capabilityMask.set(port.endPortInfo, capabilityMask.get(port.endPortInfo) | Capability.Sm);
      PortInfo.fields.smLid.set(port.endPortInfo, listed.lid);
    }
  }

  #link(entry: LinkListEntry, byPlace: ReadonlyMap<string, LinkListEntry>): void {
    const port = this.#port(entry.port);
    if (!entry.peer) {
      if (port.state !== PortState.Down) this.#gaps.push(unansweredGap(port));
      return;
    }
    const peer = this.#port(entry.peer);
    if (
      !isAgreed(entry, byPlace) || peer === port || (peer.peer ?? port) !== port ||
      (port.peer ?? peer) !== peer
    ) {
      throw new InputError(`the far end, port ${peer.number}, is cabled otherwise on another line`);
    }
    if (!peer.isRead) this.#describe(entry.peer, entry);
    connectPorts(port, peer);
  }

  /** Gives a switch the ports that no line tells of. */
  #fillSwitch(node: FabricNode, listsEveryPort: boolean, hasOwnLines: boolean): void {
    const missed = { ...cutShort(this.source, "it lacks the lines of some switch ports"), node };
    const isUntold = listsEveryPort && !hasOwnLines;
    if (isUntold) this.#gaps.push({ ...missed, attribute: PortInfo.name });
    for (let number = 1; number <= node.portCount; number++) {
      const port = node.port(number, node.portGuid);
      if (port.isRead || isUntold) continue;
      if (listsEveryPort) this.#gaps.push({ ...missed, attribute: PortInfo.name, port: number });
      else port.info = DOWN_PORT_INFO;
    }
  }
}
