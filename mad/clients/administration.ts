import { IbtoolError, InputError } from "../../base/errors.ts";
import type { ClassPortInfo } from "../attributes/class_port_info.ts";
import type { PKeyTableRecord } from "../attributes/records.ts";
import type { InformInfo } from "../attributes/service_records.ts";
import type { MadClient, RequestOptions } from "../engine/client.ts";
import { Method, SUBNET_ADMINISTRATION } from "../wire/classes.ts";
import { DEFAULT_SUBNET_PREFIX, gidOf } from "../wire/gid.ts";
import type { Attribute, Fields, Match, Values } from "../wire/layout.ts";
import { isUnicastLid, type LidRoute, lidRoute } from "../wire/route.ts";
import type { Subscription } from "./reports.ts";
import { isCutTable, recordsOf, TableCutError } from "./sa_tables.ts";

/** The local port knows of no subnet manager, so nothing can be asked of one. */
export class NoSubnetManagerError extends IbtoolError {}

const EXACTLY = 2;

/** The query for these fields. An MTU, rate or lifetime without its selector means exactly that value. */
function matchOf<F extends Fields>(record: Attribute<F>, given: Partial<Values<F>>): Match<F> {
  if (record.class !== SUBNET_ADMINISTRATION) {
    throw new InputError(`${record.name} is not a record of the subnet administrator`);
  }
  const selectors = Object.keys(given).filter((key) => given[key] !== undefined)
    .map((key) => `${key}Selector`).filter((key) => key in record.fields).map((key) => [key, EXACTLY]);
  const match = record.match({ ...Object.fromEntries(selectors), ...given });
  let { componentMask } = match;
  // Each entry of a list has its own bit, and those not given must not count.
  for (const [key, value] of Object.entries(given)) {
    const { component } = record.field(key);
    if (!Array.isArray(value) || !Array.isArray(component)) continue;
    for (const [index, bit] of component.entries()) {
      if (value[index] === undefined) componentMask &= ~(1n << BigInt(bit));
    }
  }
  return { ...match, componentMask };
}

/** OpenSM answers with the block number of a P_Key table in its host's byte order. */
function repairBlocks<F extends Fields>(
  record: Attribute<F>,
  given: Partial<Values<F>>,
  found: unknown[],
): void {
  if (record.name !== "PKeyTableRecord") return;
  const rows = found as PKeyTableRecord[];
  const asked = given.block as number | undefined;
  // Blocks count up from 0, so a table with a block 256 and no block 1 has them swapped.
  const isSwapped = rows.some(({ block }) => block === 256) && !rows.some(({ block }) => block === 1);
  for (const row of rows) {
    row.block = asked ?? (isSwapped ? row.block >> 8 | (row.block & 0xff) << 8 : row.block);
  }
}

/** The GID of a port GUID in the local subnet, whatever its prefix. */
export function localGidOf({ port }: MadClient, portGuid: bigint = port.guid): string {
  return gidOf(port.gidPrefix || DEFAULT_SUBNET_PREFIX, portGuid);
}

/**
 * Subnet administration. The component mask of each call comes from the fields that it is given. Every connection has
 * one and most never use it, so it loads the records' layouts only when it needs them.
 */
export class AdministrationClient {
  readonly #mad: MadClient;
  readonly #smLid: number | undefined;
  readonly #subscriptions: Set<Subscription>;

  /**
   * `smLid` replaces the subnet manager that the local port knows. Open subscriptions are kept in
   * `subscriptions`, for whoever closes the port to end them.
   */
  constructor(mad: MadClient, smLid?: number, subscriptions = new Set<Subscription>()) {
    this.#mad = mad;
    this.#smLid = smLid;
    this.#subscriptions = subscriptions;
  }

  /** The way to the subnet administrator. Throws a {@link NoSubnetManagerError} if there is none. */
  get route(): LidRoute {
    const { smLid, smSl, device, number } = this.#mad.port;
    const lid = this.#smLid ?? smLid;
    if (isUnicastLid(lid)) return lidRoute(lid, { sl: smSl });
    throw new NoSubnetManagerError(
      `there is no subnet manager: ${device} port ${number} is down, or none has configured it`,
    );
  }

  /** The one record that matches. None, or several, is a `MadStatusError`. */
  async get<F extends Fields>(record: Attribute<F>, fields: Partial<Values<F>> = {}): Promise<Values<F>> {
    const found = await this.#one(Method.Get, record, fields);
    repairBlocks(record, fields, [found]);
    return found;
  }

  /** Every record that matches. Rejects with a `TableCutError` if only some came. */
  async getTable<F extends Fields>(
    record: Attribute<F>,
    fields: Partial<Values<F>> = {},
    options: Pick<RequestOptions, "tries"> = {},
  ): Promise<Values<F>[]> {
    const reply = await this.#ask(Method.GetTable, record, fields, options);
    const found = recordsOf(reply).map((bytes) => record.decode(bytes));
    repairBlocks(record, fields, found);
    if (isCutTable(reply)) throw new TableCutError(record.name, found);
    return found;
  }

  /** Joins a multicast group, or registers a service. */
  set<F extends Fields>(record: Attribute<F>, fields: Partial<Values<F>>): Promise<Values<F>> {
    return this.#one(Method.Set, record, fields);
  }

  /** Leaves a multicast group, or withdraws a service. */
  delete<F extends Fields>(record: Attribute<F>, fields: Partial<Values<F>>): Promise<Values<F>> {
    return this.#one(Method.Delete, record, fields);
  }

  async classPortInfo(): Promise<ClassPortInfo> {
    const { SaClassPortInfo } = await import("../attributes/service_records.ts");
    return await this.get(SaClassPortInfo);
  }

  /** The LID and service level by which to reach a port, given its GUID or its GID. */
  async routeTo(port: bigint | string): Promise<LidRoute> {
    const { PathRecord } = await import("../attributes/service_records.ts");
    const dgid = typeof port === "string" ? port : localGidOf(this.#mad, port);
    const { dlid, sl } = await this.get(PathRecord, { dgid, sgid: localGidOf(this.#mad) });
    return lidRoute(dlid, { sl });
  }

  /** Asks for reports of notices; by default, of every generic one. It is a Set, so the session must allow writes. */
  async subscribe(filter: Partial<Omit<InformInfo, "subscribe">> = {}): Promise<Subscription> {
    const { Subscription } = await import("./reports.ts");
    return await Subscription.start(this.#mad, this.route, filter, this.#subscriptions);
  }

  #ask<F extends Fields>(
    method: number,
    record: Attribute<F>,
    fields: Partial<Values<F>>,
    options: RequestOptions = {},
  ): Promise<Uint8Array> {
    return this.#mad.request({ ...options, ...matchOf(record, fields), method, route: this.route });
  }

  async #one<F extends Fields>(
    method: number,
    record: Attribute<F>,
    fields: Partial<Values<F>>,
  ): Promise<Values<F>> {
    return record.decode(await this.#ask(method, record, fields), SUBNET_ADMINISTRATION.dataOffset);
  }
}
