import { SUBNET_MANAGEMENT } from "../wire/classes.ts";
import { uint, uint64 } from "../wire/field.ts";
import { attribute, type ValueOf } from "../wire/layout.ts";
import * as formats from "./formats.ts";

export const PortState = { NoChange: 0, Down: 1, Initialize: 2, Armed: 3, Active: 4 } as const;
export const PhysicalState = {
  NoChange: 0,
  Sleep: 1,
  Polling: 2,
  Disabled: 3,
  Training: 4,
  LinkUp: 5,
} as const;
/** Bits of `capabilityMask`. A switch reports them on port 0 only. */
export const Capability = { Sm: 0x2, SmDisabled: 0x400, ExtendedSpeeds: 0x4000, Mask2: 0x8000 } as const;
/** Bits of `capabilityMask2`. */
export const Capability2 = { PortInfoExtended: 0x2, ExtendedSpeeds2: 0x800 } as const;

interface Capabilities {
  readonly capabilityMask?: number;
  readonly capabilityMask2?: number;
}

/** Whether the LinkSpeedExt2 fields are valid, given the PortInfo that has the capabilities. */
export function hasExtendedSpeeds2({ capabilityMask = 0, capabilityMask2 = 0 }: Capabilities): boolean {
  return (capabilityMask & Capability.Mask2) !== 0 && (capabilityMask2 & Capability2.ExtendedSpeeds2) !== 0;
}

/** A switch's external port leaves its capability masks empty, and port 0 speaks for it. */
export function defersToPort0({ capabilityMask }: Capabilities): boolean {
  return !capabilityMask;
}

/** With no port 0 at hand, a value in those fields tells: on an older switch they are reserved, and so zero. */
function seemsToHaveExtendedSpeeds2(info: Readonly<Record<string, unknown>>): boolean {
  if (!defersToPort0(info)) return hasExtendedSpeeds2(info);
  return Boolean(info.extendedSpeed2Active || info.extendedSpeed2Supported || info.extendedSpeed2Enabled);
}

/** IBA 14.2.5.6. The modifier is the port number. */
export const PortInfo = attribute({ name: "PortInfo", class: SUBNET_MANAGEMENT, id: 0x15, bytes: 64 }, {
  mKey: uint64({ at: 0, label: "Mkey", component: 0, secret: true }),
  gidPrefix: uint64({ at: 64, label: "GidPrefix", component: 1 }),
  lid: uint({ at: 128, bits: 16, label: "Lid", component: 2 }),
  smLid: uint({ at: 144, bits: 16, label: "SMLid", component: 3 }),
  capabilityMask: uint({
    at: 160,
    bits: 32,
    label: "CapMask",
    component: 4,
    format: formats.capabilityMaskText,
  }),
  diagCode: uint({ at: 192, bits: 16, label: "DiagCode", component: 5, format: "hex" }),
  mKeyLeasePeriod: uint({ at: 208, bits: 16, label: "MkeyLeasePeriod", component: 6 }),
  localPort: uint({ at: 224, bits: 8, label: "LocalPort", component: 7 }),
  widthEnabled: uint({
    at: 232,
    bits: 8,
    label: "LinkWidthEnabled",
    component: 8,
    format: formats.widthsEnabledText,
  }),
  widthSupported: uint({
    at: 240,
    bits: 8,
    label: "LinkWidthSupported",
    component: 9,
    format: formats.widthsSupportedText,
  }),
  widthActive: uint({ at: 248, bits: 8, label: "LinkWidthActive", component: 10, format: formats.widthText }),
  speedSupported: uint({
    at: 256,
    bits: 4,
    label: "LinkSpeedSupported",
    component: 11,
    format: formats.speedsText,
  }),
  state: uint({ at: 260, bits: 4, label: "LinkState", component: 12, format: formats.stateText }),
  physicalState: uint({
    at: 264,
    bits: 4,
    label: "PhysLinkState",
    component: 13,
    format: formats.physicalStateText,
  }),
  downDefaultState: uint({
    at: 268,
    bits: 4,
    label: "LinkDownDefState",
    component: 14,
    format: formats.downDefaultStateText,
  }),
  mKeyProtectBits: uint({ at: 272, bits: 2, label: "ProtectBits", component: 15 }),
  lmc: uint({ at: 277, bits: 3, label: "LMC", component: 17 }),
  speedActive: uint({ at: 280, bits: 4, label: "LinkSpeedActive", component: 18, format: formats.speedText }),
  speedEnabled: uint({
    at: 284,
    bits: 4,
    label: "LinkSpeedEnabled",
    component: 19,
    format: formats.speedsText,
  }),
  neighborMtu: uint({ at: 288, bits: 4, label: "NeighborMTU", component: 20, format: formats.mtuText }),
  smSl: uint({ at: 292, bits: 4, label: "SMSL", component: 21 }),
  vlCap: uint({ at: 296, bits: 4, label: "VLCap", component: 22, format: formats.vlCapText }),
  initType: uint({ at: 300, bits: 4, label: "InitType", component: 23, format: "hex" }),
  vlHighLimit: uint({ at: 304, bits: 8, label: "VLHighLimit", component: 24 }),
  vlArbHighCap: uint({ at: 312, bits: 8, label: "VLArbHighCap", component: 25 }),
  vlArbLowCap: uint({ at: 320, bits: 8, label: "VLArbLowCap", component: 26 }),
  initReply: uint({ at: 328, bits: 4, label: "InitReply", component: 27, format: "hex" }),
  mtuCap: uint({ at: 332, bits: 4, label: "MtuCap", component: 28, format: formats.mtuText }),
  vlStallCount: uint({ at: 336, bits: 3, label: "VLStallCount", component: 29 }),
  hoqLife: uint({ at: 339, bits: 5, label: "HoqLife", component: 30 }),
  operationalVls: uint({
    at: 344,
    bits: 4,
    label: "OperVLs",
    component: 31,
    format: formats.operationalVlsText,
  }),
  enforceInbound: uint({ at: 348, bits: 1, label: "PartEnforceInb", component: 32 }),
  enforceOutbound: uint({ at: 349, bits: 1, label: "PartEnforceOutb", component: 33 }),
  filterRawInbound: uint({ at: 350, bits: 1, label: "FilterRawInb", component: 34 }),
  filterRawOutbound: uint({ at: 351, bits: 1, label: "FilterRawOutb", component: 35 }),
  mKeyViolations: uint({ at: 352, bits: 16, label: "MkeyViolations", component: 36 }),
  pKeyViolations: uint({ at: 368, bits: 16, label: "PkeyViolations", component: 37 }),
  qKeyViolations: uint({ at: 384, bits: 16, label: "QkeyViolations", component: 38 }),
  guidCap: uint({ at: 400, bits: 8, label: "GuidCap", component: 39 }),
  clientReregister: uint({ at: 408, bits: 1, label: "ClientReregister", component: 40 }),
  trapSuppression: uint({ at: 409, bits: 2, label: "McastPkeyTrapSuppressionEnabled", component: 41 }),
  subnetTimeout: uint({ at: 411, bits: 5, label: "SubnetTimeout", component: 42 }),
  responseTime: uint({ at: 419, bits: 5, label: "RespTimeVal", component: 44 }),
  localPhysicalErrors: uint({ at: 424, bits: 4, label: "LocalPhysErr", component: 45 }),
  overrunErrors: uint({ at: 428, bits: 4, label: "OverrunErr", component: 46 }),
  maxCreditHint: uint({ at: 432, bits: 16, label: "MaxCreditHint", component: 47 }),
  roundTripLatency: uint({ at: 456, bits: 24, label: "RoundTrip", component: 49 }),
  capabilityMask2: uint({
    at: 480,
    bits: 16,
    label: "CapabilityMask2",
    component: 50,
    format: formats.capabilityMask2Text,
  }),
  extendedSpeedActive: uint({
    at: 496,
    bits: 4,
    label: "LinkSpeedExtActive",
    component: 51,
    format: formats.extendedSpeedText,
  }),
  extendedSpeedSupported: uint({
    at: 500,
    bits: 4,
    label: "LinkSpeedExtSupported",
    component: 52,
    format: formats.extendedSpeedsSupportedText,
  }),
  extendedSpeedEnabled: uint({
    at: 507,
    bits: 5,
    label: "LinkSpeedExtEnabled",
    component: 54,
    format: formats.extendedSpeedsEnabledText,
  }),
  // The second extension (XDR) comes last, as it does in the classic dump.
  extendedSpeed2Active: uint({
    at: 449,
    bits: 2,
    label: "LinkSpeedExtActive2",
    format: formats.extendedSpeed2Text,
    dumpedIf: seemsToHaveExtendedSpeeds2,
  }),
  extendedSpeed2Supported: uint({
    at: 451,
    bits: 2,
    label: "LinkSpeedExtSupported2",
    format: formats.extendedSpeeds2Text,
    dumpedIf: seemsToHaveExtendedSpeeds2,
  }),
  extendedSpeed2Enabled: uint({
    at: 453,
    bits: 3,
    label: "LinkSpeedExtEnabled2",
    format: formats.extendedSpeeds2Text,
    dumpedIf: seemsToHaveExtendedSpeeds2,
  }),
});
export type PortInfo = ValueOf<typeof PortInfo>;

/** Mellanox's extension, whose speed bit 0 means FDR10. The modifier is the port number. */
export const MlnxExtPortInfo = attribute({
  name: "MlnxExtPortInfo",
  class: SUBNET_MANAGEMENT,
  id: 0xff90,
  bytes: 64,
}, {
  stateChangeEnable: uint({ at: 24, bits: 8, label: "StateChangeEnable", format: "hex" }),
  speedSupported: uint({ at: 56, bits: 8, label: "LinkSpeedSupported", format: "hex" }),
  speedEnabled: uint({ at: 88, bits: 8, label: "LinkSpeedEnabled", format: "hex" }),
  speedActive: uint({ at: 120, bits: 8, label: "LinkSpeedActive", format: "hex" }),
});
export type MlnxExtPortInfo = ValueOf<typeof MlnxExtPortInfo>;
