/** Operands, host lists and host files, cut into the targets that they name. */
import { distinct } from "../../base/collections.ts";
import { InputError } from "../../base/errors.ts";
import { expandHostlist, MAX_HOSTS, shortList } from "../../base/lists.ts";
import { hostName, isFactoryName, parseDescription } from "../topology/description.ts";
import type { FabricNode } from "../topology/topology.ts";
import { distinctTargets, type Meanings } from "./meanings.ts";
import type { Target } from "./targets.ts";
import {
  countedHostsApart,
  hostBeforeCount,
  listPieces,
  quoted,
  spacedWords,
  unquoted,
  withoutRemarks,
} from "./typed.ts";

export class AmbiguousTargetError extends InputError {
  constructor(message: string, readonly candidates: readonly Target[]) {
    super(message);
  }
}

/** The most words that a shell makes of one name and its port: `Voltaire 4036 - 36 QDR ports switch port 3`. */
const MOST_WORDS = 12;

/** A target, or a name that the fabric lacks. */
type Item = Target | string;

export function isTarget(item: Item): item is Target {
  return typeof item !== "string";
}

function tooManyNames(): InputError {
  return new InputError(`the list has more than ${MAX_HOSTS} names`);
}

export class ListReader {
  readonly #meanings: Meanings;

  constructor(meanings: Meanings) {
    this.#meanings = meanings;
  }

  /** In the order given. In a list of hosts, a number after a host counts its processes. */
  items(words: readonly string[], isHostList: boolean): Item[] {
    const items: Item[] = [];
    for (const word of words) {
      for (const item of this.#ofWord(word, isHostList)) {
        if (items.push(item) > MAX_HOSTS) throw tooManyNames();
      }
    }
    return items;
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
    const apart = isHostList ? countedHostsApart(unquoted(list)) : unquoted(list);
    const pieces = this.#meanings.of(list).length ? [list] : listPieces(apart);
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
    const listed = meanings.length ? this.listedTargets(text) : [];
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
  listedTargets(text: string): Target[] {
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
      /^\d/.test(parseDescription(this.#meanings.names.name(node)).device);
    return this.#meanings.index.nodes(host).some((node) => node.isSwitch || isNumbered(node))
      ? undefined
      : host;
  }

  #ambiguous(text: string, readings: readonly (readonly Target[])[]): AmbiguousTargetError {
    const placeOf = ({ nodes: [node], port }: Target): string =>
      this.#meanings.names.place(node, port?.number);
    const places = readings.map((targets) =>
      placeOf(targets[0]) + (targets.length > 1 ? ` with ${targets.length - 1} more` : "")
    );
    return new AmbiguousTargetError(
      `${quoted(text)} is ambiguous: it can be ${shortList(places, 8)}; use a GUID to say which`,
      readings.flat(),
    );
  }
}
