/** Adds a value to the list that a map holds for a key. */
export function append<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

export function tally<T>(items: Iterable<T>): Map<T, number> {
  const counts = new Map<T, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return counts;
}

/** As {@link tally} of the lists joined, which would be slow to build. */
export function tallyAll<T>(lists: Iterable<Iterable<T>>): Map<T, number> {
  const counts = new Map<T, number>();
  for (const list of lists) {
    for (const item of list) counts.set(item, (counts.get(item) ?? 0) + 1);
  }
  return counts;
}

/** Each item once, in the order of its first appearance. */
export function distinct<T>(items: Iterable<T>): T[] {
  return [...new Set(items)];
}

/** Works something out once for each object, and keeps it for as long as the object lives. */
export function memoized<K extends object, V>(work: (key: K) => V): (key: K) => V {
  const results = new WeakMap<K, V>();
  return (key) => {
    const known = results.get(key);
    if (known !== undefined || results.has(key)) return known as V;
    const result = work(key);
    results.set(key, result);
    return result;
  };
}

/** The groups of items that `next` leads between, in the order of their first items. */
export function connected<T>(items: Iterable<T>, next: (item: T) => Iterable<T>): T[][] {
  const left = new Set(items);
  const groups: T[][] = [];
  for (const first of left) {
    const group = [first];
    left.delete(first);
    for (const item of group) {
      for (const other of next(item)) if (left.delete(other)) group.push(other);
    }
    groups.push(group);
  }
  return groups;
}

/** What most of some values are, and how many. Of values that are equally common, the first. */
export function commonest<T>(values: Iterable<T>): { value: T; count: number } | undefined {
  let best: { value: T; count: number } | undefined;
  for (const [value, count] of tally(values)) {
    if (!best || count > best.count) best = { value, count };
  }
  return best;
}

/** The value that more than half of them are. */
export function majority<T>(values: readonly T[]): T | undefined {
  // Boyer and Moore's vote, which needs no table: only a majority can outlast all the other values.
  let leader: T | undefined;
  let lead = 0;
  for (const value of values) {
    if (lead === 0) leader = value;
    lead += value === leader ? 1 : -1;
  }
  return most(values, (value) => value === leader) ? leader : undefined;
}

/** Whether more than half of them pass the test. */
export function most<T>(items: readonly T[], passes: (item: T) => boolean): boolean {
  let count = 0;
  for (const item of items) if (passes(item)) count++;
  return 2 * count > items.length;
}
