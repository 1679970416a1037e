/** How libibmad spells coded values. Scripts depend on every character. */
import { hex } from "../../base/text.ts";

type Names = Readonly<Record<number, string>>;
type Formatter = (code: number) => string;

export function named(names: Names, unknown: Formatter = (code) => `?(${code})`): Formatter {
  return (code) => names[code] ?? unknown(code);
}

const undefinedCode: Formatter = (code) => `undefined (${code})`;

/** A mask, as `a or b`. One that is not in `standard` is marked as an extension. */
function alternatives(names: Names, standard?: readonly number[]): Formatter {
  const bits = Object.keys(names).map(Number);
  const limit = 2 * Math.max(...bits);
  return (mask) => {
    const parts = bits.filter((bit) => mask & bit).map((bit) => names[bit]);
    if (mask === 0 || mask >= limit) parts.push(undefinedCode(mask));
    return parts.join(" or ") +
      (standard && mask < limit && !standard.includes(mask) ? " (IBA extension)" : "");
  };
}

/** A mask in hex, then a line for each named bit that is set. */
function flagLines(names: Names): Formatter {
  return (mask) =>
    [
      "0x" + hex(mask),
      ...Object.entries(names).flatMap(([bit, name]) => (mask >>> Number(bit)) & 1 ? [name] : []),
    ]
      .join("\n\t\t\t\t");
}

const WIDTHS: Names = { 1: "1X", 2: "4X", 4: "8X", 8: "12X", 16: "2X" };
const SPEEDS: Names = { 1: "2.5 Gbps", 2: "5.0 Gbps", 4: "10.0 Gbps" };
const EXTENDED_SPEEDS: Names = { 1: "14.0625 Gbps", 2: "25.78125 Gbps", 4: "53.125 Gbps", 8: "106.25 Gbps" };
const LANES: Names = { 1: "VL0", 2: "VL0-1", 3: "VL0-3", 4: "VL0-7", 5: "VL0-14" };
const anyExtendedSpeed = alternatives(EXTENDED_SPEEDS);

export const widthText: Formatter = named(WIDTHS, undefinedCode);
export const widthsEnabledText: Formatter = alternatives(WIDTHS);
export const widthsSupportedText: Formatter = alternatives(WIDTHS, [1, 3, 7, 11, 15, 17, 19, 23, 27, 31]);
export const speedText: Formatter = named({ 0: "Extended speed", ...SPEEDS }, undefinedCode);
export const speedsText: Formatter = alternatives(SPEEDS, [1, 3, 5, 7]);
export const extendedSpeedText: Formatter = named(
  { 0: "No Extended Speed", ...EXTENDED_SPEEDS },
  undefinedCode,
);
export const extendedSpeedsSupportedText: Formatter = named({ 0: "0" }, anyExtendedSpeed);
export const extendedSpeedsEnabledText: Formatter = named(
  { 0: "0", 30: "Extended link speeds disabled" },
  anyExtendedSpeed,
);
export const extendedSpeed2Text: Formatter = named(
  { 0: "No Extended Speed 2", 1: "212.5 Gbps" },
  undefinedCode,
);
export const extendedSpeeds2Text: Formatter = named(
  { 0: "0", 1: "212.5 Gbps" },
  (mask) => ` ${undefinedCode(mask)}`,
);
export const stateText: Formatter = named(["NoChange", "Down", "Initialize", "Armed", "Active"]);
export const downDefaultStateText: Formatter = named(["NoChange", "Sleep", "Polling"]);
export const physicalStateText: Formatter = named(
  [
    "NoChange",
    "Sleep",
    "Polling",
    "Disabled",
    "PortConfigurationTraining",
    "LinkUp",
    "LinkErrorRecovery",
    "PhyTest",
  ],
);
export const mtuText: Formatter = named({ 1: "256", 2: "512", 3: "1024", 4: "2048", 5: "4096" });
export const vlCapText: Formatter = named(LANES);
export const operationalVlsText: Formatter = named({ 0: "No change", ...LANES });
export const nodeTypeText: Formatter = named(
  { 1: "Channel Adapter", 2: "Switch", 3: "Router" },
  (code) => `?(${code})?`,
);

export const capabilityMaskText: Formatter = flagLines({
  1: "IsSM",
  2: "IsNoticeSupported",
  3: "IsTrapSupported",
  4: "IsOptionalIPDSupported",
  5: "IsAutomaticMigrationSupported",
  6: "IsSLMappingSupported",
  7: "IsMKeyNVRAM",
  8: "IsPKeyNVRAM",
  9: "IsLedInfoSupported",
  10: "IsSMdisabled",
  11: "IsSystemImageGUIDsupported",
  12: "IsPkeySwitchExternalPortTrapSupported",
  14: "IsExtendedSpeedsSupported",
  15: "IsCapabilityMask2Supported",
  16: "IsCommunicatonManagementSupported",
  17: "IsSNMPTunnelingSupported",
  18: "IsReinitSupported",
  19: "IsDeviceManagementSupported",
  20: "IsVendorClassSupported",
  21: "IsDRNoticeSupported",
  22: "IsCapabilityMaskNoticeSupported",
  23: "IsBootManagementSupported",
  24: "IsLinkRoundTripLatencySupported",
  25: "IsClientRegistrationSupported",
  26: "IsOtherLocalChangesNoticeSupported",
  27: "IsLinkSpeedWidthPairsTableSupported",
  28: "IsVendorSpecificMadsTableSupported",
  29: "IsMcastPkeyTrapSuppressionSupported",
  30: "IsMulticastFDBTopSupported",
  31: "IsHierarchyInfoSupported",
});

export const capabilityMask2Text: Formatter = flagLines([
  "IsSetNodeDescriptionSupported",
  "IsPortInfoExtendedSupported",
  "IsVirtualizationSupported",
  "IsSwitchPortStateTableSupported",
  "IsLinkWidth2xSupported",
  "IsLinkSpeedHDRSupported",
  "IsMKeyProtectBitsExtSupported",
  "IsEnhancedTrap128Supported",
  "IsPartitionTopSupported",
  "IsEnhancedQoSArbiterSupported",
  "IsLinkSpeedNDRSupported",
]);
