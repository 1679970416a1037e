/** The members of the structures that more than one class of ibis carries. */
import { ClassPortInfo } from "../../mad/attributes/class_port_info.ts";
import { NodeInfo, SmInfo, SwitchInfo } from "../../mad/attributes/node.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { GuidInfo, PKeyTable, SlToVlTable } from "../../mad/attributes/tables.ts";
import { array, before, type BitSpan, exact, gid, type Member, packed, table } from "./members.ts";
import type { ObjectType } from "./objects.ts";

export type IbisStructure = Pick<ObjectType, "bytes" | "members" | "extras">;

const node = NodeInfo.fields;
const port = PortInfo.fields;
const sw = SwitchInfo.fields;
const sm = SmInfo.fields;
const agent = ClassPortInfo.fields;

export const NODE_INFO: IbisStructure = {
  bytes: NodeInfo.bytes,
  members: {
    base_version: packed(node.baseVersion),
    class_version: packed(node.classVersion),
    node_type: packed(node.nodeType),
    num_ports: packed(node.numPorts),
    sys_guid: packed(node.systemGuid),
    node_guid: packed(node.nodeGuid),
    port_guid: packed(node.portGuid),
    partition_cap: packed(node.partitionCap),
    device_id: packed(node.deviceId),
    revision: packed(node.revision),
    port_num_vendor_id: packed(node.localPort, node.vendorId),
  },
};

export const PORT_INFO: IbisStructure = {
  bytes: PortInfo.bytes,
  members: {
    m_key: packed(port.mKey),
    subnet_prefix: packed(port.gidPrefix),
    base_lid: packed(port.lid),
    master_sm_base_lid: packed(port.smLid),
    capability_mask: packed(port.capabilityMask),
    diag_code: packed(port.diagCode),
    m_key_lease_period: packed(port.mKeyLeasePeriod),
    local_port_num: packed(port.localPort),
    link_width_enabled: packed(port.widthEnabled),
    link_width_supported: packed(port.widthSupported),
    link_width_active: packed(port.widthActive),
    state_info1: packed(port.speedSupported, port.state),
    state_info2: packed(port.physicalState, port.downDefaultState),
    mkey_lmc: packed(port.mKeyProtectBits, port.lmc),
    link_speed: packed(port.speedActive, port.speedEnabled),
    mtu_smsl: packed(port.neighborMtu, port.smSl),
    vl_cap: packed(port.vlCap, port.initType),
    vl_high_limit: packed(port.vlHighLimit),
    vl_arb_high_cap: packed(port.vlArbHighCap),
    vl_arb_low_cap: packed(port.vlArbLowCap),
    mtu_cap: packed(port.initReply, port.mtuCap),
    vl_stall_life: packed(port.vlStallCount, port.hoqLife),
    vl_enforce: packed(port.operationalVls, port.filterRawOutbound),
    m_key_violations: packed(port.mKeyViolations),
    p_key_violations: packed(port.pKeyViolations),
    q_key_violations: packed(port.qKeyViolations),
    guid_cap: packed(port.guidCap),
    subnet_timeout: packed(port.clientReregister, port.subnetTimeout),
    resp_time_value: packed(port.responseTime),
    error_threshold: packed(port.localPhysicalErrors, port.overrunErrors),
  },
  extras: {
    max_credit_hint: packed(port.maxCreditHint),
    link_speed_ext2: packed(port.extendedSpeed2Active, port.extendedSpeed2Enabled),
    link_rt_latency: packed(port.roundTripLatency),
    capability_mask2: packed(port.capabilityMask2),
    link_speed_ext: packed(port.extendedSpeedActive, port.extendedSpeedSupported),
    link_speed_ext_enabled: packed(port.extendedSpeedEnabled),
  },
};

export const SWITCH_INFO: IbisStructure = {
  bytes: SwitchInfo.bytes,
  members: {
    lin_cap: packed(sw.linearFdbCap),
    rand_cap: packed(sw.randomFdbCap),
    mcast_cap: packed(sw.multicastFdbCap),
    lin_top: packed(sw.linearFdbTop),
    def_port: packed(sw.defaultPort),
    def_mcast_pri_port: packed(sw.defaultMulticastPrimaryPort),
    def_mcast_not_port: packed(sw.defaultMulticastNotPrimaryPort),
    life_state: packed(sw.lifeTime, sw.optimizedSlToVl),
    lids_per_port: packed(sw.lidsPerPort),
    enforce_cap: packed(sw.partitionEnforcementCap),
    flags: packed(sw.inboundEnforcementCap, sw.enhancedPort0),
  },
  extras: { mcast_top: packed(sw.multicastFdbTop) },
};

export const SM_INFO: IbisStructure = {
  bytes: SmInfo.bytes,
  members: {
    guid: packed(sm.guid),
    sm_key: packed(sm.smKey),
    act_count: packed(sm.activityCount),
    pri_state: packed(sm.priority, sm.state),
  },
};

export const GUID_INFO: IbisStructure = {
  bytes: GuidInfo.bytes,
  members: { guid: array(GuidInfo.fields.guids, 64) },
};
export const PKEY_TABLE: IbisStructure = {
  bytes: PKeyTable.bytes,
  members: { pkey_entry: array(PKeyTable.fields.pkeys, 16) },
};
export const SL_TO_VL: IbisStructure = {
  bytes: SlToVlTable.bytes,
  members: { raw_vl_by_sl: array(SlToVlTable.fields.lanes) },
};

export const CLASS_PORT_INFO: IbisStructure = {
  bytes: ClassPortInfo.bytes,
  members: {
    base_ver: packed(agent.baseVersion),
    class_ver: packed(agent.classVersion),
    cap_mask: packed(agent.capabilityMask),
    cap_mask2_resp_time: packed(agent.capabilityMask2, agent.responseTime),
    redir_gid: gid(agent.redirectGid),
    redir_tc_sl_fl: packed(agent.redirectTrafficClass, agent.redirectFlowLabel),
    redir_lid: packed(agent.redirectLid),
    redir_pkey: packed(agent.redirectPKey),
    redir_qp: packed(before(agent.redirectQp, 1), agent.redirectQp),
    redir_qkey: packed(agent.redirectQKey),
    trap_gid: gid(agent.trapGid),
    trap_tc_sl_fl: packed(agent.trapTrafficClass, agent.trapFlowLabel),
    trap_lid: packed(agent.trapLid),
    trap_pkey: packed(agent.trapPKey),
    trap_hop_qp: packed(agent.trapHopLimit, agent.trapQp),
    trap_qkey: packed(agent.trapQKey),
  },
  extras: { resp_time_val: exact(agent.responseTime), cap_mask2: exact(agent.capabilityMask2) },
};

/** `{LANE WEIGHT} ...`. The SA's record spells its digits in upper case. */
export function arbitration(
  { lanes, weights }: { lanes: BitSpan; weights: BitSpan },
  spell = (digits: string): string => digits,
): Member {
  return table({
    count: 32,
    stride: 16,
    columns: [{ at: lanes.at, bits: 4 }, { at: weights.at, bits: 8 }],
    row: ([lane, weight]) => `{0x${spell(lane)} 0x${spell(weight)}} `,
  });
}
