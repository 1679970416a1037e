/** How many symptoms become few findings. */
import type { FabricNode, FabricPort } from "../topology/topology.ts";
import { endsOf } from "./inquiry.ts";

/** More symptoms of one kind than this are unlikely to be separate accidents. */
const FEW = 3;

/** Each alone if they are few, and otherwise all together. */
export function fewOrAll<T>(items: readonly T[], few = FEW): T[][] {
  return items.length > few ? [[...items]] : items.map((item) => [item]);
}

/** The groups of items that are joined, directly or through others, by a key in common. */
export function clusters<T>(items: readonly T[], keysOf: (item: T) => Iterable<unknown>): T[][] {
  const parents = items.map((_, index) => index);
  const holders = new Map<unknown, number>();
  const root = (index: number): number => {
    while (parents[index] !== index) index = parents[index] = parents[parents[index]];
    return index;
  };
  items.forEach((item, index) => {
    for (const key of keysOf(item)) {
      const holder = holders.get(key);
      if (holder === undefined) holders.set(key, index);
      else parents[root(index)] = root(holder);
    }
  });
  return [...Map.groupBy(items, (_, index) => root(index)).values()];
}

export interface Suspects<T> {
  /** The switch that the cables have in common. Without one, there is a single cable. */
  readonly node?: FabricNode;
  readonly items: T[];
}

/** Where most of a switch's cables show one symptom, the switch is the suspect, and not each cable. */
export function bySuspect<T extends { readonly port: FabricPort }>(items: readonly T[]): Suspects<T>[] {
  const ends = items.flatMap((item) => endsOf(item.port).map(({ node }) => ({ node, item })));
  const share = (node: FabricNode, count: number): number =>
    count / node.externalPorts.filter(({ peer }) => peer).length;
  const candidates = [...Map.groupBy(ends.filter(({ node }) => node.isSwitch), ({ node }) => node)]
    .map(([node, own]) => ({
      node,
      own: [...new Set(own.map(({ item }) => item))],
      share: share(node, own.length),
    }))
    .sort((a, b) => b.share - a.share || b.own.length - a.own.length);
  const left = new Set(items);
  const groups: Suspects<T>[] = [];
  for (const { node, own } of candidates) {
    const mine = own.filter((item) => left.has(item));
    if (mine.length < FEW || share(node, mine.length) <= 0.5) continue;
    for (const item of mine) left.delete(item);
    groups.push({ node, items: mine });
  }
  return [...groups, ...[...left].map((item) => ({ items: [item] }))];
}

/** `a, b, c and 7 more`. */
export function some(texts: readonly (string | number)[], shown = 3): string {
  const rest = texts.length - shown;
  return rest > 0 ? `${texts.slice(0, shown).join(", ")} and ${rest} more` : texts.join(", ");
}
