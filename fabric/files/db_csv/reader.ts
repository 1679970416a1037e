/** Builds a capture from `ibdiagnet2.db_csv`. Columns are found by name, and what is not known is passed over. */
import { InputError } from "../../../base/errors.ts";
import { guidText } from "../../../base/text.ts";
import { Capability, PhysicalState, PortInfo, PortState } from "../../../mad/attributes/port_info.ts";
import type { Capture } from "../../capture/capture.ts";
import { connectPorts, type FabricNode, type FabricPort, type Gap } from "../../topology/topology.ts";
import { blank, DOWN_PORT_INFO, MAX_LABEL, NodeMaker, requirePort, unansweredGap } from "../assembly.ts";
import { readCableSection } from "../supplements/cables.ts";
import { readCounterSection } from "../supplements/counters.ts";
import { readFirmwareSection } from "../supplements/firmware.ts";
import { readQualitySections } from "../supplements/link_quality.ts";
import { readManagerSection } from "../supplements/managers.ts";
import { readPartitionSection } from "../supplements/partitions.ts";
import { Supplement } from "../supplements/supplement.ts";
import { readSwitchSections } from "../supplements/switches.ts";
import { allowSpeeds, holdsWholePortInfo, nodeInfoOf, readPortInfo, switchInfoOf } from "./attributes.ts";
import { FABRIC_SECTIONS, type Row, Sections } from "./sections.ts";

const SUPPLEMENTS = [
  readCounterSection,
  readManagerSection,
  readFirmwareSection,
  readPartitionSection,
  readSwitchSections,
  readCableSection,
  readQualitySections,
];

export function parseDbCsv(text: string, source: string): Capture {
  const sections = new Sections(text, source);
  for (const name of FABRIC_SECTIONS) {
    if (!sections.has(name)) throw new InputError(`${source} holds no fabric: it has no section ${name}`);
  }
  return new DbCsvReader(sections).read();
}

class DbCsvReader {
  readonly #maker = new NodeMaker();
  readonly #nodes = new Map<bigint, FabricNode>();
  #hasStates = false;
  #hasPortInfo = false;

  constructor(readonly sections: Sections) {}

  read(): Capture {
    const { sections } = this;
    const { nodes } = this.#maker;
    sections.forEachRow("NODES", (row) => this.#addNode(row));
    if (nodes.length === 0) throw new InputError(`${sections.source} holds no fabric: it lists no node`);
    sections.forEachRow("PORTS", (row) => this.#addPort(row));
    sections.forEachRow("LINKS", (row) => this.#addLink(row));
    const gaps = nodes.flatMap((node) => this.#finish(node));
    sections.forEachRow("SWITCHES", (row) => {
      this.#node(row, "NodeGUID").switchInfo = switchInfoOf(row);
    });
    const supplement = new Supplement(nodes);
    sections.forEachRow("PORT_HIERARCHY_INFO", (row) => {
      const port = supplement.portOf(row);
      if (port) port.label = row.value("Label")?.slice(0, MAX_LABEL);
    });
    for (const read of SUPPLEMENTS) read(sections, supplement);
    const origin = this.#origin();
    return {
      topology: this.#maker.topology(gaps, origin, origin.isSwitch ? origin.ports[0] : undefined),
      attributes: supplement.attributes,
      parts: supplement.parts,
      sample: supplement.sample,
      isFromText: !this.#hasPortInfo,
      hasStates: this.#hasStates,
    };
  }

  /** The file does not say where it was taken, and the subnet manager's node is sure to be on the fabric. */
  #origin(): FabricNode {
    const { nodes } = this.#maker;
    const isCabled = (node: FabricNode): boolean => node.externalPorts.some(({ peer }) => peer);
    const hasManager = ({ info }: FabricPort): boolean =>
      (PortInfo.fields.capabilityMask.get(info) & Capability.Sm) !== 0;
    return nodes.find((node) => isCabled(node) && node.endPorts.some(hasManager)) ?? nodes.find(isCabled) ??
      nodes[0];
  }

  #addNode(row: Row): void {
    const info = nodeInfoOf(row);
    if (this.#nodes.has(info.nodeGuid!)) return;
    const node = this.#maker.add(info, row.text("NodeDesc") ?? "");
    if (node.isSwitch) node.switchInfo = blank();
    this.#nodes.set(node.guid, node);
  }

  #node(row: Row, column: string): FabricNode {
    const guid = row.required(column);
    const node = this.#nodes.get(guid);
    if (!node) throw new InputError(`the section NODES lacks ${guidText(guid)}`);
    return node;
  }

  #addPort(row: Row): void {
    const node = this.#node(row, "NodeGuid");
    const number = Number(row.required("PortNum"));
    if (number > 0 || !node.isSwitch) requirePort(node, number);
    if (row.value("PortState") === undefined) return;
    readPortInfo(row, node.port(number, row.bigint("PortGuid") ?? node.portGuid));
    this.#hasStates = true;
    this.#hasPortInfo ||= holdsWholePortInfo(row);
  }

  #addLink(row: Row): void {
    const [a, b] = ["1", "2"].map((side) => {
      const node = this.#node(row, "NodeGuid" + side);
      const number = Number(row.required("PortNum" + side));
      requirePort(node, number);
      // NODES gives the GUID of one port only.
      return node.port(number, node.isSwitch || node.portCount === 1 ? node.portGuid : 0n);
    });
    if (a === b || (a.peer ?? b) !== b || (b.peer ?? a) !== a) {
      throw new InputError("a port of this link is cabled otherwise on another line");
    }
    connectPorts(a, b);
  }

  /** Fills in the ports that have no row, and gives what is not known of the node. */
  #finish(node: FabricNode): Gap[] {
    for (let number = 0; node.isSwitch && number <= node.portCount; number++) {
      node.port(number, node.portGuid);
    }
    const gaps: Gap[] = [];
    for (const port of node.ports.filter((port) => port !== undefined)) {
      const hasLink = port.peer !== undefined || port.number === 0;
      if (port.isRead) {
        allowSpeeds(port);
        if (!hasLink && port.isLinkUp && port.state !== PortState.Down) gaps.push(unansweredGap(port));
      } else if (!hasLink) port.info = DOWN_PORT_INFO;
      else if (this.#hasStates) gaps.push(unlisted(port, this.sections.source));
      else port.info = PortInfo.encode({ state: PortState.Initialize, physicalState: PhysicalState.LinkUp });
    }
    return gaps;
  }
}

function unlisted({ node, number }: FabricPort, source: string): Gap {
  const reason = `the section PORTS of ${source} lacks ports`;
  return { kind: "not-captured", attribute: PortInfo.name, node, port: number, reason, isShared: true };
}
