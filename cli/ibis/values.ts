/** Values as ibis scripts write them. ibis takes nonsense as 0 and wraps what is too large; here both are errors. */
import { InputError } from "../../base/errors.ts";
import { unsignedOf } from "../../base/text.ts";
import type { TclWords } from "../../ffi/tcl.ts";

/** How digits with no `0x` are read: `c` takes a leading 0 as octal. */
export type Radix = "c" | "decimal" | "hex";

export const MULTI_MAX = 64;

/** The same number as C would spell it. */
function spelledAsC(digits: string, radix: Radix): string {
  if (radix === "c" || /^0x/i.test(digits)) return digits;
  return radix === "hex" ? "0x" + digits : digits.replace(/^0+(?=\d)/, "");
}

/** A negative value counts back from the top, so that -1 is all ones. */
export function parseUnsigned(text: string, what: string, bits: number, radix: Radix = "c"): bigint {
  const [, sign, digits] = /^([+-]?)(.*)$/s.exec(text.trim())!;
  const magnitude = unsignedOf(spelledAsC(digits, radix));
  if (magnitude === undefined || magnitude >> BigInt(bits)) {
    throw new InputError(
      `${what} must be a ${radix === "hex" ? "hex " : ""}number of at most ${bits} bits, not "${text}"`,
    );
  }
  return sign === "-" ? BigInt.asUintN(bits, -magnitude) : magnitude;
}

/** As {@link parseUnsigned}, for at most 32 bits. Sweeps pass many thousands, nearly all plain decimals. */
function parseNumber(
  text: string,
  what: string,
  bits: number,
  radix: Exclude<Radix, "hex"> = "c",
): number {
  return /^[1-9][0-9]*$/.test(text) && Number(text) < 2 ** bits
    ? Number(text)
    : Number(parseUnsigned(text, what, bits, radix));
}

export function splitWords(text: string): string[] {
  return text.match(/\S+/g) ?? [];
}

/** A list of lists of plain words, as in `{1 2} {3 4}`. */
export function splitRows(text: string): string[][] {
  return (text.match(/\{[^{}]*\}|"[^"]*"|\S+/g) ?? []).map((row) =>
    splitWords(row.replace(/^[{"](.*)[}"]$/s, "$1"))
  );
}

/** The arguments of one call, by the names in the command's usage. */
export class Arguments {
  constructor(readonly names: readonly string[], readonly words: TclWords, readonly first: number) {}

  /** Throws unless the words after the `first` are as many as `usage` names. */
  static checked(command: string, usage: string, words: TclWords, first = 0): Arguments {
    const names = splitWords(usage);
    if (words.texts.length === first + names.length) return new Arguments(names, words, first);
    throw new InputError(`Wrong # args. ${[command, ...names].join(" ")} `);
  }

  text(name: string): string {
    return this.words.texts[this.#indexOf(name)];
  }

  number(name: string, bits: number): number {
    return parseNumber(this.text(name), name, bits);
  }

  /** ibis reads every 64-bit value as hex, with or without `0x`. */
  wide(name: string): bigint {
    return parseUnsigned(this.text(name), name, 64, "hex");
  }

  /** As {@link wide}, except that a computed integer keeps its value: ibis reads `[expr 16|32]` as 0x48. */
  mask(name: string): bigint {
    const radix = this.words.isInteger(this.#indexOf(name)) ? "decimal" : "hex";
    return parseUnsigned(this.text(name), name, 64, radix);
  }

  /** The first `count` entries of a list, or all of them. */
  numbers(name: string, bits: number, radix: Exclude<Radix, "hex">, count?: number): number[] {
    const entries = splitWords(this.text(name));
    if (count !== undefined && entries.length < count) {
      throw new InputError(`${name} must have ${count} entries, but has ${entries.length}`);
    }
    return entries.slice(0, count).map((entry) => parseNumber(entry, `each entry of ${name}`, bits, radix));
  }

  /** The `num` targets of a Multi call. */
  lids(): number[] {
    const count = this.number("num", 32);
    if (count < 1 || count > MULTI_MAX) {
      throw new InputError(`num must be from 1 to ${MULTI_MAX}, not ${count}`);
    }
    return this.numbers("lid_list", 16, "decimal", count);
  }

  #indexOf(name: string): number {
    return this.first + this.names.indexOf(name);
  }
}
