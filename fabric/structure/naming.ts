/** What names suggest. They only ever add to, or overrule, what the cabling shows. */
import { switchName } from "../topology/hosts.ts";

/** A host's name without its numbers, which the hosts of one kind share: `gpu-` for `gpu-07`. */
export function stemOf(host: string): string {
  return host.toLowerCase().replace(/\d+/g, "");
}

/** How far two names are apart that differ in one number, and the name that follows the first. */
export function stepBetween(first: string, second: string): { step: number; next: string } | undefined {
  const [ours, theirs] = [first, second].map((name) => switchName(name).split(/(\d+)/));
  const differences = [...ours.keys()].filter((index) => ours[index] !== theirs[index]);
  const [at] = differences;
  const isNumber = at % 2 === 1;
  if (ours.length !== theirs.length || differences.length !== 1 || !isNumber) return undefined;
  const step = Number(theirs[at]) - Number(ours[at]);
  const digits = Math.min(ours[at].length, theirs[at].length);
  const number = String(Number(ours[at]) + Math.sign(step)).padStart(digits, "0");
  return { step: Math.abs(step), next: ours.with(at, number).join("") };
}
