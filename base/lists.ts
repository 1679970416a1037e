/** Lists of names, as sentences and as Slurm spell them. */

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
