/** The fabric as a graph. Nodes and ports keep the attribute bytes that they answered with. */
import { append } from "../../base/collections.ts";
import { asciiString, cString } from "../../base/text.ts";
import { NodeInfo, NodeType, SwitchInfo } from "../../mad/attributes/node.ts";
import { PhysicalState, PortInfo, PortState } from "../../mad/attributes/port_info.ts";
import type { MadErrorKind } from "../../mad/wire/errors.ts";
import { type DirectedRoute, extendRoute, isUnicastLid, type Route } from "../../mad/wire/route.ts";
import { type Description, parseDescription } from "./description.ts";
import { isInternal } from "./internal_links.ts";
import { NameIndex } from "./name_index.ts";

export const ATTRIBUTE_BYTES = 64;
/** Stands for an attribute that was not read. Never written to. */
export const UNREAD: Uint8Array = new Uint8Array(ATTRIBUTE_BYTES);

export class FabricNode {
  readonly guid: bigint;
  readonly type: number;
  readonly isSwitch: boolean;
  readonly portCount: number;
  /** By number. A switch has a port 0; an adapter has only the ports by which it was reached. */
  readonly ports: (FabricPort | undefined)[];
  descriptionBytes: Uint8Array = UNREAD;
  /** Set by its topology for a switch whose description another switch has too, as all of one model may. */
  sharesDescription = false;
  switchInfo: Uint8Array = UNREAD;
  /** The route that the classic tools would use. Nodes read from a file have none. */
  route: DirectedRoute | undefined = undefined;
  /** What has been made of the description, and the bytes that it was made of. */
  #decodedBytes = UNREAD;
  #description = "";
  #parts: Description | undefined;
  #systemGuid: bigint | undefined;

  /** `info` is the NodeInfo. */
  constructor(readonly info: Uint8Array) {
    this.guid = NodeInfo.fields.nodeGuid.get(info);
    this.type = NodeInfo.fields.nodeType.get(info);
    this.isSwitch = this.type === NodeType.Switch;
    this.portCount = NodeInfo.fields.numPorts.get(info);
    this.ports = new Array<FabricPort | undefined>(this.portCount + 1).fill(undefined);
  }

  /** The name that the node gives itself. It may hold any character: see `printable`. */
  get description(): string {
    if (this.#decodedBytes !== this.descriptionBytes) {
      this.#decodedBytes = this.descriptionBytes;
      this.#description = cString(this.descriptionBytes);
      this.#parts = undefined;
    }
    return this.#description;
  }

  /** The description, taken apart. */
  get parts(): Description {
    const { description } = this;
    this.#parts ??= parseDescription(description);
    return this.#parts;
  }

  /** The description as the classic tools print it. */
  get asciiDescription(): string {
    return asciiString(this.descriptionBytes);
  }

  /** A switch's LID; 0 for other nodes, whose LIDs belong to their ports. */
  get lid(): number {
    return PortInfo.fields.lid.get(this.ports[0]?.info ?? UNREAD);
  }

  get lmc(): number {
    return PortInfo.fields.lmc.get(this.ports[0]?.info ?? UNREAD);
  }

  get systemGuid(): bigint {
    this.#systemGuid ??= NodeInfo.fields.systemGuid.get(this.info);
    return this.#systemGuid;
  }

  /** The GUID of the port by which the node was first reached; for a switch, that of all its ports. */
  get portGuid(): bigint {
    return NodeInfo.fields.portGuid.get(this.info);
  }

  get vendorId(): number {
    return NodeInfo.fields.vendorId.get(this.info);
  }

  get deviceId(): number {
    return NodeInfo.fields.deviceId.get(this.info);
  }

  /** The vendor and the device id as one number, which nodes of one model share. */
  get model(): number {
    return this.vendorId * 0x10000 + this.deviceId;
  }

  get hasEnhancedPort0(): boolean {
    return SwitchInfo.fields.enhancedPort0.get(this.switchInfo) === 1;
  }

  /** The known ports that can take a cable, in order. */
  get externalPorts(): FabricPort[] {
    // Most nodes have all their ports, and a slice is several times faster than a filter.
    const ports = this.ports.slice(1);
    return (ports.includes(undefined) ? ports.filter(Boolean) : ports) as FabricPort[];
  }

  /** The ports that can have a LID: port 0 of a switch, and every known port of another node. */
  get endPorts(): FabricPort[] {
    if (!this.isSwitch) return this.externalPorts;
    return this.ports[0] ? [this.ports[0]] : [];
  }

  /** The port of that number, made if it is not yet known. */
  port(number: number, guid: bigint): FabricPort {
    this.ports[number] ??= new FabricPort(this, number, guid);
    return this.ports[number]!;
  }
}

export class FabricPort {
  /** The PortInfo. */
  info: Uint8Array = UNREAD;
  /** The MlnxExtPortInfo, which is read only where it could show FDR10. */
  mlnxInfo: Uint8Array = UNREAD;
  peer: FabricPort | undefined = undefined;
  /** The number on the front of a chassis, or 0. */
  externalNumber = 0;
  /** What is printed beside the cage, such as `1/17/2`, where a file says. */
  label: string | undefined = undefined;

  constructor(readonly node: FabricNode, readonly number: number, readonly guid: bigint) {}

  /** False for a port known only from its neighbour, or whose PortInfo did not come. */
  get isRead(): boolean {
    return this.info !== UNREAD;
  }

  /** The PortInfo that holds this port's LID and capabilities: on a switch, that of port 0. */
  get endPortInfo(): Uint8Array {
    return this.node.isSwitch ? this.node.ports[0]?.info ?? UNREAD : this.info;
  }

  get lid(): number {
    return PortInfo.fields.lid.get(this.endPortInfo);
  }

  get lmc(): number {
    return PortInfo.fields.lmc.get(this.endPortInfo);
  }

  /** Every LID that the port answers to: none, one, or more under an LMC. */
  get lids(): number[] {
    const { lid, lmc } = this;
    if (!isUnicastLid(lid)) return [];
    return lmc === 0 ? [lid] : Array.from({ length: 1 << lmc }, (_, offset) => lid + offset);
  }

  get state(): number {
    return PortInfo.fields.state.get(this.info);
  }

  get physicalState(): number {
    return PortInfo.fields.physicalState.get(this.info);
  }

  get isLinkUp(): boolean {
    return this.physicalState === PhysicalState.LinkUp;
  }

  get isDisabled(): boolean {
    return this.physicalState === PhysicalState.Disabled;
  }

  /** Whether it carries data. A port that was not read is given the benefit of the doubt. */
  get isActive(): boolean {
    return !this.isRead || this.state === PortState.Active;
  }

  /** This port, and the far end of its link if that is known. */
  get ends(): FabricPort[] {
    return this.peer ? [this, this.peer] : [this];
  }

  /**
   * The known planes of a multi-plane (XDR) adapter port, which share a port GUID and a LID, in order. Any other
   * port is its own one plane.
   */
  get planes(): FabricPort[] {
    const { node, guid } = this;
    if (node.isSwitch || node.portCount === 1 || guid === 0n) return [this];
    const hasSameLid = (other: FabricPort): boolean =>
      other.lid === this.lid || !isUnicastLid(other.lid) || !isUnicastLid(this.lid);
    return node.externalPorts.filter((other) => other.guid === guid && hasSameLid(other));
  }

  /** Whether it is one of several {@link planes}. */
  get hasOtherPlanes(): boolean {
    return !this.node.isSwitch && this.node.portCount > 1 && this.planes.length > 1;
  }

  /** Whether it stands for all its {@link planes}, so that a multi-plane port counts once. */
  get isFirstPlane(): boolean {
    return !this.hasOtherPlanes || this.planes[0] === this;
  }

  /** The directed route that enters the node by this port; for a switch, any way in. A file has none. */
  get route(): DirectedRoute | undefined {
    const { node, peer } = this;
    const isUsualWay = node.isSwitch || this.number === NodeInfo.fields.localPort.get(node.info);
    return isUsualWay || !peer?.node.route ? node.route : extendRoute(peer.node.route, peer.number);
  }
}

/** Cables two ports together. */
export function connectPorts(a: FabricPort, b: FabricPort): void {
  a.peer = b;
  b.peer = a;
}

/** One end of each link between these nodes: the end at the earlier node. */
export function linksAmong(nodes: readonly FabricNode[]): FabricPort[] {
  const later = new Set(nodes);
  const links: FabricPort[] = [];
  for (const node of nodes) {
    later.delete(node);
    for (const port of node.externalPorts) {
      const { peer } = port;
      if (peer && (peer.node === node ? port.number <= peer.number : later.has(peer.node))) links.push(port);
    }
  }
  return links;
}

/** Something that a scan could not see. */
export interface Gap {
  /** `invalid` is an impossible answer; `too-far`, a node beyond the 63 hops of a directed route. */
  readonly kind: MadErrorKind | "invalid" | "too-far";
  /** NodeInfo stands for whatever lies beyond the port. */
  readonly attribute: string;
  readonly node: FabricNode;
  readonly port?: number;
  readonly route?: DirectedRoute;
  readonly reason: string;
  /** The MAD status, where the node refused. */
  readonly status?: number;
  /** One cause kept many nodes from being asked, so it is told once for them all. */
  readonly isShared?: boolean;
}

/** New GUIDs and names for {@link Topology.copy}. What is left out stays. */
export interface Renaming {
  /** Gives a node's new NodeInfo, from a copy of its own that it may change. */
  nodeInfo?(info: Uint8Array, node: FabricNode): Uint8Array;
  portGuid?(port: FabricPort): bigint;
}

export class Topology {
  gaps: readonly Gap[] = [];
  maxHops = 0;
  readonly #switches: readonly FabricNode[];
  #byGuid: Map<bigint, FabricNode> | undefined;
  #byName: NameIndex | undefined;
  #lidOwners: Map<number, FabricPort[]> | undefined;

  /**
   * `nodes` are in the order that the classic tools list them, the last found first. `origin` is the node
   * from which the fabric was seen, and `originPort` the number of its port.
   */
  constructor(
    readonly nodes: readonly FabricNode[],
    readonly origin: FabricNode,
    readonly originPort: number,
  ) {
    this.#switches = this.ofType(NodeType.Switch);
    markSharedDescriptions(this.#switches);
  }

  ofType(type: number): FabricNode[] {
    return this.nodes.filter((node) => node.type === type);
  }

  get switches(): FabricNode[] {
    return this.#switches.slice();
  }

  /** The ports that can have a LID: port 0 of each switch, and the ports of every other node. */
  get endPorts(): FabricPort[] {
    const ports: FabricPort[] = [];
    for (const node of this.nodes) for (const port of node.endPorts) ports.push(port);
    return ports;
  }

  /** The port from which the fabric was seen. */
  get localPort(): FabricPort | undefined {
    return this.origin.ports[this.origin.isSwitch ? 0 : this.originPort];
  }

  /** Each link once, by one end, whose `peer` is the other. Where only one end is a switch's, it is that one. */
  get links(): FabricPort[] {
    return linksAmong([...this.switches, ...this.nodes.filter((node) => !node.isSwitch)]);
  }

  /** The {@link links} that someone can unplug: all but those inside a chip or a chassis. */
  get cables(): FabricPort[] {
    return this.links.filter((link) => !isInternal(link));
  }

  /** The end ports that answer to each LID. A multi-plane port counts once; a LID with several ports is a fault. */
  get lidOwners(): ReadonlyMap<number, readonly FabricPort[]> {
    if (this.#lidOwners) return this.#lidOwners;
    this.#lidOwners = new Map();
    for (const port of this.endPorts) {
      if (port.hasOtherPlanes && port.planes.find((plane) => isUnicastLid(plane.lid)) !== port) continue;
      for (const lid of port.lids) append(this.#lidOwners, lid, port);
    }
    return this.#lidOwners;
  }

  /** What is asked by LID of a port that shares its LID may be answered by another. */
  hasOwnLid({ lid }: FabricPort): boolean {
    return (this.lidOwners.get(lid)?.length ?? 0) < 2;
  }

  /** Call it after changing a port's LID or LMC. */
  forgetLids(): void {
    this.#lidOwners = undefined;
  }

  /** The nodes with this description, short switch name or host name, in any case. A host may have many. */
  named(name: string): FabricNode[] {
    this.#byName ??= new NameIndex(this.nodes);
    return this.#byName.nodes(name);
  }

  /** The node at the end of a route from the origin, if it is known. */
  nodeAt(route: Route): FabricNode | undefined {
    const lid = route.kind === "lid" ? route.lid : route.viaLid;
    let node = lid === undefined ? this.origin : this.lidOwners.get(lid)?.[0].node;
    if (route.kind === "lid") return node;
    for (let hop = 0; node && hop < route.path.length; hop++) node = node.ports[route.path[hop]]?.peer?.node;
    return node;
  }

  /** By node GUID. Of several that share one, the first found. */
  node(guid: bigint): FabricNode | undefined {
    return this.#nodesByGuid().get(guid);
  }

  #nodesByGuid(): Map<bigint, FabricNode> {
    this.#byGuid ??= new Map(this.nodes.map((node) => [node.guid, node]));
    return this.#byGuid;
  }

  /** This fabric's port with the node GUID and number of one from another view of it. */
  counterpart({ node, number }: FabricPort): FabricPort | undefined {
    return this.node(node.guid)?.ports[number];
  }

  /** The node that has a port of this GUID. */
  nodeWithPort(guid: bigint): FabricNode | undefined {
    return this.nodes.find((node) => node.ports.some((port) => port?.guid === guid));
  }

  /** Groups of nodes that share a GUID. Zero is the lack of a GUID, so it makes no group. */
  get duplicates(): FabricNode[][] {
    const groups = new Map<bigint, FabricNode[]>();
    if (this.#nodesByGuid().size === this.nodes.length) return [];
    for (const node of this.nodes) {
      const first = this.node(node.guid)!;
      if (node.guid !== 0n && node !== first) {
        groups.set(node.guid, [...groups.get(node.guid) ?? [first], node]);
      }
    }
    return [...groups.values()];
  }

  /** A copy with nodes, ports and attribute bytes of its own, and the nodes in the same order. */
  copy(renaming: Renaming = {}): Topology {
    const nodes = new Map(this.nodes.map((node) => [node, copyNode(node, renaming)]));
    for (const [node, copy] of nodes) {
      for (const { number, peer } of node.externalPorts) {
        copy.ports[number]!.peer = peer && nodes.get(peer.node)!.ports[peer.number];
      }
    }
    const copy = new Topology([...nodes.values()], nodes.get(this.origin)!, this.originPort);
    copy.maxHops = this.maxHops;
    copy.gaps = this.gaps.map((gap) => ({ ...gap, node: nodes.get(gap.node)! }));
    return copy;
  }
}

/** The chips of one switch, which share a system GUID, may well have one name. */
function markSharedDescriptions(switches: readonly FabricNode[]): void {
  for (const namesakes of Map.groupBy(switches, ({ description }) => description.trim()).values()) {
    if (new Set(namesakes.map(({ systemGuid, guid }) => systemGuid || guid)).size < 2) continue;
    for (const node of namesakes) node.sharesDescription = true;
  }
}

function copyBytes(bytes: Uint8Array): Uint8Array {
  return bytes === UNREAD ? bytes : bytes.slice();
}

function copyNode(node: FabricNode, { nodeInfo, portGuid }: Renaming): FabricNode {
  const info = node.info.slice();
  const copy = new FabricNode(nodeInfo?.(info, node) ?? info);
  copy.descriptionBytes = copyBytes(node.descriptionBytes);
  copy.switchInfo = copyBytes(node.switchInfo);
  copy.route = node.route;
  for (const port of node.ports) {
    if (!port) continue;
    const own = copy.port(port.number, portGuid?.(port) ?? port.guid);
    own.info = copyBytes(port.info);
    own.mlnxInfo = copyBytes(port.mlnxInfo);
    own.externalNumber = port.externalNumber;
    own.label = port.label;
  }
  return copy;
}
