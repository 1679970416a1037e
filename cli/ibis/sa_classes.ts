/** `sac...Query`: the records of subnet administration. */
import * as records from "../../mad/attributes/records.ts";
import {
  InformInfo,
  McMemberRecord,
  PathRecord,
  SaClassPortInfo,
  ServiceRecord,
} from "../../mad/attributes/service_records.ts";
import { Method as MadMethod } from "../../mad/wire/classes.ts";
import type { AttributeSpec } from "../../mad/wire/layout.ts";
import {
  after,
  array,
  before,
  type BitSpan,
  exact,
  gid,
  high,
  low,
  type Member,
  packed,
  string,
  table,
} from "./members.ts";
import { type Method, type NestedObject, type ObjectType, unionPart } from "./objects.ts";
import { query, release, type Repair } from "./sa_methods.ts";
import {
  arbitration,
  CLASS_PORT_INFO,
  GUID_INFO,
  type IbisStructure,
  NODE_INFO,
  PKEY_TABLE,
  PORT_INFO,
  SL_TO_VL,
  SM_INFO,
  SWITCH_INFO,
} from "./structures.ts";

/** `names` are the class, its global object and the prefix of its handles. */
function record(
  names: string,
  attribute: AttributeSpec,
  members: ObjectType["members"],
  { methods = readable(attribute), extras }: Pick<ObjectType, "methods" | "extras"> = {},
): ObjectType {
  const [name, global, prefix] = names.split(" ");
  return { name, global, prefix, bytes: attribute.bytes, members, extras, methods };
}

function readable(attribute: AttributeSpec, repair?: Repair): Record<string, Method> {
  return {
    get: query(attribute, MadMethod.Get, { repair }),
    getTable: query(attribute, MadMethod.GetTable, { repair }),
    delete: release,
  };
}

/** Here `delete` asks the subnet manager, and `obj_delete` frees. */
function writable(attribute: AttributeSpec): Record<string, Method> {
  const { get, getTable } = readable(attribute);
  return {
    get,
    set: query(attribute, MadMethod.Set),
    getTable,
    delete: query(attribute, MadMethod.Delete),
    obj_delete: release,
  };
}

/** The structure that starts at a record's field. */
function part(
  name: string,
  prefix: string,
  structure: IbisStructure,
  first: BitSpan,
  methods: ObjectType["methods"] = { delete: release },
): NestedObject {
  return { type: { ...structure, name, prefix, methods }, offset: first.at >> 3 };
}

const node = records.NodeRecord.fields;
const port = records.PortInfoRecord.fields;
const sm = records.SmInfoRecord.fields;
const sw = records.SwitchInfoRecord.fields;
const link = records.LinkRecord.fields;
const path = PathRecord.fields;
const lft = records.LinearForwardingTableRecord.fields;
const member = McMemberRecord.fields;
const inform = InformInfo.fields;
const service = ServiceRecord.fields;
const slvl = records.SlToVlTableRecord.fields;
const vlarb = records.VlArbitrationTableRecord.fields;
const pkey = records.PKeyTableRecord.fields;
const guid = records.GuidInfoRecord.fields;

function informTail(number: string, producer: string): Record<string, Member> {
  return {
    [number]: packed(inform.trapNumber),
    qpn_resp_time_val: packed(inform.qp, inform.responseTime),
    reserved2: packed(before(inform.producerType, 1)),
    [`${producer}_msb`]: high(inform.producerType),
    [`${producer}_lsb`]: low(inform.producerType),
  };
}

const proxyJoin = exact(member.proxyJoin);
const joining = writable(McMemberRecord);

/** OpenSM answers with the block number in host byte order. A multiple of 256, or 2,048 and up, is taken as swapped. */
const repairPKeyBlock: Repair = (found) => {
  const block = pkey.block.get(found);
  if (block % 256 === 0 || block >= 2048) pkey.block.set(found, (block & 0xff) << 8 | block >> 8);
};

/** In the order that gives the global objects the handles that they have in ibis. */
export const SA_CLASSES: readonly ObjectType[] = [
  record("sacNodeRec sacNodeQuery nr", records.NodeRecord, {
    lid: packed(node.lid),
    node_info: part("sacNodeInfo", "ni", NODE_INFO, node.baseVersion),
    node_desc: string(node.description),
  }),
  record("sacPortRec sacPortQuery pir", records.PortInfoRecord, {
    lid: packed(port.endPortLid),
    port_num: packed(port.port),
    port_info: part("sacPortInfo", "pi", PORT_INFO, port.mKey),
  }, { extras: { options: packed(port.options) } }),
  record("sacSmRec sacSmQuery smir", records.SmInfoRecord, {
    lid: packed(sm.lid),
    sm_info: part("sacSmInfo", "smi", SM_INFO, sm.guid),
  }),
  record("sacSwRec sacSwQuery swir", records.SwitchInfoRecord, {
    lid: packed(sw.lid),
    switch_info: part("sacSwInfo", "swi", SWITCH_INFO, sw.linearFdbCap),
  }),
  record("sacPathRec sacPathQuery path", PathRecord, {
    service_id: packed(path.serviceId),
    dgid: gid(path.dgid),
    sgid: gid(path.sgid),
    dlid: packed(path.dlid),
    slid: packed(path.slid),
    hop_flow_raw: packed(path.rawTraffic, path.hopLimit),
    tclass: packed(path.trafficClass),
    num_path: packed(path.reversible, path.numPaths),
    pkey: packed(path.pkey),
    qos_class_sl: packed(path.qosClass, path.sl),
    mtu: packed(path.mtuSelector, path.mtu),
    rate: packed(path.rateSelector, path.rate),
    pkt_life: packed(path.packetLifeSelector, path.packetLife),
    preference: packed(path.preference),
  }, { extras: { sl: exact(path.sl), qos_class: exact(path.qosClass) } }),
  record("sacLinkRec sacLinkQuery link", records.LinkRecord, {
    from_lid: packed(link.fromLid),
    from_port_num: packed(link.fromPort),
    to_port_num: packed(link.toPort),
    to_lid: packed(link.toLid),
  }),
  record("sacLFTRec sacLFTQuery lft", records.LinearForwardingTableRecord, {
    lid: packed(lft.lid),
    block_num: packed(lft.block),
    lft: table({
      count: lft.ports.bits / 8,
      stride: 8,
      columns: [{ at: lft.ports.at, bits: 8 }],
      row: ([exit], index) => `{${index} ${parseInt(exit, 16)}} `,
    }),
  }),
  record("sacMCMRec sacMCMQuery mcm", McMemberRecord, {
    mgid: gid(member.mgid),
    port_gid: gid(member.portGid),
    qkey: packed(member.qkey),
    mlid: packed(member.mlid),
    mtu: packed(member.mtuSelector, member.mtu),
    tclass: packed(member.trafficClass),
    pkey: packed(member.pkey),
    rate: packed(member.rateSelector, member.rate),
    pkt_life: packed(member.packetLifeSelector, member.packetLife),
    sl_flow_hop: packed(member.sl, member.hopLimit),
    scope_state: packed(member.scope, member.joinState),
  }, {
    methods: {
      get: joining.get,
      getTable: joining.getTable,
      set: joining.set,
      del: joining.delete,
      proxy_join_get: { usage: "", run: ({ bytes }) => proxyJoin.read(bytes) },
      proxy_join_set: {
        usage: "proxy_join",
        run: ({ bytes }, args) => proxyJoin.write(bytes, args.text("proxy_join"), "proxy_join"),
      },
      obj_delete: release,
    },
  }),
  record("sacClassPortInfo sacClassPortInfoQuery cpi", SaClassPortInfo, CLASS_PORT_INFO.members, {
    extras: CLASS_PORT_INFO.extras,
    methods: { get: query(SaClassPortInfo, MadMethod.Get, { masked: false }), delete: release },
  }),
  record("sacInformInfo sacInformInfoQuery info", InformInfo, {
    gid: gid(inform.gid),
    lid_range_begin: packed(inform.lidRangeBegin),
    lid_range_end: packed(inform.lidRangeEnd),
    reserved1: packed(after(inform.lidRangeEnd, 2)),
    is_generic: packed(inform.isGeneric),
    subscribe: packed(inform.subscribe),
    trap_type: packed(inform.type),
    g_or_v: unionPart("sacInformInfo_g_or_v", InformInfo.bytes, {
      generic: unionPart(
        "sacInformInfo_g_or_v_generic",
        InformInfo.bytes,
        informTail("trap_num", "node_type"),
      ),
      vend: unionPart("sacInformInfo_g_or_v_vend", InformInfo.bytes, informTail("dev_id", "vendor_id")),
    }),
  }, { methods: { set: query(InformInfo, MadMethod.Set, { masked: false }), delete: release } }),
  record("sacServiceRec sacServiceQuery svc", ServiceRecord, {
    service_id: packed(service.serviceId),
    service_gid: gid(service.gid),
    service_pkey: packed(service.pkey),
    resv: packed(after(service.pkey, 2)),
    service_lease: packed(service.lease),
    service_key: array(service.key),
    service_name: string(service.name),
    service_data8: array(service.data8),
    service_data16: array(service.data16, 16),
    service_data32: array(service.data32, 32),
    service_data64: array(service.data64, 64),
  }, { methods: writable(ServiceRecord) }),
  record("sacSlVlRec sacSLVlQuery slvr", records.SlToVlTableRecord, {
    lid: packed(slvl.lid),
    in_port_num: packed(slvl.inputPort),
    out_port_num: packed(slvl.outputPort),
    resv: packed(after(slvl.outputPort, 4)),
    slvl_tbl: part("sacSlVlTbl", "slvt", SL_TO_VL, slvl.lanes, {}),
  }),
  record("sacVlArbRec sacVlArbQuery vlarb", records.VlArbitrationTableRecord, {
    lid: packed(vlarb.lid),
    port_num: packed(vlarb.port),
    block_num: packed(vlarb.block),
    reserved: packed(after(vlarb.block, 4)),
    vl_arb_tbl: arbitration(vlarb, (digits) => digits.toUpperCase()),
  }),
  record("sacPKeyRec sacPKeyQuery pkr", records.PKeyTableRecord, {
    lid: packed(pkey.lid),
    block_num: packed(pkey.block),
    port_num: packed(pkey.port),
    reserved1: packed(after(pkey.port, 1)),
    reserved2: packed(before(pkey.pkeys, 2)),
    pkey_tbl: part("sacPKeyTbl", "pkt", PKEY_TABLE, pkey.pkeys, {}),
  }, { methods: readable(records.PKeyTableRecord, repairPKeyBlock) }),
  record("sacGuidRec sacGuidQuery gr", records.GuidInfoRecord, {
    lid: packed(guid.lid),
    block_num: packed(guid.block),
    resv: packed(after(guid.block, 1)),
    reserved: packed(before(guid.guids, 4)),
    guid_info: part("sacGuidInfo", "gi", GUID_INFO, guid.guids),
  }, { methods: writable(records.GuidInfoRecord) }),
];
