/** Finds the switches that play one part, such as the spines of a pod, though some of their cables are out. */
import { append, connected, tally } from "../../base/collections.ts";

/** Whether more than half of the larger set is in both. */
export function mostlySame(shared: number, a: ReadonlySet<unknown>, b: ReadonlySet<unknown>): boolean {
  return 2 * shared > Math.max(a.size, b.size);
}

/** For each member of any set, the keys whose sets hold it. */
export function holders<Key, Member>(sets: ReadonlyMap<Key, ReadonlySet<Member>>): Map<Member, Key[]> {
  const keysOf = new Map<Member, Key[]>();
  for (const [key, members] of sets) {
    for (const member of members) append(keysOf, member, key);
  }
  return keysOf;
}

/** Groups the keys whose sets are mostly the same. Groups are in the order of their first keys. */
export function alike<Key, Member>(sets: ReadonlyMap<Key, ReadonlySet<Member>>): Key[][] {
  const rows = Array.from(sets, ([key, set]) => ({ key, set, shared: 0, isGrouped: false, isCopy: false }));
  const holding = holders(new Map(rows.map((row) => [row, row.set])));
  const groups = connected(rows, ({ set, isCopy }) => {
    // The key with the very same set has already found all that this one would.
    if (isCopy) return [];
    const near: typeof rows = [];
    for (const member of set) {
      const others = holding.get(member)!;
      // A key leaves these once it has a group, or a large group would take quadratic time.
      let kept = 0;
      for (const other of others) {
        if (other.isGrouped) continue;
        others[kept++] = other;
        if (other.shared++ === 0) near.push(other);
      }
      others.length = kept;
    }
    for (const other of near) {
      other.isGrouped = mostlySame(other.shared, set, other.set);
      other.isCopy = other.shared === set.size && other.shared === other.set.size;
      other.shared = 0;
    }
    return near.filter(({ isGrouped }) => isGrouped);
  });
  return groups.map((group) => group.map(({ key }) => key));
}

/** As {@link alike}, for lists in which it matters how often a member is: parallel cables, for one. */
export function alikeByCount<Key, Member>(lists: ReadonlyMap<Key, readonly Member[]>): Key[][] {
  // The second of a member in a list is another thing than the first, and the same as the second in another list.
  const copies = new Map<Member, object[]>();
  const numbered = (list: readonly Member[]): Set<object> => {
    const own = new Set<object>();
    for (const [member, count] of tally(list)) {
      while ((copies.get(member)?.length ?? 0) < count) append(copies, member, {});
      for (let nth = 0; nth < count; nth++) own.add(copies.get(member)![nth]);
    }
    return own;
  };
  return alike(new Map(Array.from(lists, ([key, list]) => [key, numbered(list)])));
}
