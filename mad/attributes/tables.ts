import { SUBNET_MANAGEMENT } from "../wire/classes.ts";
import { list, uint, uint64, uints } from "../wire/field.ts";
import { attribute, type ValueOf } from "../wire/layout.ts";

export const LIDS_PER_LINEAR_BLOCK = 64;
/** The forwarding entry of a LID that has no route. */
export const NO_ROUTE = 255;
export const FIRST_MULTICAST_LID = 0xc000;

/** Eight GUIDs of a port (IBA 14.2.5.5). The modifier is the block. */
export const GuidInfo = attribute({ name: "GuidInfo", class: SUBNET_MANAGEMENT, id: 0x14, bytes: 64 }, {
  guids: list({ at: 0, count: 8, stride: 64, label: "GUIDs" }, (at) => uint64({ at })),
});
export type GuidInfo = ValueOf<typeof GuidInfo>;

/** 32 P_Keys (IBA 14.2.5.7). The modifier is the block, with a switch's port in the upper 16 bits. */
export const PKeyTable = attribute({ name: "PKeyTable", class: SUBNET_MANAGEMENT, id: 0x16, bytes: 64 }, {
  pkeys: uints({ at: 0, count: 32, bits: 16, label: "PKeys", format: "hex" }),
});
export type PKeyTable = ValueOf<typeof PKeyTable>;

/** The lane of each service level (IBA 14.2.5.8). A switch's modifier is `input port << 8 | output port`. */
export const SlToVlTable = attribute({ name: "SlToVlTable", class: SUBNET_MANAGEMENT, id: 0x17, bytes: 8 }, {
  lanes: uints({ at: 0, count: 16, bits: 4, label: "VLs" }),
});
export type SlToVlTable = ValueOf<typeof SlToVlTable>;

/** 32 arbitration entries (IBA 14.2.5.9). The modifier is `block << 16 | port`: blocks 1 and 2 low, 3 and 4 high. */
export const VlArbitrationTable = attribute({
  name: "VlArbitrationTable",
  class: SUBNET_MANAGEMENT,
  id: 0x18,
  bytes: 64,
}, {
  lanes: list({ at: 4, count: 32, stride: 16, label: "VLs" }, (at) => uint({ at, bits: 4 })),
  weights: list({ at: 8, count: 32, stride: 16, label: "Weights" }, (at) => uint({ at, bits: 8 })),
});
export type VlArbitrationTable = ValueOf<typeof VlArbitrationTable>;

/** The exit ports of 64 LIDs (IBA 14.2.5.10). The modifier is the block. */
export const LinearForwardingTable = attribute({
  name: "LinearForwardingTable",
  class: SUBNET_MANAGEMENT,
  id: 0x19,
  bytes: 64,
}, {
  ports: uints({ at: 0, count: LIDS_PER_LINEAR_BLOCK, bits: 8, label: "Ports" }),
});
export type LinearForwardingTable = ValueOf<typeof LinearForwardingTable>;

/** Masks of 16 ports for 32 multicast LIDs (IBA 14.2.5.12). The modifier is `port group << 28 | block`. */
export const MulticastForwardingTable = attribute({
  name: "MulticastForwardingTable",
  class: SUBNET_MANAGEMENT,
  id: 0x1b,
  bytes: 64,
}, {
  portMasks: uints({ at: 0, count: 32, bits: 16, label: "PortMasks", format: "hex" }),
});
export type MulticastForwardingTable = ValueOf<typeof MulticastForwardingTable>;
