/** Modules and cables, from the section CABLE_INFO or from a `.cables` file. */
import { LISTED_LANES, ListedModule } from "../../physical/listed.ts";
import { type ModuleKind, MOST_DBM, NO_LIGHT_DBM } from "../../physical/module.ts";
import { signed16 } from "../../physical/stored_registers.ts";
import { labelOf } from "../../naming/port_labels.ts";
import { modules } from "../../sources/modules.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { Row, Sections } from "../db_csv/sections.ts";
import { forEachBlock, portHeadingOf } from "./blocks.ts";
import type { Supplement } from "./supplement.ts";

/** What ibdiagnet prints where it cannot convert between mW and dBm. */
const UNCONVERTED = -999.999;
/** In microwatts this would be 10 dBm, beyond any module's limit, so such limits count in tenths. */
const MOST_MICROWATTS = 10_000;
/** No laser takes so many mA, so such limits count in the module's own units of 2 µA. */
const MOST_MILLIAMPERES = 200;

function kindOf(type: string, hasLength: boolean): ModuleKind {
  if (/copper/i.test(type)) {
    return /unequalized|passive/i.test(type) ? "passive copper cable" : "active copper cable";
  }
  if (!/\d\s*nm/i.test(type)) return "unidentified module";
  return hasLength ? "active optical cable" : "transceiver";
}

/** In dBm, from `1.585 mW, 2.000 dBm` or from the dBm alone. Negative ones may be printed as 16 unsigned bits. */
function powerOf(text: string | undefined): number | undefined {
  const [, milliwatts, dBm = text] = /^(\S+)\s*mW,\s*(\S+)\s*dBm/i.exec(text ?? "") ?? [];
  if (Number(milliwatts) === 0) return NO_LIGHT_DBM;
  const value = parseFloat(dBm ?? "");
  const isUnknown = Number(milliwatts) === UNCONVERTED || value === UNCONVERTED ||
    (!milliwatts && value === 0);
  if (isUnknown || !Number.isFinite(value)) return undefined;
  return value > MOST_DBM ? signed16(value) : value;
}

function limitsOf(row: Row, name: string): number[] {
  const limits = ["Low", "High"].map((side) => row.real(`${name}${side}Thresh`));
  return limits.includes(undefined) ? [] : limits as number[];
}

/** The file does not give their unit, which depends on how the module was read. */
function powerLimitsOf(row: Row, name: string): number[] {
  const limits = limitsOf(row, name);
  const signed = limits.map((limit) => limit > MOST_DBM ? signed16(limit) : limit);
  if (signed.every((limit) => Math.abs(limit) <= MOST_DBM)) return signed;
  const perMilliwatt = limits[1] > MOST_MICROWATTS ? 10_000 : 1000;
  return limits.map((limit) =>
    limit > 0 ? Math.round(1000 * Math.log10(limit / perMilliwatt)) / 100 : NO_LIGHT_DBM
  );
}

function volts(microvolts: number): number {
  return microvolts / 1e6;
}

/**
 * ibdiagnet lists the lanes of the whole module from its first, and mostly only four. The second port of a twin
 * cage has the next four. Which lanes the halves of a split port have is not known.
 */
function laneNumbersOf(port: FabricPort): number[] {
  const [, , placeInCage = "1", half] = port.node.isSwitch ? labelOf(port)?.split("/") ?? [] : [];
  const first = (Number(placeInCage) - 1) * LISTED_LANES + 1;
  return half ? [] : Array.from({ length: LISTED_LANES }, (_, lane) => first + lane);
}

function readingsOf(port: FabricPort, row: Row): Partial<ListedModule> {
  const lanes = laneNumbersOf(port);
  const biasLimits = limitsOf(row, "TXBias");
  const microvolts = row.real("SupplyVoltageReporting");
  return {
    // Zero is what a module gives that has no sensor.
    temperature: row.real("Temperature") || undefined,
    voltage: microvolts ? volts(microvolts) : undefined,
    rxPower: lanes.map((lane) => powerOf(row.value(`RX${lane}Power`))),
    txPower: lanes.map((lane) => powerOf(row.value(`TX${lane}Power`))),
    txBias: lanes.map((lane) => row.real(`TX${lane}Bias`)),
    temperatureLimits: limitsOf(row, "AlarmTemperature"),
    voltageLimits: limitsOf(row, "AlarmVoltage").map(volts),
    rxPowerLimits: powerLimitsOf(row, "RXPower"),
    txPowerLimits: powerLimitsOf(row, "TXPower"),
    txBiasLimits: biasLimits[1] > MOST_MILLIAMPERES ? biasLimits.map((limit) => limit / 500) : biasLimits,
  };
}

function storeModule(supplement: Supplement, port: FabricPort | undefined, row: Row): void {
  const { fields } = ListedModule;
  if (!port || !["Vendor", "PN", "SN"].some((column) => row.value(column))) return;
  const type = row.value("TypeDesc") ?? row.value("Type") ?? "";
  const length = (row.real("LengthDesc") ?? row.real("Length")) || undefined;
  const kind = kindOf(type, length !== undefined);
  const [, wavelength] = /(\d{3,4})\s*nm/i.exec(type) ?? [];
  const readings = readingsOf(port, row);
  const listed = ListedModule.encode({
    kind,
    form: /^[a-z][\w+-]{0,11}/i.exec(row.value("Identifier") ?? "")?.[0],
    vendor: row.clipped("Vendor", fields.vendor),
    part: row.clipped("PN", fields.part),
    revision: row.clipped("Rev", fields.revision),
    serial: row.clipped("SN", fields.serial),
    firmware: row.clipped("FWVersion", fields.firmware),
    length,
    wavelength: wavelength ? Number(wavelength) : undefined,
    ...readings,
    ...kind.includes("copper") ? { rxPower: [], txPower: [], txBias: [] } : {},
  });
  supplement.attributes.set(port.node, ListedModule, { port: port.number }, listed);
  supplement.add(modules);
}

export function readCableSection(sections: Sections, supplement: Supplement): void {
  sections.forEachRow("CABLE_INFO", (row) => storeModule(supplement, supplement.portOf(row), row));
}

export function readCableFile(text: string, source: string, supplement: Supplement): void {
  forEachBlock(text, source, portHeadingOf, ({ guid, number, label }, row) => {
    const port = supplement.port(guid, number);
    if (port) port.label ??= label;
    storeModule(supplement, port, row);
  });
}
