/** The congestion control class (IBA annex A10). */
import type { ManagementClass } from "../wire/classes.ts";
import { gid, octets, uint, uint64 } from "../wire/field.ts";
import { type Attribute, attribute, type Fields, Layout } from "../wire/layout.ts";
import { classPortInfoOf } from "./class_port_info.ts";

export const CONGESTION_CONTROL: ManagementClass = {
  name: "CC",
  id: 0x21,
  version: 2,
  dataOffset: 64,
  key: { name: "congestionKey", offset: 24 },
};

/** CongestionLog starts straight after the key, 32 bytes before the other attributes do. */
const LOG_CLASS: ManagementClass = { ...CONGESTION_CONTROL, dataOffset: 32 };

function congestion<F extends Fields>(name: string, id: number, bytes: number, fields: F): Attribute<F> {
  return attribute({ name, class: CONGESTION_CONTROL, id, bytes }, fields);
}

/** An array of structures within an attribute's data. */
export class Entries<F extends Fields> {
  constructor(readonly layout: Layout<F>, readonly start: number, readonly count: number) {}

  /** A view, through which the entry can be changed. */
  at(data: Uint8Array, index: number): Uint8Array {
    const from = this.start + index * this.layout.bytes;
    return data.subarray(from, from + this.layout.bytes);
  }

  all(data: Uint8Array): Uint8Array[] {
    return Array.from({ length: this.count }, (_, index) => this.at(data, index));
  }
}

export const CongestionClassPortInfo = classPortInfoOf(CONGESTION_CONTROL);

/** The details of the class's trap 0: a request had a bad CC_Key. */
export const BadCongestionKeyDetails = new Layout("BadCongestionKeyDetails", 54, {
  sourceLid: uint({ at: 0, bits: 16, label: "SourceLID" }),
  method: uint({ at: 16, bits: 8, label: "Method", format: "hex" }),
  attributeId: uint({ at: 32, bits: 16, label: "AttributeID", format: "hex" }),
  modifier: uint({ at: 64, bits: 32, label: "AttributeModifier", format: "hex" }),
  qp: uint({ at: 96, bits: 32, label: "QP", format: "hex" }),
  key: uint64({ at: 128, label: "CC_Key", secret: true }),
  sourceGid: gid({ at: 192, label: "SourceGID" }),
});

export const CongestionInfo = congestion("CongestionInfo", 0x11, 4, {
  info: uint({ at: 0, bits: 16, label: "CongestionInfo", format: "hex" }),
  controlTableCap: uint({ at: 16, bits: 8, label: "ControlTableCap" }),
});

export const CongestionKeyInfo = congestion("CongestionKeyInfo", 0x12, 16, {
  key: uint64({ at: 0, label: "CC_Key", secret: true }),
  protectBit: uint({ at: 64, bits: 1, label: "CC_KeyProtectBit" }),
  leasePeriod: uint({ at: 80, bits: 16, label: "CC_KeyLeasePeriod" }),
  violations: uint({ at: 96, bits: 16, label: "CC_KeyViolations" }),
});

export const LogType = { Switch: 1, Adapter: 2 } as const;

/** What follows these fields depends on the {@link LogType}. */
export const CongestionLog = attribute({ name: "CongestionLog", class: LOG_CLASS, id: 0x13, bytes: 220 }, {
  logType: uint({ at: 0, bits: 8, label: "LogType" }),
  flags: uint({ at: 8, bits: 8, label: "CongestionFlags", format: "hex" }),
});

export const SwitchLog = new Layout("CongestionLog", 40, {
  eventCounter: uint({ at: 16, bits: 16, label: "LogEventsCounter" }),
  currentTimestamp: uint({ at: 32, bits: 32, label: "CurrentTimeStamp" }),
  portMap: octets({ at: 64, bytes: 32, label: "PortMap" }),
});

const SwitchLogEvent = new Layout("CongestionLogEvent", 12, {
  slid: uint({ at: 0, bits: 16, label: "SLID" }),
  dlid: uint({ at: 16, bits: 16, label: "DLID" }),
  sl: uint({ at: 32, bits: 4, label: "SL" }),
  timestamp: uint({ at: 64, bits: 32, label: "Timestamp" }),
});
export const SWITCH_LOG_EVENTS = new Entries(SwitchLogEvent, SwitchLog.bytes, 15);

export const AdapterLog = new Layout("CongestionLog", 12, {
  eventCounter: uint({ at: 16, bits: 16, label: "ThresholdEventCounter" }),
  eventMap: uint({ at: 32, bits: 16, label: "ThresholdCongestionEventMap", format: "hex" }),
  currentTimestamp: uint({ at: 64, bits: 32, label: "CurrentTimeStamp" }),
});

const AdapterLogEvent = new Layout("CongestionLogEvent", 16, {
  localQp: uint({ at: 0, bits: 24, label: "Local_QP_CN_Entry" }),
  sl: uint({ at: 24, bits: 4, label: "SL_CN_Entry" }),
  serviceType: uint({ at: 28, bits: 4, label: "Service_Type_CN_Entry", format: "hex" }),
  remoteQp: uint({ at: 32, bits: 24, label: "Remote_QP_Number_CN_Entry" }),
  localLid: uint({ at: 64, bits: 16, label: "Local_LID_CN" }),
  remoteLid: uint({ at: 80, bits: 16, label: "Remote_LID_CN_Entry" }),
  timestamp: uint({ at: 96, bits: 32, label: "Timestamp_CN_Entry" }),
});
export const ADAPTER_LOG_EVENTS = new Entries(AdapterLogEvent, AdapterLog.bytes, 13);

export const SwitchCongestionSetting = congestion("SwitchCongestionSetting", 0x14, 76, {
  controlMap: uint({ at: 0, bits: 32, label: "Control_Map", format: "hex" }),
  victimMask: octets({ at: 32, bytes: 32, label: "Victim_Mask" }),
  creditMask: octets({ at: 288, bytes: 32, label: "Credit_Mask" }),
  threshold: uint({ at: 544, bits: 4, label: "Threshold", format: "hex" }),
  packetSize: uint({ at: 552, bits: 8, label: "Packet_Size" }),
  creditStarvationThreshold: uint({ at: 560, bits: 4, label: "CS_Threshold", format: "hex" }),
  creditStarvationReturnDelay: uint({ at: 576, bits: 16, label: "CS_ReturnDelay", format: "hex" }),
  markingRate: uint({ at: 592, bits: 16, label: "Marking_Rate" }),
});

/** One block of {@link PORT_SETTINGS}. The modifier is the block. */
export const SwitchPortCongestionSetting = congestion("SwitchPortCongestionSetting", 0x15, 192, {});

const PortSetting = new Layout("SwitchPortCongestionSettingElement", 4, {
  valid: uint({ at: 0, bits: 1, label: "Valid" }),
  controlType: uint({ at: 1, bits: 1, label: "Control_Type" }),
  threshold: uint({ at: 4, bits: 4, label: "Threshold", format: "hex" }),
  packetSize: uint({ at: 8, bits: 8, label: "Packet_Size" }),
  markingRate: uint({ at: 16, bits: 16, label: "Cong_Parm_Marking_Rate" }),
});
export const PORT_SETTINGS = new Entries(PortSetting, 0, 48);

/** {@link SL_SETTINGS} follow. */
export const CaCongestionSetting = congestion("CACongestionSetting", 0x16, 132, {
  portControl: uint({ at: 0, bits: 16, label: "Port_Control", format: "hex" }),
  controlMap: uint({ at: 16, bits: 16, label: "Control_Map", format: "hex" }),
});

const SlSetting = new Layout("CACongestionEntry", 8, {
  timer: uint({ at: 0, bits: 16, label: "CCTI_Timer" }),
  increase: uint({ at: 16, bits: 8, label: "CCTI_Increase" }),
  triggerThreshold: uint({ at: 24, bits: 8, label: "Trigger_Threshold" }),
  min: uint({ at: 32, bits: 8, label: "CCTI_Min" }),
});
export const SL_SETTINGS = new Entries(SlSetting, 4, 16);

/** One block of {@link TABLE_ENTRIES} follows. The modifier is the block. */
export const CongestionControlTable = congestion("CongestionControlTable", 0x17, 132, {
  limit: uint({ at: 0, bits: 16, label: "CCTI_Limit" }),
});

const TableEntry = new Layout("CongestionControlTableEntry", 2, {
  shift: uint({ at: 0, bits: 2, label: "CCT_Shift" }),
  multiplier: uint({ at: 2, bits: 14, label: "CCT_Multiplier" }),
});
export const TABLE_ENTRIES = new Entries(TableEntry, 4, 64);

export const CongestionTimestamp = congestion("Timestamp", 0x18, 4, {
  timestamp: uint({ at: 0, bits: 32, label: "Timestamp" }),
});
