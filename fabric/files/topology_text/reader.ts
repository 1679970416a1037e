/** Builds a topology from ibnetdiscover's text, or from an ibsim file. */
import { append, distinct } from "../../../base/collections.ts";
import { InputError } from "../../../base/errors.ts";
import { printable } from "../../../base/text.ts";
import { NodeInfo, NodeType, SwitchInfo } from "../../../mad/attributes/node.ts";
import { PhysicalState, PortInfo, PortState } from "../../../mad/attributes/port_info.ts";
import { SPEEDS, WIDTHS } from "../../topology/link.ts";
import {
  connect,
  type FabricNode,
  type FabricPort,
  type Gap,
  type Topology,
} from "../../topology/topology.ts";
import { atLine, blank, cutShort, DOWN_PORT_INFO, NodeMaker, requirePort, stateRate } from "../assembly.ts";
import { latestScans } from "../scans.ts";
import type { PortLine, PortTags } from "./lines.ts";
import { type NodePassage, passagesOf } from "./passages.ts";

const ID_WITH_GUID = /^[SHR]-([0-9a-f]{16})$/i;
/** What ibsim gives a link whose line says nothing. */
const DEFAULT_WIDTH = WIDTHS[2];
const DEFAULT_SPEED = SPEEDS[0];
/** So many nodes that are not described are still told one by one. */
const FEW_UNDESCRIBED = 3;

/** `source` names the file in errors. Lines that are no part of the format, such as prompts, are passed over. */
export function parseTopology(text: string, source: string): Topology {
  const passages = passagesOf(text, source);
  if (passages.length === 0) {
    throw new InputError(
      `${source} holds no fabric: expected a snapshot, a cache, the text of ibnetdiscover or iblinkinfo, ` +
        "or a db_csv or .lst file",
    );
  }
  return new TopologyReader(source).read(latestScans(passages));
}

class TopologyReader {
  readonly #maker = new NodeMaker();
  /** Twins that share a GUID share their id as well. */
  readonly #byId = new Map<string, FabricNode[]>();
  readonly #ids = new Map<FabricNode, string>();
  readonly #lines = new Map<FabricPort, { line: PortLine; lineNumber: number }>();
  /** The GUIDs that ibsim gives to nodes that have none. */
  #nextGuid = { switch: 0x200000n, other: 0x100000n };

  constructor(readonly source: string) {}

  read(scans: readonly NodePassage[][]): Topology {
    for (const scan of scans) this.#addScan(scan);
    for (const [port, { line, lineNumber }] of this.#lines) {
      atLine(this.source, lineNumber, () => this.#connect(port, line));
    }
    const { nodes } = this.#maker;
    const start = scans.flat().find(({ origin }) => origin)?.origin;
    const origin = nodes.findLast((node) => node.guid === start?.nodeGuid) ?? nodes[0];
    const entry = origin.isSwitch
      ? origin.ports[0]
      : origin.externalPorts.find((port) => port.peer && port.guid === start?.portGuid);
    nodes.forEach(inferStates);
    return this.#maker.topology(this.#gaps(), origin, entry);
  }

  /** An adapter with a port on each of two subnets is in the scans of both, and is one node. */
  #addScan(scan: readonly NodePassage[]): void {
    const earlier = scan.map(({ id }) => this.#byId.get(id)?.[0]);
    for (const [index, passage] of scan.entries()) {
      const node = earlier[index] ?? atLine(this.source, passage.lineNumber, () => this.#addNode(passage));
      for (const listed of passage.ports) {
        const { line, lineNumber } = listed;
        const port = atLine(this.source, lineNumber, () => this.#addPort(node, line));
        this.#lines.set(port, listed);
      }
    }
  }

  #addNode({ line, given }: NodePassage): FabricNode {
    const { type, portCount, id, description = id, enhancedPort0, lid, lmc } = line;
    const isSwitch = type === NodeType.Switch;
    const kind = isSwitch ? "switch" : "other";
    const inId = ID_WITH_GUID.exec(id)?.[1];
    const nodeGuid = given.get("guid") ?? (inId ? BigInt("0x" + inId) : this.#nextGuid[kind]);
    const node = this.#maker.add({
      nodeType: type,
      numPorts: portCount,
      nodeGuid,
      portGuid: given.get("portguid") ?? nodeGuid,
      // ibnetdiscover leaves out a system GUID of zero, and ibsim uses the node's.
      systemGuid: given.get("sysimgguid") ?? (inId ? 0n : nodeGuid),
      vendorId: Number(given.get("vendid") ?? 0),
      deviceId: Number(given.get("devid") ?? 0),
    }, description);
    this.#nextGuid[kind] = BigInt.asUintN(64, nodeGuid + BigInt(isSwitch ? 1 : portCount + 1));
    if (isSwitch) {
      node.switchInfo = SwitchInfo.encode({ enhancedPort0: Number(enhancedPort0) }, blank());
      node.port(0, node.portGuid).info = PortInfo.encode({ lid, lmc }, blank());
    }
    this.#ids.set(node, id);
    append(this.#byId, id, node);
    return node;
  }

  #addPort(node: FabricNode, line: PortLine): FabricPort {
    const port = this.#portOf(node, line.number, line.tags);
    port.externalNumber = line.externalNumber;
    PortInfo.encode({ lid: line.lid, lmc: line.lmc }, port.info);
    describeLink(port, line);
    return port;
  }

  #portOf(node: FabricNode, number: number, { guid, label, switchLabel }: PortTags): FabricPort {
    requirePort(node, number, this.#ids.get(node));
    const port = node.port(
      number,
      node.isSwitch ? node.portGuid : guid ?? BigInt.asUintN(64, node.guid + BigInt(number)),
    );
    if (!port.isRead) port.info = blank();
    port.label ??= node.isSwitch ? switchLabel : label;
    return port;
  }

  #connect(port: FabricPort, line: PortLine): void {
    const { peerId, peerNumber } = line;
    const candidates = this.#byId.get(peerId);
    if (port.peer || !candidates) return;
    const pointsBack = (other: FabricNode): boolean => {
      const far = other.ports[peerNumber];
      const back = far && !far.peer ? this.#lines.get(far)?.line : undefined;
      return back !== undefined && back.peerId === this.#ids.get(port.node) &&
        back.peerNumber === port.number;
    };
    const other = candidates.find(pointsBack) ?? candidates.find((other) => !other.ports[peerNumber]?.number);
    if (!other) {
      throw new InputError(
        `port ${peerNumber} of "${printable(peerId)}" is cabled to another port on its own line`,
      );
    }
    const peer = this.#portOf(other, peerNumber, line.peerTags);
    connect(port, peer);
    if (this.#lines.has(peer)) return;
    if (!other.isSwitch) PortInfo.encode({ lid: line.peerLid }, peer.info);
    describeLink(peer, line);
  }

  /** The ports whose far ends the file names, but does not describe. */
  #gaps(): Gap[] {
    const loose = [...this.#lines].filter(([port]) => !port.peer);
    const count = distinct(loose.map(([, { line }]) => line.peerId)).length;
    const shared = cutShort(this.source, `it names ${count} nodes that it does not describe`);
    return loose.map(([{ node, number }, { line }]): Gap => {
      const place = { attribute: NodeInfo.name, node, port: number };
      if (count > FEW_UNDESCRIBED) return { ...shared, ...place };
      const name = printable(line.peerDescription ?? line.peerId);
      const reason = `${this.source} names "${name}" there, but does not describe it`;
      return { kind: "not-captured", reason, ...place };
    });
  }
}

/** Only a capture calls nodes by their GUIDs. If it gives no rate, it is from before the tool printed them. */
function describeLink(port: FabricPort, { width, speed, vlCap, peerId }: PortLine): void {
  if (ID_WITH_GUID.test(peerId)) stateRate(port, width, speed);
  else stateRate(port, width ?? DEFAULT_WIDTH, speed ?? DEFAULT_SPEED);
  PortInfo.encode({ vlCap }, port.info);
}

/** The text holds no states. A port with no line is down, and a cabled one is active if it has a LID. */
function inferStates(node: FabricNode): void {
  for (let number = 0; number <= node.portCount; number++) {
    const port = node.isSwitch ? node.port(number, node.portGuid) : node.ports[number];
    if (!port) continue;
    if (port.isRead) {
      const state = port.lid ? PortState.Active : PortState.Initialize;
      PortInfo.encode({ state, physicalState: PhysicalState.LinkUp }, port.info);
    } else port.info = DOWN_PORT_INFO;
  }
}
