/** Lists of names, as sentences and as Slurm spell them. */
import { InputError } from "./errors.ts";
import { printable } from "./text.ts";

/** `a, b, c and 7 more`. */
export function shortList(texts: readonly (string | number)[], shown = 3): string {
  const rest = texts.length - shown;
  return rest > 0 ? `${texts.slice(0, shown).join(", ")} and ${rest} more` : texts.join(", ");
}

function sortKey(text: string): string {
  return text.replace(/\d+/g, (digits) => digits.padStart(20, "0"));
}

/** By name, with `n2` before `n10`, in any locale. Equal names keep their order. */
export function sortedByName<T>(items: Iterable<T>, nameOf: (item: T) => string): T[] {
  const all = [...items];
  if (all.length < 2) return all;
  const keyed = all.map((item) => ({ item, key: sortKey(nameOf(item)) }));
  keyed.sort((a, b) => a.key < b.key ? -1 : Number(a.key > b.key));
  return keyed.map(({ item }) => item);
}

/** Slurm's short form of sorted names: `n[01-03,07],login`. */
export function hostlist(names: readonly string[]): string {
  const runs = new Map<string, [first: string, last: string][]>();
  for (const name of names) {
    // A long run of digits is a serial number, and too large for Slurm to count with.
    const [, prefix, digits] = /^(.*\D)(\d{1,9})$/.exec(name) ?? [];
    const key = digits ? prefix + "[" : name;
    const ranges = runs.get(key) ?? [];
    const open = ranges.at(-1);
    runs.set(key, ranges);
    if (open && digits === String(Number(open[1]) + 1).padStart(open[0].length, "0")) open[1] = digits;
    else if (digits) ranges.push([digits, digits]);
  }
  return Array.from(runs, ([key, ranges]) => {
    const text = ranges.map(([first, last]) => first === last ? first : `${first}-${last}`).join(",");
    return /\D/.test(text) ? `${key}${text}]` : key.replace("[", "") + text;
  }).join(",");
}

/** The {@link hostlist} of names in any order, each once. */
export function sortedHostlist(names: Iterable<string>): string {
  return hostlist(sortedByName(new Set(names), String));
}

/** As {@link sortedHostlist}, for a sentence: a list of more than `maxLength` characters gives way to its first names. */
export function briefHostlist(names: Iterable<string>, maxLength: number, shown?: number): string {
  const sorted = sortedByName(new Set(names), String);
  const list = hostlist(sorted);
  return list.length <= maxLength ? list : shortList(sorted, shown);
}

/** `n[01-03,07]` and `login`, of `n[01-03,07],login`. */
export function hostlistItems(list: string): string[] {
  return list.split(/,(?![^[]*\])/);
}

/** Twice the adapters of a full subnet. A name that is listed again counts again. */
export const MAX_HOSTS = 100_000;
/** The most that DNS allows. */
const MAX_NAME_LENGTH = 255;

/** A list may be megabytes long, and a message shows its start. */
function excerpt(text: string): string {
  return `"${printable(text.slice(0, 60))}${text.length > 60 ? "..." : ""}"`;
}

interface Range {
  readonly first: string;
  readonly count: number;
}

function rangeOf(text: string, list: string): Range {
  const [, first, last = first] = /^(\d{1,9})(?:\s*-\s*(\d{1,9}))?$/.exec(text.trim()) ?? [];
  const count = Number(last) - Number(first) + 1;
  if (count > 0) return { first, count };
  throw new InputError(`${excerpt(text)} in ${excerpt(list)} is no range; write it as in gpu[001-016,020]`);
}

function numbersOf({ first, count }: Range): string[] {
  return Array.from(
    { length: count },
    (_, index) => String(Number(first) + index).padStart(first.length, "0"),
  );
}

/** The names of one item, such as `r[1-2]n[1-4]`. They are counted before they are made. */
function namesOf(item: string, room: number, list: string): string[] {
  if (item.replace(/\[[^\]]*\]/g, "0").length > MAX_NAME_LENGTH) {
    throw new InputError(`${excerpt(list)} has a name of more than ${MAX_NAME_LENGTH} characters`);
  }
  const texts = item.split(/\[[^\]]*\]/);
  const brackets = Array.from(
    item.matchAll(/\[([^\]]*)\]/g),
    ([, ranges]) => ranges.split(",", room + 1).map((range) => rangeOf(range, list)),
  );
  const sizes = brackets.map((ranges) => ranges.reduce((sum, { count }) => sum + count, 0));
  if (sizes.reduce((product, size) => product * size, 1) > room) {
    throw new InputError(`${excerpt(list)} has more than ${MAX_HOSTS} names`);
  }
  let names = [texts[0]];
  for (const [index, ranges] of brackets.entries()) {
    const endings = ranges.flatMap(numbersOf).map((number) => number + texts[index + 1]);
    names = names.flatMap((name) => endings.map((ending) => name + ending));
  }
  return names;
}

/** The names in a Slurm host list, such as `gpu[001-016,020],r[1-2]n[1-4]`. */
export function expandHostlist(list: string): string[] {
  if (/[[\]]/.test(list.replace(/\[[^[\]]*\]/g, ""))) {
    throw new InputError(`the brackets of ${excerpt(list)} do not match`);
  }
  const names: string[] = [];
  for (const [item] of list.matchAll(/(?=[^\s,])(?:\[[^\]]*\]|[^[,\n]+){1,512}/g)) {
    for (const name of namesOf(item.trim(), MAX_HOSTS - names.length, list)) names.push(name);
  }
  return names;
}

/** `a, b and c`. */
export function wholeList(texts: readonly string[]): string {
  return texts.length > 1 ? `${texts.slice(0, -1).join(", ")} and ${texts.at(-1)}` : texts.join();
}
