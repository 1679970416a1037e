/** The nodes that a name stands for. Commands, plans, exports, scripts and the report's page all ask here. */
import { append } from "../../base/collections.ts";
import { printable } from "../../base/text.ts";
import { foldName, parseDescription, switchNames } from "./description.ts";
import { isAggregationNode } from "./roles.ts";
import type { FabricNode } from "./topology.ts";

/** One of the names that a node goes by. */
interface Entry {
  readonly node: FabricNode;
  /** The name is that of the node's host or chassis, and stands for the other nodes in it too. */
  readonly whole?: "host" | "chassis";
  readonly domain?: string;
  /** The slot and the chip. */
  readonly position?: string;
}

/** A host, its domain, and whatever follows. */
const IN_DOMAIN = /^([^\s./]+)\.([a-z][\w.-]*)(.*)$/s;

/** What was printed can be typed, though it has spaces in place of control characters. */
function keyOf(name: string): string {
  return foldName(printable(name));
}

function switchEntries(node: FabricNode, name: string): [string, Entry][] {
  const { chassis, slot = "", chip = 1 } = parseDescription(name);
  const own = switchNames(name).map((alias): [string, Entry] => [alias, { node }]);
  return [[chassis, { node, whole: "chassis", position: `${slot}/${chip}` }], ...own];
}

function adapterEntries(node: FabricNode, name: string): [string, Entry][] {
  const { host, domain: written, device } = parseDescription(name);
  if (host === undefined) return [];
  const domain = written?.toLowerCase();
  return (domain ? [host, `${host}.${domain}`] : [host]).flatMap((alias): [string, Entry][] => {
    const ofHost: [string, Entry] = [alias, { node, whole: "host", domain }];
    const own = { node, domain };
    return device ? [ofHost, [`${alias} ${device}`, own], [`${alias}/${device}`, own]] : [ofHost];
  });
}

/** An aggregation node or a factory name has only the name itself. */
function entriesOf(node: FabricNode, name: string): [string, Entry][] {
  const itself: [string, Entry] = [name, { node }];
  if (parseDescription(name).isFactory || isAggregationNode(node)) return [itself];
  return [...(node.isSwitch ? switchEntries : adapterEntries)(node, name), itself];
}

/** A description has 64 bytes, so either side may have only the start of a domain, or none. */
function mayBeInDomain({ domain }: Entry, typed: string): boolean {
  return domain === undefined || `${typed}.`.startsWith(`${domain}.`) || domain.startsWith(`${typed}.`);
}

/** Hosts of one name in two domains are two hosts. */
function hostsAmong(entries: readonly Entry[]): (readonly Entry[])[] {
  const byDomain = Map.groupBy(entries, ({ domain }) => domain);
  const domainCount = byDomain.size - Number(byDomain.has(undefined));
  return domainCount > 1 ? [...byDomain.values()] : [entries];
}

/** Chips of one name that claim the same position are in two switches. */
function chassisAmong(entries: readonly Entry[]): (readonly Entry[])[] {
  const isOne = new Set(entries.map(({ position }) => position)).size === entries.length;
  return isOne ? [entries] : entries.map((entry) => [entry]);
}

export class NameIndex {
  readonly #entries = new Map<string, Entry[]>();

  constructor(
    nodes: readonly FabricNode[],
    namesOf: (node: FabricNode) => readonly string[] = ({ description }) => [description],
  ) {
    for (const node of nodes) {
      for (const [alias, entry] of namesOf(node).flatMap((name) => entriesOf(node, name))) {
        const key = keyOf(alias);
        if (this.#entries.get(key)?.at(-1)?.node !== node) append(this.#entries, key, entry);
      }
    }
  }

  /** In any case. A host has many adapters, a chassis many chips, and names may repeat. */
  nodes(name: string): FabricNode[] {
    return this.#find(name).map(({ node }) => node);
  }

  /** Each thing that has the name: a host with its adapters, a chassis with its chips, or one node. */
  things(name: string): FabricNode[][] {
    const kinds = Map.groupBy(this.#find(name), ({ whole }) => whole);
    const alone = kinds.get(undefined)?.map((entry) => [entry]) ?? [];
    return [...hostsAmong(kinds.get("host") ?? []), ...chassisAmong(kinds.get("chassis") ?? []), ...alone]
      .filter(({ length }) => length > 0).map((entries) => entries.map(({ node }) => node));
  }

  /** `gpu001.example.org` finds a host that gives no domain, but not one that gives another. */
  #find(name: string): readonly Entry[] {
    const key = keyOf(name);
    const exact = this.#entries.get(key) ?? [];
    const [, host, domain, rest] = IN_DOMAIN.exec(key) ?? [];
    if (host === undefined || exact.some(({ whole }) => whole !== "host")) return exact;
    const short = this.#entries.get(host + rest) ?? [];
    if (exact.length === 0) return short.filter((entry) => mayBeInDomain(entry, domain));
    // Some adapters of a host may give the domain, and others not.
    const bare = short.filter((entry) => entry.whole === "host" && entry.domain === undefined);
    return [...exact, ...bare.filter((entry) => !exact.some(({ node }) => node === entry.node))];
  }
}
