/**
 * The rule that the stages share: what most peers have is the norm, and whatever has less deviates from it. Each
 * exception to that is a function with a name and a reason, and has a fabric in `structure_rules_test.ts`.
 */
import { commonest } from "../../base/collections.ts";

/** So many switches or hosts must agree before another is held against them, as two may be alike by chance. */
export const QUORUM = 3;

/** With this share of what its peers have, a switch is of their build, and has only lost some cables or hosts. */
export const NEARLY_ALL = 3 / 4;

/** A pattern that the cabling need not have is taken for the rule once this share of the switches follows it. */
export const CLEAR_MAJORITY = 2 / 3;

/** So many peers, of so many that were compared, follow the norm. */
export interface Support {
  readonly agreeing: number;
  readonly compared: number;
}

export interface Norm<T> extends Support {
  readonly value: T;
}

/** How many uplinks, adapters or switches one thing has, against the norm of its peers. */
export interface Deviation extends Support {
  readonly count: number;
  readonly expected: number;
}

/** The value that more than half of the peers have, if they make a quorum. */
export function normOf<T>(values: readonly T[]): Norm<T> | undefined {
  const best = commonest(values);
  if (!best || best.count < QUORUM || 2 * best.count <= values.length) return undefined;
  return { value: best.value, agreeing: best.count, compared: values.length };
}

/** Of the counts that peers have, the commonest above `count`. One that is over twice as large is of another design. */
export function expectedAbove(
  count: number,
  peersByCount: ReadonlyMap<number, readonly unknown[]>,
): number | undefined {
  const holders = (other: number): number => peersByCount.get(other)!.length;
  const inReach = [...peersByCount.keys()].filter((other) => other > count && other <= 2 * count);
  return inReach.sort((a, b) => holders(b) - holders(a) || a - b)[0];
}
