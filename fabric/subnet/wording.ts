/** How the settings of a subnet are written. */
import { shortList } from "../../base/lists.ts";
import { hex } from "../../base/text.ts";
import { FULL_MEMBER, PARTITION_BITS } from "../counters/membership.ts";
import type { Arbitration, ArbitrationTable } from "../sources/stored_qos.ts";

export function pkeyText(key: number): string {
  return "0x" + hex(key, 4);
}

export function pkeysText(keys: readonly number[]): string {
  return shortList(keys.map(pkeyText), 6) || "none";
}

/** `0x0010 (full)`. */
export function membershipText(key: number): string {
  return `${pkeyText(key & PARTITION_BITS)} (${key & FULL_MEMBER ? "full" : "limited"})`;
}

export function membershipsText(keys: readonly number[]): string {
  return shortList(keys.map(membershipText), 6) || "no partition";
}

/** As OpenSM's `qos_vlarb_low` and `qos_vlarb_high` take it: `0:64,1:32`. */
function weightsText(table: ArbitrationTable): string {
  return table.map(({ vl, weight }) => `${vl}:${weight}`).join() || "none";
}

export function arbitrationText({ high, low }: Arbitration): string {
  return `high ${weightsText(high)}, low ${weightsText(low)}`;
}
