/** The parts of a MAD that all classes share, and the request that fills them. */
import type { UmadAddress } from "../../ffi/umad_port.ts";
import {
  DIRECTED_SUBNET_MANAGEMENT,
  isSubnetManagement,
  type Keys,
  type ManagementClass,
  Method,
  RESPONSE_BIT,
} from "./classes.ts";
import { uint, uint64 } from "./field.ts";
import { type AttributeSpec, Layout } from "./layout.ts";
import { PERMISSIVE_LID, type Route } from "./route.ts";

export const MAD_BYTES = 256;
export const GSI_QKEY = 0x80010000;
/** Set in the status of a directed-route SMP on its way back. */
export const DIRECTION_BIT = 0x8000;

/** IBA 13.4.3. */
export const MadHeader = new Layout("MAD header", 24, {
  baseVersion: uint({ at: 0, bits: 8, label: "BaseVersion" }),
  classId: uint({ at: 8, bits: 8, label: "MgmtClass", format: "hex" }),
  classVersion: uint({ at: 16, bits: 8, label: "ClassVersion" }),
  method: uint({ at: 24, bits: 8, label: "Method", format: "hex" }),
  status: uint({ at: 32, bits: 16, label: "Status", format: "hex" }),
  hopPointer: uint({ at: 48, bits: 8, label: "HopPointer" }),
  hopCount: uint({ at: 56, bits: 8, label: "HopCount" }),
  transactionId: uint64({ at: 64, label: "TransactionID" }),
  attributeId: uint({ at: 128, bits: 16, label: "AttributeID", format: "hex" }),
  modifier: uint({ at: 160, bits: 32, label: "AttributeModifier", format: "hex" }),
});

/** Byte offsets of the class-specific header parts. */
export const Offset = {
  directedSourceLid: 32,
  directedDestinationLid: 34,
  oui: 37,
  recordStride: 44,
  componentMask: 48,
  path: 128,
  returnPath: 192,
} as const;

/** What to ask, and of whom. */
export interface Request {
  readonly attribute: AttributeSpec;
  readonly route: Route;
  /** Get by default. */
  readonly method?: number;
  readonly modifier?: number;
  /** Placed at the class's data offset. */
  readonly data?: Uint8Array;
  readonly componentMask?: bigint;
  /** Sent in place of the client's key for the class. */
  readonly key?: bigint;
  readonly timeoutMs?: number;
  readonly tries?: number;
  readonly signal?: AbortSignal;
  /** Any object that identifies the destination node, so that all routes to it share one limit of requests in flight. */
  readonly node?: object;
  /** For a probe of an unknown node: any object that identifies the switch through which the probe leaves. */
  readonly beyond?: object;
  /** It goes before all that waits, retries included. */
  readonly isUrgent?: boolean;
  /** A reply is a result whatever its status, even a busy one or a redirect. */
  readonly acceptsAnyStatus?: boolean;
  /** Whether it alters a device. By default the method decides, but some vendors' Gets do. */
  readonly changes?: boolean;
  /** Asked just before the first send. If false, the request is cancelled unsent. */
  readonly stillNeeded?: () => boolean;
}

const READING_METHODS: readonly number[] = [
  Method.Get,
  Method.GetTable,
  Method.GetTraceTable,
  Method.GetMulti,
];

export function changesDevice({ changes, method = Method.Get }: Request): boolean {
  return changes ?? !READING_METHODS.includes(method);
}

/** The class as it goes on the wire. */
export function wireClass({ attribute, route }: Request): ManagementClass {
  return route.kind === "directed" ? DIRECTED_SUBNET_MANAGEMENT : attribute.class;
}

export function classIdOf(mad: Uint8Array): number {
  return mad[1];
}

export function methodOf(mad: Uint8Array): number {
  return mad[3];
}

/** The kernel overwrites the upper half of a transaction id, so only the lower half is ours. */
export function tidOf(mad: Uint8Array): number {
  return (mad[12] << 24 | mad[13] << 16 | mad[14] << 8 | mad[15]) >>> 0;
}

/** The status, less the direction bit of a directed route. */
export function statusOf(mad: Uint8Array): number {
  const status = mad[4] << 8 | mad[5];
  return classIdOf(mad) === DIRECTED_SUBNET_MANAGEMENT.id ? status & ~DIRECTION_BIT : status;
}

export function isResponse(mad: Uint8Array): boolean {
  const method = methodOf(mad);
  return (method & RESPONSE_BIT) !== 0 || method === Method.TrapRepress;
}

/** Packs requests into one buffer, which each call reuses. */
export class RequestPacker {
  readonly mad = new Uint8Array(MAD_BYTES);
  readonly #view = new DataView(this.mad.buffer);

  pack(request: Request, tid: number, keys: Keys, localLid: number): Uint8Array {
    const mad = this.mad.fill(0);
    const view = this.#view;
    const { route } = request;
    const { id, version, key, oui, dataOffset } = wireClass(request);
    // The offsets are those of MadHeader, whose checked setters would slow a sweep.
    mad[0] = 1;
    mad[1] = id;
    mad[2] = version;
    mad[3] = request.method ?? Method.Get;
    view.setUint32(12, tid);
    view.setUint16(16, request.attribute.id);
    view.setUint32(20, request.modifier ?? 0);
    const keyValue = key && (request.key ?? keys[key.name] ?? (key.fallback && keys[key.fallback]));
    if (keyValue) view.setBigUint64(key.offset, keyValue);
    if (oui !== undefined) view.setUint32(Offset.oui - 1, oui);
    if (request.componentMask) view.setBigUint64(Offset.componentMask, request.componentMask);
    if (request.data) mad.set(request.data, dataOffset);
    if (route.kind === "directed") {
      const { path } = route;
      mad[7] = path.length;
      view.setUint16(Offset.directedSourceLid, route.viaLid === undefined ? PERMISSIVE_LID : localLid);
      view.setUint16(Offset.directedDestinationLid, PERMISSIVE_LID);
      for (let hop = 0; hop < path.length; hop++) mad[Offset.path + 1 + hop] = path[hop];
    }
    return mad;
  }
}

const DIRECTED_ADDRESS: UmadAddress = { lid: PERMISSIVE_LID, qp: 0, qkey: 0, sl: 0, pkeyIndex: 0 };

/** Where a request goes. The P_Key index applies to every class but subnet management. */
export function addressOf({ attribute, route }: Request, pkeyIndex: number): UmadAddress {
  if (route.kind === "directed") {
    return route.viaLid === undefined ? DIRECTED_ADDRESS : { ...DIRECTED_ADDRESS, lid: route.viaLid };
  }
  if (isSubnetManagement(attribute.class.id)) return { ...DIRECTED_ADDRESS, lid: route.lid };
  return {
    lid: route.lid,
    qp: route.qp ?? 1,
    qkey: route.qkey ?? GSI_QKEY,
    sl: route.sl ?? 0,
    pkeyIndex: route.pkeyIndex ?? pkeyIndex,
    global: route.global,
  };
}

function responseMethodOf(method: number): number {
  if (method === Method.Trap) return Method.TrapRepress;
  return (method === Method.Set ? Method.Get : method) | RESPONSE_BIT;
}

/** The reply to a request from another node: its header, with this status and data. */
export function responseTo(
  request: Uint8Array,
  dataOffset: number,
  status: number,
  data?: Uint8Array,
): Uint8Array {
  const mad = new Uint8Array(Math.max(MAD_BYTES, dataOffset + (data?.length ?? 0)));
  mad.set(request.subarray(0, MAD_BYTES));
  const isDirected = classIdOf(request) === DIRECTED_SUBNET_MANAGEMENT.id;
  MadHeader.fields.method.set(mad, responseMethodOf(methodOf(request)));
  MadHeader.fields.status.set(mad, isDirected ? status | DIRECTION_BIT : status);
  if (data) mad.set(data, dataOffset);
  return mad;
}
