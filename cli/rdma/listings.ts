/** For each kind of resource: its columns, its filters, and the listing that they make. */
import { type Device, selectDevices, selectLinks } from "../../rdma/devices.ts";
import { type FilterKinds, Filters } from "../../rdma/filters.ts";
import type { Attributes } from "../../rdma/messages.ts";
import * as names from "../../rdma/names.ts";
import { Attr } from "../../rdma/protocol.ts";
import { listRawResources, listResources, Resource, type ResourceKind } from "../../rdma/resources.ts";
import type { Call } from "./call.ts";
import {
  addressColumn,
  type Column,
  DRIVER,
  hexColumn,
  type ListingView,
  namedColumn,
  numberColumn,
  OWNER,
  passesFilters,
  SRQ_QPS,
} from "./columns.ts";
import { field, indexedLinkHeading, jsonOnly, moderationField, type PrintedRow } from "./rows.ts";

export interface Listing {
  readonly kind: ResourceKind;
  /** With `link` among them, the objects belong to ports; otherwise to devices. */
  readonly filters: FilterKinds;
  readonly columns: readonly Column[];
}

/** `#` marks the filters that take numbers. */
export function filterKinds(list: string): FilterKinds {
  return Object.fromEntries(
    list.split(" ").map((name) => [name.replace("#", ""), name.endsWith("#") ? "number" : "word"]),
  );
}

const LQPN = numberColumn("lqpn", Attr.RES_LQPN);
const USERS = numberColumn("users", Attr.RES_USECNT);
const PDN = numberColumn("pdn", Attr.RES_PDN);
const CQN = numberColumn("cqn", Attr.RES_CQN);
const CTXN = numberColumn("ctxn", Attr.RES_CTXN);
export const MRN: Column = numberColumn("mrn", Attr.RES_MRN);
export const QP_TYPE: Column = namedColumn("qp-type", Attr.RES_TYPE, names.qpTypeName);

export const LISTINGS = {
  qp: {
    kind: Resource.qp,
    filters: filterKinds("link lqpn# rqpn# pid# sq-psn# rq-psn# type path-mig-state state pdn#"),
    columns: [
      LQPN,
      numberColumn("rqpn", Attr.RES_RQPN),
      namedColumn("type", Attr.RES_TYPE, names.qpTypeName),
      namedColumn("state", Attr.RES_STATE, names.qpStateName),
      numberColumn("rq-psn", Attr.RES_RQ_PSN),
      numberColumn("sq-psn", Attr.RES_SQ_PSN),
      namedColumn("path-mig-state", Attr.RES_PATH_MIG_STATE, names.migrationStateName),
      PDN,
      OWNER,
      DRIVER,
    ],
  },
  cm_id: {
    kind: Resource.cmId,
    filters: filterKinds(
      "link lqpn# qp-type state ps dev-type transport-type pid# src-addr src-port# dst-addr dst-port# cm-idn#",
    ),
    columns: [
      numberColumn("cm-idn", Attr.RES_CM_IDN),
      LQPN,
      QP_TYPE,
      namedColumn("state", Attr.RES_STATE, names.cmStateName),
      namedColumn("ps", Attr.RES_PS, names.portSpaceName),
      OWNER,
      addressColumn("src", Attr.RES_SRC_ADDR),
      addressColumn("dst", Attr.RES_DST_ADDR),
      DRIVER,
    ],
  },
  cq: {
    kind: Resource.cq,
    filters: filterKinds("dev users# poll-ctx pid# cqn# ctxn#"),
    columns: [
      CQN,
      numberColumn("cqe", Attr.RES_CQE),
      USERS,
      namedColumn("poll-ctx", Attr.RES_POLL_CTX, names.pollContextName),
      { fields: (entry) => [moderationField(entry.get(Attr.DEV_DIM))] },
      CTXN,
      OWNER,
      DRIVER,
    ],
  },
  mr: {
    kind: Resource.mr,
    filters: filterKinds("dev rkey# lkey# mrlen# pid# mrn# pdn#"),
    columns: [
      MRN,
      hexColumn("rkey", Attr.RES_RKEY),
      hexColumn("lkey", Attr.RES_LKEY),
      hexColumn("iova", Attr.RES_IOVA),
      numberColumn("mrlen", Attr.RES_MRLEN),
      PDN,
      OWNER,
      DRIVER,
    ],
  },
  pd: {
    kind: Resource.pd,
    filters: filterKinds("dev users# pid# ctxn# pdn#"),
    columns: [
      PDN,
      hexColumn("local_dma_lkey", Attr.RES_LOCAL_DMA_LKEY),
      USERS,
      hexColumn("unsafe_global_rkey", Attr.RES_UNSAFE_GLOBAL_RKEY),
      CTXN,
      OWNER,
      DRIVER,
    ],
  },
  ctx: { kind: Resource.ctx, filters: filterKinds("dev pid# ctxn#"), columns: [CTXN, OWNER, DRIVER] },
  srq: {
    kind: Resource.srq,
    filters: filterKinds("dev pid# srqn# type pdn# cqn# lqpn#"),
    columns: [
      numberColumn("srqn", Attr.RES_SRQN),
      namedColumn("type", Attr.RES_TYPE, names.srqTypeName),
      SRQ_QPS,
      PDN,
      CQN,
      OWNER,
      DRIVER,
    ],
  },
} satisfies Record<string, Listing>;

/** Takes the rest of the command as filters. */
export function viewOf({ words, options }: Call, kinds: FilterKinds): ListingView {
  const filters = new Filters(words.left, kinds);
  return { filters, pretty: options.pretty, showsDriver: options.details > 1, processNames: new Map() };
}

export function showListing(call: Call, { kind, filters: kinds, columns }: Listing): void {
  const { netlink, options, context } = call;
  const view = viewOf(call, kinds);
  const { filters } = view;
  for (const name of ["dev-type", "transport-type"]) {
    if (filters.text(name) !== undefined) {
      context.warn(`the kernel reports no ${name}, so that filter is ignored`);
    }
  }
  const raw = options.raw ? kind.raw : undefined;
  const typedId = raw ? filters.text(raw.filter) : undefined;
  const rawId = /^\d+$/.test(typedId ?? "") ? Number(typedId) : undefined;
  const entriesOf = (device: Device): Attributes[] =>
    raw
      ? listRawResources(netlink, device, kind, rawId)
      : listResources(netlink, device, kind).filter((entry) => passesFilters(columns, entry, view));
  const body = (entry: Attributes): PrintedRow =>
    raw ? rawFields(entry) : columns.flatMap((column) => column.fields(entry, view));

  if (!("link" in kinds)) {
    return call.list(() => selectDevices(netlink, filters.text("dev")), (device) => {
      const heading = [
        jsonOnly("ifindex", device.index),
        field("ifname", device.name, (name) => `dev ${name} `),
      ];
      return entriesOf(device).map((entry) => [...heading, ...body(entry)]);
    });
  }
  call.list(
    () => selectPorts(call, filters.text("link")),
    ({ device, port }) =>
      entriesOf(device).filter((entry) => port === undefined || port === (portOf(entry) ?? 0))
        // Objects that have no port yet come first.
        .sort((a, b) => (portOf(a) ?? 0) - (portOf(b) ?? 0))
        .map((entry) => [...indexedLinkHeading(device, portOf(entry)), ...body(entry)]),
  );
}

function portOf(entry: Attributes): number | undefined {
  return entry.get(Attr.PORT_INDEX)?.number;
}

/** `DEV/-` selects the objects that have no port, which count as port 0. */
function selectPorts({ netlink }: Call, text?: string): { device: Device; port?: number }[] {
  if (/\/[^-]/.test(text ?? "")) return selectLinks(netlink, text);
  const port = text?.endsWith("/-") ? 0 : undefined;
  return selectDevices(netlink, text?.replace(/\/-?$/, "")).map((device) => ({ device, port }));
}

function rawFields(entry: Attributes): PrintedRow {
  const value = [...entry.need(Attr.RES_RAW).bytes];
  return [{ key: "data", value, text: `${value.join("")}>` }];
}
