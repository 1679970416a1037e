/** Finds the switches that play one part, such as the spines of a pod, though some of their cables are out. */
import { append, tally } from "../../base/collections.ts";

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
  const keysOf = holders(sets);
  const left = new Set(sets.keys());
  const groups: Key[][] = [];
  for (const first of left) {
    const group = [first];
    left.delete(first);
    for (const key of group) {
      const own = sets.get(key)!;
      for (const [other, shared] of tally([...own].flatMap((member) => keysOf.get(member)!))) {
        if (mostlySame(shared, own, sets.get(other)!) && left.delete(other)) group.push(other);
      }
    }
    groups.push(group);
  }
  return groups;
}
