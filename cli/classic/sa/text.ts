/** saquery's text for each kind of record. Some lines show several fields, or reserved bits, as one number. */
import { asciiString, bytesToHex, guidText, printable } from "../../../base/text.ts";
import type { NameMap } from "../../../fabric/naming/name_map.ts";
import { nodeTypeText } from "../../../mad/attributes/formats.ts";
import { NodeType } from "../../../mad/attributes/node.ts";
import { PortInfo } from "../../../mad/attributes/port_info.ts";
import * as records from "../../../mad/attributes/records.ts";
import * as services from "../../../mad/attributes/service_records.ts";
import { FIRST_MULTICAST_LID, LIDS_PER_LINEAR_BLOCK } from "../../../mad/attributes/tables.ts";
import type { Json } from "../../../mad/wire/field.ts";
import { type Attribute, type Fields, HIDDEN_KEY, type Values } from "../../../mad/wire/layout.ts";
import { barred, classicGid, lowerHex, range, rowsOf, upperHex } from "../common/transcript.ts";
import { PROXY_JOIN_BYTE } from "./options.ts";

export interface Style {
  readonly names: NameMap;
  readonly showKeys: boolean;
  /** Whether the subnet administrator reports MulticastFDBTop. */
  readonly hasMulticastTop?: boolean;
  /** By LID, whether a switch's port 0 offers the LinkSpeedExt2 fields. */
  readonly extendedSpeeds2?: ReadonlyMap<number, boolean>;
}

/** How one record, still packed, is shown. */
export interface View {
  readonly attribute: Attribute;
  text(bytes: Uint8Array, style: Style): string;
  json(bytes: Uint8Array, style: Style): Record<string, Json>;
}

/** A line as it is, or a label and its value. */
type Row = string | readonly [label: string, value: string | number];

/** The number in `length` bytes from byte `at`. */
type Raw = (at: number, length?: number) => number;

function view<F extends Fields>(
  attribute: Attribute<F>,
  title: string,
  column: number,
  rows: (record: Values<F>, raw: Raw, style: Style, bytes: Uint8Array) => Row[],
  amend: (record: Values<F>, bytes: Uint8Array) => Partial<Values<F>> = () => ({}),
): View {
  const decode = (bytes: Uint8Array): Values<F> => {
    const record = attribute.decode(bytes);
    return Object.assign(record, amend(record, bytes));
  };
  const line = (row: Row): string => {
    if (typeof row !== "string") return `\t\t${row[0].padEnd(column, ".")}${row[1]}\n`;
    return row ? `\t\t${row}\n` : "\n";
  };
  return {
    attribute,
    text(bytes, style): string {
      const raw: Raw = (at, length = 1) =>
        bytes.subarray(at, at + length).reduce((sum, byte) => sum * 256 + byte, 0);
      return `${title}\n${rows(decode(bytes), raw, style, bytes).map(line).join("")}`;
    },
    json: (bytes, style) => attribute.json(decode(bytes), style),
  };
}

const { description, nodeGuid } = records.NodeRecord.fields;

/** A node record's description, as a terminal may show it. */
export function asciiDescription(node: Uint8Array): string {
  return asciiString(node.subarray(description.at >> 3, records.NodeRecord.bytes));
}

export function nodeLabel(node: Uint8Array, names: NameMap): string {
  return names.label({ guid: nodeGuid.get(node), asciiDescription: asciiDescription(node) });
}

export function nodeName(node: Uint8Array, names: NameMap): string {
  return names.names.get(nodeGuid.get(node)) ?? description.get(node);
}

const unnamedNode = view(records.NodeRecord, "NodeRecord dump:", 24, (node, raw, { names }, bytes) => [
  ["lid", node.lid],
  ["reserved", upperHex(raw(2, 2))],
  ["base_version", upperHex(node.baseVersion)],
  ["class_version", upperHex(node.classVersion)],
  ["node_type", node.nodeType && node.nodeType <= NodeType.Router ? nodeTypeText(node.nodeType) : "UNKNOWN"],
  ["num_ports", node.numPorts],
  ["sys_guid", guidText(node.systemGuid)],
  ["node_guid", guidText(node.nodeGuid)],
  ["port_guid", guidText(node.portGuid)],
  ["partition_cap", upperHex(node.partitionCap)],
  ["device_id", upperHex(node.deviceId)],
  ["revision", upperHex(node.revision)],
  ["port_num", node.localPort],
  ["vendor_id", upperHex(node.vendorId)],
  ["NodeDescription", nodeLabel(bytes, names)],
]);

export const NODE: View = {
  ...unnamedNode,
  json: (bytes, style) => ({ ...unnamedNode.json(bytes, style), name: nodeName(bytes, style.names) }),
};

export const PATH: View = view(services.PathRecord, "PathRecord dump:", 24, (path, raw) => [
  ["service_id", guidText(path.serviceId)],
  ["dgid", classicGid(path.dgid)],
  ["sgid", classicGid(path.sgid)],
  ["dlid", path.dlid],
  ["slid", path.slid],
  ["hop_flow_raw", upperHex(raw(44, 4))],
  ["tclass", upperHex(path.trafficClass)],
  ["num_path_revers", upperHex(raw(49))],
  ["pkey", upperHex(path.pkey)],
  ["qos_class", upperHex(path.qosClass)],
  ["sl", upperHex(path.sl)],
  ["mtu", upperHex(raw(54))],
  ["rate", upperHex(raw(55))],
  ["pkt_life", upperHex(raw(56))],
  ["preference", upperHex(path.preference)],
  ["resv2", upperHex(raw(58, 6), 12)],
]);

export const CLASS_PORT_INFO: View = view(services.SaClassPortInfo, "SA ClassPortInfo:", 25, (info, raw) => [
  ["Base version", info.baseVersion],
  ["Class version", info.classVersion],
  ["Capability mask", upperHex(info.capabilityMask, 4)],
  ["Capability mask 2", upperHex(info.capabilityMask2, 8)],
  ["Response time value", upperHex(info.responseTime, 2)],
  ["Redirect GID", classicGid(info.redirectGid)],
  ["Redirect TC/SL/FL", upperHex(raw(24, 4), 8)],
  ["Redirect LID", info.redirectLid],
  ["Redirect PKey", upperHex(info.redirectPKey, 4)],
  ["Redirect QP", upperHex(raw(32, 4), 8)],
  ["Redirect QKey", upperHex(info.redirectQKey, 8)],
  ["Trap GID", classicGid(info.trapGid)],
  ["Trap TC/SL/FL", upperHex(raw(56, 4), 8)],
  ["Trap LID", info.trapLid],
  ["Trap PKey", upperHex(info.trapPKey, 4)],
  ["Trap HL/QP", upperHex(raw(64, 4), 8)],
  ["Trap QKey", upperHex(info.trapQKey, 8)],
]);

export const MANAGER_PORT: View = view(records.PortInfoRecord, "PortInfoRecord dump:", 24, (port) => [
  ["EndPortLid", port.endPortLid],
  ["PortNum", port.port],
  ["base_lid", port.lid],
  ["master_sm_base_lid", port.smLid],
  ["capability_mask", upperHex(port.capabilityMask)],
]);

const portId = view(records.PortInfoRecord, "PortInfoRecord dump:\n\tRID", 24, (port) => [
  ["EndPortLid", port.endPortLid],
  ["PortNum", port.port],
  ["Options", lowerHex(port.options)],
]);

export const PORT_INFO: View = {
  ...portId,
  text(bytes, style): string {
    const port = records.PortInfoRecord.decode(bytes);
    const optionalFields = style.extendedSpeeds2?.get(port.endPortLid);
    const dump = PortInfo.dump(port, { showKeys: style.showKeys, optionalFields });
    return `${portId.text(bytes, style)}\tPortInfo dump:\n${dump.replace(/^(?=\w)/gm, "\t\t")}`;
  },
};

function memberView(title: string, rows: (member: services.McMemberRecord, raw: Raw) => Row[]): View {
  return view(services.McMemberRecord, title, 24, rows, (member, bytes) => ({
    proxyJoin: member.proxyJoin | bytes[PROXY_JOIN_BYTE] & 1,
  }));
}

export const MEMBER: View = memberView("MCMember Record dump:", (member, raw) => [
  ["MGID", classicGid(member.mgid)],
  ["PortGid", classicGid(member.portGid)],
  ["qkey", lowerHex(member.qkey)],
  ["mlid", lowerHex(member.mlid)],
  ["mtu", lowerHex(raw(38))],
  ["TClass", lowerHex(member.trafficClass)],
  ["pkey", lowerHex(member.pkey)],
  ["rate", lowerHex(raw(42))],
  ["pkt_life", lowerHex(raw(43))],
  ["SL", lowerHex(member.sl)],
  ["FlowLabel", lowerHex(member.flowLabel)],
  ["HopLimit", lowerHex(member.hopLimit)],
  ["Scope", lowerHex(member.scope)],
  ["JoinState", lowerHex(member.joinState)],
  ["ProxyJoin", lowerHex(member.proxyJoin)],
]);

export const GROUP: View = memberView("MCMemberRecord group dump:", (group, raw) => [
  ["MGID", classicGid(group.mgid)],
  ["Mlid", upperHex(group.mlid)],
  ["Mtu", upperHex(raw(38))],
  ["pkey", upperHex(group.pkey)],
  ["Rate", upperHex(raw(42))],
  ["SL", upperHex(group.sl)],
]);

/** `labelOf` names the node that has a port GID. */
export function namedMember(labelOf: (gid: string) => string): View {
  return memberView("MCMemberRecord member dump:", (member, raw) => [
    ["MGID", classicGid(member.mgid)],
    ["Mlid", upperHex(member.mlid)],
    ["PortGid", classicGid(member.portGid)],
    ["ScopeState", upperHex(raw(48))],
    ["ProxyJoin", upperHex(member.proxyJoin)],
    ["NodeDescription", labelOf(member.portGid)],
  ]);
}

export const SERVICE: View = view(
  services.ServiceRecord,
  "ServiceRecord dump:",
  24,
  (service, _, { showKeys }) => [
    ["ServiceID", guidText(service.serviceId)],
    ["ServiceGID", classicGid(service.gid)],
    ["ServiceP_Key", upperHex(service.pkey)],
    ["ServiceLease", upperHex(service.lease)],
    ["ServiceKey", showKeys ? "0x" + bytesToHex(service.key) : HIDDEN_KEY],
    ["ServiceName", printable(service.name)],
    ...([8, 16, 32] as const).flatMap((bits) =>
      service[`data${bits}`].map((value, index): Row => [`ServiceData${bits}.${index + 1}`, upperHex(value)])
    ),
    ...service.data64.map((value, index): Row => [`ServiceData64.${index + 1}`, guidText(value)]),
  ],
);

export const SM_INFO: View = view(records.SmInfoRecord, "SMInfoRecord dump:", 22, (manager) => [
  "RID",
  ["LID", manager.lid],
  "SMInfo dump:",
  ["GUID", guidText(manager.guid)],
  // The subnet administrator gives the key only to those who sent it.
  ["SM_Key", guidText(manager.smKey)],
  ["ActCount", manager.activityCount],
  ["Priority", manager.priority],
  ["SMState", manager.state],
]);

export const SWITCH_INFO: View = view(
  records.SwitchInfoRecord,
  "SwitchInfoRecord dump:",
  40,
  (info, raw, style) => [
    "RID",
    ["LID", info.lid],
    "SwitchInfo dump:",
    ["LinearFDBCap", upperHex(info.linearFdbCap)],
    ["RandomFDBCap", upperHex(info.randomFdbCap)],
    ["MulticastFDBCap", upperHex(info.multicastFdbCap)],
    ["LinearFDBTop", upperHex(info.linearFdbTop)],
    ["DefaultPort", info.defaultPort],
    ["DefaultMulticastPrimaryPort", info.defaultMulticastPrimaryPort],
    ["DefaultMulticastNotPrimaryPort", info.defaultMulticastNotPrimaryPort],
    ["LifeTimeValue/PortStateChange/OpSL2VL", upperHex(raw(15))],
    ["LIDsPerPort", upperHex(info.lidsPerPort)],
    ["PartitionEnforcementCap", upperHex(info.partitionEnforcementCap)],
    ["flags", upperHex(raw(20))],
    ...style.hasMulticastTop ? [["MulticastFDBTop", upperHex(info.multicastFdbTop)] as const] : [],
  ],
);

const subscription = view(
  services.InformInfoRecord,
  "InformInfoRecord dump:",
  24,
  (info, _, { showKeys }) => [
    "RID",
    ["SubscriberGID", classicGid(info.subscriberGid)],
    ["SubscriberEnum", upperHex(info.subscriberEnum)],
    "InformInfo dump:",
    ["gid", classicGid(info.gid)],
    ["lid_range_begin", info.lidRangeBegin],
    ["lid_range_end", info.lidRangeEnd],
    ["is_generic", upperHex(info.isGeneric)],
    ["subscribe", upperHex(info.subscribe)],
    ["trap_type", upperHex(info.type)],
    info.isGeneric ? ["trap_num", info.trapNumber] : ["dev_id", upperHex(info.trapNumber)],
    ["qpn", showKeys ? upperHex(info.qp, 6) : HIDDEN_KEY],
    ["resp_time_val", upperHex(info.responseTime)],
    [info.isGeneric ? "node_type" : "vendor_id", upperHex(info.producerType, 6)],
  ],
);

export const SUBSCRIPTION: View = {
  ...subscription,
  json: (bytes, style) => ({
    ...subscription.json(bytes, style),
    ...style.showKeys ? {} : { qp: undefined },
  }),
};

export const LINK: View = view(records.LinkRecord, "LinkRecord dump:", 27, (link) => [
  ["FromLID", link.fromLid],
  ["FromPort", link.fromPort],
  ["ToPort", link.toPort],
  ["ToLID", link.toLid],
]);

export const SL_TO_VL: View = view(records.SlToVlTableRecord, "SL2VLTableRecord dump:", 27, (table) => [
  ["LID", table.lid],
  ["InPort", table.inputPort],
  ["OutPort", table.outputPort],
  `SL:${barred(range(16))}`,
  `VL:${barred(table.lanes)}`,
]);

export const ARBITRATION: View = view(
  records.VlArbitrationTableRecord,
  "VLArbTableRecord dump:",
  27,
  (table) => [
    ["LID", table.lid],
    ["Port", table.port],
    ["Block", table.block],
    ...[0, 16].flatMap((at) => [
      `VL    :${barred(table.lanes.slice(at, at + 16))}`,
      `Weight:${barred(table.weights.slice(at, at + 16))}`,
    ]),
  ],
);

export const PKEYS: View = view(
  records.PKeyTableRecord,
  "PKeyTableRecord dump:",
  27,
  (table) => [
    ["LID", table.lid],
    ["Port", table.port],
    ["Block", table.block],
    "PKey Table:",
    ...rowsOf(table.pkeys, 8).map((row) => row.map((pkey) => lowerHex(pkey, 4)).join(" ")),
    "",
  ],
  // OpenSM sends the block in its own byte order. No port has 256 blocks, so the smaller reading is right.
  ({ block }) => ({ block: Math.min(block, (block & 0xff) << 8 | block >> 8) }),
);

export const LINEAR_TABLE: View = view(
  records.LinearForwardingTableRecord,
  "LFT Record dump:",
  27,
  (table) => [
    ["LID", table.lid],
    ["Block", table.block],
    "LFT:",
    "LID\tPort Number",
    ...table.ports.map((port, index) => `${table.block * LIDS_PER_LINEAR_BLOCK + index}\t${port}`),
    "",
  ],
);

export const MULTICAST_TABLE: View = view(
  records.MulticastForwardingTableRecord,
  "MFT Record dump:",
  27,
  (table) => [
    ["LID", table.lid],
    ["Position", table.position],
    ["Block", table.block],
    "MFT:",
    "MLID\tPort Mask",
    ...table.portMasks.map((mask, index, { length }) =>
      `${lowerHex(FIRST_MULTICAST_LID + table.block * length + index, 4)}\t${lowerHex(mask, 4)}`
    ),
    "",
  ],
);

export const GUIDS: View = view(records.GuidInfoRecord, "GUIDInfo Record dump:", 27, (table) => [
  ["LID", table.lid],
  ["Block", table.block],
  ...table.guids.map((guid, index): Row => [`GUID ${index}`, guidText(guid)]),
]);
