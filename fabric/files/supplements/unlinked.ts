/** The nodes of a file that tells of ports but has no links, for when it is all that a site has sent. */
import { InputError } from "../../../base/errors.ts";
import { NodeInfo, NodeType } from "../../../mad/attributes/node.ts";
import { PhysicalState, PortInfo, PortState } from "../../../mad/attributes/port_info.ts";
import type { FabricNode, Gap, Topology } from "../../topology/topology.ts";
import { blank, NodeMaker, requireWithinLimits, trimmedLines } from "../assembly.ts";
import { forEachBlock, nodeNameOf, type PortHeading, portHeadingOf } from "./blocks.ts";

/** The device ids of Mellanox's switch chips start here, and those of its adapters lie below. */
const FIRST_SWITCH_DEVICE = 0xa800;
const AGGREGATION_NODE_DEVICE = 0xcf09;
const MAX_ADAPTER_PORT = 4;

function portsIn(text: string, source: string): PortHeading[] {
  const ports: PortHeading[] = [];
  for (const [line] of trimmedLines(text)) {
    const port = portHeadingOf(line);
    if (port) ports.push(port);
    requireWithinLimits(0, ports.length);
  }
  forEachBlock(text, source, nodeNameOf, (name, row) => {
    const deviceId = row.number("HWInfo_DeviceID");
    ports.push({
      name,
      number: isSwitchChip(deviceId) ? 0 : 1,
      lid: 0,
      guid: row.required("GUID"),
      deviceId,
    });
  });
  return ports;
}

function isSwitchChip(deviceId = 0): boolean {
  return deviceId >= FIRST_SWITCH_DEVICE && deviceId !== AGGREGATION_NODE_DEVICE;
}

function addNode(maker: NodeMaker, ports: readonly PortHeading[]): FabricNode {
  const [{ guid, lid, deviceId }] = ports;
  const isSwitch =
    ports.some(({ number, label }) => number === 0 || number > MAX_ADAPTER_PORT || /^\d/.test(label ?? "")) ||
    isSwitchChip(deviceId);
  const node = maker.add({
    nodeType: isSwitch ? NodeType.Switch : NodeType.Adapter,
    numPorts: ports.reduce((highest, { number }) => Math.max(highest, number), 1),
    nodeGuid: guid,
    portGuid: guid,
    deviceId,
  }, ports[0].name);
  const up = { state: PortState.Active, physicalState: PhysicalState.LinkUp };
  if (isSwitch) node.switchInfo = blank();
  for (const number of [...isSwitch ? [0] : [], ...ports.map(({ number }) => number)]) {
    node.port(number, guid).info = PortInfo.encode({ ...up, lid: isSwitch && number ? 0 : lid }, blank());
  }
  return node;
}

export function unlinkedTopology(text: string, source: string, holds: string): Topology {
  const maker = new NodeMaker();
  for (const ports of Map.groupBy(portsIn(text, source), ({ guid }) => guid).values()) addNode(maker, ports);
  if (maker.nodes.length === 0) {
    throw new InputError(
      `${source} holds ${holds} but no links; put it in one folder with the db_csv, .lst or net_dump of its run`,
    );
  }
  const reason = `${source} holds no links`;
  const gaps = maker.nodes.flatMap((node) =>
    node.externalPorts.map(({ number }): Gap => ({
      kind: "not-captured",
      attribute: NodeInfo.name,
      node,
      port: number,
      reason,
      isShared: true,
    }))
  );
  return maker.topology(gaps, maker.nodes[0], maker.nodes[0].ports[0]);
}
