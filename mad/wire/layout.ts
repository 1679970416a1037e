/** One table of fields gives a structure's type, codec, classic dump, JSON and component mask. */
import { InputError } from "../../base/errors.ts";
import type { ManagementClass } from "./classes.ts";
import type { Field, Json } from "./field.ts";

export type Fields = Readonly<Record<string, Field<unknown>>>;
export type Values<F extends Fields> = { -readonly [K in keyof F]: ReturnType<F[K]["get"]> };
/** The decoded type of a layout: `ValueOf<typeof NodeInfo>`. */
export type ValueOf<L> = L extends { readonly fields: infer F extends Fields } ? Values<F> : never;

export interface ShowOptions {
  readonly showKeys?: boolean;
}

export interface DumpOptions extends ShowOptions {
  /** Overrules each field's `dumpedIf`, for a caller that knows more of the device than this structure tells. */
  readonly optionalFields?: boolean;
}

export const HIDDEN_KEY = "<not displayed>";

/** `Label:....value`, with the value in the classic column. */
export function dumpLine(label: string, value: string): string {
  return `${(label + ":").padEnd(33, ".")}${value}\n`;
}

export class Layout<F extends Fields = Fields> {
  readonly #entries: [string, Field<unknown>][];

  constructor(readonly name: string, readonly bytes: number, readonly fields: F) {
    this.#entries = Object.entries(fields);
    for (const [key, { at, bits }] of this.#entries) {
      if (at + bits > 8 * bytes) throw new RangeError(`${name}.${key} ends beyond byte ${bytes}`);
    }
  }

  /** Throws on a short buffer. */
  decode(bytes: Uint8Array, base = 0): Values<F> {
    if (bytes.length - base < this.bytes) {
      throw new InputError(
        `${this.name} takes ${this.bytes} bytes, but there are only ${bytes.length - base}`,
      );
    }
    const value: Record<string, unknown> = {};
    for (const [key, field] of this.#entries) value[key] = field.get(bytes, base);
    return value as Values<F>;
  }

  /** Writes the given fields over `bytes`, or over zeros. Throws on an unknown field, or a value too large. */
  encode(value: Partial<Values<F>>, bytes: Uint8Array = new Uint8Array(this.bytes)): Uint8Array {
    for (const key in value) {
      if (value[key] !== undefined) this.field(key).set(bytes, value[key]);
    }
    return bytes;
  }

  /** Labelled lines in table order, for the fields that `value` has. */
  dump(value: Partial<Values<F>>, { showKeys, optionalFields }: DumpOptions = {}): string {
    return this.#present(value).map(([, { label, secret, dumpedIf, format }, item]) => {
      if (!label || (dumpedIf && !(optionalFields ?? dumpedIf(value)))) return "";
      return dumpLine(label, secret && !showKeys ? HIDDEN_KEY : format(item));
    }).join("");
  }

  json(value: Partial<Values<F>>, { showKeys }: ShowOptions = {}): Record<string, Json> {
    const shown = this.#present(value).filter(([, field]) => showKeys || !field.secret);
    return Object.fromEntries(shown.map(([key, field, item]) => [key, field.json(item)]));
  }

  /** The component mask that selects the fields given. */
  mask(value: Partial<Values<F>>): bigint {
    let mask = 0n;
    for (const [key, { component }] of this.#present(value)) {
      if (component === undefined) throw new InputError(`${this.name} cannot be selected by ${key}`);
      for (const bit of [component].flat()) mask |= 1n << BigInt(bit);
    }
    return mask;
  }

  /** Throws, naming the fields there are, if there is no such field. */
  field(key: string): Field<unknown> {
    if (Object.hasOwn(this.fields, key)) return this.fields[key];
    throw new InputError(`${this.name} has no field "${key}"; it has ${Object.keys(this.fields).join(", ")}`);
  }

  #present(value: Partial<Values<F>>): [string, Field<unknown>, unknown][] {
    return this.#entries.flatMap(([key, field]) =>
      value[key] === undefined ? [] : [[key, field, value[key]]]
    );
  }
}

/** What a request needs to know of the attribute that it names. */
export interface AttributeSpec {
  readonly name: string;
  readonly class: ManagementClass;
  readonly id: number;
  /** A successful reply with less data than this is taken as cut, and asked for again. */
  readonly bytes: number;
}

/** A subnet administration query: the record to match, and which of its fields count. */
export interface Match<F extends Fields = Fields> {
  readonly attribute: Attribute<F>;
  readonly data: Uint8Array;
  readonly componentMask: bigint;
}

export class Attribute<F extends Fields = Fields> extends Layout<F> implements AttributeSpec {
  readonly class: ManagementClass;
  readonly id: number;

  constructor(spec: AttributeSpec, fields: F) {
    super(spec.name, spec.bytes, fields);
    this.class = spec.class;
    this.id = spec.id;
  }

  match(value: Partial<Values<F>> = {}): Match<F> {
    return { attribute: this, data: this.encode(value), componentMask: this.mask(value) };
  }
}

export function attribute<F extends Fields>(spec: AttributeSpec, fields: F): Attribute<F> {
  return new Attribute(spec, fields);
}

/** The fields of a structure that sits at bit `at` of a record, its mask bits starting at `component`. */
export function embedded<F extends Fields>(
  fields: F,
  { at, component }: { at: number; component: number },
): F {
  const shift = at >> 3;
  return Object.fromEntries(
    Object.entries(fields).map(([key, field]): [string, Field<unknown>] => [key, {
      ...field,
      at: field.at + at,
      component: field.component === undefined
        ? undefined
        : [field.component].flat().map((bit) => bit + component),
      get: (bytes, base = 0) => field.get(bytes, base + shift),
      set: (bytes, value, base = 0) => field.set(bytes, value, base + shift),
    }]),
  ) as F;
}
