/** Clears what a structure holds outside its fields, where a device may leave anything that was in its memory. */
import { memoized } from "../../base/collections.ts";
import type { Field } from "./field.ts";
import type { Layout } from "./layout.ts";

interface Coverage {
  /** The bits that belong to a field. */
  readonly mask: Uint8Array;
  /** The bytes of each text field. */
  readonly texts: readonly (readonly [start: number, end: number])[];
}

const coverageOf = memoized(({ bytes, fields }: Layout): Coverage => {
  const zeros = new Uint8Array(bytes);
  const ones = new Uint8Array(bytes).fill(0xff);
  const isText = (field: Field<unknown>): boolean => field.get(zeros) === "";
  const all = Object.values(fields);
  const mask = new Uint8Array(bytes);
  // A list has gaps between its entries, so each field shows its bits by writing them.
  for (const field of all.filter((field) => !isText(field))) field.set(mask, field.get(ones));
  const texts = all.filter(isText).map(({ at, bits }) => [at / 8, (at + bits) / 8] as const);
  for (const [start, end] of texts) mask.fill(0xff, start, end);
  return { mask, texts };
});

/** A copy of the same length, with zeros in reserved bits, after the end of each text, and after the structure. */
export function onlyFields(layout: Layout, bytes: Uint8Array): Uint8Array {
  const { mask, texts } = coverageOf(layout);
  const copy = new Uint8Array(bytes.length);
  for (let index = 0; index < Math.min(bytes.length, mask.length); index++) {
    copy[index] = bytes[index] & mask[index];
  }
  for (const [start, end] of texts) {
    const text = copy.subarray(start, end);
    if (text.includes(0)) text.fill(0, text.indexOf(0));
  }
  return copy;
}
