/** Firmware versions and uptimes, from the section NODES_INFO or from a `.nodes_info` file. */
import { NodeInfo } from "../../../mad/attributes/node.ts";
import { GeneralInfo } from "../../../mad/vendor/mellanox/attributes.ts";
import { MELLANOX } from "../../../mad/vendor/mellanox/devices.ts";
import { ChipInfo } from "../../../mad/vendor/mellanox/registers.ts";
import { storeRegister } from "../../physical/stored_registers.ts";
import { firmware } from "../../sources/firmware.ts";
import type { FabricNode } from "../../topology/topology.ts";
import type { Row, Sections } from "../db_csv/sections.ts";
import { forEachBlock, nodeNameOf } from "./blocks.ts";
import type { Supplement } from "./supplement.ts";

const VERSION_PARTS = ["Major", "Minor", "SubMinor"];

/** A db_csv has a column for each number, and a `.nodes_info` file has them joined by dots. */
function versionOf(row: Row, prefix: string): number[] {
  const [, ...joined] = /^(\d+)\.(\d+)\.(\d+)$/.exec(row.value(prefix + "Version") ?? "") ?? [];
  return joined.length ? joined.map(Number) : VERSION_PARTS.map((part) => row.number(prefix + part) ?? 0);
}

export function capabilityMaskOf(row: Row): number[] {
  return [0, 1, 2, 3].map((word) => row.number(`CapabilityMask_${word}`) ?? 0);
}

function storeGeneralInfo(supplement: Supplement, node: FabricNode | undefined, row: Row): void {
  if (!node) return;
  const [firmwareMajor, firmwareMinor, firmwareSubMinor] = versionOf(row, "FWInfo_");
  const [softwareMajor, softwareMinor, softwareSubMinor] = versionOf(row, "SWInfo_");
  const deviceId = row.number("HWInfo_DeviceID");
  const uptime = row.number("HWInfo_UpTime");
  const info = GeneralInfo.encode({
    deviceId,
    uptime,
    hardwareRevision: row.number("HWInfo_DeviceHWRevision"),
    firmwareMajor,
    firmwareMinor,
    firmwareSubMinor,
    firmwareBuild: row.number("FWInfo_BuildID"),
    firmwareYear: row.number("FWInfo_Year"),
    firmwareMonth: row.number("FWInfo_Month"),
    firmwareDay: row.number("FWInfo_Day"),
    psid: row.clipped("FWInfo_PSID", GeneralInfo.fields.psid),
    iniVersion: row.number("FWInfo_INI_File_Version"),
    extendedFirmwareVersion: versionOf(row, "FWInfo_Extended_"),
    softwareMajor,
    softwareMinor,
    softwareSubMinor,
    capabilityMask: capabilityMaskOf(row),
  });
  supplement.attributes.set(node, GeneralInfo, {}, info);
  // Some lists of links name no models.
  NodeInfo.encode({ deviceId: node.deviceId || deviceId, vendorId: node.vendorId || MELLANOX }, node.info);
  // The limits of bit error rates depend on it.
  const technology = row.number("HWInfo_technology");
  storeRegister(supplement.attributes, node, ChipInfo, { technology, uptimeSeconds: uptime });
  supplement.add(firmware);
}

export function readFirmwareSection(sections: Sections, supplement: Supplement): void {
  sections.forEachRow("NODES_INFO", (row) => storeGeneralInfo(supplement, supplement.nodeOf(row), row));
}

export function readFirmwareFile(text: string, source: string, supplement: Supplement): void {
  forEachBlock(
    text,
    source,
    nodeNameOf,
    (_, row) => storeGeneralInfo(supplement, supplement.node(row.required("GUID")), row),
  );
}
