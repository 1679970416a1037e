/**
 * `cc...Mad`: the attributes of congestion control.
 *
 * ibis's structures differ from the tables in three places, and scripts depend on its text. Its `cong_info` is only
 * the upper byte of that field. Its block of port settings has 32 entries, where the MAD has room for 48. Its
 * adapter log event has no local LID, so `remote_lid` is the table's local LID, and `resv1` its remote one.
 */
import * as cc from "../../mad/attributes/congestion.ts";
import { SaNotice } from "../../mad/attributes/notice.ts";
import { type AttributeSpec, embedded, type Fields } from "../../mad/wire/layout.ts";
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
  table,
  wholeBytes,
} from "./members.ts";
import type { ObjectType } from "./objects.ts";
import { CLASS_PORT_INFO } from "./structures.ts";
import { type Selector, type TransferName, transfers } from "./transfer.ts";

const READ: readonly TransferName[] = ["getByLid"];
const READ_WRITE: readonly TransferName[] = ["getByLid", "setByLid"];
const PORTS_PER_BLOCK = 32;

function ccClass(
  name: string,
  attribute: AttributeSpec,
  methods: readonly TransferName[],
  members: ObjectType["members"],
  selector?: Selector,
): ObjectType {
  const { bytes } = attribute;
  return { name, global: `${name}Mad`, bytes, members, methods: transfers(attribute, methods, selector) };
}

function byteSelector(usage: string): Selector {
  return { usage, modifier: (args) => args.number(usage, 8) };
}

/** ibis's name for the entries of an array, and its members, whose offsets count from the start of an entry. */
interface EntryType {
  readonly name: string;
  readonly entries: cc.Entries<Fields>;
  readonly spans: Readonly<Record<string, BitSpan>>;
}

function entryType<F extends Fields>(
  name: string,
  entries: cc.Entries<F>,
  spansOf: (fields: F) => EntryType["spans"],
): EntryType {
  return { name, entries, spans: spansOf(entries.layout.fields) };
}

const SWITCH_EVENT = entryType("ib_cong_log_event_sw_t", cc.SWITCH_LOG_EVENTS, (event) => ({
  slid: event.slid,
  dlid: event.dlid,
  sl: wholeBytes(event.sl, after(event.sl, 3)),
  time_stamp: event.timestamp,
}));
const ADAPTER_EVENT = entryType("ib_cong_log_event_ca_t", cc.ADAPTER_LOG_EVENTS, (event) => ({
  local_qp_resv0: wholeBytes(event.localQp, event.serviceType),
  remote_qp_sl_service_type: wholeBytes(event.remoteQp, after(event.remoteQp, 1)),
  remote_lid: event.localLid,
  resv1: event.remoteLid,
  time_stamp: event.timestamp,
}));
const PORT_SETTING = entryType("ib_sw_port_cong_setting_element_t", cc.PORT_SETTINGS, (setting) => ({
  valid_ctrl_type_res_threshold: wholeBytes(setting.valid, setting.threshold),
  packet_size: setting.packetSize,
  cong_param: setting.markingRate,
}));
const SL_SETTING = entryType("ib_ca_cong_entry_t", cc.SL_SETTINGS, (setting) => ({
  ccti_timer: setting.timer,
  ccti_increase: setting.increase,
  trigger_threshold: setting.triggerThreshold,
  ccti_min: setting.min,
  resv0: after(setting.min, 1),
  resv1: after(after(setting.min, 1), 2),
}));
const TABLE_ENTRY = entryType("ib_cc_tbl_entry_t", cc.TABLE_ENTRIES, (entry) => ({
  shift_multiplier: wholeBytes(entry.shift, entry.multiplier),
}));

/** ibis has commands for these, though nothing gives a script a handle to one. */
export const CC_ENTRY_CLASSES: readonly ObjectType[] = [
  SWITCH_EVENT,
  ADAPTER_EVENT,
  PORT_SETTING,
  SL_SETTING,
  TABLE_ENTRY,
].map(({ name, entries, spans }) => ({
  name,
  bytes: entries.layout.bytes,
  members: Object.fromEntries(Object.entries(spans).map(([member, span]) => [member, exact(span)])),
}));

/** Where an array's rows and columns lie. ibis leaves the `resv` members out of its text. */
function gridOf(
  { entries, spans }: EntryType,
): { count: number; stride: number; columns: BitSpan[]; names: string[] } {
  const names = Object.keys(spans).filter((name) => !name.startsWith("resv"));
  const columns = names.map((name) => ({ at: 8 * entries.start + spans[name].at, bits: spans[name].bits }));
  return { count: entries.count, stride: 8 * entries.layout.bytes, columns, names };
}

function twoDigits(index: number): string {
  return String(index).padStart(2, "0");
}

/** `-NAME`, then a line for each entry: `{#00: -slid 0x0001 ...}`. */
function entryList(name: string, label: string, type: EntryType, count = type.entries.count): Member {
  const grid = gridOf(type);
  return table({
    ...grid,
    count,
    head: `-${name}\n `,
    row(cells, index): string {
      const pairs = cells.map((cell, column) => ` -${grid.names[column]} 0x${cell}`);
      return ` {${label}${twoDigits(index)}:${pairs.join("")}}\n `;
    },
  });
}

const notice = SaNotice.fields;
const badKey = embedded(cc.BadCongestionKeyDetails.fields, { at: notice.details.at, component: 0 });
const info = cc.CongestionInfo.fields;
const keyInfo = cc.CongestionKeyInfo.fields;
const log = cc.CongestionLog.fields;
const switchLog = cc.SwitchLog.fields;
const adapterLog = cc.AdapterLog.fields;
const sw = cc.SwitchCongestionSetting.fields;
const adapter = cc.CaCongestionSetting.fields;

const PORT_BLOCK = {
  ...cc.SwitchPortCongestionSetting,
  bytes: PORTS_PER_BLOCK * cc.PORT_SETTINGS.layout.bytes,
};

export const CC_CLASSES: readonly ObjectType[] = [
  {
    ...ccClass("ccClassPortInfo", cc.CongestionClassPortInfo, READ_WRITE, CLASS_PORT_INFO.members),
    extras: CLASS_PORT_INFO.extras,
  },
  ccClass("ccNotice", { ...SaNotice, class: cc.CONGESTION_CONTROL }, ["trapByLid"], {
    generic_type: packed(notice.isGeneric, notice.type),
    generic__prod_type_msb: high(notice.producerType),
    generic__prod_type_lsb: low(notice.producerType),
    generic__trap_num: packed(notice.trapNumber),
    issuer_lid: packed(notice.issuerLid),
    toggle_count: packed(notice.toggle, notice.count),
    ntc0__source_lid: packed(badKey.sourceLid),
    ntc0__method: packed(badKey.method),
    ntc0__resv0: packed(after(badKey.method, 1)),
    ntc0__attr_id: packed(badKey.attributeId),
    ntc0__resv1: packed(after(badKey.attributeId, 2)),
    ntc0__attr_mod: packed(badKey.modifier),
    ntc0__qp: packed(badKey.qp),
    ntc0__cc_key: packed(badKey.key),
    ntc0__source_gid: gid(badKey.sourceGid),
    ntc0__padding: array(after(badKey.sourceGid, 14)),
    issuer_gid: gid(notice.issuerGid),
  }),
  ccClass("ccCongestionInfo", cc.CongestionInfo, READ, {
    cong_info: high(info.info),
    resv: packed(before(info.controlTableCap, 1)),
    ctrl_table_cap: packed(info.controlTableCap),
  }),
  ccClass("ccCongestionKeyInfo", cc.CongestionKeyInfo, READ_WRITE, {
    cc_key: packed(keyInfo.key),
    protect_bit: packed(keyInfo.protectBit, after(keyInfo.protectBit, 1)),
    lease_period: packed(keyInfo.leasePeriod),
    violations: packed(keyInfo.violations),
  }),
  ccClass("ccSWCongestionLog", cc.CongestionLog, READ, {
    log_type: packed(log.logType),
    cong_flags: packed(log.flags),
    event_counter: packed(switchLog.eventCounter),
    time_stamp: packed(switchLog.currentTimestamp),
    port_map: array(switchLog.portMap),
    entry_list: entryList("entry_list", "#", SWITCH_EVENT),
  }),
  ccClass("ccCACongestionLog", cc.CongestionLog, READ, {
    log_type: packed(log.logType),
    cong_flags: packed(log.flags),
    event_counter: packed(adapterLog.eventCounter),
    event_map: packed(adapterLog.eventMap),
    resv: packed(after(adapterLog.eventMap, 2)),
    time_stamp: packed(adapterLog.currentTimestamp),
    log_event: entryList("log_event", "#", ADAPTER_EVENT),
  }),
  ccClass("ccSWCongestionSetting", cc.SwitchCongestionSetting, READ_WRITE, {
    control_map: packed(sw.controlMap),
    victim_mask: array(sw.victimMask),
    credit_mask: array(sw.creditMask),
    threshold_resv: packed(sw.threshold),
    packet_size: packed(sw.packetSize),
    cs_threshold_resv: packed(sw.creditStarvationThreshold, after(sw.creditStarvationThreshold, 1)),
    cs_return_delay: packed(sw.creditStarvationReturnDelay),
    marking_rate: packed(sw.markingRate),
  }),
  ccClass("ccSWPortCongestionSetting", PORT_BLOCK, READ_WRITE, {
    block: entryList("block", "#", PORT_SETTING, PORTS_PER_BLOCK),
  }, byteSelector("block")),
  ccClass("ccCACongestionSetting", cc.CaCongestionSetting, READ_WRITE, {
    port_control: packed(adapter.portControl),
    control_map: packed(adapter.controlMap),
    entry_list: entryList("entry_list", "SL", SL_SETTING),
  }),
  ccClass("ccTable", cc.CongestionControlTable, READ_WRITE, {
    ccti_limit: packed(cc.CongestionControlTable.fields.limit),
    resv: packed(after(cc.CongestionControlTable.fields.limit, 2)),
    entry_list: table({
      ...gridOf(TABLE_ENTRY),
      head: "-entry_list { ",
      row: ([cell], index) => `{#${twoDigits(index)}: 0x${cell}} `,
      tail: "} ",
    }),
  }, byteSelector("sn")),
  ccClass("ccTimeStamp", cc.CongestionTimestamp, READ, {
    value: packed(cc.CongestionTimestamp.fields.timestamp),
  }),
];
