/**
 * What another tool's files list of a port's module and bit error rates. They give decoded values with gaps, and not
 * the registers, so these are kept in layouts of our own, by InfiniBand port. No device is ever asked for them.
 */
import type { ManagementClass } from "../../mad/wire/classes.ts";
import { type Field, list, text, uint, uint64 } from "../../mad/wire/field.ts";
import { attribute, type ValueOf } from "../../mad/wire/layout.ts";
import { byModifier, NOTHING_TO_SCRUB, type Stored } from "../capture/source.ts";
import type { AttributeStore } from "../capture/store.ts";
import { activeSpeed } from "../topology/link.ts";
import type { FabricPort } from "../topology/topology.ts";
import { BER_KINDS, chipNanometresOf, fecOf, type LinkQuality } from "./link_quality.ts";
import { type Limits, type Module, MODULE_KINDS, type Quantity, QUANTITY_NAMES } from "./module.ts";
import { anonymousSerial } from "./stored_registers.ts";

/** The specification reserves this class. */
const LISTED: ManagementClass = { name: "Listed", id: 0, version: 1, dataOffset: 0 };
const ALL_ONES = 2n ** 64n - 1n;
const SINGLE_PRECISION_DIGITS = 6;
export const LISTED_LANES = 4;

const float = new DataView(new ArrayBuffer(4));

/** A float whose bits are inverted, so that a field of zeros is unknown. */
function real(at: number): Field<number | undefined> {
  const word = uint({ at, bits: 32 });
  return {
    ...word,
    get(bytes, base): number | undefined {
      float.setUint32(0, ~word.get(bytes, base));
      const value = float.getFloat32(0);
      return Number.isFinite(value) ? Number(value.toPrecision(SINGLE_PRECISION_DIGITS)) : undefined;
    },
    set(bytes, value, base): void {
      float.setFloat32(0, value ?? 0);
      word.set(bytes, value === undefined ? 0 : ~float.getUint32(0) >>> 0, base);
    },
  };
}

function reals(offset: number, count: number): Field<(number | undefined)[]> {
  return list({ at: 8 * offset, count, stride: 32 }, real);
}

/** A count whose bits are inverted, so that a field of zeros is unknown. */
function count(offset: number): Field<bigint | undefined> {
  const raw = uint64({ at: 8 * offset, format: "decimal" });
  return {
    ...raw,
    get: (bytes, base) => raw.get(bytes, base) ? raw.get(bytes, base) ^ ALL_ONES : undefined,
    set: (bytes, value, base) => raw.set(bytes, value === undefined ? 0n : value ^ ALL_ONES, base),
  };
}

/** Units are those of {@link Module}. Each pair of limits is the low alarm and then the high one. */
export const ListedModule = attribute({ name: "ListedModule", class: LISTED, id: 1, bytes: 216 }, {
  kind: text({ at: 0, bytes: 24 }),
  form: text({ at: 8 * 24, bytes: 12 }),
  vendor: text({ at: 8 * 36, bytes: 16 }),
  part: text({ at: 8 * 52, bytes: 16 }),
  revision: text({ at: 8 * 68, bytes: 4 }),
  serial: text({ at: 8 * 72, bytes: 16 }),
  firmware: text({ at: 8 * 88, bytes: 24 }),
  length: real(8 * 112),
  wavelength: real(8 * 116),
  temperature: real(8 * 120),
  voltage: real(8 * 124),
  rxPower: reals(128, LISTED_LANES),
  txPower: reals(144, LISTED_LANES),
  txBias: reals(160, LISTED_LANES),
  temperatureLimits: reals(176, 2),
  voltageLimits: reals(184, 2),
  rxPowerLimits: reals(192, 2),
  txPowerLimits: reals(200, 2),
  txBiasLimits: reals(208, 2),
});
export type ListedModule = ValueOf<typeof ListedModule>;

/** The FEC mode has PDDR's code. */
export const ListedQuality = attribute({ name: "ListedQuality", class: LISTED, id: 2, bytes: 44 }, {
  fec: real(0),
  raw: real(8 * 4),
  effective: real(8 * 8),
  symbol: real(8 * 12),
  seconds: real(8 * 16),
  receivedBits: count(20),
  effectiveErrors: count(28),
  symbolErrors: count(36),
});
export type ListedQuality = ValueOf<typeof ListedQuality>;

const { serial } = ListedModule.fields;

export const STORED_LISTED: readonly Stored[] = [{
  attribute: ListedModule,
  keyOf: byModifier,
  scrub: (bytes, disguise) => serial.set(bytes, anonymousSerial(serial.get(bytes), disguise)),
}, { attribute: ListedQuality, keyOf: byModifier, scrub: NOTHING_TO_SCRUB }];

export function isListed(store: AttributeStore, { node, number }: FabricPort): boolean {
  return STORED_LISTED.some(({ attribute }) => store.get(node, attribute, { port: number }));
}

export function listedModule(store: AttributeStore, { node, number }: FabricPort): Module | undefined {
  const bytes = store.get(node, ListedModule, { port: number });
  if (!bytes) return undefined;
  const listed = ListedModule.decode(bytes);
  const limits: Partial<Record<Quantity, Limits>> = {};
  for (const quantity of QUANTITY_NAMES) {
    const [low, high] = listed[`${quantity}Limits`];
    if (low !== undefined && high !== undefined && high > low) limits[quantity] = { low, high };
  }
  const lanes = listed.rxPower.map((rxPower, moduleLane) => ({
    moduleLane,
    rxPower,
    txPower: listed.txPower[moduleLane],
    txBias: listed.txBias[moduleLane],
  }));
  const { vendor, part, revision, serial, length, wavelength, temperature, voltage } = listed;
  return {
    kind: MODULE_KINDS.find((kind) => kind === listed.kind) ?? "unidentified module",
    form: listed.form || undefined,
    vendor,
    part,
    revision,
    serial,
    firmware: listed.firmware || undefined,
    length,
    wavelength,
    temperature,
    voltage,
    lanes: lanes.filter(({ rxPower, txPower, txBias }) => (rxPower ?? txPower ?? txBias) !== undefined),
    limits,
  };
}

/** Undefined for a port without a link, whose figures are stale. */
export function listedQuality(store: AttributeStore, port: FabricPort): LinkQuality | undefined {
  const bytes = store.get(port.node, ListedQuality, { port: port.number });
  if (!bytes || !port.isLinkUp) return undefined;
  const { fec, ...rates } = ListedQuality.decode(bytes);
  return {
    chipNanometres: chipNanometresOf(store, port.node),
    speed: activeSpeed(port).name,
    fec: fec === undefined ? undefined : fecOf(fec),
    ber: BER_KINDS.some((kind) => rates[kind] !== undefined) ? { ...rates, rawByLane: [] } : undefined,
  };
}
