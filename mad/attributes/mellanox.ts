/** The attributes of Mellanox's class 0x0a that describe a device and its counters. */
import { VENDOR_SPECIFIC } from "../vendor/device_attributes.ts";
import { type Field, list, text, uint, uints } from "../wire/field.ts";
import { type Attribute, attribute, type Fields } from "../wire/layout.ts";
import { classPortInfoOf } from "./class_port_info.ts";

function mellanox<F extends Fields>(name: string, id: number, bytes: number, fields: F): Attribute<F> {
  return attribute({ name, class: VENDOR_SPECIFIC, id, bytes }, fields);
}

export const MellanoxClassPortInfo = classPortInfoOf(VENDOR_SPECIFIC);

/** Versions are major, minor and sub-minor. Newer devices have the `extended` ones in place of the others. */
export const GeneralInfo = mellanox("GeneralInfo", 0x17, 128, {
  hardwareRevision: uint({ at: 0, bits: 16 }),
  deviceId: uint({ at: 16, bits: 16 }),
  uptime: uint({ at: 224, bits: 32 }),
  firmwareVersion: uints({ at: 264, count: 3, bits: 8 }),
  buildId: uint({ at: 288, bits: 32 }),
  // The date is in binary-coded decimal.
  month: uint({ at: 320, bits: 8 }),
  day: uint({ at: 328, bits: 8 }),
  year: uint({ at: 336, bits: 16 }),
  psid: text({ at: 384, bytes: 16 }),
  iniVersion: uint({ at: 512, bits: 32 }),
  softwareVersion: uints({ at: 552, count: 3, bits: 8 }),
  extendedFirmwareVersion: uints({ at: 544, count: 3, bits: 32 }),
  extendedSoftwareVersion: uints({ at: 776, count: 3, bits: 8 }),
});

export const MAX_CONFIG_RECORDS = 18;

function recordWords(at: number): Field<number[]> {
  return list({ at, count: MAX_CONFIG_RECORDS, stride: 96 }, (at) => uint({ at, bits: 32 }));
}

/** Words of the configuration space. The modifier comes from {@link configSpaceModifier}. */
export const ConfigSpaceAccess = mellanox("ConfigSpaceAccess", 0x50, 216, {
  addresses: recordWords(0),
  values: recordWords(32),
  masks: recordWords(64),
});

export function configSpaceModifier(records: number): number {
  const byRecords = 2 << 22;
  return byRecords | records << 16;
}

/** The modifier is the port. */
export const CounterGroupInfo = mellanox("CounterGroupInfo", 0x90, 224, {
  groupCount: uint({ at: 24, bits: 8 }),
  masks: uints({ at: 32, count: 55, bits: 32 }),
});

/** The modifier is the port. */
export const ConfigCounterGroup = mellanox("ConfigCounterGroup", 0x91, 12, {
  selects: list({ at: 56, count: 2, stride: 32 }, (at) => uint({ at, bits: 8 })),
});
