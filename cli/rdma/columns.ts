/** The columns of `rdma resource` and `rdma statistic`: each gives a field, and a value to filter on. */
import { hex, printable } from "../../base/text.ts";
import { decodeSocketAddress } from "../../ffi/socket_address.ts";
import { namedCounts } from "../../rdma/counters.ts";
import type { Candidate, Filters } from "../../rdma/filters.ts";
import type { Attributes, NetlinkAttribute } from "../../rdma/messages.ts";
import type { Namer } from "../../rdma/names.ts";
import { Attr, NETLINK_CONSTANTS } from "../../rdma/protocol.ts";
import { processName } from "../../rdma/resources.ts";
import { CONTINUATION, field, hexField, namedField, type PrintedRow, type RowField } from "./rows.ts";

/** What one listing's rows share. */
export interface ListingView {
  readonly filters: Filters;
  readonly pretty: boolean;
  readonly showsDriver: boolean;
  readonly processNames: Map<number, string | undefined>;
}

export interface Column {
  fields(entry: Attributes, view: ListingView): PrintedRow;
  readonly filters?: Readonly<Record<string, (entry: Attributes, view: ListingView) => Candidate>>;
}

export function numberColumn(key: string, type: number): Column {
  return {
    fields: (entry) => [field(key, entry.get(type)?.big)],
    filters: { [key]: (entry) => entry.get(type)?.big },
  };
}

export function hexColumn(key: string, type: number): Column {
  return { ...numberColumn(key, type), fields: (entry) => [hexField(key, entry.get(type))] };
}

/** As in iproute2, a filter takes an absent code for 0. */
export function namedColumn(key: string, type: number, name: Namer): Column {
  return {
    fields: (entry) => [namedField(key, entry.get(type), name)],
    filters: { [key]: (entry) => name(entry.get(type)?.number ?? 0) },
  };
}

export function addressColumn(end: "src" | "dst", type: number): Column {
  const read = (entry: Attributes): ReturnType<typeof decodeSocketAddress> =>
    decodeSocketAddress(entry.get(type)?.bytes ?? new Uint8Array());
  return {
    fields(entry) {
      const socket = read(entry);
      return [field(`${end}-addr`, socket && `${socket.address}:${socket.port}`)];
    },
    filters: {
      [`${end}-addr`]: (entry) => read(entry)?.address,
      [`${end}-port`]: (entry) => read(entry)?.port,
    },
  };
}

/** The process that holds an object, or in brackets the part of the kernel that does. */
export const OWNER: Column = {
  filters: numberColumn("pid", Attr.RES_PID).filters,
  fields(entry, { processNames }) {
    const pid = entry.get(Attr.RES_PID)?.number;
    if (pid === undefined) {
      return [field("comm", entry.get(Attr.RES_KERN_NAME)?.text, (name) => `comm [${name}] `)];
    }
    if (!processNames.has(pid)) processNames.set(pid, processName(pid));
    return [field("pid", pid), field("comm", processNames.get(pid))];
  },
};

export function counterFields(entry: Attributes, { pretty }: { pretty: boolean }): PrintedRow {
  return namedCounts(entry).map(([name, value]) =>
    field(name, value, (shown) => `${pretty ? CONTINUATION : ""}${printable(name)} ${shown} `)
  );
}

function srqQps(entry: Attributes, { filters }: ListingView): (readonly [number, number])[] {
  return entry.table(Attr.RES_QP).flatMap((row) => {
    const only = row.get(Attr.RES_LQPN);
    return filters.within("lqpn", [
      (only ?? row.need(Attr.MIN_RANGE)).number,
      (only ?? row.need(Attr.MAX_RANGE)).number,
    ]);
  });
}

/** The queue pairs that use a shared receive queue, as far as they pass the filter. */
export const SRQ_QPS: Column = {
  filters: { lqpn: (entry, view) => srqQps(entry, view).map(([first]) => first) },
  fields(entry, view) {
    const value = srqQps(entry, view).map(([first, last]) =>
      first === last ? `${first}` : `${first}-${last}`
    );
    return value.length ? [{ key: "lqpn", value, text: `lqpn ${value.join(",")} ` }] : [];
  },
};

const DRIVER_LINE_LENGTH = 80;

/** The driver's own fields. Each comes as a name, an optional print type, and a value. */
export const DRIVER: Column = {
  fields(entry, { showsDriver, pretty }) {
    const fields: RowField[] = [];
    const items = showsDriver ? entry.get(Attr.DRIVER)?.nested.list ?? [] : [];
    let key: string | undefined;
    let inHex = false;
    let lineLength = Infinity;
    for (const item of items) {
      if (key === undefined) key = `drv_${item.text}`;
      else if (item.type === Attr.DRIVER_PRINT_TYPE) {
        inHex = item.number === NETLINK_CONSTANTS.RDMA_NLDEV_PRINT_TYPE_HEX;
      } else {
        const value = driverValue(item);
        const isText = typeof value === "string";
        const { text } = field(key, inHex && !isText ? `0x${hex(item.big)}` : value)!;
        const wraps = lineLength > DRIVER_LINE_LENGTH;
        fields.push({ key, value, text: (wraps && pretty ? CONTINUATION : "") + text });
        lineLength = (wraps ? 0 : lineLength) + (isText ? 0 : text.length);
        key = undefined;
        inHex = false;
      }
    }
    return fields;
  },
};

function driverValue(item: NetlinkAttribute): string | bigint {
  if (item.type === Attr.DRIVER_STRING) return item.text;
  const isSigned = item.type === Attr.DRIVER_S32 || item.type === Attr.DRIVER_S64;
  return isSigned ? BigInt.asIntN(8 * item.bytes.length, item.big) : item.big;
}

export function passesFilters(columns: readonly Column[], entry: Attributes, view: ListingView): boolean {
  return columns.every(({ filters = {} }) =>
    Object.entries(filters).every(([name, read]) => view.filters.passes(name, () => read(entry, view)))
  );
}
