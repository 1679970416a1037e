/** What the sections of a db_csv tell of a switch as a box, and of adaptive routing. */
import {
  AdaptiveRoutingInfo,
  CAPABILITY_BLOCK,
  SmpGeneralInfo,
} from "../../../mad/vendor/mellanox/attributes.ts";
import * as registers from "../../../mad/vendor/mellanox/registers.ts";
import { storeRegister } from "../../physical/stored_registers.ts";
import { adaptiveRouting } from "../../sources/adaptive_routing.ts";
import { switchHealth } from "../../sources/switch_health.ts";
import type { FabricNode } from "../../topology/topology.ts";
import type { Row, Sections } from "../db_csv/sections.ts";
import { capabilityMaskOf } from "./firmware.ts";
import type { Supplement } from "./supplement.ts";

/** The sensors from here on are those of modules. */
const BOARD_SENSORS = 64;
const TACHOMETERS = 16;

function eighths(degrees: number | undefined): number | undefined {
  return degrees && Math.round(8 * degrees) & 0xffff;
}

function rowsByNode(
  sections: Sections,
  name: string,
  supplement: Supplement,
  take: (node: FabricNode, row: Row) => void,
): void {
  sections.forEachRow(name, (row) => {
    const node = supplement.nodeOf(row);
    if (node) take(node, row);
  });
}

function readTemperatures(sections: Sections, supplement: Supplement): void {
  const { attributes } = supplement;
  const { Temperature, Sensors } = registers;
  const present = new Map<FabricNode, bigint>();
  rowsByNode(sections, "TEMP_SENSING", supplement, (node, row) => {
    const now = eighths(row.real("CurrentTemperature"));
    if (now) storeRegister(attributes, node, Temperature, { name: "asic", now });
  });
  rowsByNode(sections, "TEMPERATURE_SENSORS", supplement, (node, row) => {
    const index = row.number("SensorIndex") ?? BOARD_SENSORS;
    const now = eighths(row.real("Temperature"));
    if (index >= BOARD_SENSORS || !now) return;
    storeRegister(attributes, node, Temperature, {
      name: row.clipped("SensorName", Temperature.fields.name),
      now,
      peak: eighths(row.real("MaxTemperature")),
      limit: eighths(row.real("HighThreshold")),
    }, index);
    present.set(node, (present.get(node) ?? 0n) | 1n << BigInt(index));
    storeRegister(attributes, node, Sensors, { present: present.get(node) });
  });
}

function readFans(sections: Sections, supplement: Supplement): void {
  const present = new Map<FabricNode, number>();
  rowsByNode(sections, "FANS_SPEED", supplement, (node, row) => {
    const index = row.number("SensorIndex") ?? TACHOMETERS;
    const rpm = row.number("FanSpeed");
    if (index >= TACHOMETERS || rpm === undefined) return;
    present.set(node, (present.get(node) ?? 0) | 1 << index);
    storeRegister(supplement.attributes, node, registers.FanSpeed, { rpm }, index);
    storeRegister(supplement.attributes, node, registers.Fans, { present: present.get(node) });
    supplement.add(switchHealth);
  });
}

function readAdaptiveRouting(sections: Sections, supplement: Supplement): void {
  const { attributes } = supplement;
  rowsByNode(sections, "GENERAL_INFO_SMP", supplement, (node, row) => {
    const capabilityMask = capabilityMaskOf(row);
    if (!node.isSwitch || !capabilityMask.some(Boolean)) return;
    attributes.set(
      node,
      SmpGeneralInfo,
      { modifier: CAPABILITY_BLOCK },
      SmpGeneralInfo.encode({ capabilityMask }),
    );
  });
  rowsByNode(sections, "AR_INFO", supplement, (node, row) => {
    const info = { enabled: row.number("e"), groupCap: row.number("group_cap") };
    attributes.set(node, AdaptiveRoutingInfo, {}, AdaptiveRoutingInfo.encode(info));
    supplement.add(adaptiveRouting);
  });
}

export function readSwitchSections(sections: Sections, supplement: Supplement): void {
  const { serial, part, revision, product } = registers.SystemInfo.fields;
  rowsByNode(sections, "SYSTEM_GENERAL_INFORMATION", supplement, (node, row) => {
    storeRegister(supplement.attributes, node, registers.SystemInfo, {
      serial: row.clipped("SerialNumber", serial),
      part: row.clipped("PartNumber", part),
      revision: row.clipped("Revision", revision),
      product: row.clipped("ProductName", product),
    });
  });
  readTemperatures(sections, supplement);
  readFans(sections, supplement);
  readAdaptiveRouting(sections, supplement);
}
