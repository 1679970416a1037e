/** Builds a topology from ibnetdiscover's text, or from an ibsim file. */
import { append, distinct, memoized } from "../../../base/collections.ts";
import { InputError } from "../../../base/errors.ts";
import { printable } from "../../../base/text.ts";
import { NodeInfo, NodeType, SwitchInfo } from "../../../mad/attributes/node.ts";
import { PhysicalState, PortInfo, PortState } from "../../../mad/attributes/port_info.ts";
import { SPEEDS, WIDTHS } from "../../topology/link.ts";
import {
  connectPorts,
  type FabricNode,
  type FabricPort,
  type Gap,
  type Topology,
} from "../../topology/topology.ts";
import { atLine, blank, cutShort, DOWN_PORT_INFO, NodeMaker, requirePort, stateRate } from "../assembly.ts";
import { latestScans } from "../scans.ts";
import { lidIn, type PortLine, type PortStatement, tagsOf } from "./lines.ts";
import { type NodePassage, passagesOf, statementOf, type TopologyText } from "./passages.ts";

const FIELDS = PortInfo.fields;
/** Tags that add nothing to a port that is already known. */
const ONLY_GUID = /^\([0-9a-f]{1,16}\)$/;
const ID_WITH_GUID = /^[SHR]-([0-9a-f]{16})$/i;
/** What ibsim gives a link whose line says nothing. */
const DEFAULT_WIDTH = WIDTHS[2];
const DEFAULT_SPEED = SPEEDS[0];
/** So many nodes that are not described are still told one by one. */
const FEW_UNDESCRIBED = 3;

/** `source` names the file in errors. Lines that are no part of the format, such as prompts, are passed over. */
export function parseTopology(text: string, source: string): Topology {
  const file = { text, source };
  const passages = passagesOf(file);
  if (passages.length === 0) {
    throw new InputError(
      `${source} holds no fabric: expected a snapshot, a cache, the text of ibnetdiscover or iblinkinfo, ` +
        "or a db_csv or .lst file",
    );
  }
  return new TopologyReader(file).read(latestScans(passages));
}

/** A node, with what the file calls it and the last line for each of its ports, by number. */
interface Described {
  readonly node: FabricNode;
  readonly id: string;
  readonly lines: (PortLine | undefined)[];
}

class TopologyReader {
  readonly #maker = new NodeMaker();
  /** Twins that share a GUID share their id as well. */
  readonly #byId = new Map<string, Described[]>();
  readonly #described: Described[] = [];
  /** The ports whose far ends the file names, but does not describe. */
  readonly #loose: { port: FabricPort; statement: PortStatement }[] = [];
  /** The GUIDs that ibsim gives to nodes that have none. */
  #nextGuid = { switch: 0x200000n, other: 0x100000n };

  /** Thousands of nodes may share a GUID, such as 0, which is too many to try in turn. */
  readonly #twinsByLine = memoized((twins: readonly Described[]) => {
    const byLine = new Map<string, Described[]>();
    for (const twin of twins) {
      for (const line of twin.lines.filter((line) => line !== undefined)) {
        const { peerId, peerNumber } = statementOf(line, this.file);
        append(byLine, lineKey(line.number, peerId, peerNumber), twin);
      }
    }
    return byLine;
  });

  constructor(readonly file: TopologyText) {}

  read(scans: readonly NodePassage[][]): Topology {
    for (const scan of scans) this.#addScan(scan);
    for (const owner of this.#described) {
      for (const line of owner.lines) {
        if (line && !owner.node.ports[line.number]?.peer) this.#addLink(owner, line);
      }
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
      if (earlier[index]) this.#addLines(earlier[index], passage);
      else atLine(this.file.source, passage.lineNumber, () => this.#addNode(passage));
    }
  }

  /** A line that a later one replaces may still tell what that does not. */
  #addLines(owner: Described, { ports }: NodePassage): void {
    for (const line of ports) {
      if (!line) continue;
      const replaced = owner.lines[line.number];
      if (replaced) this.#addPort(owner, replaced, statementOf(replaced, this.file));
      owner.lines[line.number] = line;
    }
  }

  #addNode({ line, given, ports }: NodePassage): void {
    const { type, portCount, id, description = id, enhancedPort0, lid, lmc } = line;
    const isSwitch = type === NodeType.Switch;
    const kind = isSwitch ? "switch" : "other";
    const inId = ID_WITH_GUID.exec(id)?.[1];
    const nodeGuid = given.guid ?? (inId ? BigInt("0x" + inId) : this.#nextGuid[kind]);
    const node = this.#maker.add({
      nodeType: type,
      numPorts: portCount,
      nodeGuid,
      portGuid: given.portguid ?? nodeGuid,
      // ibnetdiscover leaves out a system GUID of zero, and ibsim uses the node's.
      systemGuid: given.sysimgguid ?? (inId ? 0n : nodeGuid),
      vendorId: Number(given.vendid ?? 0),
      deviceId: Number(given.devid ?? 0),
    }, description);
    this.#nextGuid[kind] = BigInt.asUintN(64, nodeGuid + BigInt(isSwitch ? 1 : portCount + 1));
    if (isSwitch) {
      node.switchInfo = SwitchInfo.encode({ enhancedPort0: Number(enhancedPort0) }, blank());
      node.port(0, node.portGuid).info = PortInfo.encode({ lid, lmc }, blank());
    }
    const described = { node, id, lines: ports };
    append(this.#byId, id, described);
    this.#described.push(described);
  }

  #addPort(owner: Described, line: PortLine, statement: PortStatement): FabricPort {
    return atLine(this.file.source, line.lineNumber, () => {
      const port = portOf(owner, line.number, statement.tags);
      port.externalNumber = statement.externalNumber;
      if (statement.lid !== undefined) FIELDS.lid.set(port.info, statement.lid);
      if (statement.lmc !== undefined) FIELDS.lmc.set(port.info, statement.lmc);
      describeLink(port, statement);
      return port;
    });
  }

  /** The far end's line is read with the near one, so that neither has to be kept. */
  #addLink(owner: Described, line: PortLine): void {
    const statement = statementOf(line, this.file);
    const port = this.#addPort(owner, line, statement);
    const { peerId, peerNumber } = statement;
    const candidates = this.#byId.get(peerId);
    if (!candidates) {
      this.#loose.push({ port, statement });
      return;
    }
    const likely = candidates.length === 1
      ? candidates
      : this.#twinsByLine(candidates).get(lineKey(peerNumber, owner.id, port.number)) ?? [];
    for (const other of likely) {
      const farLine = other.lines[peerNumber];
      if (!farLine || other.node.ports[peerNumber]?.peer) continue;
      const back = statementOf(farLine, this.file);
      if (back.peerNumber !== port.number || back.peerId !== owner.id) continue;
      this.#addPort(other, farLine, back);
      return connectPorts(port, portOf(other, peerNumber, statement.peerTags));
    }
    connectPorts(port, atLine(this.file.source, line.lineNumber, () => unlistedEnd(candidates, statement)));
  }

  #gaps(): Gap[] {
    const { source } = this.file;
    const count = distinct(this.#loose.map(({ statement }) => statement.peerId)).length;
    const shared = cutShort(source, `it names ${count} nodes that it does not describe`);
    return this.#loose.map(({ port: { node, number }, statement }): Gap => {
      const place = { attribute: NodeInfo.name, node, port: number };
      if (count > FEW_UNDESCRIBED) return { ...shared, ...place };
      const name = printable(statement.peerDescription ?? statement.peerId);
      const reason = `${source} names "${name}" there, but does not describe it`;
      return { kind: "not-captured", reason, ...place };
    });
  }
}

function lineKey(number: number, peerId: string, peerNumber: number): string {
  return `${number} ${peerNumber} ${peerId}`;
}

/** The far end of a link that only its near end has a line for. */
function unlistedEnd(candidates: readonly Described[], statement: PortStatement): FabricPort {
  const { peerId, peerNumber } = statement;
  const other = candidates.find(({ node, lines }) => !lines[peerNumber] && !node.ports[peerNumber]?.number);
  if (!other) {
    throw new InputError(
      `port ${peerNumber} of "${printable(peerId)}" is cabled to another port on its own line`,
    );
  }
  const peer = portOf(other, peerNumber, statement.peerTags);
  if (!other.node.isSwitch) PortInfo.encode({ lid: lidIn(statement.peerDetails) }, peer.info);
  describeLink(peer, statement);
  return peer;
}

function portOf({ node, id }: Described, number: number, tags: string): FabricPort {
  requirePort(node, number, id);
  const known = node.ports[number];
  if (known && (tags === "" || (!node.isSwitch && ONLY_GUID.test(tags)))) return known;
  const { guid, label, switchLabel } = tagsOf(tags);
  const port = known ??
    node.port(
      number,
      node.isSwitch ? node.ports[0]!.guid : guid ?? BigInt.asUintN(64, node.guid + BigInt(number)),
    );
  if (!port.isRead) port.info = blank();
  port.label ??= node.isSwitch ? switchLabel : label;
  return port;
}

/** Only a capture calls nodes by their GUIDs. If it gives no rate, it is from before the tool printed them. */
function describeLink(port: FabricPort, { width, speed, vlCap, peerId }: PortStatement): void {
  if ((width && speed) || ID_WITH_GUID.test(peerId)) stateRate(port, width, speed);
  else stateRate(port, width ?? DEFAULT_WIDTH, speed ?? DEFAULT_SPEED);
  if (vlCap !== undefined) FIELDS.vlCap.set(port.info, vlCap);
}

/** The text holds no states. A port with no line is down, and a cabled one is active if it has a LID. */
function inferStates(node: FabricNode): void {
  for (let number = 0; number <= node.portCount; number++) {
    const port = node.isSwitch ? node.port(number, node.ports[0]!.guid) : node.ports[number];
    if (!port) continue;
    if (port.isRead) {
      FIELDS.state.set(port.info, port.lid ? PortState.Active : PortState.Initialize);
      FIELDS.physicalState.set(port.info, PhysicalState.LinkUp);
    } else port.info = DOWN_PORT_INFO;
  }
}
