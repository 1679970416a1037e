/** A subnet administration request as the model reads it: the record given, and which fields count. */
import { GBPS_BY_RATE_CODE, Selector } from "../../../mad/attributes/sa_codes.ts";
import type { Field } from "../../../mad/wire/field.ts";
import type { Attribute, Fields, Values } from "../../../mad/wire/layout.ts";
import { Offset } from "../../../mad/wire/packet.ts";
import type { Delivery } from "../agent.ts";

export class SaQuery<F extends Fields = Fields> {
  /** The fields that the mask selects. */
  readonly given: Partial<Values<F>> = {};
  readonly #mask: bigint;

  constructor(readonly attribute: Attribute<F>, { mad, data }: Pick<Delivery, "mad" | "data">) {
    this.#mask = new DataView(mad.buffer, mad.byteOffset).getBigUint64(Offset.componentMask);
    for (const [key, field] of Object.entries(attribute.fields)) {
      if (this.#selected(field).includes(true)) Object.assign(this.given, { [key]: field.get(data) });
    }
  }

  /** Whether a record has every given field, less those that the caller has judged itself. */
  matches(record: Uint8Array, judged: readonly string[] = []): boolean {
    const given: Record<string, unknown> = this.given;
    for (const key in given) {
      if (judged.includes(key) || key.endsWith("Selector")) continue;
      const field = this.attribute.fields[key];
      const held = field.get(record);
      const wanted = given[key];
      const selector = given[`${key}Selector`];
      if (typeof selector === "number") {
        const size = (code: unknown): number =>
          key === "rate" ? GBPS_BY_RATE_CODE[code as number] : code as number;
        const order = Math.sign(size(held) - size(wanted));
        if (selector !== Selector.Best && order !== [1, -1, 0][selector]) return false;
      } else if (Array.isArray(wanted)) {
        const selected = this.#selected(field);
        if (wanted.some((item, index) => selected[index] && item !== (held as unknown[])[index])) {
          return false;
        }
      } else if (String(held) !== String(wanted)) return false;
    }
    return true;
  }

  #selected({ component = [] }: Field<unknown>): boolean[] {
    return [component].flat().map((bit) => (this.#mask >> BigInt(bit) & 1n) === 1n);
  }
}
