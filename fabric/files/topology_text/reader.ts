/** Builds a topology from ibnetdiscover's text, or from an ibsim file. */
import { append } from "../../../base/collections.ts";
import { InputError, reasonOf } from "../../../base/errors.ts";
import { numberedLines } from "../../../base/files.ts";
import { printable } from "../../../base/text.ts";
import { NodeInfo, NodeType, SwitchInfo } from "../../../mad/attributes/node.ts";
import { PhysicalState, PortInfo, PortState } from "../../../mad/attributes/port_info.ts";
import { MAX_NODES, MAX_PORTS } from "../../topology/limits.ts";
import { FDR10, SPEEDS, stateLink, WIDTHS } from "../../topology/link.ts";
import {
  ATTRIBUTE_BYTES,
  connect,
  FabricNode,
  type FabricPort,
  type Gap,
  Topology,
} from "../../topology/topology.ts";
import { type Line, type NodeLine, parseLine, type PortLine } from "./lines.ts";

/** A port line, the node that it stands under, and its place in the file. */
interface Cable {
  readonly node: FabricNode;
  readonly line: PortLine;
  readonly lineNumber: number;
}

const ID_WITH_GUID = /^[SHR]-([0-9a-f]{16})$/i;
/** What ibsim gives a link whose line says nothing. */
const DEFAULT_WIDTH = WIDTHS[2];
const DEFAULT_SPEED = SPEEDS[0];

/** `source` names the file in errors. Lines that are no part of the format, such as prompts, are passed over. */
export function parseTopology(text: string, source: string): Topology {
  return new TopologyReader(source).read(text);
}

class TopologyReader {
  #nodes: FabricNode[] = [];
  /** Twins that share a GUID share their id as well. */
  readonly #byId = new Map<string, FabricNode[]>();
  readonly #ids = new Map<FabricNode, string>();
  readonly #cables = new Map<FabricPort, Cable>();
  readonly #gaps: Gap[] = [];
  #pending = new Map<string, bigint>();
  #origin: { nodeGuid: bigint; portGuid: bigint } | undefined;
  #portTotal = 0;
  /** The GUIDs that ibsim gives to nodes that have none. */
  #nextGuid = { switch: 0x200000n, other: 0x100000n };

  constructor(readonly source: string) {}

  read(text: string): Topology {
    for (const [raw, lineNumber] of numberedLines(text)) {
      const line = parseLine(raw);
      if (line) this.#atLine(lineNumber, () => this.#take(line, raw, lineNumber));
    }
    if (this.#nodes.length === 0) {
      throw new InputError(
        `${this.source} holds no fabric: expected ibnetdiscover's text, its cache, or a snapshot`,
      );
    }
    this.#dropRepeats();
    for (const [port, cable] of this.#cables) {
      this.#atLine(cable.lineNumber, () => this.#connect(port, cable));
    }
    const origin = this.#nodes.findLast((node) => node.guid === this.#origin?.nodeGuid) ?? this.#nodes[0];
    const cabled = origin.externalPorts.filter((port) => port.peer);
    const entry = origin.isSwitch
      ? origin.ports[0]
      : cabled.find((port) => port.guid === this.#origin?.portGuid) ?? cabled[0];
    for (const node of this.#nodes) finish(node, node === origin ? entry : undefined);
    const topology = new Topology(this.#nodes, origin, NodeInfo.fields.localPort.get(origin.info));
    topology.gaps = this.#gaps;
    return topology;
  }

  /** A log may hold the same scan twice. Nodes that really share a GUID are on different cables. */
  #dropRepeats(): void {
    const cablingOf = (node: FabricNode): string =>
      node.externalPorts.map((port) => this.#cables.get(port)!.line)
        .map(({ number, peerId, peerNumber }) => `${number} ${peerId} ${peerNumber}`).join();
    const repeats = new Set<FabricNode>();
    for (const [id, twins] of this.#byId) {
      if (twins.length === 1) continue;
      const alike = [...Map.groupBy(twins, cablingOf).values()];
      this.#byId.set(id, alike.map(([first]) => first));
      for (const node of alike.flatMap((nodes) => nodes.slice(1))) repeats.add(node);
    }
    for (const node of repeats) for (const port of node.externalPorts) this.#cables.delete(port);
    this.#nodes = this.#nodes.filter((node) => !repeats.has(node));
  }

  #atLine(lineNumber: number, action: () => void): void {
    try {
      action();
    } catch (error) {
      throw error instanceof InputError
        ? new InputError(`${this.source} line ${lineNumber}: ${reasonOf(error)}`)
        : error;
    }
  }

  #take(line: Line, raw: string, lineNumber: number): void {
    if (line.kind === "broken") {
      throw new InputError(`cannot understand "${printable(raw.slice(0, 100).trim())}"`);
    }
    if (line.kind === "origin") this.#origin ??= line;
    else if (line.kind === "node") this.#addNode(line);
    else if (line.kind === "port") this.#addPort(line, lineNumber);
    else {
      this.#pending.set(/^(switch|h?ca|rt)guid$/.test(line.name) ? "guid" : line.name, line.value);
      if (line.portGuid !== undefined) this.#pending.set("portguid", line.portGuid);
    }
  }

  #addNode({ type, portCount, id, description = id, enhancedPort0, lid, lmc }: NodeLine): void {
    if (portCount < 1 || portCount > 254) throw new InputError(`a node has 1 to 254 ports, not ${portCount}`);
    this.#portTotal += portCount;
    if (this.#nodes.length >= MAX_NODES || this.#portTotal > MAX_PORTS) {
      throw new InputError(`the fabric passes the limit of ${MAX_NODES} nodes or ${MAX_PORTS} ports`);
    }
    const given = this.#pending;
    const isSwitch = type === NodeType.Switch;
    const kind = isSwitch ? "switch" : "other";
    const inId = ID_WITH_GUID.exec(id)?.[1];
    const nodeGuid = given.get("guid") ?? (inId ? BigInt("0x" + inId) : this.#nextGuid[kind]);
    this.#nextGuid[kind] = BigInt.asUintN(64, nodeGuid + BigInt(isSwitch ? 1 : portCount + 1));
    const node = new FabricNode(NodeInfo.encode({
      baseVersion: 1,
      classVersion: 1,
      nodeType: type,
      numPorts: portCount,
      nodeGuid,
      portGuid: given.get("portguid") ?? nodeGuid,
      // ibnetdiscover leaves out a system GUID of zero, and ibsim uses the node's.
      systemGuid: given.get("sysimgguid") ?? (inId ? 0n : nodeGuid),
      vendorId: Number(given.get("vendid") ?? 0),
      deviceId: Number(given.get("devid") ?? 0),
    }, blank()));
    this.#pending = new Map();
    node.descriptionBytes = blank();
    new TextEncoder().encodeInto(description, node.descriptionBytes);
    if (isSwitch) {
      node.switchInfo = SwitchInfo.encode({ enhancedPort0: Number(enhancedPort0) }, blank());
      node.port(0, node.portGuid).info = PortInfo.encode({ lid, lmc }, blank());
    }
    this.#nodes.push(node);
    this.#ids.set(node, id);
    append(this.#byId, id, node);
  }

  #addPort(line: PortLine, lineNumber: number): void {
    const node = this.#nodes.at(-1);
    if (!node) throw new InputError("a port comes before any Switch, Ca or Rt line");
    if (this.#pending.size) throw new InputError("the Switch, Ca or Rt line above this port is missing");
    if (node.ports[line.number]?.number) throw new InputError(`port ${line.number} is listed twice`);
    const port = this.#portOf(node, line.number, line.guid);
    port.externalNumber = line.externalNumber;
    PortInfo.encode({ lid: line.lid, lmc: line.lmc }, port.info);
    this.#cables.set(port, { node, line, lineNumber });
    describeLink(port, line);
  }

  #portOf(node: FabricNode, number: number, guid?: bigint): FabricPort {
    if (number < 1 || number > node.portCount) {
      throw new InputError(
        `"${printable(this.#ids.get(node)!)}" has ports 1 to ${node.portCount}, and no port ${number}`,
      );
    }
    const port = node.port(
      number,
      node.isSwitch ? node.portGuid : guid ?? BigInt.asUintN(64, node.guid + BigInt(number)),
    );
    if (!port.isRead) port.info = blank();
    return port;
  }

  #connect(port: FabricPort, { node, line }: Cable): void {
    if (port.peer) return;
    const { peerId, peerNumber } = line;
    const candidates = this.#byId.get(peerId) ?? [];
    const pointsBack = (other: FabricNode): boolean => {
      const far = other.ports[peerNumber];
      const back = far && !far.peer ? this.#cables.get(far)?.line : undefined;
      return back !== undefined && back.peerId === this.#ids.get(node) && back.peerNumber === port.number;
    };
    const other = candidates.find(pointsBack) ?? candidates.find((other) => !other.ports[peerNumber]?.number);
    if (!other && candidates.length) {
      throw new InputError(
        `port ${peerNumber} of "${printable(peerId)}" is cabled to another port on its own line`,
      );
    }
    if (!other) {
      const reason = `${this.source} names "${
        printable(line.peerDescription ?? peerId)
      }" there, but does not describe it`;
      return void this.#gaps.push({
        kind: "not-captured",
        attribute: NodeInfo.name,
        node,
        port: port.number,
        reason,
      });
    }
    const peer = this.#portOf(other, peerNumber, line.peerGuid);
    connect(port, peer);
    if (this.#cables.has(peer)) return;
    if (!other.isSwitch) PortInfo.encode({ lid: line.peerLid }, peer.info);
    describeLink(peer, line);
  }
}

function blank(): Uint8Array {
  return new Uint8Array(ATTRIBUTE_BYTES);
}

function describeLink(
  port: FabricPort,
  { width = DEFAULT_WIDTH, speed = DEFAULT_SPEED, vlCap }: PortLine,
): void {
  if (speed === FDR10) port.mlnxInfo = blank();
  stateLink(port, width, speed);
  PortInfo.encode({ physicalState: PhysicalState.LinkUp, vlCap }, port.info);
}

/** The text holds no states. A port with no line is down, and a cabled one is active if it has a LID. */
function finish(node: FabricNode, entry: FabricPort | undefined): void {
  for (let number = 0; number <= node.portCount; number++) {
    const port = node.isSwitch ? node.port(number, node.portGuid) : node.ports[number];
    if (!port) continue;
    if (port.isRead) {
      const state = port.lid ? PortState.Active : PortState.Initialize;
      PortInfo.encode({ state, physicalState: PhysicalState.LinkUp }, port.info);
    } else port.info = DOWN_PORT_INFO;
  }
  const way = entry ?? node.externalPorts.find((port) => port.peer) ?? node.externalPorts[0];
  NodeInfo.encode({ localPort: way?.number ?? 1, portGuid: way?.guid }, node.info);
}

const DOWN_PORT_INFO = PortInfo.encode({ state: PortState.Down, physicalState: PhysicalState.Polling });
