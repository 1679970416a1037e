/** The words after ibportstate's port number, and the PortInfo that carries them out. */
import { unsignedOf } from "../../../base/text.ts";
import { promptSecret } from "../../../ffi/libc.ts";
import { PhysicalState, type PortInfo, PortState } from "../../../mad/attributes/port_info.ts";
import { classicPortSet } from "../../../mad/attributes/writable.ts";
import { isUnicastLid } from "../../../mad/wire/route.ts";
import { ClassicFailure } from "../../core/failures.ts";
import { lowerHex } from "../common/transcript.ts";

const ACTIONS = new Map<string, Partial<PortInfo>>([
  ["query", {}],
  ["enable", { physicalState: PhysicalState.Polling }],
  ["on", { physicalState: PhysicalState.Polling }],
  ["reset", { physicalState: PhysicalState.Polling }],
  ["disable", { physicalState: PhysicalState.Disabled }],
  ["off", { physicalState: PhysicalState.Disabled }],
  ["down", { state: PortState.Down }],
  ["arm", { state: PortState.Armed }],
  ["active", { state: PortState.Active }],
]);

interface Setting {
  readonly field: keyof PortInfo | "fdr10";
  /** As the classic message names it. */
  readonly what: string;
  readonly isValid: (value: number) => boolean;
  readonly spell?: (value: bigint) => string;
}

function within(min: number, max: number): Setting["isValid"] {
  return (value) => value >= min && value <= max;
}

const SETTINGS = new Map<string, Setting>([
  ["speed", { field: "speedEnabled", what: "speed value", isValid: within(0, 15) }],
  ["espeed", { field: "extendedSpeedEnabled", what: "extended speed value", isValid: within(0, 31) }],
  ["fdr10", { field: "fdr10", what: "fdr10 speed value", isValid: within(0, 1) }],
  ["width", { field: "widthEnabled", what: "width value", isValid: (value) => value <= 31 || value === 255 }],
  ["vls", { field: "operationalVls", what: "vls value", isValid: within(1, 5) }],
  ["mtu", { field: "neighborMtu", what: "mtu value", isValid: within(1, 5) }],
  ["lid", { field: "lid", what: "lid value", isValid: isUnicastLid, spell: lowerHex }],
  ["smlid", { field: "smLid", what: "smlid value", isValid: isUnicastLid, spell: lowerHex }],
  ["lmc", { field: "lmc", what: "lmc value", isValid: within(0, 7) }],
  ["mkeylease", { field: "mKeyLeasePeriod", what: "mkey lease time", isValid: within(0, 0xffff) }],
  ["mkeyprot", { field: "mKeyProtectBits", what: "mkey protection bit setting", isValid: within(0, 3) }],
]);

export interface PortChanges {
  readonly action: string;
  readonly settings: Partial<PortInfo> & { fdr10?: number };
}

export function parseChanges(operands: readonly string[]): PortChanges {
  const words = [...operands];
  const settings: Record<string, number | bigint> = {};
  let action: string | undefined;
  while (words.length > 0) {
    const word = words.shift()!;
    const setting = SETTINGS.get(word);
    if (ACTIONS.has(word)) {
      if (action) {
        throw new ClassicFailure(
          `${word} only one of: query, enable, disable, reset, down, arm, active, can be specified`,
        );
      }
      action = word;
    } else if (!setting && word !== "mkey") throw new ClassicFailure(`invalid operation: ${word}`);
    else if (words.length === 0) throw new ClassicFailure(`${word} requires an additional parameter`);
    else if (setting) settings[setting.field] = parseSetting(setting, words.shift()!);
    else settings.mKey = parseNewKey(words.shift()!);
  }
  return { action: action ?? "query", settings };
}

function parseSetting({ what, isValid, spell = String }: Setting, text: string): number {
  const value = unsignedOf(text);
  if (value !== undefined && isValid(Number(value))) return Number(value);
  throw new ClassicFailure(`invalid ${what} ${value === undefined ? text : spell(value)}`);
}

function parseNewKey(text: string): bigint {
  const key = unsignedOf(text) ?? unsignedOf(promptSecret("New M_Key: "));
  if (key === undefined || key >> 64n) throw new ClassicFailure("Bad new M_Key\n");
  return key;
}

export function isQuery({ action, settings }: PortChanges): boolean {
  return action === "query" && Object.keys(settings).length === 0;
}

export function disablesPort({ action }: PortChanges): boolean {
  return ACTIONS.get(action)?.physicalState === PhysicalState.Disabled;
}

/** Whether a link that is up goes down, for a moment or for good. `enable` sends what `reset` sends. */
export function dropsLink({ action }: PortChanges): boolean {
  const { state, physicalState } = ACTIONS.get(action) ?? {};
  return physicalState !== undefined || state === PortState.Down;
}

export function changedPortInfo(current: Uint8Array, { action, settings }: PortChanges): Uint8Array {
  const { fdr10: _, ...fields } = settings;
  return classicPortSet(current, { ...ACTIONS.get(action), ...fields });
}
