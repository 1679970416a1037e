/** Output for commands that print as they go, so that what came before a failure is still shown. */
import { hex } from "../../../base/text.ts";
import type { Json } from "../../../mad/wire/field.ts";
import type { Report } from "../../core/command.ts";
import type { Context } from "../../core/context.ts";

/** Prints classic text, unless JSON was asked for. */
export type Say = (text: string) => void;

/** `work` says its text, and returns its JSON. */
export async function transcribed(context: Context, work: (say: Say) => Promise<Json>): Promise<Report> {
  const result = await work(context.json ? () => {} : (text) => context.out.write(text));
  return { json: () => result, text: () => {} };
}

/** `0x%0Nx`. */
export function lowerHex(value: number | bigint, digits = 0): string {
  return "0x" + hex(value, digits);
}

/** `0x%0NX`. */
export function upperHex(value: number | bigint, digits = 0): string {
  return "0x" + hex(value, digits).toUpperCase();
}

/** Each number in two columns, and a bar after it. */
export function barred(values: readonly number[]): string {
  return values.map((value) => String(value).padStart(2) + "|").join("");
}

/** Splits a list into rows of `length`. */
export function rowsOf<T>(items: readonly T[], length: number): T[][] {
  return range(Math.ceil(items.length / length)).map((row) => items.slice(row * length, (row + 1) * length));
}

export function range(length: number): number[] {
  return Array.from({ length }, (_, index) => index);
}

/** A GID as `inet_ntop` spells it, which ends one that looks like an IPv4 address in dotted form. */
export function classicGid(gid: string): string {
  const [, prefix, ...words] = /^(::(?:ffff:)?)(\w+):(\w+)$/.exec(gid) ?? [];
  if (!prefix) return gid;
  return prefix +
    words.map((word) => parseInt(word, 16)).flatMap((word) => [word >> 8, word & 0xff]).join(".");
}
