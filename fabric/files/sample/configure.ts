/** Makes a bare topology into a healthy, made-up fabric, as a subnet manager and idle hardware would. */
import {
  PerformanceCapability,
  PerformanceClassPortInfo,
  PortCounters,
  PortCountersExtended,
} from "../../../mad/attributes/counters.ts";
import { NodeInfo, SmInfo, SmState, SwitchInfo } from "../../../mad/attributes/node.ts";
import { Capability, PortInfo, PortState } from "../../../mad/attributes/port_info.ts";
import { GBPS_BY_RATE_CODE, Selector } from "../../../mad/attributes/sa_codes.ts";
import { McMemberRecord } from "../../../mad/attributes/service_records.ts";
import {
  FIRST_MULTICAST_LID,
  LinearForwardingTable,
  PKeyTable,
  SlToVlTable,
  VlArbitrationTable,
} from "../../../mad/attributes/tables.ts";
import { DEFAULT_SUBNET_PREFIX } from "../../../mad/wire/gid.ts";
import { MAX_UNICAST_LID } from "../../../mad/wire/route.ts";
import type { Capture } from "../../capture/capture.ts";
import { AttributeStore } from "../../capture/store.ts";
import { unicastTableOf } from "../../routing/tables.ts";
import { broadcastMgid } from "../../sources/groups.ts";
import { pkeyBlocks } from "../../sources/partitions.ts";
import { allCrossings, arbitrationKeys, dataPorts, oneCrossingEach, sl2vlKey } from "../../sources/qos.ts";
import { rateGbps } from "../../topology/link.ts";
import { SOURCES } from "../../sources/table.ts";
import { terminalPorts } from "../../topology/roles.ts";
import type { FabricNode, FabricPort, Topology } from "../../topology/topology.ts";

const MTU_4096 = 5;
const FOUR_VLS = 3;
/** A larger fabric gets one SL2VL table for each port, and not one for each pair, as in a real snapshot. */
const MAX_NODES_WITH_ALL_TABLES = 100;

/** The subnet manager runs on the origin. The topology's attribute bytes are changed in place. */
export function configure(topology: Topology): Capture {
  const attributes = new AttributeStore();
  const { endPorts } = topology;
  const manager = topology.localPort!;
  const lids = new Map(endPorts.map((port, index) => [port.planes[0], index + 1]));
  for (const [port, lid] of lids) {
    for (const { info } of port.planes) PortInfo.encode({ lid, gidPrefix: DEFAULT_SUBNET_PREFIX }, info);
  }
  topology.forgetLids();
  for (const { info } of endPorts) {
    PortInfo.encode({ smLid: manager.lid, guidCap: 8, subnetTimeout: 18 }, info);
  }
  const { capabilityMask } = PortInfo.fields;
  capabilityMask.set(manager.info, capabilityMask.get(manager.info) | Capability.Sm);
  const smInfo = { guid: manager.guid, activityCount: 482_113, priority: 15, state: SmState.Master };
  attributes.set(manager.node, SmInfo, { port: manager.number }, SmInfo.encode(smInfo));
  for (const node of topology.nodes) configureNode(attributes, node, endPorts.length);
  route(topology, attributes);
  setQos(topology, attributes);
  setBroadcastGroups(topology, attributes, [0xffff]);
  return {
    topology,
    attributes,
    parts: SOURCES.filter(({ isOnDemand }) => !isOnDemand).map(({ name }) => name),
  };
}

function configureNode(attributes: AttributeStore, node: FabricNode, lastLid: number): void {
  NodeInfo.encode({ partitionCap: node.isSwitch ? 8 : 32 }, node.info);
  if (node.isSwitch) {
    SwitchInfo.encode({
      linearFdbCap: MAX_UNICAST_LID + 1,
      linearFdbTop: lastLid,
      multicastFdbCap: 1024,
      multicastFdbTop: MAX_UNICAST_LID,
      lifeTime: 18,
      partitionEnforcementCap: 32,
      inboundEnforcementCap: 1,
      outboundEnforcementCap: 1,
    }, node.switchInfo);
  }
  const { AllPortSelect, ExtendedWidth, XmitWait } = PerformanceCapability;
  const capabilityMask = ExtendedWidth | XmitWait | (node.isSwitch ? AllPortSelect : 0);
  const classPortInfo = PerformanceClassPortInfo.encode({ baseVersion: 1, classVersion: 1, capabilityMask });
  attributes.set(node, PerformanceClassPortInfo, {}, classPortInfo);
  for (const port of node.ports.filter((port) => port !== undefined)) {
    const portSelect = port.number;
    const enforces = Number(node.isSwitch && port.peer?.node.isSwitch === false);
    attributes.set(node, PortCounters, { port: portSelect }, PortCounters.encode({ portSelect }));
    attributes.set(
      node,
      PortCountersExtended,
      { port: portSelect },
      PortCountersExtended.encode({ portSelect }),
    );
    setPKeys(attributes, port, [0xffff]);
    if (!port.isLinkUp) continue;
    PortInfo.encode({
      state: PortState.Active,
      neighborMtu: MTU_4096,
      mtuCap: MTU_4096,
      vlCap: FOUR_VLS,
      operationalVls: FOUR_VLS,
      vlArbLowCap: 8,
      vlArbHighCap: 8,
      enforceInbound: enforces,
      enforceOutbound: enforces,
    }, port.info);
  }
}

export function setPKeys(attributes: AttributeStore, port: FabricPort, pkeys: number[]): void {
  const [block] = pkeyBlocks(port);
  attributes.set(port.node, PKeyTable, block, PKeyTable.encode({ pkeys }));
}

function setQos({ nodes }: Topology, attributes: AttributeStore): void {
  const sl2vl = SlToVlTable.encode({ lanes: Array.from({ length: 16 }, (_, sl) => sl % 4) });
  const arbitration = VlArbitrationTable.encode({ lanes: [0, 1, 2, 3], weights: [64, 64, 64, 64] });
  const crossingsAt = nodes.length > MAX_NODES_WITH_ALL_TABLES ? oneCrossingEach : allCrossings;
  for (const node of nodes) {
    const ports = dataPorts(node);
    for (const crossing of crossingsAt(ports)) attributes.set(node, SlToVlTable, sl2vlKey(crossing), sl2vl);
    for (const key of ports.flatMap(arbitrationKeys)) {
      attributes.set(node, VlArbitrationTable, key, arbitration);
    }
  }
}

/** A host whose link comes up with one lane of its four can still join them. */
export function setBroadcastGroups(
  { nodes }: Topology,
  { subnet }: AttributeStore,
  pkeys: readonly number[],
): void {
  const gbps = terminalPorts(nodes).reduce(
    (least, port) => Math.min(least, rateGbps(port) ?? least),
    Infinity,
  );
  const groups = pkeys.map((pkey, index) => {
    const mgid = broadcastMgid(pkey);
    const group = McMemberRecord.encode({
      mgid,
      mlid: FIRST_MULTICAST_LID + index,
      qkey: 0xb1b,
      pkey,
      mtuSelector: Selector.Exactly,
      mtu: MTU_4096,
      rateSelector: Selector.Exactly,
      rate: Math.max(0, GBPS_BY_RATE_CODE.indexOf(gbps / 4)),
      scope: 2,
    });
    subnet.set(McMemberRecord.match({ mgid }), [group]);
    return group;
  });
  subnet.set(McMemberRecord.match(), groups);
}

/** Shortest paths, each switch taking its equally good exits in turn. */
function route({ switches }: Topology, attributes: AttributeStore): void {
  const indexes = new Map(switches.map((node, index) => [node, index]));
  const tables = switches.map((node) => unicastTableOf(node).bytes);
  const turns = switches.map(() => 0);
  const trunks = switches.map((node) =>
    node.externalPorts.flatMap(({ number, peer }) =>
      peer?.node.isSwitch ? { number, far: indexes.get(peer.node)! } : []
    )
  );
  switches.forEach((home, homeIndex) => {
    const ends = home.externalPorts.filter(({ peer }) => peer?.node.isSwitch === false);
    const lids = ends.map(({ peer }) => peer!.lid);
    for (const { number, peer } of ends) tables[homeIndex][peer!.lid] = number;
    tables[homeIndex][home.lid] = 0;
    const distances = new Int32Array(switches.length);
    const queue = [homeIndex];
    distances[homeIndex] = 1;
    for (const at of queue) {
      const exits: number[] = [];
      for (const { number, far } of trunks[at]) {
        if (distances[far] === 0) {
          distances[far] = distances[at] + 1;
          queue.push(far);
        } else if (distances[far] < distances[at]) exits.push(number);
      }
      if (at === homeIndex) continue;
      tables[at][home.lid] = exits[0];
      for (const lid of lids) {
        tables[at][lid] = exits[turns[at] % exits.length];
        turns[at]++;
      }
    }
  });
  switches.forEach((node, index) => attributes.setTable(node, LinearForwardingTable, tables[index]));
}
