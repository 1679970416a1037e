/** Finds the parts of any MAD, however short or strange, and the keys in them. */
import { detailsLayoutOf, Notice, SaNotice } from "../attributes/notice.ts";
import { attributeWithId, classWithId } from "../attributes/registry.ts";
import { DIRECTED_SUBNET_MANAGEMENT, type ManagementClass, Method, RESPONSE_BIT } from "../wire/classes.ts";
import { type Field, uint, uint64, uints } from "../wire/field.ts";
import { type Attribute, Layout } from "../wire/layout.ts";
import { MAD_BYTES, MadHeader, methodOf, Offset } from "../wire/packet.ts";
import { RmppHeader } from "../wire/rmpp.ts";
import { MAX_HOPS } from "../wire/route.ts";

/** A structure at byte `base` of a MAD, which may end before the structure does. */
export interface MadPart {
  readonly layout: Layout;
  readonly base: number;
}

export interface Dissection {
  readonly managementClass?: ManagementClass;
  readonly attribute?: Attribute;
  readonly header: Layout;
  /** The attribute, each record of a table, or a notice and its details. */
  readonly body: readonly MadPart[];
}

const KEY_LABELS = {
  mKey: "M_Key",
  smKey: "SM_Key",
  saKey: "SM_Key",
  vendorKey: "VendorKey",
  baseboardKey: "B_Key",
  congestionKey: "CC_Key",
};
const TABLE_REPLIES = [Method.GetTable, Method.GetTraceTable, Method.GetMulti].map((id) => id | RESPONSE_BIT);

function headerOf(managementClass: ManagementClass | undefined, hopCount: number): Layout {
  const { hopPointer, hopCount: hopCountField, ...common } = MadHeader.fields;
  const fields: Record<string, Field<unknown>> = common;
  const key = managementClass?.key;
  if (managementClass?.rmpp) Object.assign(fields, RmppHeader.fields);
  if (key) fields[key.name] = uint64({ at: 8 * key.offset, label: KEY_LABELS[key.name], secret: true });
  if (managementClass?.oui !== undefined) {
    fields.oui = uint({ at: 8 * Offset.oui, bits: 24, label: "OUI", format: "hex" });
  }
  if (key?.name === "smKey") {
    fields.attributeOffset = uint({ at: 8 * Offset.recordStride, bits: 16, label: "AttributeOffset" });
    fields.componentMask = uint64({ at: 8 * Offset.componentMask, label: "ComponentMask" });
  }
  if (managementClass === DIRECTED_SUBNET_MANAGEMENT) {
    const count = Math.min(hopCount, MAX_HOPS) + 1;
    Object.assign(fields, {
      hopPointer,
      hopCount: hopCountField,
      directedSourceLid: uint({ at: 8 * Offset.directedSourceLid, bits: 16, label: "DrSLID" }),
      directedDestinationLid: uint({ at: 8 * Offset.directedDestinationLid, bits: 16, label: "DrDLID" }),
      path: uints({ at: 8 * Offset.path, count, bits: 8, label: "InitialPath" }),
      returnPath: uints({ at: 8 * Offset.returnPath, count, bits: 8, label: "ReturnPath" }),
    });
  }
  return new Layout("Header", MAD_BYTES, fields);
}

function bodyOf(mad: Uint8Array, attribute: Attribute): MadPart[] {
  const base = attribute.class.dataOffset;
  if (attribute.class.rmpp && TABLE_REPLIES.includes(methodOf(mad))) {
    const stride = 8 * (mad[Offset.recordStride] << 8 | mad[Offset.recordStride + 1]);
    const length = stride ? Math.ceil((mad.length - base) / stride) : 0;
    return Array.from({ length }, (_, index) => ({ layout: attribute, base: base + index * stride }));
  }
  const parts: MadPart[] = [{ layout: attribute, base }];
  if (attribute !== Notice && attribute !== SaNotice) return parts;
  const { isGeneric, trapNumber, details } = Notice.fields;
  const layout = detailsLayoutOf({
    isGeneric: isGeneric.get(mad, base),
    trapNumber: trapNumber.get(mad, base),
  });
  if (layout) parts.push({ layout, base: base + details.at / 8 });
  return parts;
}

/** `mad` has at least the 24 bytes of the common header. */
export function dissect(mad: Uint8Array): Dissection {
  const { classId, attributeId, modifier, hopCount } = MadHeader.decode(mad);
  const managementClass = classWithId(classId);
  const attribute = attributeWithId(classId, attributeId, modifier);
  const header = headerOf(managementClass, hopCount);
  return { managementClass, attribute, header, body: attribute ? bodyOf(mad, attribute) : [] };
}

/** A copy with zeros in place of every key, even one that the end of the MAD cuts short. */
export function withoutKeys(mad: Uint8Array): Uint8Array {
  const copy = mad.slice();
  if (mad.length < MadHeader.bytes) return copy;
  const { header, body } = dissect(mad);
  for (const { layout, base } of [{ layout: header, base: 0 }, ...body]) {
    for (const { at, bits, secret } of Object.values(layout.fields)) {
      if (secret) copy.fill(0, base + at / 8, base + (at + bits) / 8);
    }
  }
  return copy;
}
