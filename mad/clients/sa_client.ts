import { IbtoolError } from "../../base/errors.ts";
import { counted } from "../../base/text.ts";
import { PathRecord } from "../attributes/service_records.ts";
import type { MadClient, RequestOptions } from "../engine/client.ts";
import { Method, SUBNET_ADMINISTRATION } from "../wire/classes.ts";
import { DEFAULT_SUBNET_PREFIX, gidOf } from "../wire/gid.ts";
import type { Fields, Match, Values } from "../wire/layout.ts";
import { MAD_BYTES, Offset, type Request } from "../wire/packet.ts";
import { RmppFlag, RmppHeader } from "../wire/rmpp.ts";
import { isUnicastLid, type LidRoute, lidRoute } from "../wire/route.ts";

/** The local port knows of no subnet manager, so nothing can be asked of one. */
export class NoSubnetManagerError extends IbtoolError {}

/** A table of which only the first MAD came, as happens on a transport without RMPP. */
export class TableCutError<T = unknown> extends IbtoolError {
  /** `records` are those that came whole. */
  constructor(name: string, readonly records: T[]) {
    super(cutTableText(name, records.length));
  }
}

export function cutTableText(name: string, count: number): string {
  return `the ${name} table was cut after ${counted(count, "record")}: the reply filled one MAD, ` +
    "and the transport does not join segments (RMPP); ask for fewer records at a time";
}

/**
 * Whether records may be missing from a table reply. A message that RMPP carried starts with its first
 * segment, and one that ends within that segment is marked as the last too.
 */
export function isCutTable(reply: Uint8Array): boolean {
  const flags = RmppHeader.fields.rmppFlags.get(reply);
  return reply.length === MAD_BYTES && (flags & RmppFlag.Active) !== 0 && !(flags & RmppFlag.Last);
}

/** The records of a table reply, still packed. A record that the reply cuts short is left out. */
export function recordsOf(reply: Uint8Array): Uint8Array[] {
  const stride = 8 * (reply[Offset.recordStride] << 8 | reply[Offset.recordStride + 1]);
  const data = reply.subarray(SUBNET_ADMINISTRATION.dataOffset);
  const length = stride && Math.floor(data.length / stride);
  return Array.from({ length }, (_, index) => data.subarray(index * stride, (index + 1) * stride));
}

/** Queries to the subnet administrator. Masks come from the fields given to `match`. */
export class SaClient {
  readonly #smLid: number | undefined;

  /** `smLid` replaces the subnet manager that the local port knows. */
  constructor(readonly mad: MadClient, smLid?: number) {
    this.#smLid = smLid;
  }

  /** Throws a {@link NoSubnetManagerError} if there is none. */
  get route(): LidRoute {
    const { smLid, smSl, device, number } = this.mad.port;
    const lid = this.#smLid ?? smLid;
    if (isUnicastLid(lid)) return lidRoute(lid, { sl: smSl });
    throw new NoSubnetManagerError(
      `there is no subnet manager: ${device} port ${number} is down, or none has configured it`,
    );
  }

  /** The request for a query, for callers that send it themselves. */
  request(method: number, match: Match, options: RequestOptions = {}): Request {
    return { ...options, ...match, method, route: this.route };
  }

  /** The one record that matches. None, or several, is an error. */
  get<F extends Fields>(match: Match<F>, options?: RequestOptions): Promise<Values<F>> {
    return this.#one(Method.Get, match, options);
  }

  set<F extends Fields>(match: Match<F>, options?: RequestOptions): Promise<Values<F>> {
    return this.#one(Method.Set, match, options);
  }

  delete<F extends Fields>(match: Match<F>, options?: RequestOptions): Promise<Values<F>> {
    return this.#one(Method.Delete, match, options);
  }

  /** Every record that matches. Rejects with a {@link TableCutError} if only some came. */
  async getTable<F extends Fields>(match: Match<F>, options?: RequestOptions): Promise<Values<F>[]> {
    const reply = await this.mad.request(this.request(Method.GetTable, match, options));
    const records = recordsOf(reply).map((record) => match.attribute.decode(record));
    if (isCutTable(reply)) throw new TableCutError(match.attribute.name, records);
    return records;
  }

  /** The GID of a port GUID in the local subnet, whatever its prefix. */
  gidOf(portGuid: bigint): string {
    return gidOf(this.mad.port.gidPrefix || DEFAULT_SUBNET_PREFIX, portGuid);
  }

  /** The LID and service level by which to reach a port, given its GUID or its GID. */
  async routeTo(port: bigint | string): Promise<LidRoute> {
    const dgid = typeof port === "string" ? port : this.gidOf(port);
    const { dlid, sl } = await this.get(PathRecord.match({ dgid, sgid: this.gidOf(this.mad.port.guid) }));
    return lidRoute(dlid, { sl });
  }

  async #one<F extends Fields>(
    method: number,
    match: Match<F>,
    options?: RequestOptions,
  ): Promise<Values<F>> {
    const reply = await this.mad.request(this.request(method, match, options));
    return match.attribute.decode(reply, SUBNET_ADMINISTRATION.dataOffset);
  }
}
