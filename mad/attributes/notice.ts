import { SUBNET_ADMINISTRATION, SUBNET_MANAGEMENT } from "../wire/classes.ts";
import { gid, octets, uint, uint64, uints } from "../wire/field.ts";
import { attribute, type Fields, Layout, type ValueOf } from "../wire/layout.ts";

export const NoticeType = {
  Fatal: 0,
  Urgent: 1,
  Security: 2,
  SubnetManagement: 3,
  Informational: 4,
} as const;
export const ProducerType = { Adapter: 1, Switch: 2, Router: 3, ClassManager: 4 } as const;

const DETAIL_BYTES = 54;

/** IBA 13.4.8.2, as a trap carries it. In a vendor's notice, the producer is a vendor id and the number a device id. */
export const Notice = attribute({ name: "Notice", class: SUBNET_MANAGEMENT, id: 0x02, bytes: 64 }, {
  isGeneric: uint({ at: 0, bits: 1, label: "IsGeneric" }),
  type: uint({ at: 1, bits: 7, label: "Type" }),
  producerType: uint({ at: 8, bits: 24, label: "ProducerType" }),
  trapNumber: uint({ at: 32, bits: 16, label: "TrapNumber" }),
  issuerLid: uint({ at: 48, bits: 16, label: "IssuerLID" }),
  toggle: uint({ at: 64, bits: 1, label: "NoticeToggle" }),
  count: uint({ at: 65, bits: 15, label: "NoticeCount" }),
  details: octets({ at: 80, bytes: DETAIL_BYTES, label: "DataDetails" }),
});
export type Notice = ValueOf<typeof Notice>;

/** A notice as the subnet administrator reports it. An SMP has no room for the issuer's GID. */
export const SaNotice = attribute({ name: "Notice", class: SUBNET_ADMINISTRATION, id: 0x02, bytes: 80 }, {
  ...Notice.fields,
  issuerGid: gid({ at: 512, label: "IssuerGID" }),
});
export type SaNotice = ValueOf<typeof SaNotice>;

function details<F extends Fields>(name: string, fields: F): Layout<F> {
  return new Layout(name, DETAIL_BYTES, fields);
}

/** Traps 64 to 67: a port came or went, or a multicast group was made or deleted. */
export const GidDetails = details("GidDetails", { gid: gid({ at: 48, label: "GID" }) });

/** Trap 128. */
export const LinkStateDetails = details("LinkStateDetails", { lid: uint({ at: 0, bits: 16, label: "LID" }) });

/** Traps 129 to 131: link integrity, buffer overruns, and the flow control watchdog. */
export const PortErrorDetails = details("PortErrorDetails", {
  lid: uint({ at: 16, bits: 16, label: "LID" }),
  port: uint({ at: 32, bits: 8, label: "Port" }),
});

/** Trap 144. */
export const LocalChangeDetails = details("LocalChangeDetails", {
  lid: uint({ at: 16, bits: 16, label: "LID" }),
  localChanges: uint({ at: 40, bits: 8, label: "OtherLocalChanges" }),
  capabilityMask: uint({ at: 48, bits: 32, label: "CapabilityMask", format: "hex" }),
  changeFlags: uint({ at: 80, bits: 16, label: "ChangeFlags", format: "hex" }),
  capabilityMask2: uint({ at: 96, bits: 16, label: "CapabilityMask2", format: "hex" }),
});

/** Trap 145. */
export const SystemGuidDetails = details("SystemGuidDetails", {
  lid: uint({ at: 16, bits: 16, label: "LID" }),
  systemGuid: uint64({ at: 48, label: "SystemImageGUID" }),
});

/** Trap 256. */
export const BadMKeyDetails = details("BadMKeyDetails", {
  lid: uint({ at: 16, bits: 16, label: "LID" }),
  directedSourceLid: uint({ at: 32, bits: 16, label: "DRSLID" }),
  method: uint({ at: 48, bits: 8, label: "Method", format: "hex" }),
  attributeId: uint({ at: 64, bits: 16, label: "AttributeID", format: "hex" }),
  modifier: uint({ at: 80, bits: 32, label: "AttributeModifier", format: "hex" }),
  mKey: uint64({ at: 112, label: "MKey", secret: true }),
  isDirected: uint({ at: 184, bits: 1, label: "DRNotice" }),
  pathTruncated: uint({ at: 185, bits: 1, label: "DRPathTruncated" }),
  hopCount: uint({ at: 186, bits: 6, label: "DRHopCount" }),
  returnPath: uints({ at: 192, count: 30, bits: 8, label: "DRNoticeReturnPath" }),
});

/** Traps 257 and 258: a bad P_Key or Q_Key. */
export const BadKeyDetails = details("BadKeyDetails", {
  lid1: uint({ at: 16, bits: 16, label: "LID1" }),
  lid2: uint({ at: 32, bits: 16, label: "LID2" }),
  key: uint({ at: 48, bits: 32, label: "Key", format: "hex" }),
  sl: uint({ at: 80, bits: 4, label: "SL" }),
  qp1: uint({ at: 88, bits: 24, label: "QP1", format: "hex" }),
  qp2: uint({ at: 120, bits: 24, label: "QP2", format: "hex" }),
  gid1: gid({ at: 144, label: "GID1" }),
  gid2: gid({ at: 272, label: "GID2" }),
});

/** Trap 259: a bad P_Key at a switch's external port. */
export const SwitchBadPKeyDetails = details("SwitchBadPKeyDetails", {
  valid: uint({ at: 0, bits: 16, label: "DataValid", format: "hex" }),
  lid1: uint({ at: 16, bits: 16, label: "LID1" }),
  lid2: uint({ at: 32, bits: 16, label: "LID2" }),
  pkey: uint({ at: 48, bits: 16, label: "PKey", format: "hex" }),
  sl: uint({ at: 64, bits: 4, label: "SL" }),
  qp1: uint({ at: 72, bits: 24, label: "QP1", format: "hex" }),
  qp2: uint({ at: 104, bits: 24, label: "QP2", format: "hex" }),
  gid1: gid({ at: 128, label: "GID1" }),
  gid2: gid({ at: 256, label: "GID2" }),
  switchLid: uint({ at: 384, bits: 16, label: "SwitchLID" }),
  port: uint({ at: 400, bits: 8, label: "Port" }),
});

/** The generic traps by number: the type of notice that each is, and the layout of its details. */
export const TRAPS = {
  64: { type: NoticeType.SubnetManagement, details: GidDetails },
  65: { type: NoticeType.SubnetManagement, details: GidDetails },
  66: { type: NoticeType.SubnetManagement, details: GidDetails },
  67: { type: NoticeType.SubnetManagement, details: GidDetails },
  128: { type: NoticeType.Urgent, details: LinkStateDetails },
  129: { type: NoticeType.Urgent, details: PortErrorDetails },
  130: { type: NoticeType.Urgent, details: PortErrorDetails },
  131: { type: NoticeType.Urgent, details: PortErrorDetails },
  144: { type: NoticeType.Informational, details: LocalChangeDetails },
  145: { type: NoticeType.Informational, details: SystemGuidDetails },
  256: { type: NoticeType.Security, details: BadMKeyDetails },
  257: { type: NoticeType.Security, details: BadKeyDetails },
  258: { type: NoticeType.Security, details: BadKeyDetails },
  259: { type: NoticeType.Security, details: SwitchBadPKeyDetails },
} as const;

export type TrapNumber = keyof typeof TRAPS;
export type TrapDetails<N extends TrapNumber> = ValueOf<typeof TRAPS[N]["details"]>;

/** The layout of a notice's details, unless it is a vendor's notice or an unknown trap. */
export function detailsLayoutOf(notice: Pick<Notice, "isGeneric" | "trapNumber">): Layout | undefined {
  return notice.isGeneric ? TRAPS[notice.trapNumber as TrapNumber]?.details : undefined;
}

/** The fields of any attribute, less the M_Key that the raw details of trap 256 hold. */
export function withoutDetailKey<T extends object>(fields: T): T {
  const notice = fields as Notice;
  if (!(notice.details instanceof Uint8Array) || detailsLayoutOf(notice) !== BadMKeyDetails) return fields;
  return { ...fields, details: BadMKeyDetails.encode({ mKey: 0n }, notice.details.slice()) };
}

/** The fields of a generic notice that follow from its number and details. */
export function genericNotice<N extends TrapNumber>(
  trapNumber: N,
  values: Partial<TrapDetails<N>>,
): Pick<Notice, "isGeneric" | "type" | "trapNumber" | "details"> {
  const { type, details } = TRAPS[trapNumber];
  return { isGeneric: 1, type, trapNumber, details: (details as Layout).encode(values) };
}
