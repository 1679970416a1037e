/** `smNoticeMad`. The members keep ibis's names, and sit where the specification puts them. */
import * as notice from "../../mad/attributes/notice.ts";
import { after, array, before, exact, gid, high, low, type Member, packed } from "./members.ts";
import { type ObjectType, unionPart } from "./objects.ts";
import { transfers } from "./transfer.ts";

const { fields } = notice.SaNotice;
const group = notice.GidDetails.fields;
const error = notice.PortErrorDetails.fields;
const change = notice.LocalChangeDetails.fields;
const system = notice.SystemGuidDetails.fields;
const mKey = notice.BadMKeyDetails.fields;
const key = notice.BadKeyDetails.fields;
const pKey = notice.SwitchBadPKeyDetails.fields;
const DETAIL_BYTES = fields.details.bits / 8;

/** The bytes up to the end of the trap number, which a vendor's notice calls its device id. */
const SOURCE_BYTES = fields.issuerLid.at >> 3;

function sourceMembers(producer: string, number: string): Record<string, Member> {
  return {
    [`${producer}_msb`]: high(fields.producerType),
    [`${producer}_lsb`]: low(fields.producerType),
    [number]: packed(fields.trapNumber),
  };
}

const DETAILS: Record<string, Pick<ObjectType, "members" | "extras">> = {
  raw_data: { members: { details: array({ at: 0, bits: fields.details.bits }) } },
  ntc_64_67: { members: { res: array(before(group.gid, 6)), gid: gid(group.gid) } },
  ntc_128: { members: { sw_lid: packed(notice.LinkStateDetails.fields.lid) } },
  ntc_129_131: {
    members: { pad: packed(before(error.lid, 2)), lid: packed(error.lid), port_num: packed(error.port) },
  },
  ntc_144: {
    members: {
      pad1: packed(before(change.lid, 2)),
      lid: packed(change.lid),
      pad2: packed(after(change.lid, 1)),
      new_cap_mask: packed(change.capabilityMask),
    },
    extras: {
      local_changes: packed(change.localChanges),
      change_flgs: packed(change.changeFlags),
      cap_mask2: packed(change.capabilityMask2),
    },
  },
  ntc_145: {
    members: {
      pad1: packed(before(system.lid, 2)),
      lid: packed(system.lid),
      pad2: packed(after(system.lid, 2)),
      new_sys_guid: packed(system.systemGuid),
    },
  },
  ntc_256: {
    members: {
      pad1: packed(before(mKey.lid, 2)),
      lid: packed(mKey.lid),
      // ibis has `pad2` where the source LID belongs. Here it is the reserved byte, so that clearing it does no harm.
      pad2: packed(after(mKey.mKey, 1)),
      method: packed(mKey.method),
      pad3: packed(after(mKey.method, 1)),
      attr_id: packed(mKey.attributeId),
      attr_mod: packed(mKey.modifier),
      mkey: packed(mKey.mKey),
      dr_slid: packed(mKey.directedSourceLid),
      dr_trunc_hop: packed(mKey.isDirected, mKey.hopCount),
      dr_rtn_path: array(mKey.returnPath),
    },
  },
  ntc_257_258: {
    members: {
      pad1: packed(before(key.lid1, 2)),
      lid1: packed(key.lid1),
      lid2: packed(key.lid2),
      key: packed(key.key),
      sl: exact(key.sl),
      qp1: packed(key.qp1),
      qp2: packed(key.qp2),
      gid1: gid(key.gid1),
      gid2: gid(key.gid2),
    },
  },
  ntc_259: {
    members: {
      data_valid: packed(pKey.valid),
      lid1: packed(pKey.lid1),
      lid2: packed(pKey.lid2),
      key: packed(pKey.pkey),
      sl: exact(pKey.sl),
      qp1: packed(pKey.qp1),
      qp2_msb: high(pKey.qp2),
      qp2_lsb: low(pKey.qp2),
      gid1: gid(pKey.gid1),
      gid2: gid(pKey.gid2),
      sw_lid: packed(pKey.switchLid),
      port_no: packed(pKey.port),
    },
  },
};

const details: ObjectType = {
  name: "smNotice_data_details",
  bytes: DETAIL_BYTES,
  members: Object.fromEntries(
    Object.entries(DETAILS).map(([name, { members, extras }]) => [
      name,
      unionPart(`smNotice_data_details_${name}`, DETAIL_BYTES, members, extras),
    ]),
  ),
};

/** A trap has no room for `issuer_gid`, which is kept but not sent. */
export const NOTICE_CLASS: ObjectType = {
  name: "smNotice",
  global: "smNoticeMad",
  bytes: notice.SaNotice.bytes,
  members: {
    generic_type: packed(fields.isGeneric, fields.type),
    issuer_lid: packed(fields.issuerLid),
    toggle_count: packed(fields.toggle, fields.count),
    issuer_gid: gid(fields.issuerGid),
    g_or_v: unionPart("smNotice_g_or_v", SOURCE_BYTES, {
      generic: unionPart("smNotice_g_or_v_generic", SOURCE_BYTES, sourceMembers("prod_type", "trap_num")),
      vend: unionPart("smNotice_g_or_v_vend", SOURCE_BYTES, sourceMembers("vend_id", "dev_id")),
    }),
    data_details: { type: details, offset: fields.details.at >> 3 },
  },
  methods: transfers(notice.Notice, ["trapByDr", "trapByLid"]),
};
