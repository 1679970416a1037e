/** What is plugged into a port: a transceiver, or one end of a cable. */
import { asciiString } from "../../base/text.ts";
import type { LaneMapping, ModulePage } from "../../mad/vendor/mellanox/registers.ts";
import { signed16 } from "./stored_registers.ts";

export const MODULE_KINDS = [
  "transceiver",
  "active optical cable",
  "active copper cable",
  "passive copper cable",
  "backplane",
  "unidentified module",
] as const;
export type ModuleKind = typeof MODULE_KINDS[number];

/** A module's own alarm limits. */
export type Limits = { readonly low: number; readonly high: number };

/** Power is in dBm, and bias in mA. What the module does not measure is left out. */
export type Lane = {
  /** Its number within the module, which two ports may share. */
  readonly moduleLane: number;
  readonly rxPower?: number;
  readonly txPower?: number;
  readonly txBias?: number;
};

export const QUANTITY_NAMES = ["temperature", "voltage", "rxPower", "txPower", "txBias"] as const;
export type Quantity = typeof QUANTITY_NAMES[number];

export type Module = {
  readonly kind: ModuleKind;
  /** Such as `OSFP`. */
  readonly form?: string;
  readonly vendor: string;
  readonly part: string;
  readonly revision: string;
  readonly serial: string;
  readonly firmware?: string;
  /** In metres. A transceiver does not know how long its fibre is. */
  readonly length?: number;
  /** In nanometres. */
  readonly wavelength?: number;
  /** Only CMIS modules have one. */
  readonly state?: string;
  /** In degrees Celsius. */
  readonly temperature?: number;
  /** In volts. */
  readonly voltage?: number;
  /** Those that the port uses, in the port's order. Empty if the module measures nothing by lane. */
  readonly lanes: readonly Lane[];
  readonly limits: Readonly<Partial<Record<Quantity, Limits>>>;
};

/** The power that stands for no light at all, as in the vendor's tools. */
export const NO_LIGHT_DBM = -40;

const Type = {
  ActiveCable: 1,
  Transceiver: 2,
  Copper: 3,
  Unplugged: 4,
  CoPackaged: 6,
  OpticalEngine: 7,
} as const;
const Monitor = { temperature: 0x1, voltage: 0x2, txPower: 0x4, rxPower: 0x8, txBias: 0x10 } as const;

const FORMS = [
  "QSFP28",
  "QSFP+",
  "SFP",
  "QSA",
  "backplane",
  "SFP-DD",
  "QSFP-DD",
  "QSFP (CMIS)",
  "OSFP",
  "C2C",
  "DSFP",
];
const CMIS_FORMS = ["SFP-DD", "QSFP-DD", "QSFP (CMIS)", "OSFP", "DSFP"];
const FOUR_LANE_FORMS = ["QSFP28", "QSFP+", "QSFP (CMIS)"];
const STATES = [undefined, "low power", "powering up", "ready", "powering down", "fault"];
const PASSIVE_COPPER = [0x0a, 0x0b];
const ACTIVE_COPPER = [0x0c, 0x0d, 0x0e, 0x0f, 0x12, 0x13, 0x14];
/** No power, and no limit of one, is so many dBm; in microwatts, some limit or lane always is. */
export const MOST_DBM = 40;

function isCmis({ form }: ModulePage): boolean {
  return CMIS_FORMS.includes(FORMS[form]);
}

function kindOf(page: ModulePage): ModuleKind {
  const { type, form } = page;
  // SFF-8636 has in the high nibble what CMIS has in the whole byte.
  const technology = isCmis(page) ? page.technology : page.technology >> 4;
  if (FORMS[form] === "backplane") return "backplane";
  if (type === Type.Transceiver || type === Type.CoPackaged || type === Type.OpticalEngine) {
    return "transceiver";
  }
  if (type !== Type.ActiveCable && type !== Type.Copper) return "unidentified module";
  if (ACTIVE_COPPER.includes(technology)) return "active copper cable";
  const isPassive = type === Type.Copper || PASSIVE_COPPER.includes(technology);
  return isPassive ? "passive copper cable" : "active optical cable";
}

export function isCopper({ kind }: Module): boolean {
  return kind === "passive copper cable" || kind === "active copper cable";
}

function lengthOf(page: ModulePage): number {
  return isCmis(page) ? (page.length & 0x3f) * 10 ** (page.length >> 6) / 10 : page.length;
}

/** Older firmware gives whole dBm whatever unit is asked for, and only the values show that it has. */
function powerScale(page: ModulePage): (raw: number) => number {
  const powers = [...page.rxPower, ...page.txPower, ...page.rxPowerLimits, ...page.txPowerLimits].map(
    signed16,
  );
  const isDbm = powers.some((power) => power < 0) && powers.every((power) => power <= MOST_DBM);
  if (isDbm) return signed16;
  return (microwatts) => microwatts ? Math.round(1000 * Math.log10(microwatts / 1000)) / 100 : NO_LIGHT_DBM;
}

/** Without PMLP, the lanes are certain only where the port has the whole module. */
function moduleLanesOf(page: ModulePage, mapping: LaneMapping | undefined, portLanes: number): number[] {
  if (mapping?.width) {
    const lanes = mapping.hasOwnRxLanes ? mapping.rxLanes : mapping.txLanes;
    return lanes.slice(0, mapping.width).filter((lane) => lane < page.rxPower.length);
  }
  return portLanes === 4 && FOUR_LANE_FORMS.includes(FORMS[page.form]) ? [0, 1, 2, 3] : [];
}

function firmwareText(word: number): string | undefined {
  return word ? `${word >>> 24}.${word >> 16 & 0xff}.${word & 0xffff}` : undefined;
}

/** Undefined for an empty cage. `portLanes` is the width of the port's link. */
export function moduleOf(
  page: ModulePage,
  mapping: LaneMapping | undefined,
  portLanes: number,
): Module | undefined {
  if (page.type === Type.Unplugged) return undefined;
  const kind = kindOf(page);
  const isOptical = kind === "transceiver" || kind === "active optical cable";
  const dBm = powerScale(page);
  const scales: Record<Quantity, (raw: number) => number> = {
    temperature: (raw) => Math.round(signed16(raw) / 25.6) / 10,
    voltage: (raw) => raw / 10_000,
    rxPower: dBm,
    txPower: dBm,
    txBias: (raw) => raw * 2 ** (isCmis(page) ? page.biasScale : 0) / 500,
  };
  // Older firmware leaves the mask of monitors empty, and then only a value shows that there is one.
  const isMeasured = (quantity: Quantity): boolean =>
    page.monitors ? (page.monitors & Monitor[quantity]) !== 0 : [page[quantity]].flat().some(Boolean);
  const valueOf = (quantity: Quantity, raw: number): number | undefined =>
    isMeasured(quantity) ? scales[quantity](raw) : undefined;
  const limits: Partial<Record<Quantity, Limits>> = {};
  for (const quantity of QUANTITY_NAMES) {
    const [high, low] = page[`${quantity}Limits`].map(scales[quantity]);
    if (high > low && isMeasured(quantity)) limits[quantity] = { low, high };
  }
  const hasLanes = isOptical && (isMeasured("rxPower") || isMeasured("txPower") || isMeasured("txBias"));
  return {
    kind,
    form: FORMS[page.form],
    vendor: page.vendor.trim(),
    part: page.part.trim(),
    revision: asciiString(page.revision.filter(Boolean)).trim(),
    serial: page.serial.trim(),
    firmware: firmwareText(page.firmware),
    length: kind === "transceiver" ? undefined : lengthOf(page) || undefined,
    wavelength: isOptical ? page.wavelength || undefined : undefined,
    state: isCmis(page) ? STATES[page.state] : undefined,
    // Zero is what a module gives that has no sensor, or has not yet been read.
    temperature: page.temperature ? valueOf("temperature", page.temperature) : undefined,
    voltage: page.voltage ? valueOf("voltage", page.voltage) : undefined,
    lanes: (hasLanes ? moduleLanesOf(page, mapping, portLanes) : []).map((lane) => ({
      moduleLane: lane,
      rxPower: valueOf("rxPower", page.rxPower[lane]),
      txPower: valueOf("txPower", page.txPower[lane]),
      txBias: valueOf("txBias", page.txBias[lane]),
    })),
    limits,
  };
}
