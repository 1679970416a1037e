/** The objects that programs and the kernel hold on a device. */
import { type Device, deviceAddress } from "./devices.ts";
import { type Attributes, type Encoded, put } from "./messages.ts";
import type { Netlink } from "./netlink.ts";
import { Attr, Cmd } from "./protocol.ts";

/** How to ask for one kind of object. */
export interface ResourceKind {
  readonly noun: string;
  readonly command: number;
  /** The attribute that holds the rows. */
  readonly table: number;
  /** A further attribute of the request. */
  readonly selector?: Encoded;
  /** The command for the driver's own bytes, and the attribute and filter that name one object. */
  readonly raw?: { readonly command: number; readonly id: number; readonly filter: string };
}

export const Resource = {
  qp: {
    noun: "queue pairs",
    command: Cmd.RES_QP_GET,
    table: Attr.RES_QP,
    raw: { command: Cmd.RES_QP_GET_RAW, id: Attr.RES_LQPN, filter: "lqpn" },
  },
  cmId: { noun: "connection-manager ids", command: Cmd.RES_CM_ID_GET, table: Attr.RES_CM_ID },
  cq: {
    noun: "completion queues",
    command: Cmd.RES_CQ_GET,
    table: Attr.RES_CQ,
    raw: { command: Cmd.RES_CQ_GET_RAW, id: Attr.RES_CQN, filter: "cqn" },
  },
  mr: {
    noun: "memory regions",
    command: Cmd.RES_MR_GET,
    table: Attr.RES_MR,
    raw: { command: Cmd.RES_MR_GET_RAW, id: Attr.RES_MRN, filter: "mrn" },
  },
  pd: { noun: "protection domains", command: Cmd.RES_PD_GET, table: Attr.RES_PD },
  ctx: { noun: "contexts", command: Cmd.RES_CTX_GET, table: Attr.RES_CTX },
  srq: { noun: "shared receive queues", command: Cmd.RES_SRQ_GET, table: Attr.RES_SRQ },
  mrCounters: {
    noun: "counters of the memory regions",
    command: Cmd.STAT_GET,
    table: Attr.RES_MR,
    selector: put.u32(Attr.STAT_RES, Attr.RES_MR),
  },
} satisfies Record<string, ResourceKind>;

/** How many objects there are of each kind. */
export function countResources(netlink: Netlink, device: Device): [kind: string, count: bigint][] {
  const action = `count the resources of ${device.name}`;
  return netlink.get({ action, command: Cmd.RES_GET, attributes: [deviceAddress(device)] })
    .table(Attr.RES_SUMMARY)
    .map((row) => [row.need(Attr.RES_SUMMARY_ENTRY_NAME).text, row.need(Attr.RES_SUMMARY_ENTRY_CURR).big]);
}

export function listResources(netlink: Netlink, device: Device, kind: ResourceKind): Attributes[] {
  return netlink.dump({
    action: `list the ${kind.noun} of ${device.name}`,
    command: kind.command,
    attributes: [deviceAddress(device), kind.selector ?? []],
  }).flatMap((reply) => reply.table(kind.table));
}

/** The driver's own bytes for every object of a kind that has them, or for the one with this number. */
export function listRawResources(
  netlink: Netlink,
  device: Device,
  kind: ResourceKind,
  id?: number,
): Attributes[] {
  const unsupported = "its driver gives no raw data";
  const request = {
    action: `read the raw ${kind.noun} of ${device.name}`,
    command: kind.raw!.command,
    attributes: [deviceAddress(device), id === undefined ? [] : put.u32(kind.raw!.id, id)],
    reasons: { EINVAL: unsupported, EOPNOTSUPP: unsupported, ENOENT: `there is no number ${id}` },
  };
  return id === undefined
    ? netlink.dump(request).flatMap((reply) => reply.table(kind.table))
    : [netlink.get(request)];
}

/** The name of a process; undefined if it has gone, or is hidden from this user. */
export function processName(pid: number): string | undefined {
  try {
    return Deno.readTextFileSync(`/proc/${pid}/comm`).replace(/\n$/, "");
  } catch {
    return undefined;
  }
}
