/** What the commands that take a LID, or a list of them, have in common. */
import { IbtoolError } from "../../base/errors.ts";
import { guidText, hex } from "../../base/text.ts";
import { requestTo, type VendorCall } from "../../mad/vendor/call.ts";
import type { ManagementClass } from "../../mad/wire/classes.ts";
import { type Outcome, unwrap } from "../../mad/wire/errors.ts";
import { uint64 } from "../../mad/wire/field.ts";
import { type Shell, toLid } from "./shell.ts";

/**
 * Returns the replies, or throws if any target failed. Scripts compare the message, so for one target it is exactly
 * ibis's, and the log has the cause. For several targets, it also names those that failed.
 */
export function allSucceed(outcomes: readonly Outcome<Uint8Array>[], failure: string): Uint8Array[] {
  const reasons = outcomes.flatMap((outcome) => outcome.ok ? [] : outcome.error.message);
  if (reasons.length) {
    throw new IbtoolError(outcomes.length > 1 ? `${failure}: ${reasons.join("; ")}` : failure);
  }
  return outcomes.map(unwrap);
}

export function sendCall(
  shell: Shell,
  call: VendorCall<unknown>,
  lids: readonly number[],
): Outcome<Uint8Array>[] {
  return shell.exchange(lids.map((lid) => requestTo(call, toLid(lid))));
}

/** `{name 0x12}`. */
export function pair(name: string, value: number): string {
  return `{${name} 0x${hex(value)}}`;
}

/** The key in a reply's header. */
export function keyPair(name: string, reply: Uint8Array, { key }: ManagementClass): string {
  return `{${name} ${guidText(uint64({ at: 8 * key!.offset }).get(reply))}}`;
}

/** ` {data0 0x1}  {data1 0x2} `. */
export function series(stem: string, values: ArrayLike<number>, first = 0): string {
  return Array.from(values, (value, index) => ` ${pair(stem + (first + index), value)} `).join("");
}
