import type { ManagementClass } from "../wire/classes.ts";
import { gid, uint } from "../wire/field.ts";
import { Attribute, Layout, type ValueOf } from "../wire/layout.ts";

/** What an agent of any class can do, and where it redirects requests (IBA 13.4.8.1). */
export const ClassPortInfo = new Layout("ClassPortInfo", 72, {
  baseVersion: uint({ at: 0, bits: 8, label: "BaseVersion" }),
  classVersion: uint({ at: 8, bits: 8, label: "ClassVersion" }),
  capabilityMask: uint({ at: 16, bits: 16, label: "CapabilityMask", format: "hex" }),
  capabilityMask2: uint({ at: 32, bits: 27, label: "CapabilityMask2", format: "hex" }),
  responseTime: uint({ at: 59, bits: 5, label: "RespTimeVal" }),
  redirectGid: gid({ at: 64, label: "RedirectGID" }),
  redirectTrafficClass: uint({ at: 192, bits: 8, label: "RedirectTC", format: "hex" }),
  redirectSl: uint({ at: 200, bits: 4, label: "RedirectSL" }),
  redirectFlowLabel: uint({ at: 204, bits: 20, label: "RedirectFL", format: "hex" }),
  redirectLid: uint({ at: 224, bits: 16, label: "RedirectLID" }),
  redirectPKey: uint({ at: 240, bits: 16, label: "RedirectPKey", format: "hex" }),
  redirectQp: uint({ at: 264, bits: 24, label: "RedirectQP", format: "hex" }),
  redirectQKey: uint({ at: 288, bits: 32, label: "RedirectQKey", format: "hex" }),
  trapGid: gid({ at: 320, label: "TrapGID" }),
  trapTrafficClass: uint({ at: 448, bits: 8, label: "TrapTC", format: "hex" }),
  trapSl: uint({ at: 456, bits: 4, label: "TrapSL" }),
  trapFlowLabel: uint({ at: 460, bits: 20, label: "TrapFL", format: "hex" }),
  trapLid: uint({ at: 480, bits: 16, label: "TrapLID" }),
  trapPKey: uint({ at: 496, bits: 16, label: "TrapPKey", format: "hex" }),
  trapHopLimit: uint({ at: 512, bits: 8, label: "TrapHL" }),
  trapQp: uint({ at: 520, bits: 24, label: "TrapQP", format: "hex" }),
  trapQKey: uint({ at: 544, bits: 32, label: "TrapQKey", format: "hex" }),
});
export type ClassPortInfo = ValueOf<typeof ClassPortInfo>;

/** ClassPortInfo as an attribute of one class. */
export function classPortInfoOf(managementClass: ManagementClass): Attribute<typeof ClassPortInfo.fields> {
  const { name, bytes, fields } = ClassPortInfo;
  return new Attribute({ name, class: managementClass, id: 0x01, bytes }, fields);
}
