/** `cc...Mad`: congestion control (IBA annex A10). Nothing else in ibtool speaks it, so its layouts are here. */
import type { ManagementClass } from "../../mad/wire/classes.ts";
import { array, bytesAt, exact, gid, type Member, type Span, table } from "./members.ts";
import type { ObjectType } from "./objects.ts";
import { CLASS_PORT_INFO, type Structure } from "./structures.ts";
import { type Selector, type TransferName, transfers } from "./transfer.ts";

const CONGESTION: ManagementClass = {
  name: "CongestionControl",
  id: 0x21,
  version: 2,
  dataOffset: 64,
  key: { name: "congestionKey", offset: 24 },
};
/** A log starts straight after the key. */
const CONGESTION_LOG: ManagementClass = { ...CONGESTION, dataOffset: 32 };

/** A member's size in bytes, if it is a number; otherwise its size and its kind. */
type Slot = number | readonly [bytes: number, kind: (span: Span) => Member];

/** Members that follow one another with no gaps. */
function structure(slots: Record<string, Slot>): Structure {
  let bytes = 0;
  const members = Object.entries(slots).map(([name, slot]) => {
    const [size, kind] = typeof slot === "number" ? [slot, exact] : slot;
    return [name, kind(bytesAt((bytes += size) - size, size))];
  });
  return { bytes, members: Object.fromEntries(members) };
}

/** A table of entries, whose `resv` members are not shown. */
function entries(name: string, count: number, label: string, sizes: Record<string, number>): Slot {
  const { bytes } = structure(sizes);
  const shown = Object.keys(sizes).filter((column) => !column.startsWith("resv"));
  const offsetOf = (column: string): number =>
    Object.values(sizes).slice(0, Object.keys(sizes).indexOf(column)).reduce((sum, size) => sum + size, 0);
  return [count * bytes, ({ at }) =>
    table({
      count,
      stride: 8 * bytes,
      columns: shown.map((column) => bytesAt(at / 8 + offsetOf(column), sizes[column])),
      head: `-${name}\n `,
      row: (cells, index) =>
        ` {${label}${twoDigits(index)}:${
          shown.map((column, at) => ` -${column} 0x${cells[at]}`).join("")
        }}\n `,
    })];
}

function twoDigits(index: number): string {
  return String(index).padStart(2, "0");
}

function ccClass(
  name: string,
  id: number,
  layout: Structure,
  names: readonly TransferName[],
  selector?: Selector,
): ObjectType {
  const attribute = {
    name: name.slice(2),
    class: name.endsWith("Log") ? CONGESTION_LOG : CONGESTION,
    id,
    bytes: layout.bytes,
  };
  return { ...layout, name, global: `${name}Mad`, methods: transfers(attribute, names, selector) };
}

function byteSelector(usage: string): Selector {
  return { usage, modifier: (args) => args.number(usage, 8) };
}

const READ: readonly TransferName[] = ["getByLid"];
const READ_WRITE: readonly TransferName[] = ["getByLid", "setByLid"];

const ENTRIES = {
  ib_cong_log_event_sw_t: { slid: 2, dlid: 2, sl: 4, time_stamp: 4 },
  ib_cong_log_event_ca_t: {
    local_qp_resv0: 4,
    remote_qp_sl_service_type: 4,
    remote_lid: 2,
    resv1: 2,
    time_stamp: 4,
  },
  ib_sw_port_cong_setting_element_t: { valid_ctrl_type_res_threshold: 1, packet_size: 1, cong_param: 2 },
  ib_ca_cong_entry_t: {
    ccti_timer: 2,
    ccti_increase: 1,
    trigger_threshold: 1,
    ccti_min: 1,
    resv0: 1,
    resv1: 2,
  },
  ib_cc_tbl_entry_t: { shift_multiplier: 2 },
};

/** ibis has commands for these, though nothing gives a script a handle to one. */
export const CC_ENTRY_CLASSES: readonly ObjectType[] = Object.entries(ENTRIES).map(([name, sizes]) => ({
  name,
  ...structure(sizes),
}));

export const CC_CLASSES: readonly ObjectType[] = [
  ccClass("ccClassPortInfo", 0x01, CLASS_PORT_INFO, READ_WRITE),
  ccClass(
    "ccNotice",
    0x02,
    structure({
      generic_type: 1,
      generic__prod_type_msb: 1,
      generic__prod_type_lsb: 2,
      generic__trap_num: 2,
      issuer_lid: 2,
      toggle_count: 2,
      ntc0__source_lid: 2,
      ntc0__method: 1,
      ntc0__resv0: 1,
      ntc0__attr_id: 2,
      ntc0__resv1: 2,
      ntc0__attr_mod: 4,
      ntc0__qp: 4,
      ntc0__cc_key: [8, key],
      ntc0__source_gid: [16, gid],
      ntc0__padding: [14, array],
      issuer_gid: [16, gid],
    }),
    ["trapByLid"],
  ),
  ccClass("ccCongestionInfo", 0x11, structure({ cong_info: 1, resv: 1, ctrl_table_cap: 1 }), READ),
  ccClass(
    "ccCongestionKeyInfo",
    0x12,
    structure({ cc_key: [8, key], protect_bit: 2, lease_period: 2, violations: 2 }),
    READ_WRITE,
  ),
  ccClass(
    "ccSWCongestionLog",
    0x13,
    structure({
      log_type: 1,
      cong_flags: 1,
      event_counter: 2,
      time_stamp: 4,
      port_map: [32, array],
      entry_list: entries("entry_list", 15, "#", ENTRIES.ib_cong_log_event_sw_t),
    }),
    READ,
  ),
  ccClass(
    "ccCACongestionLog",
    0x13,
    structure({
      log_type: 1,
      cong_flags: 1,
      event_counter: 2,
      event_map: 2,
      resv: 2,
      time_stamp: 4,
      log_event: entries("log_event", 13, "#", ENTRIES.ib_cong_log_event_ca_t),
    }),
    READ,
  ),
  ccClass(
    "ccSWCongestionSetting",
    0x14,
    structure({
      control_map: 4,
      victim_mask: [32, array],
      credit_mask: [32, array],
      threshold_resv: 1,
      packet_size: 1,
      cs_threshold_resv: 2,
      cs_return_delay: 2,
      marking_rate: 2,
    }),
    READ_WRITE,
  ),
  ccClass(
    "ccSWPortCongestionSetting",
    0x15,
    structure({ block: entries("block", 32, "#", ENTRIES.ib_sw_port_cong_setting_element_t) }),
    READ_WRITE,
    byteSelector("block"),
  ),
  ccClass(
    "ccCACongestionSetting",
    0x16,
    structure({
      port_control: 2,
      control_map: 2,
      entry_list: entries("entry_list", 16, "SL", ENTRIES.ib_ca_cong_entry_t),
    }),
    READ_WRITE,
  ),
  ccClass(
    "ccTable",
    0x17,
    structure({ ccti_limit: 2, resv: 2, entry_list: [128, controlTable] }),
    READ_WRITE,
    byteSelector("sn"),
  ),
  ccClass("ccTimeStamp", 0x18, structure({ value: 4 }), READ),
];

function key(span: Span): Member {
  return exact({ ...span, secret: true });
}

function controlTable({ at, bits }: Span): Member {
  return table({
    count: bits / 16,
    stride: 16,
    columns: [{ at, bits: 16 }],
    head: "-entry_list { ",
    row: ([cell], index) => `{#${twoDigits(index)}: 0x${cell}} `,
    tail: "} ",
  });
}
