/** How many symptoms become few findings. */
import { commonest, distinct } from "../../base/collections.ts";
import { isHost } from "../topology/roles.ts";
import { isInternal } from "../topology/internal_links.ts";
import type { NameMap } from "../naming/name_map.ts";
import { cableKey } from "../topology/planes.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";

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
  const root = (start: number): number => {
    let index = start;
    while (parents[index] !== index) {
      parents[index] = parents[parents[index]];
      index = parents[index];
    }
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

export interface LinkGroup {
  readonly links: FabricPort[];
  readonly nodes: FabricNode[];
}

/**
 * Groups links that went, or came, with the nodes that did too: those of one switch and all that hangs on it, those of
 * one host, or the planes of one cable.
 */
export function byCommonCause(
  links: readonly FabricPort[],
  nodes: readonly FabricNode[],
  names: NameMap,
): LinkGroup[] {
  const changed = new Set(nodes);
  const nodesAt = ({ ends }: FabricPort): FabricNode[] =>
    ends.map(({ node }) => node).filter((node) => changed.has(node));
  const keysOf = (link: FabricPort): unknown[] => {
    const own = nodesAt(link);
    const isOnLostSwitch = own.some(({ isSwitch }) => isSwitch);
    const hosts = isOnLostSwitch ? [] : own.filter(isHost).flatMap((node) => names.host(node) ?? []);
    return [cableKey(link), ...own, ...hosts];
  };
  return clusters(links, keysOf).map((group) => ({ links: group, nodes: distinct(group.flatMap(nodesAt)) }));
}

export interface Suspects<T> {
  /** The switch that the links have in common. Without one, there is a single cable, or the planes of one. */
  readonly node?: FabricNode;
  readonly items: T[];
}

/** Where most of a switch's links show one symptom, the switch is the suspect, and not each cable. */
export function bySuspect<T extends { readonly port: FabricPort }>(items: readonly T[]): Suspects<T>[] {
  const ends = items.flatMap((item) => item.port.ends.map(({ node }) => ({ node, item })));
  const shareOf = (node: FabricNode, count: number): number =>
    count / node.externalPorts.filter(({ peer }) => peer).length;
  const candidates = Array.from(Map.groupBy(ends.filter(({ node }) => node.isSwitch), ({ node }) => node))
    .map(([node, own]) => ({
      node,
      own: distinct(own.map(({ item }) => item)),
      share: shareOf(node, own.length),
    }))
    .sort((a, b) => b.share - a.share || b.own.length - a.own.length);
  const left = new Set(items);
  const groups: Suspects<T>[] = [];
  for (const { node, own } of candidates) {
    const mine = own.filter((item) => left.has(item));
    if (mine.length < FEW || shareOf(node, mine.length) <= 0.5) continue;
    for (const item of mine) left.delete(item);
    groups.push({ node, items: mine });
  }
  const cables = Map.groupBy(left, ({ port }) => cableKey(port));
  return [...groups, ...Array.from(cables.values(), (planes) => ({ items: planes }))];
}

/** `The link between A and B is slow`, or `5 links of switch A are slow`, given the verb in both numbers. */
export function suspectTitle(
  { node, items }: Suspects<{ readonly port: FabricPort }>,
  names: NameMap,
  singular: string,
  plural: string,
): string {
  if (node) return `${items.length} links of switch ${names.node(node)} ${plural}`;
  const [{ port }] = items;
  return `The ${isInternal(port) ? "internal " : ""}link ${names.between(port)} ${singular}`;
}

/** The commonest of some values, if more than half of at least three have it. */
export function clearMajority<T>(values: readonly T[]): { value: T; count: number } | undefined {
  const top = commonest(values);
  return top && top.count >= FEW && 2 * top.count > values.length ? top : undefined;
}

/** Links between the same two models are alike, and may be judged by each other. */
export function linkKind(link: FabricPort): string {
  return link.ends.map(({ node }) => `${node.type}:${node.model}`).sort().join();
}
