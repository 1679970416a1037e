/** What names suggest. They only ever add to, or overrule, what the cabling shows. */
import { switchName } from "../topology/description.ts";

/** The number in which two names differ, if that is all; `named` gives the name with another number there. */
function differenceOf(
  first: string,
  second: string,
): { from: number; to: number; named(number: number): string } | undefined {
  const [ours, theirs] = [first, second].map((name) => switchName(name).split(/(\d+)/));
  const [at, ...more] = [...ours.keys()].filter((index) => ours[index] !== theirs[index]);
  const isNumber = at % 2 === 1;
  if (ours.length !== theirs.length || more.length > 0 || !isNumber) return undefined;
  const digits = Math.min(ours[at].length, theirs[at].length);
  const named = (number: number): string => ours.with(at, String(number).padStart(digits, "0")).join("");
  return { from: Number(ours[at]), to: Number(theirs[at]), named };
}

/** How far two names are apart that differ in one number, and the name that follows the first. */
export function stepBetween(first: string, second: string): { step: number; next: string } | undefined {
  const difference = differenceOf(first, second);
  if (!difference) return undefined;
  const { from, to, named } = difference;
  return { step: Math.abs(to - from), next: named(from + Math.sign(to - from)) };
}

/** `spine-01` for `spine-02` and `spine-03`. */
export function numberOneBefore(first: string, second: string): string | undefined {
  const difference = differenceOf(first, second);
  return difference?.from === 2 && difference.to === 3 ? difference.named(1) : undefined;
}
