/** What an operator types for a part of the fabric: a name, a port, a GUID, a LID, a host list or a host file. */
import { distinct } from "../../base/collections.ts";
import { InputError } from "../../base/errors.ts";
import { expandHostlist, MAX_HOSTS, shortList } from "../../base/lists.ts";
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
import {
  hostBeforeCount,
  listPieces,
  nodeAndPortCuts,
  spacedWords,
  unquoted,
  withoutRemarks,
} from "./typed.ts";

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

export class AmbiguousTargetError extends InputError {
  constructor(message: string, readonly candidates: readonly Target[]) {
    super(message);
  }
}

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

/** The most words that a shell makes of one name and its port: `Voltaire 4036 - 36 QDR ports switch port 3`. */
const MOST_WORDS = 12;

/** A target, or a name that the fabric lacks. */
type Item = Target | string;

function isTarget(item: Item): item is Target {
  return typeof item !== "string";
}

function tooManyNames(): InputError {
  return new InputError(`the list has more than ${MAX_HOSTS} names`);
}

function quoted(text: string): string {
  return `"${printable(text)}"`;
}

/** Every text is read in all the ways that it can be, and is refused if two of them find different things. */
export class TargetResolver {
  readonly #meanings: Meanings;

  constructor(readonly topology: Topology, readonly names: NameMap) {
    this.#meanings = new Meanings(topology, names);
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

  /** Makes one word of each longest run of words that names something. */
  joined(words: readonly string[]): string[] {
    if (words.length > MAX_HOSTS) throw tooManyNames();
    const joined: string[] = [];
    for (let start = 0; start < words.length;) {
      let run = words.slice(start, start + MOST_WORDS);
      while (run.length > 1 && this.#meanings.of(run.join(" ")).length === 0) run = run.slice(0, -1);
      const text = run.join(" ");
      const apart = run.map((word) => isFactoryName(word) ? [] : this.#meanings.of(word));
      if (run.length > 1 && apart.every(({ length }) => length > 0)) {
        throw this.#ambiguous(text, [this.#meanings.of(text), apart.flat()]);
      }
      // An adapter that its host lacks is still that host's.
      const isStrayDevice = start > 0 && text !== "" && isFactoryName(text) &&
        this.#meanings.of(text).length === 0;
      joined.push(isStrayDevice ? `${joined.pop()} ${text}` : text);
      start += run.length;
    }
    return joined;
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
    const items: Item[] = [];
    for (const word of words) {
      for (const item of this.#ofWord(word, isHostList)) {
        if (items.push(item) > MAX_HOSTS) throw tooManyNames();
      }
    }
    const found = distinctTargets(items.filter(isTarget));
    const unknown = distinct(items.filter((item) => typeof item === "string"));
    if (found.length === 0) throw this.unknownError(unknown.length ? unknown : [""]);
    return { found, unknown };
  }

  /** A word of several lines is a host file. */
  *#ofWord(word: string, isHostList: boolean): Generator<Item> {
    // PBS lists a host once for each of its processes.
    const lines = word.trim().split(/[\r\n]+/);
    for (const line of distinct(lines)) {
      const text = this.#meanings.of(line).length ? line : withoutRemarks(line);
      yield* this.#ofList(text, isHostList || lines.length > 1);
    }
  }

  *#ofList(list: string, isHostList: boolean): Generator<Item> {
    const pieces = this.#meanings.of(list).length ? [list] : listPieces(unquoted(list));
    for (const piece of pieces.map(unquoted).filter(Boolean)) {
      const text = (isHostList ? this.#countedHost(piece) : undefined) ?? piece;
      const target = this.#single(text);
      yield* target ? [target] : this.#ofSpacedNames(text, isHostList) ?? this.#expanded(text);
    }
  }

  /** `leaf-1[3]` may be a port, or a host list that gives `leaf-13`. */
  #single(text: string): Target | undefined {
    const meanings = this.#meanings.of(text);
    if (meanings.length > 1) throw this.#ambiguous(text, meanings.map((target) => [target]));
    const listed = meanings.length ? this.#listedTargets(text) : [];
    if (distinctTargets([...meanings, ...listed]).length > 1) throw this.#ambiguous(text, [meanings, listed]);
    return meanings[0];
  }

  #expanded(text: string): Item[] {
    return expandHostlist(text).map((name) => this.#single(name) ?? name);
  }

  /** A name may hold spaces, as `gpu[01-04] mlx5_0` does. They separate names where each word is one, or looks like one. */
  #ofSpacedNames(text: string, isHostList: boolean): Item[] | undefined {
    const written = spacedWords(text);
    const words = written.length > 1 ? this.joined(written) : [];
    if (words.length < 2 || words.some((word) => /^\[?\d{1,5}\b/.test(word) || isFactoryName(word))) {
      return undefined;
    }
    const items = words.flatMap((word) => [...this.#ofList(word, isHostList)]);
    const shapeOf = (name: string): string => (hostName(name) ?? name).toLowerCase().replace(/\d+/g, "0");
    const shapes = new Set(items.filter(isTarget).map(({ name }) => shapeOf(name)));
    return items.every((item) => isTarget(item) || shapes.has(shapeOf(item))) ? items : undefined;
  }

  /** What a text that is a name would find as a list. */
  #listedTargets(text: string): Target[] {
    if (!/[[,]/.test(text)) return [];
    try {
      const readings = expandHostlist(text).map((name) => this.#meanings.of(name));
      return readings.every(({ length }) => length > 0) ? readings.flat() : [];
    } catch (error) {
      if (error instanceof InputError) return [];
      throw error;
    }
  }

  /** `gpu-07` of `gpu-07:8`. A switch's `leaf-1:3` is a port, and `storage 3` may be one of several names like it. */
  #countedHost(text: string): string | undefined {
    const host = hostBeforeCount(text);
    if (host === undefined || this.#meanings.ofNodeName(text).length) return undefined;
    const isNumbered = (node: FabricNode): boolean =>
      /^\d/.test(parseDescription(this.names.name(node)).device);
    return this.#meanings.index.nodes(host).some((node) => node.isSwitch || isNumbered(node))
      ? undefined
      : host;
  }

  #ambiguous(text: string, readings: readonly (readonly Target[])[]): AmbiguousTargetError {
    const placeOf = ({ nodes: [node], port }: Target): string => this.names.place(node, port?.number);
    const places = readings.map((targets) =>
      placeOf(targets[0]) + (targets.length > 1 ? ` with ${targets.length - 1} more` : "")
    );
    return new AmbiguousTargetError(
      `${quoted(text)} is ambiguous: it can be ${shortList(places, 8)}; use a GUID to say which`,
      readings.flat(),
    );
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
    const found = [...this.#meanings.of(text), ...this.#listedTargets(text)];
    // A leading dash would make it an option.
    return found.length === 1 && distinctTargets([meant, ...found]).length === 1 && !text.startsWith("-");
  }
}
