/** Lists of names, as sentences and as Slurm spell them. */
import { InputError } from "./errors.ts";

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
  const keyed = Array.from(items, (item) => ({ item, key: sortKey(nameOf(item)) }));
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

const MAX_HOSTS = 100_000;

function numbersIn(ranges: string, list: string): string[] {
  return ranges.split(",").flatMap((range) => {
    const [, first, last = first] = /^\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?$/.exec(range) ?? [];
    const length = Number(last) - Number(first) + 1;
    if (!(length > 0)) {
      throw new InputError(`"${range}" in "${list}" is no range; write it as in gpu[001-016,020]`);
    }
    if (length > MAX_HOSTS) throw new InputError(`"${list}" has more than ${MAX_HOSTS} names`);
    return Array.from({ length }, (_, index) => String(Number(first) + index).padStart(first.length, "0"));
  });
}

/** The names in a Slurm host list, such as `gpu[001-016,020],r[1-2]n[1-4]`. */
export function expandHostlist(list: string): string[] {
  if (/[[\]]/.test(list.replace(/\[[^[\]]*\]/g, ""))) {
    throw new InputError(`the brackets of "${list}" do not match`);
  }
  const items = list.match(/(?:\[[^\]]*\]|[^,\n])+/g) ?? [];
  return items.map((item) => item.trim()).filter(Boolean).flatMap((item) => {
    let names = [""];
    for (const [index, piece] of item.split(/[[\]]/).entries()) {
      const endings = index % 2 ? numbersIn(piece, list) : [piece];
      if (names.length * endings.length > MAX_HOSTS) {
        throw new InputError(`"${list}" has more than ${MAX_HOSTS} names`);
      }
      names = names.flatMap((name) => endings.map((ending) => name + ending));
    }
    return names;
  });
}
