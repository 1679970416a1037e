/** What a Set of PortInfo or SwitchInfo can change, and which of its fields trigger an action when written. */
import type { SwitchInfo } from "./node.ts";
import type { PortInfo } from "./port_info.ts";

/** Zero means "no change" in these. Writing back what was read would repeat a transition or retrain the link. */
export const PORT_ACTIONS = [
  "state",
  "physicalState",
  "downDefaultState",
  "widthEnabled",
  "speedEnabled",
  "extendedSpeedEnabled",
  "extendedSpeed2Enabled",
  "clientReregister",
] as const satisfies (keyof PortInfo)[];

/** Every Set replaces these. */
export const PORT_SETTINGS = [
  "mKey",
  "gidPrefix",
  "lid",
  "smLid",
  "mKeyLeasePeriod",
  "mKeyProtectBits",
  "lmc",
  "neighborMtu",
  "operationalVls",
  "smSl",
  "vlHighLimit",
  "initReply",
  "vlStallCount",
  "hoqLife",
  "enforceInbound",
  "enforceOutbound",
  "filterRawInbound",
  "filterRawOutbound",
  "mKeyViolations",
  "pKeyViolations",
  "qKeyViolations",
  "trapSuppression",
  "subnetTimeout",
  "localPhysicalErrors",
  "overrunErrors",
] as const satisfies (keyof PortInfo)[];

/** Writing 1 clears the flag by which the subnet manager learns that a link has changed. */
export const SWITCH_ACTIONS = ["portStateChange"] as const satisfies (keyof SwitchInfo)[];

export const SWITCH_SETTINGS = [
  "linearFdbTop",
  "defaultPort",
  "defaultMulticastPrimaryPort",
  "defaultMulticastNotPrimaryPort",
  "lifeTime",
  "multicastFdbTop",
] as const satisfies (keyof SwitchInfo)[];
