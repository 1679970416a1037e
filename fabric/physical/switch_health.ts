/** A switch as a box: what it is, and how its temperatures, fans and power supplies stand. */
import { asciiString } from "../../base/text.ts";
import type { Register } from "../../mad/vendor/mellanox/register.ts";
import {
  ChipInfo,
  FanAlarms,
  Fans,
  FanSpeed,
  PowerSupplies,
  Sensors,
  SystemInfo,
  Temperature,
} from "../../mad/vendor/mellanox/registers.ts";
import type { AttributeStore } from "../capture/store.ts";
import type { FabricNode } from "../topology/topology.ts";
import { bitsOf, signed16, storedRegister } from "./stored_registers.ts";

/** In degrees Celsius. Sensor 0 is the chip, and the limit is the switch's own. */
export type Sensor = {
  readonly index: number;
  readonly name: string;
  readonly temperature: number;
  readonly peak?: number;
  readonly limit?: number;
};

/** One tachometer. A fan unit often has two. */
export type Fan = { readonly index: number; readonly rpm?: number; readonly alarm?: "too slow" | "too fast" };

/** No layout is published, so all that can be said is whether a supply reads as those of healthy switches do. */
export type Supply = {
  readonly index: number;
  readonly readsAsSound: boolean;
  readonly watts?: number;
  readonly part: string;
  readonly serial: string;
};

export type SwitchHealth = {
  readonly product?: string;
  readonly part?: string;
  readonly revision?: string;
  readonly serial?: string;
  readonly uptimeSeconds?: number;
  readonly sensors: readonly Sensor[];
  /** Both are empty for a switch that its chassis cools and feeds. */
  readonly fans: readonly Fan[];
  readonly supplies: readonly Supply[];
};

const SUPPLY_PRESENT = 5;
const OUTPUT_GOOD = 1;

/** Every switch has the chip's sensor, even one that does not list it. */
function sensorIndexes(store: AttributeStore, node: FabricNode): number[] {
  return bitsOf((storedRegister(store, node, Sensors)?.present ?? 0n) | 1n);
}

function fanIndexes(store: AttributeStore, node: FabricNode): number[] {
  return bitsOf(storedRegister(store, node, Fans)?.present ?? 0);
}

/** These are read first, since they say which sensors and fans there are. */
export const OVERVIEW_REGISTERS: readonly Register[] = [SystemInfo, Sensors, Fans, PowerSupplies];

/** The registers, each with its index, that those call for. */
export function sensorRegisters(store: AttributeStore, node: FabricNode): [Register, number][] {
  const each = (register: Register, indexes: number[]): [Register, number][] =>
    indexes.map((index) => [register, index]);
  const fans = fanIndexes(store, node);
  return [
    ...each(Temperature, sensorIndexes(store, node)),
    ...each(FanAlarms, fans.length ? [0] : []),
    ...each(FanSpeed, fans),
  ];
}

function degrees(eighths: number): number {
  return signed16(eighths) / 8;
}

function sensorsOf(store: AttributeStore, node: FabricNode): Sensor[] {
  return sensorIndexes(store, node).flatMap((index) => {
    const sensor = storedRegister(store, node, Temperature, index);
    if (!sensor) return [];
    const { name, now, peak, limit } = sensor;
    return {
      index,
      name: name.trim() || `sensor ${index}`,
      temperature: degrees(now),
      peak: degrees(peak) || undefined,
      limit: degrees(limit) > 0 ? degrees(limit) : undefined,
    };
  });
}

function fansOf(store: AttributeStore, node: FabricNode): Fan[] {
  const { tooSlow = 0, tooFast = 0 } = storedRegister(store, node, FanAlarms) ?? {};
  const alarmOf = (index: number): Fan["alarm"] => {
    if (tooSlow >> index & 1) return "too slow";
    return tooFast >> index & 1 ? "too fast" : undefined;
  };
  return fanIndexes(store, node)
    .map((index) => ({
      index,
      rpm: storedRegister(store, node, FanSpeed, index)?.rpm,
      alarm: alarmOf(index),
    }));
}

function suppliesOf(store: AttributeStore, node: FabricNode): Supply[] {
  const supplies = storedRegister(store, node, PowerSupplies);
  if (!supplies?.presence.some(Boolean)) return [];
  return supplies.presence.map((presence, index) => ({
    index,
    readsAsSound: presence === SUPPLY_PRESENT && supplies.output[index] === OUTPUT_GOOD,
    watts: supplies.hasWatts[index] ? supplies.watts[index] : undefined,
    part: asciiString(supplies.parts[index]).trim(),
    serial: asciiString(supplies.serials[index]).trim(),
  }));
}

/** Undefined unless the switch told something beyond MGIR, which is read of every device. */
export function storedHealth(store: AttributeStore, node: FabricNode): SwitchHealth | undefined {
  const system = storedRegister(store, node, SystemInfo);
  const parts = {
    sensors: sensorsOf(store, node),
    fans: fansOf(store, node),
    supplies: suppliesOf(store, node),
  };
  if (!system && Object.values(parts).every(({ length }) => length === 0)) return undefined;
  return {
    product: system?.product.trim(),
    part: system?.part.trim(),
    revision: system?.revision.trim(),
    serial: system?.serial.trim(),
    uptimeSeconds: storedRegister(store, node, ChipInfo)?.uptimeSeconds,
    ...parts,
  };
}
