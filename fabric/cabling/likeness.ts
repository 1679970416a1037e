/** Finds the switches that play one part, such as the spines of a pod, though some of their cables are out. */
import { append, commonest, connected, distinct, tally } from "../../base/collections.ts";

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
  // A key leaves these once it has a group, or a large group would take quadratic time.
  const ungrouped = new Map(Array.from(holders(sets), ([member, keys]) => [member, new Set(keys)]));
  return connected(sets.keys(), (key) => {
    const own = sets.get(key)!;
    const shared = tally([...own].flatMap((member) => [...ungrouped.get(member)!]));
    const found = [...shared.keys()].filter((other) => mostlySame(shared.get(other)!, own, sets.get(other)!));
    for (const other of found) {
      for (const member of sets.get(other)!) ungrouped.get(member)!.delete(other);
    }
    return found;
  });
}

/** As {@link alike}, for lists in which it matters how often a member is: parallel cables, for one. */
export function alikeByCount<Key, Member>(lists: ReadonlyMap<Key, readonly Member[]>): Key[][] {
  const ids = new Map(distinct([...lists.values()].flat()).map((member, id) => [member, id]));
  const numbered = (list: readonly Member[]): Set<number> =>
    new Set(
      [...tally(list)].flatMap(([member, count]) =>
        Array.from({ length: count }, (_, nth) => nth * ids.size + ids.get(member)!)
      ),
    );
  return alike(new Map(Array.from(lists, ([key, list]) => [key, numbered(list)])));
}

/** The value that more than half of them are. */
export function majority<T>(values: readonly T[]): T | undefined {
  const best = commonest(values);
  return best && 2 * best.count > values.length ? best.value : undefined;
}

/** Whether more than half of them pass the test. */
export function most<T>(items: readonly T[], passes: (item: T) => boolean): boolean {
  return 2 * items.filter(passes).length > items.length;
}
