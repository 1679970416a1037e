import { InputError } from "../../base/errors.ts";
import { EXTENDED_SPEEDS_MODIFIER, modifierOf, type Where } from "../attributes/modifier.ts";
import { SmInfo, SwitchInfo } from "../attributes/node.ts";
import { Notice, ProducerType } from "../attributes/notice.ts";
import { PortInfo } from "../attributes/port_info.ts";
import {
  PORT_ACTIONS,
  REPLACED_PORT_FIELDS,
  SWITCH_ACTIONS,
  SWITCH_SETTINGS,
} from "../attributes/writable.ts";
import type { MadClient } from "../engine/client.ts";
import { Method } from "../wire/classes.ts";
import { type Outcome, unwrap } from "../wire/errors.ts";
import type { Attribute, AttributeSpec, Fields, Values } from "../wire/layout.ts";
import { type Route, routeText } from "../wire/route.ts";
import { type Address, routeOf } from "./target.ts";

const WRITABLE = new Map<AttributeSpec, { orders: readonly string[]; settings: readonly string[] }>([
  [PortInfo, { orders: PORT_ACTIONS, settings: REPLACED_PORT_FIELDS }],
  [SwitchInfo, { orders: SWITCH_ACTIONS, settings: SWITCH_SETTINGS }],
]);

/** Subnet management, by LID or by directed route. */
export class ManagementClient {
  readonly #mad: MadClient;
  /** The last Set of each attribute instance that is under way. */
  readonly #lastSets = new Map<string, Promise<unknown>>();

  constructor(mad: MadClient) {
    this.#mad = mad;
  }

  /** Reads an attribute. Rejects with a `MadError`. */
  async get<F extends Fields>(
    attribute: Attribute<F>,
    target: Address,
    where: Where = {},
  ): Promise<Values<F>> {
    const modifier = modifierOf(attribute, where);
    const data = this.#credentials(attribute);
    return await this.#mad.get(attribute, routeOf(target), { modifier, data });
  }

  /** As {@link get}, but a failure is a result, so that one silent node does not hide the others. */
  async tryGet<F extends Fields>(
    attribute: Attribute<F>,
    target: Address,
    where: Where = {},
  ): Promise<Outcome<Values<F>>> {
    const modifier = modifierOf(attribute, where);
    const data = this.#credentials(attribute);
    return await this.#mad.tryGet(attribute, routeOf(target), { modifier, data });
  }

  /**
   * Changes the given fields and no others, and returns what the node then holds. It reads the attribute
   * first, and writes "no change" where writing back would restart a link. A list changes only the entries
   * that it has. SMInfo, which describes the sender, goes as given.
   */
  async set<F extends Fields>(
    attribute: Attribute<F>,
    target: Address,
    changes: Partial<Values<F>>,
    where: Where = {},
  ): Promise<Values<F>> {
    const route = routeOf(target);
    const modifier = modifierOf(attribute, where);
    checkChanges(attribute, changes);
    // Two that overlapped would each write back the other's old value.
    const key = `${routeText(route)}/${attribute.name}/${modifier}`;
    const change = (): Promise<Values<F>> => this.#change(attribute, route, modifier, changes);
    const result = this.#lastSets.get(key)?.then(change, change) ?? change();
    this.#lastSets.set(key, result);
    try {
      return await result;
    } finally {
      if (this.#lastSets.get(key) === result) this.#lastSets.delete(key);
    }
  }

  /**
   * Sends a notice as a trap, once, by default from the local port to its subnet manager. Resolves to whether
   * that repressed it within the timeout. `genericNotice` makes the notice of a standard trap.
   */
  async trap(notice: Partial<Notice>, target: Address = this.#mad.port.smLid): Promise<boolean> {
    const { lid, number } = this.#mad.port;
    const producerType = number === 0 ? ProducerType.Switch : ProducerType.Adapter;
    const data = Notice.encode({ producerType, issuerLid: lid, ...notice });
    const request = { attribute: Notice, route: routeOf(target), method: Method.Trap, data, tries: 1 };
    const outcome = await this.#mad.attempt(request, () => true);
    return (outcome.ok || outcome.error.kind !== "timeout") && unwrap(outcome);
  }

  async #change<F extends Fields>(
    attribute: Attribute<F>,
    route: Route,
    modifier: number,
    changes: Partial<Values<F>>,
  ): Promise<Values<F>> {
    const { dataOffset } = attribute.class;
    // The bytes, not the decoded fields, so that what a newer device keeps in reserved bits survives.
    const data = this.#credentials(attribute) ?? (await this.#mad.request({ attribute, route, modifier }))
      .slice(dataOffset, dataOffset + Math.max(attribute.bytes, 64));
    for (const key of WRITABLE.get(attribute)?.orders ?? []) attribute.field(key).set(data, 0);
    if (Object.is(attribute, PortInfo) && (changes.extendedSpeedEnabled || changes.extendedSpeed2Enabled)) {
      modifier = (modifier | EXTENDED_SPEEDS_MODIFIER) >>> 0;
    }
    attribute.encode(changes, data);
    return await this.#mad.get(attribute, route, { method: Method.Set, modifier, data });
  }

  /** A subnet manager looks for its SM_Key inside SMInfo. */
  #credentials(attribute: AttributeSpec): Uint8Array | undefined {
    if (attribute !== SmInfo) return undefined;
    return SmInfo.encode({ guid: this.#mad.port.guid, smKey: this.#mad.settings.smKey });
  }
}

function checkChanges<F extends Fields>(attribute: Attribute<F>, changes: Partial<Values<F>>): void {
  attribute.encode(changes);
  const rules = WRITABLE.get(attribute);
  const writable = rules && [...rules.orders, ...rules.settings];
  const fixed = writable && Object.keys(changes).find((key) => !writable.includes(key));
  if (fixed) throw new InputError(`${attribute.name}'s ${fixed} cannot be set; ${writable.join(", ")} can`);
}
