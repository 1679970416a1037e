/** A management class: where its data and its key sit in a MAD, and how the kernel carries it. */
export interface ManagementClass {
  readonly name: string;
  readonly id: number;
  readonly version: number;
  readonly dataOffset: number;
  readonly key?: { readonly name: keyof Keys; readonly fallback?: keyof Keys; readonly offset: number };
  /** Replies may be longer than one MAD. */
  readonly rmpp?: boolean;
  /** For vendor classes 0x30 to 0x4f. */
  readonly oui?: number;
}

/** The keys that requests carry, by class. An absent key is sent as 0. */
export interface Keys {
  mKey?: bigint;
  smKey?: bigint;
  /** The SM_Key of subnet administration where no `smKey` is given. Unlike that, it never goes into SMInfo. */
  saKey?: bigint;
  vendorKey?: bigint;
  baseboardKey?: bigint;
  congestionKey?: bigint;
}

/** A directed route turns this class into {@link DIRECTED_SUBNET_MANAGEMENT}. */
export const SUBNET_MANAGEMENT: ManagementClass = {
  name: "Subn",
  id: 0x01,
  version: 1,
  dataOffset: 64,
  key: { name: "mKey", offset: 24 },
};
export const DIRECTED_SUBNET_MANAGEMENT: ManagementClass = { ...SUBNET_MANAGEMENT, id: 0x81 };
export const SUBNET_ADMINISTRATION: ManagementClass = {
  name: "SubnAdm",
  id: 0x03,
  version: 2,
  dataOffset: 56,
  key: { name: "smKey", fallback: "saKey", offset: 36 },
  rmpp: true,
};
export const PERFORMANCE: ManagementClass = { name: "Perf", id: 0x04, version: 1, dataOffset: 64 };

/** Whether a class travels on QP0 and VL15. */
export function isSubnetManagement(classId: number): boolean {
  return (classId & 0x7f) === SUBNET_MANAGEMENT.id;
}

export const Method = {
  Get: 0x01,
  Set: 0x02,
  Send: 0x03,
  Trap: 0x05,
  Report: 0x06,
  TrapRepress: 0x07,
  GetTable: 0x12,
  GetTraceTable: 0x13,
  GetMulti: 0x14,
  Delete: 0x15,
} as const;

export const RESPONSE_BIT = 0x80;

/** The common part of a reply's status. The last four are codes that share bits 4 to 2. */
export const Status = {
  Busy: 0x01,
  Redirect: 0x02,
  BadVersion: 0x04,
  BadMethod: 0x08,
  BadAttribute: 0x0c,
  BadValue: 0x1c,
} as const;

/** The class-specific part of a subnet administration status. */
export const SaStatus = {
  NoResources: 0x100,
  Invalid: 0x200,
  NoRecords: 0x300,
  TooManyRecords: 0x400,
  InvalidGid: 0x500,
  InsufficientComponents: 0x600,
  Denied: 0x700,
} as const;
