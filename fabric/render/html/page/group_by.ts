/** The resolver needs `Map.groupBy`, which the Firefox ESR 115 of many an air-gapped site lacks. */
import { append } from "../../../../base/collections.ts";

Map.groupBy ??= <K, T>(items: Iterable<T>, keyOf: (item: T, index: number) => K): Map<K, T[]> => {
  const groups = new Map<K, T[]>();
  for (const [index, item] of [...items].entries()) append(groups, keyOf(item, index), item);
  return groups;
};
