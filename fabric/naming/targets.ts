/** What an operator types for a part of the fabric: a name, a port, a GUID, a LID, a host list or a host file. */
import { distinct } from "../../base/collections.ts";
import { InputError } from "../../base/errors.ts";
import { shortList } from "../../base/lists.ts";
import { nearest } from "../../base/nearest.ts";
import { guidText, printable } from "../../base/text.ts";
import {
  hostName,
  isFactoryName,
  parseDescription,
  switchName,
  switchNames,
} from "../topology/description.ts";
import { isAggregationNode } from "../topology/roles.ts";
import type { FabricNode, FabricPort, Topology } from "../topology/topology.ts";
import type { NameMap } from "./name_map.ts";
import { distinctTargets, Meanings } from "./meanings.ts";
import { isTarget, ListReader } from "./target_lists.ts";
import { nodeAndPortCuts, quoted } from "./typed.ts";

/** A host with its adapters, a chassis with its chips, one node, or one port. */
export interface Target {
  readonly name: string;
  readonly nodes: readonly FabricNode[];
  /** Where one port was named. A switch's LID or GUID names the switch, and no port. */
  readonly port?: FabricPort;
}

/** What a list stands for, each thing once and in the order given, and the names in it that the fabric lacks. */
export interface Resolution {
  readonly found: Target[];
  readonly unknown: string[];
}

/** Nothing in the fabric has that name. */
export class UnknownTargetError extends InputError {}

/** The ports that a target stands for. */
export function portsOf({ nodes, port }: Target): FabricPort[] {
  return port ? port.planes : nodes.flatMap((node) => node.externalPorts);
}

/**
 * A node's short name: `leaf-1` or `gpu001/mlx5_0`. One that nobody has named goes by its GUID. It does not depend
 * on the other nodes, so it may be ambiguous: see {@link TargetResolver.spelling}.
 */
export function nodeSpelling(node: FabricNode, names: NameMap): string {
  const name = printable(names.name(node)).trim();
  const { isFactory, host, device } = parseDescription(name);
  if (isFactory || isAggregationNode(node)) return guidText(node.guid);
  if (node.isSwitch) return switchName(name);
  return host === undefined ? name : [host, device].filter(Boolean).join("/");
}

/** An adapter with one port stands for it. */
function portSuffix({ node, number }: FabricPort): string {
  return node.isSwitch || node.portCount > 1 ? `/${number}` : "";
}

/** `leaf-1/17`. */
export function portSpelling(port: FabricPort, names: NameMap): string {
  return nodeSpelling(port.node, names) + portSuffix(port);
}

/** Every text is read in all the ways that it can be, and is refused if two of them find different things. */
export class TargetResolver {
  readonly #meanings: Meanings;
  readonly #lists: ListReader;

  constructor(readonly topology: Topology, readonly names: NameMap) {
    this.#meanings = new Meanings(topology, names);
    this.#lists = new ListReader(this.#meanings);
  }

  /** One target. Throws an `InputError` that lists the candidates, or the nearest names. */
  one(typed: string): Target {
    const targets = this.all(typed);
    if (targets.length === 1) return targets[0];
    throw new InputError(`${quoted(typed)} stands for ${targets.length} things, where one is needed`);
  }

  /** One target, or each of a host list. */
  all(typed: string): Target[] {
    return this.ofWords([typed]);
  }

  /** The targets of some operands. A shell splits `gpu001 mlx5_0` and `leaf-1 port 3`, so they are joined again. */
  ofWords(words: readonly string[]): Target[] {
    const { found, unknown } = this.some(...words);
    if (unknown.length) throw this.unknownError(unknown);
    return found;
  }

  /** As {@link ofWords}, but the names that the fabric lacks are given back. Throws if it has none of them. */
  some(...words: readonly string[]): Resolution {
    return this.#resolution(this.joined(words), false);
  }

  /** The hosts of a job, as {@link some} gives them. Here `gpu-07:8` counts processes, and names no port. */
  hostList(typed: string): Resolution {
    return this.#resolution([typed], true);
  }

  /** Makes one operand of the words that a shell made of one name. */
  joined(words: readonly string[]): string[] {
    return this.#lists.joined(words);
  }

  /** The shortest name that finds this node or port again, and nothing else. */
  spelling(place: FabricNode | FabricPort): string {
    const spellings = this.#spellings(place);
    return spellings.find((text) => this.#finds(text, place)) ?? spellings[0];
  }

  /** A word of a shell command. It is the GUID where that will do, since a GUID needs no name map. */
  operand(port: FabricPort): string {
    const byGuid = `${guidText(port.node.guid)}/${port.number}`;
    return this.#finds(byGuid, port) ? byGuid : `'${this.spelling(port).replaceAll("'", "'\\''")}'`;
  }

  /** Says why the first of the names was not found. */
  unknownError(missing: readonly string[]): UnknownTargetError {
    const noSuchPort = this.#missingPortText(missing[0]);
    if (noSuchPort) return new UnknownTargetError(noSuchPort);
    const spoken = this.topology.nodes.filter((node) => !isAggregationNode(node)).flatMap((node) => {
      const name = this.names.name(node).trim();
      return node.isSwitch ? switchName(name) : [hostName(name) ?? [], name].flat();
    });
    const near = nearest(missing[0], spoken).slice(0, 3).map(quoted);
    const hint = near.length
      ? `; the nearest ${near.length > 1 ? "names are" : "name is"} ${near.join(", ")}`
      : "";
    return new UnknownTargetError(
      `nothing that answers in the fabric has the name, GUID or LID ${shortList(missing.map(quoted))}${hint}`,
    );
  }

  #resolution(words: readonly string[], isHostList: boolean): Resolution {
    const items = this.#lists.items(words, isHostList);
    const found = distinctTargets(items.filter(isTarget));
    const unknown = distinct(items.filter((item) => typeof item === "string"));
    if (found.length === 0) throw this.unknownError(unknown.length ? unknown : [""]);
    return { found, unknown };
  }

  #missingPortText(text: string): string | undefined {
    const cuts = nodeAndPortCuts(text.replace(/^([^\s/]+)\s+(?!port|plane)/i, "$1/"));
    for (const [name, written] of [...cuts, ...nodeAndPortCuts(text)].reverse()) {
      const nodes = this.#meanings.ofNodeName(name).flatMap((owner) => owner.nodes);
      if (nodes.length === 0) continue;
      const seen = nodes[0].isSwitch ? "" : ", of which only those with a link are seen";
      const known = nodes.length > 1
        ? `it has ${shortList(nodes.map((node) => this.names.node(node)), 8)}`
        : `its ports are 1 to ${nodes[0].portCount}${seen}`;
      return `${quoted(name)} has no ${quoted(written)}: ${known}`;
    }
    return undefined;
  }

  /** From the shortest to the surest. */
  #spellings(place: FabricNode | FabricPort): string[] {
    const node = "node" in place ? place.node : place;
    const name = printable(this.names.name(node)).trim();
    const lids = node.endPorts.map(({ lid }) => `lid:${lid}`);
    const own = isFactoryName(name) ? [] : [...node.isSwitch ? switchNames(name) : [], name];
    const spellings = [nodeSpelling(node, this.names), ...own, guidText(node.guid), ...lids];
    return spellings.map((text) => "node" in place ? text + portSuffix(place) : text);
  }

  #finds(text: string, place: FabricNode | FabricPort): boolean {
    const meant = "node" in place ? this.#meanings.portTarget(place) : this.#meanings.nodeTarget(place);
    const found = [...this.#meanings.of(text), ...this.#lists.listedTargets(text)];
    // A leading dash would make it an option.
    return found.length === 1 && distinctTargets([meant, ...found]).length === 1 && !text.startsWith("-");
  }
}
