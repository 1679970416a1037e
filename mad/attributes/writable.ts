/** What a Set of PortInfo or SwitchInfo can change, and which of its fields trigger an action when written. */
import { PERMISSIVE_LID } from "../wire/route.ts";
import type { SwitchInfo } from "./node.ts";
import { PortInfo } from "./port_info.ts";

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

/** A port refuses a Set that holds no valid LID, so one that has none is given this. */
const PLACEHOLDER_LID = 0x1234;

/**
 * A port's own bytes with changes over them, exactly as the classic ibportstate sends them. Unlike the library's Set,
 * it writes back `downDefaultState` and `clientReregister` as they were read.
 */
export function classicPortSet(current: Uint8Array, changes: Partial<PortInfo>): Uint8Array {
  const { lid, smLid } = PortInfo.decode(current);
  const usable = (lid: number): number => lid === 0 || lid === PERMISSIVE_LID ? PLACEHOLDER_LID : lid;
  const cleared = PORT_ACTIONS.filter((key) => key !== "downDefaultState" && key !== "clientReregister");
  const unchanged = Object.fromEntries(cleared.map((key) => [key, 0]));
  return PortInfo.encode(
    { lid: usable(lid), smLid: usable(smLid), ...unchanged, ...changes },
    current.slice(),
  );
}

/** Every Set replaces these. */
export const REPLACED_PORT_FIELDS = [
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
