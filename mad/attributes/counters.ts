import { PERFORMANCE } from "../wire/classes.ts";
import { uint, uint64 } from "../wire/field.ts";
import { attribute, type ValueOf } from "../wire/layout.ts";
import { classPortInfoOf } from "./class_port_info.ts";

export const PerformanceClassPortInfo = classPortInfoOf(PERFORMANCE);

/** Bits of its `capabilityMask`: what the agent can report. */
export const PerformanceCapability = {
  AllPortSelect: 0x100,
  ExtendedWidth: 0x200,
  /** PortCountersExtended without the unicast and multicast packet counts. */
  ExtendedWidthNoIetf: 0x400,
  XmitWait: 0x1000,
  /** PortExtendedSpeedsCounters has a layout for Reed-Solomon FEC. */
  RsFecCounters: 0x4000,
  Qp1Dropped: 0x8000,
} as const;

/** Bits of its `capabilityMask2`. */
export const PerformanceCapability2 = {
  /** PortCountersExtended holds the error counters too. */
  AdditionalExtendedCounters: 0x2,
} as const;

/** The `portSelect` that sums a node's ports. */
export const ALL_PORTS = 0xff;

/** IBA 16.1.3.5. Counters stop at all ones. Data counts are in units of four bytes. */
export const PortCounters = attribute({ name: "PortCounters", class: PERFORMANCE, id: 0x12, bytes: 44 }, {
  portSelect: uint({ at: 8, bits: 8, label: "PortSelect" }),
  counterSelect: uint({ at: 16, bits: 16, label: "CounterSelect", format: "hex" }),
  symbolErrors: uint({ at: 32, bits: 16, label: "SymbolErrorCounter" }),
  linkErrorRecoveries: uint({ at: 48, bits: 8, label: "LinkErrorRecoveryCounter" }),
  linkDowned: uint({ at: 56, bits: 8, label: "LinkDownedCounter" }),
  rcvErrors: uint({ at: 64, bits: 16, label: "PortRcvErrors" }),
  rcvRemotePhysicalErrors: uint({ at: 80, bits: 16, label: "PortRcvRemotePhysicalErrors" }),
  rcvSwitchRelayErrors: uint({ at: 96, bits: 16, label: "PortRcvSwitchRelayErrors" }),
  xmitDiscards: uint({ at: 112, bits: 16, label: "PortXmitDiscards" }),
  xmitConstraintErrors: uint({ at: 128, bits: 8, label: "PortXmitConstraintErrors" }),
  rcvConstraintErrors: uint({ at: 136, bits: 8, label: "PortRcvConstraintErrors" }),
  counterSelect2: uint({ at: 144, bits: 8, label: "CounterSelect2", format: "hex" }),
  localLinkIntegrityErrors: uint({ at: 152, bits: 4, label: "LocalLinkIntegrityErrors" }),
  excessiveBufferOverruns: uint({ at: 156, bits: 4, label: "ExcessiveBufferOverrunErrors" }),
  qp1Dropped: uint({ at: 160, bits: 16, label: "QP1Dropped" }),
  vl15Dropped: uint({ at: 176, bits: 16, label: "VL15Dropped" }),
  xmitData: uint({ at: 192, bits: 32, label: "PortXmitData" }),
  rcvData: uint({ at: 224, bits: 32, label: "PortRcvData" }),
  xmitPackets: uint({ at: 256, bits: 32, label: "PortXmitPkts" }),
  rcvPackets: uint({ at: 288, bits: 32, label: "PortRcvPkts" }),
  xmitWait: uint({ at: 320, bits: 32, label: "PortXmitWait" }),
});
export type PortCounters = ValueOf<typeof PortCounters>;

/** IBA 16.1.4.11. Which counters mean anything depends on the capability masks. */
export const PortCountersExtended = attribute({
  name: "PortCountersExtended",
  class: PERFORMANCE,
  id: 0x1d,
  bytes: 184,
}, {
  portSelect: uint({ at: 8, bits: 8, label: "PortSelect" }),
  counterSelect: uint({ at: 16, bits: 16, label: "CounterSelect", format: "hex" }),
  xmitData: uint64({ at: 64, label: "PortXmitData", format: "decimal" }),
  rcvData: uint64({ at: 128, label: "PortRcvData", format: "decimal" }),
  xmitPackets: uint64({ at: 192, label: "PortXmitPkts", format: "decimal" }),
  rcvPackets: uint64({ at: 256, label: "PortRcvPkts", format: "decimal" }),
  unicastXmitPackets: uint64({ at: 320, label: "PortUnicastXmitPkts", format: "decimal" }),
  unicastRcvPackets: uint64({ at: 384, label: "PortUnicastRcvPkts", format: "decimal" }),
  multicastXmitPackets: uint64({ at: 448, label: "PortMulticastXmitPkts", format: "decimal" }),
  multicastRcvPackets: uint64({ at: 512, label: "PortMulticastRcvPkts", format: "decimal" }),
  counterSelect2: uint({ at: 32, bits: 32, label: "CounterSelect2", format: "hex" }),
  symbolErrors: uint64({ at: 576, label: "SymbolErrorCounter", format: "decimal" }),
  linkErrorRecoveries: uint64({ at: 640, label: "LinkErrorRecoveryCounter", format: "decimal" }),
  linkDowned: uint64({ at: 704, label: "LinkDownedCounter", format: "decimal" }),
  rcvErrors: uint64({ at: 768, label: "PortRcvErrors", format: "decimal" }),
  rcvRemotePhysicalErrors: uint64({ at: 832, label: "PortRcvRemotePhysicalErrors", format: "decimal" }),
  rcvSwitchRelayErrors: uint64({ at: 896, label: "PortRcvSwitchRelayErrors", format: "decimal" }),
  xmitDiscards: uint64({ at: 960, label: "PortXmitDiscards", format: "decimal" }),
  xmitConstraintErrors: uint64({ at: 1024, label: "PortXmitConstraintErrors", format: "decimal" }),
  rcvConstraintErrors: uint64({ at: 1088, label: "PortRcvConstraintErrors", format: "decimal" }),
  localLinkIntegrityErrors: uint64({ at: 1152, label: "LocalLinkIntegrityErrors", format: "decimal" }),
  excessiveBufferOverruns: uint64({ at: 1216, label: "ExcessiveBufferOverrunErrors", format: "decimal" }),
  vl15Dropped: uint64({ at: 1280, label: "VL15Dropped", format: "decimal" }),
  xmitWait: uint64({ at: 1344, label: "PortXmitWait", format: "decimal" }),
  qp1Dropped: uint64({ at: 1408, label: "QP1Dropped", format: "decimal" }),
});
export type PortCountersExtended = ValueOf<typeof PortCountersExtended>;
