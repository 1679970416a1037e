import { InputError } from "../../base/errors.ts";
import type { ClassPortInfo } from "../attributes/class_port_info.ts";
import { PKeyTableRecord } from "../attributes/records.ts";
import { type InformInfo, SaClassPortInfo } from "../attributes/service_records.ts";
import { SUBNET_ADMINISTRATION } from "../wire/classes.ts";
import type { Attribute, Fields, Match, Values } from "../wire/layout.ts";
import type { LidRoute } from "../wire/route.ts";
import { Subscription } from "./reports.ts";
import { type SaClient, TableCutError } from "./sa_client.ts";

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
    component.forEach((bit, index) => value[index] ?? (componentMask &= ~(1n << BigInt(bit))));
  }
  return { ...match, componentMask };
}

/** OpenSM answers with the block number of a P_Key table in its host's byte order. */
function repairBlocks<F extends Fields>(
  record: Attribute<F>,
  given: Partial<Values<F>>,
  found: unknown[],
): void {
  if (!Object.is(record, PKeyTableRecord)) return;
  const rows = found as PKeyTableRecord[];
  const asked = given.block as number | undefined;
  // Blocks count up from 0, so a table with a block 256 and no block 1 has them swapped.
  const isSwapped = rows.some(({ block }) => block === 256) && !rows.some(({ block }) => block === 1);
  for (const row of rows) {
    row.block = asked ?? (isSwapped ? row.block >> 8 | (row.block & 0xff) << 8 : row.block);
  }
}

/** Subnet administration. The component mask of each call comes from the fields that it is given. */
export class AdministrationClient {
  readonly #sa: SaClient;
  readonly #subscriptions: Set<Subscription>;

  /** Open subscriptions are kept in `subscriptions`, for whoever closes the port to end them. */
  constructor(sa: SaClient, subscriptions = new Set<Subscription>()) {
    this.#sa = sa;
    this.#subscriptions = subscriptions;
  }

  /** The one record that matches. None, or several, is a `MadStatusError`. */
  async get<F extends Fields>(record: Attribute<F>, fields: Partial<Values<F>> = {}): Promise<Values<F>> {
    const found = await this.#sa.get(matchOf(record, fields));
    repairBlocks(record, fields, [found]);
    return found;
  }

  /** Every record that matches. Rejects with a `TableCutError` if only some came. */
  async getTable<F extends Fields>(
    record: Attribute<F>,
    fields: Partial<Values<F>> = {},
  ): Promise<Values<F>[]> {
    try {
      const found = await this.#sa.getTable(matchOf(record, fields));
      repairBlocks(record, fields, found);
      return found;
    } catch (error) {
      if (error instanceof TableCutError) repairBlocks(record, fields, error.records);
      throw error;
    }
  }

  /** Joins a multicast group, or registers a service. */
  async set<F extends Fields>(record: Attribute<F>, fields: Partial<Values<F>>): Promise<Values<F>> {
    return await this.#sa.set(matchOf(record, fields));
  }

  /** Leaves a multicast group, or withdraws a service. */
  async delete<F extends Fields>(record: Attribute<F>, fields: Partial<Values<F>>): Promise<Values<F>> {
    return await this.#sa.delete(matchOf(record, fields));
  }

  classPortInfo(): Promise<ClassPortInfo> {
    return this.get(SaClassPortInfo);
  }

  /** The LID and service level by which to reach a port, given its GUID or its GID. */
  routeTo(port: bigint | string): Promise<LidRoute> {
    return this.#sa.routeTo(port);
  }

  /** Asks for reports of notices; by default, of every generic one. It is a Set, so the session must allow writes. */
  subscribe(filter: Partial<Omit<InformInfo, "subscribe">> = {}): Promise<Subscription> {
    return Subscription.start(this.#sa, filter, this.#subscriptions);
  }
}
