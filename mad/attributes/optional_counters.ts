/** The performance attributes that an agent need not have (IBA 16.1.3 and 16.1.4, and annexes A10 and A13). */
import { PERFORMANCE } from "../wire/classes.ts";
import { type Field, uint, uint64 } from "../wire/field.ts";
import { type Attribute, attribute } from "../wire/layout.ts";
import { PortCounters } from "./counters.ts";

const { portSelect, counterSelect } = PortCounters.fields;

type Numbers = Record<string, Field<number>>;

/** Counters of one width, end to end from bit `at`. Each is given as its key and its label. */
function packed(at: number, bits: number, labels: Record<string, string>, format?: "hex"): Numbers {
  return Object.fromEntries(
    Object.entries(labels).map((
      [key, label],
      index,
    ) => [key, uint({ at: at + index * bits, bits, label, format })]),
  );
}

/** Keys and labels that end in 0, 1, 2 and so on. */
function numbered(key: string, label: string, count = 16): Record<string, string> {
  return Object.fromEntries(Array.from({ length: count }, (_, index) => [key + index, label + index]));
}

/** The usual shape: the port, a mask of counters to reset, and then counters of one width. */
function counters(
  name: string,
  id: number,
  bits: number,
  labels: Record<string, string>,
): Attribute<Numbers> {
  const bytes = 4 + Object.keys(labels).length * bits / 8;
  return attribute({ name, class: PERFORMANCE, id, bytes }, {
    portSelect,
    counterSelect,
    ...packed(32, bits, labels),
  });
}

export const PortRcvErrorDetails = counters("PortRcvErrorDetails", 0x15, 16, {
  localPhysicalErrors: "PortLocalPhysicalErrors",
  malformedPacketErrors: "PortMalformedPktErrors",
  bufferOverrunErrors: "PortBufferOverrunErrors",
  dlidMappingErrors: "PortDLIDMappingErrors",
  vlMappingErrors: "PortVLMappingErrors",
  loopingErrors: "PortLoopingErrors",
});
export const PortXmitDiscardDetails = counters("PortXmitDiscardDetails", 0x16, 16, {
  inactiveDiscards: "PortInactiveDiscards",
  neighborMtuDiscards: "PortNeighborMTUDiscards",
  switchLifetimeDiscards: "PortSwLifetimeLimitDiscards",
  switchHoqLifetimeDiscards: "PortSwHOQLifetimeLimitDiscards",
});
export const PortOpRcvCounters = counters("PortOpRcvCounters", 0x17, 32, {
  opRcvPackets: "PortOpRcvPkts",
  opRcvData: "PortOpRcvData",
});
export const PortFlowCtlCounters = counters("PortFlowCtlCounters", 0x18, 32, {
  xmitFlowPackets: "PortXmitFlowPkts",
  rcvFlowPackets: "PortRcvFlowPkts",
});
export const PortVlOpPackets = counters("PortVLOpPackets", 0x19, 16, numbered("vl", "PortVLOpPackets"));
export const PortVlOpData = counters("PortVLOpData", 0x1a, 32, numbered("vl", "PortVLOpData"));
export const PortVlXmitFlowCtlUpdateErrors = counters(
  "PortVLXmitFlowCtlUpdateErrors",
  0x1b,
  2,
  numbered("vl", "PortVLXmitFlowCtlUpdateErrors"),
);
export const PortVlXmitWaitCounters = counters(
  "PortVLXmitWaitCounters",
  0x1c,
  16,
  numbered("vl", "PortVLXmitWait"),
);
export const SwPortVlCongestion = counters(
  "SwPortVLCongestion",
  0x30,
  16,
  numbered("vl", "SWPortVLCongestion"),
);
export const PortRcvConCtrl = counters("PortRcvConCtrl", 0x31, 32, {
  rcvFecn: "PortPktRcvFECN",
  rcvBecn: "PortPktRcvBECN",
});
export const PortSlRcvFecn = counters("PortSLRcvFECN", 0x32, 32, numbered("sl", "PortSLRcvFECN"));
export const PortSlRcvBecn = counters("PortSLRcvBECN", 0x33, 32, numbered("sl", "PortSLRcvBECN"));
export const PortXmitConCtrl = counters("PortXmitConCtrl", 0x34, 32, {
  xmitTimeCongested: "PortXmitTimeCong",
});
export const PortVlXmitTimeCong = counters(
  "PortVLXmitTimeCong",
  0x35,
  32,
  numbered("vl", "PortVLXmitTimeCong", 15),
);
export const PortXmitDataSl = counters("PortXmitDataSL", 0x36, 32, numbered("sl", "XmtDataSL"));
export const PortRcvDataSl = counters("PortRcvDataSL", 0x37, 32, numbered("sl", "RcvDataSL"));

const LANES = 12;
const EXTENDED_SPEEDS = { name: "PortExtendedSpeedsCounters", class: PERFORMANCE, id: 0x1f };
const extendedSpeedsStart = {
  portSelect,
  counterSelect: uint64({ at: 64, label: "CounterSelect" }),
  ...packed(128, 16, { syncHeaderErrors: "SyncHeaderErrorCounter", unknownBlocks: "UnknownBlockCounter" }),
};

export const PortExtendedSpeedsCounters = attribute({ ...EXTENDED_SPEEDS, bytes: 140 }, {
  ...extendedSpeedsStart,
  ...packed(160, 16, numbered("errorsDetectedLane", "ErrorDetectionCounterLane", LANES)),
  ...packed(352, 32, numbered("correctableBlocksLane", "FECCorrectableBlockCtrLane", LANES)),
  ...packed(736, 32, numbered("uncorrectableBlocksLane", "FECUncorrectableBlockCtrLane", LANES)),
});

/** The same attribute, as it reads while the link uses Reed-Solomon error correction. */
export const PortExtendedSpeedsCountersRsFec = attribute({
  ...EXTENDED_SPEEDS,
  name: `${EXTENDED_SPEEDS.name} with RS-FEC Active`,
  bytes: 152,
}, {
  ...extendedSpeedsStart,
  ...packed(352, 32, numbered("correctableSymbolsLane", "FECCorrectableSymbolCtrLane", LANES)),
  ...packed(1120, 32, {
    correctableBlocks: "PortFECCorrectableBlockCtr",
    uncorrectableBlocks: "PortFECUncorrectableBlockCtr",
    correctedSymbols: "PortFECCorrectedSymbolCtr",
  }),
});

export const PortSamplesControl = attribute({
  name: "PortSamplesControl",
  class: PERFORMANCE,
  id: 0x10,
  bytes: 80,
}, {
  opCode: uint({ at: 0, bits: 8, label: "OpCode", format: "hex" }),
  portSelect,
  tick: uint({ at: 16, bits: 8, label: "Tick", format: "hex" }),
  counterWidth: uint({ at: 29, bits: 3, label: "CounterWidth" }),
  counterMask0: uint({ at: 34, bits: 3, label: "CounterMask0", format: "hex" }),
  counterMasks1To9: uint({ at: 37, bits: 27, label: "CounterMasks1to9", format: "hex" }),
  counterMasks10To14: uint({ at: 65, bits: 15, label: "CounterMasks10to14", format: "hex" }),
  sampleMechanisms: uint({ at: 80, bits: 8, label: "SampleMechanisms" }),
  sampleStatus: uint({ at: 94, bits: 2, label: "SampleStatus" }),
  optionMask: uint64({ at: 96, label: "OptionMask" }),
  vendorMask: uint64({ at: 160, label: "VendorMask" }),
  sampleStart: uint({ at: 224, bits: 32, label: "SampleStart" }),
  sampleInterval: uint({ at: 256, bits: 32, label: "SampleInterval" }),
  tag: uint({ at: 288, bits: 16, label: "Tag", format: "hex" }),
  ...packed(304, 16, numbered("counterSelect", "CounterSelect", 15), "hex"),
  samplesOnlyOptionMask: uint64({ at: 576, label: "SamplesOnlyOptionMask" }),
});
