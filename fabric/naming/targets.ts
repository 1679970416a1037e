/** What an operator types for a part of the fabric: a name, a port, a GUID, a LID or a Slurm host list. */
import { append, distinct } from "../../base/collections.ts";
import { InputError } from "../../base/errors.ts";
import { expandHostlist, shortList, sortedByName } from "../../base/lists.ts";
import { nearest } from "../../base/nearest.ts";
import { guidOf, guidText, printable, unsignedOf } from "../../base/text.ts";
import { aliasesOf } from "./hosts.ts";
import { foldName, hostName, isFactoryName, switchName } from "../topology/description.ts";
import { isAggregationNode, isHost } from "../topology/roles.ts";
import { parseDescription } from "../topology/description.ts";
import type { NameMap } from "./name_map.ts";
import { portNumberOf } from "./port_labels.ts";
import type { FabricNode, FabricPort, Topology } from "../topology/topology.ts";

/** A host with its adapters, a chassis with its chips, one node, or one port. */
export interface Target {
  readonly name: string;
  readonly nodes: readonly FabricNode[];
  /** Where one port was named. A switch's LID or GUID names the switch, and no port. */
  readonly port?: FabricPort;
}

/** Nothing in the fabric has that name. An ambiguous name is a plain `InputError`. */
export class UnknownTargetError extends InputError {}

/** The ports that a target stands for. */
export function portsOf({ nodes, port }: Target): FabricPort[] {
  return port ? port.planes : nodes.flatMap((node) => node.externalPorts);
}

/** The short way to type a node: `leaf-1` or `gpu001/mlx5_0`. One that nobody has named goes by its GUID. */
export function nodeSpelling(node: FabricNode, names: NameMap): string {
  const name = printable(names.name(node)).trim();
  if (isFactoryName(name) || isAggregationNode(node)) return guidText(node.guid);
  return node.isSwitch ? switchName(name) : [hostName(name), deviceOf(name)].filter(Boolean).join("/");
}

/** `leaf-1/17`. An adapter with one port stands for it. */
export function portSpelling({ node, number }: FabricPort, names: NameMap): string {
  return node.isSwitch || node.portCount > 1
    ? `${nodeSpelling(node, names)}/${number}`
    : nodeSpelling(node, names);
}

/** `mlx5_0` for `gpu001 mlx5_0`. */
export function deviceOf(description: string): string {
  return parseDescription(description).device;
}

/** `leaf-1/3`, `leaf-1/1/2/1`, `leaf-1 port 3`, `leaf-1:3` and `leaf-1[3]`, cut at each place where that can be done. */
function* nodeAndPort(text: string): Generator<[node: string, port: string]> {
  const bare = text.replace(/\[([^[\]]+)\]$/, "/$1");
  for (const { 0: separator, index } of bare.matchAll(/\/|:|\s+port\s*/gi)) {
    yield [bare.slice(0, index), bare.slice(index + separator.length)];
  }
}

function unquoted(text: string): string {
  return text.trim().replace(/^["'“](.*)["'”]$/s, "$1");
}

export class TargetResolver {
  readonly #byAlias = new Map<string, FabricNode[]>();

  constructor(readonly topology: Topology, readonly names: NameMap) {
    for (const node of topology.nodes) {
      const written = [
        node.description,
        names.name(node),
        names.key?.anonymousNames.get(node.guid) ?? node.description,
      ];
      const aliases = distinct(written.flatMap((name) => aliasesOf(name, node.isSwitch)));
      for (const alias of aliases) append(this.#byAlias, alias, node);
    }
  }

  /** One target. Throws an `InputError` that lists the candidates, or the nearest names. */
  one(typed: string): Target {
    const targets = this.all(typed);
    if (targets.length === 1) return targets[0];
    throw new InputError(`"${printable(typed)}" stands for ${targets.length} things, where one is needed`);
  }

  /** One target, or each of a host list. */
  all(typed: string): Target[] {
    const { found, unknown } = this.some(typed);
    if (unknown.length) throw this.#unknown(unknown);
    return found;
  }

  /** The targets of some operands. A shell splits `gpu001 mlx5_0` and `leaf-1 port 3`, so they are first tried as one. */
  ofWords(words: readonly string[]): Target[] {
    const whole = words.length > 1 ? this.#node(words.join(" ")) ?? this.#port(words.join(" ")) : undefined;
    return whole ? [whole] : words.flatMap((word) => this.all(word));
  }

  /** As {@link all}, but the names of a list that the fabric lacks are given back. Throws if it has none of them. */
  some(typed: string): { found: Target[]; unknown: string[] } {
    const text = unquoted(typed);
    const whole = this.#node(text);
    if (whole) return { found: [whole], unknown: [] };
    const items = distinct(/[[,\n]/.test(text) ? expandHostlist(text) : [text]);
    const results = items.map((item) => this.#node(item) ?? this.#port(item));
    const found = results.filter((target) => target !== undefined);
    if (found.length) return { found, unknown: items.filter((_, index) => !results[index]) };
    const port = this.#port(text);
    if (port) return { found: [port], unknown: [] };
    // A name may hold spaces, so they separate names only where each word is one.
    const words = distinct(text.split(/\s+/)).map((word) => this.#byName(word));
    if (words.length > 1 && words.every(Boolean)) return { found: words as Target[], unknown: [] };
    throw this.#unknown(items.length ? items : [text]);
  }

  #node(text: string): Target | undefined {
    return this.#byNumber(text) ?? this.#byName(text);
  }

  #byNumber(text: string): Target | undefined {
    const { topology } = this;
    const owners = topology.lidOwners.get(Number(unsignedOf(text.replace(/^lid[\s:=]*/i, ""))));
    if (owners) return this.#only(text, owners.map((port) => this.#ofPort(port)));
    const digits = text.replace(/^[SHR]-(?=[0-9a-f]{16}$)/i, "0x").replace(/^fe80:(0{1,4}:){3}/i, "");
    // Sixteen digits are hex, even if none is a letter. A short decimal number is a LID, or nothing.
    const typed = /^\d+$/.test(digits) && digits.length !== 16
      ? undefined
      : guidOf(digits.replace(/^\d{16}$/, "0x$&"));
    if (!typed) return undefined;
    const guid = this.names.realGuid(typed);
    const nodes = topology.nodes.filter((node) => node.guid === guid);
    if (nodes.length) return this.#only(text, nodes.map((node) => this.#ofNode(node)));
    const ports = topology.endPorts.filter((port) => port.guid === guid && port.planes[0] === port);
    return ports.length ? this.#only(text, ports.map((port) => this.#ofPort(port))) : undefined;
  }

  #byName(text: string): Target | undefined {
    const alias = foldName(text);
    const all = this.#byAlias.get(alias) ?? this.#withoutDomain(alias);
    const nodes = all.some((node) => !isAggregationNode(node))
      ? all.filter((node) => !isAggregationNode(node))
      : all;
    if (nodes.length === 0) return undefined;
    const descriptions = distinct(nodes.map((node) => foldName(this.names.name(node))));
    const isOneHost = nodes.every(isHost) && !isFactoryName(alias) && !/[\s/]/.test(alias);
    const isOneChassis = nodes.every(({ isSwitch }) => isSwitch) && descriptions.length === nodes.length;
    if (nodes.length > 1 && (isOneHost || isOneChassis)) {
      return {
        name: text,
        nodes: sortedByName(nodes, (node) => this.names.name(node)),
      };
    }
    return this.#only(text, nodes.map((node) => this.#ofNode(node)));
  }

  /** `gpu001.example.org` finds a host that gives no domain, but not one that gives another. */
  #withoutDomain(alias: string): FabricNode[] {
    const short = alias.replace(/^([a-z][^\s./]*)\.[a-z][\w.-]*/, "$1");
    const givesDomain = (node: FabricNode): boolean => /^\S*\./.test(this.names.name(node).trim());
    return this.#byAlias.get(short)?.filter((node) => !givesDomain(node)) ?? [];
  }

  #port(text: string): Target | undefined {
    let failure: InputError | undefined;
    for (const [name, written] of nodeAndPort(text)) {
      const owner = this.#node(unquoted(name));
      if (!owner) continue;
      const ports = owner.nodes.flatMap((node) => node.ports[portNumberOf(node, written) ?? -1] ?? []);
      if (ports.length) return this.#only(text, ports.map((port) => this.#ofPort(port)));
      const known = owner.nodes.length > 1
        ? `it has ${shortList(owner.nodes.map((node) => this.names.node(node)), 8)}`
        : `its ports are 1 to ${owner.nodes[0].portCount}${
          owner.nodes[0].isSwitch ? "" : ", of which only those with a link are seen"
        }`;
      failure = new UnknownTargetError(`"${printable(name)}" has no "${printable(written)}": ${known}`);
    }
    if (failure) throw failure;
    return undefined;
  }

  #ofNode(node: FabricNode): Target {
    return { name: this.names.name(node).trim() || guidText(node.guid), nodes: [node] };
  }

  #ofPort(port: FabricPort): Target {
    const whole = this.#ofNode(port.node);
    return port.number === 0 ? whole : { ...whole, name: `${whole.name}/${port.number}`, port };
  }

  #only(text: string, candidates: readonly Target[]): Target {
    if (candidates.length === 1) return candidates[0];
    const places = candidates.map(({ nodes: [node], port }) => this.names.place(node, port?.number));
    throw new InputError(`"${printable(text)}" is ambiguous: it can be ${shortList(places, 8)}`);
  }

  #unknown(missing: readonly string[]): UnknownTargetError {
    const spoken = this.topology.nodes.filter((node) => !isAggregationNode(node)).flatMap((node) => {
      const name = this.names.name(node).trim();
      return node.isSwitch ? switchName(name) : [hostName(name) ?? [], name].flat();
    });
    const near = nearest(missing[0], spoken).slice(0, 3).map((name) => `"${printable(name)}"`);
    const which = shortList(missing.map((name) => `"${printable(name)}"`));
    const hint = near.length
      ? `; the nearest ${near.length > 1 ? "names are" : "name is"} ${near.join(", ")}`
      : "";
    return new UnknownTargetError(
      `nothing that answers in the fabric has the name, GUID or LID ${which}${hint}`,
    );
  }
}
