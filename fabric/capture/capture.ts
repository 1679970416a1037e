/** A fabric as a file holds it: the topology, and whatever other attributes were saved with it. */
import type { AttributeSpec } from "../../mad/wire/layout.ts";
import { ATTRIBUTE_BYTES, type FabricNode, type Topology } from "../topology/topology.ts";

export interface AttributeKind {
  readonly class: Pick<AttributeSpec["class"], "id">;
  readonly id: number;
}

/** How a request failed: the status of the reply, or no reply at all. */
export type Failure = number | "silent";

export interface StoredAnswer {
  readonly attribute: AttributeKind;
  readonly port: number;
  readonly modifier: number;
  readonly answer: Uint8Array | Failure;
}

const MODIFIERS = 2 ** 32;
const PORTS = 256;

/** What each node answered, or how it failed to. */
export class AttributeStore {
  /** An attribute's index here makes a key small enough to be one number. */
  readonly #kinds: AttributeKind[] = [];
  readonly #kindIndexes = new Map<number, number>();
  readonly #answers = new Map<FabricNode, Map<number, Uint8Array | Failure>>();
  /** A full subnet has millions of forwarding blocks, so they are kept end to end, and not one by one. */
  readonly #tables = new Map<FabricNode, Map<number, Uint8Array>>();

  /** `port` is the one that the attribute describes, where the modifier does not say; otherwise 0. */
  get(node: FabricNode, attribute: AttributeKind, port: number, modifier: number): Uint8Array | undefined {
    const answer = this.answer(node, attribute, port, modifier);
    return answer instanceof Uint8Array ? answer : undefined;
  }

  /** As {@link get}, but a request that failed when the fabric was captured gives its failure. */
  answer(
    node: FabricNode,
    attribute: AttributeKind,
    port: number,
    modifier: number,
  ): Uint8Array | Failure | undefined {
    return this.#answers.get(node)?.get(this.#keyOf(attribute, port, modifier)) ??
      this.#block(node, attribute, modifier);
  }

  set(
    node: FabricNode,
    attribute: AttributeKind,
    port: number,
    modifier: number,
    answer: Uint8Array | Failure,
  ): void {
    const key = this.#keyOf(attribute, port, modifier);
    const block = this.#block(node, attribute, modifier);
    if (block && answer instanceof Uint8Array) {
      block.set(answer.subarray(0, ATTRIBUTE_BYTES));
      this.#answers.get(node)?.delete(key);
    } else mapOf(this.#answers, node).set(key, answer);
  }

  /** The blocks of 64 bytes whose modifiers count up from 0. A failure that is set for one overrides it. */
  table(node: FabricNode, attribute: AttributeKind): Uint8Array | undefined {
    return this.#tables.get(node)?.get(this.#indexOf(attribute));
  }

  setTable(node: FabricNode, attribute: AttributeKind, blocks: Uint8Array): void {
    mapOf(this.#tables, node).set(this.#indexOf(attribute), blocks);
  }

  /** All but the tables, in an order that does not depend on when they were set. */
  answersOf(node: FabricNode): StoredAnswer[] {
    return Array.from(this.#answers.get(node) ?? [], ([key, answer]) => {
      const modifier = key % MODIFIERS;
      const place = (key - modifier) / MODIFIERS;
      return { attribute: this.#kinds[Math.floor(place / PORTS)], port: place % PORTS, modifier, answer };
    }).sort((a, b) =>
      codeOf(a.attribute) - codeOf(b.attribute) || a.port - b.port || a.modifier - b.modifier
    );
  }

  tablesOf(node: FabricNode): { attribute: AttributeKind; blocks: Uint8Array }[] {
    return Array.from(
      this.#tables.get(node) ?? [],
      ([kind, blocks]) => ({ attribute: this.#kinds[kind], blocks }),
    );
  }

  #block(node: FabricNode, attribute: AttributeKind, modifier: number): Uint8Array | undefined {
    const table = this.table(node, attribute);
    const end = (modifier + 1) * ATTRIBUTE_BYTES;
    return table && end <= table.length ? table.subarray(end - ATTRIBUTE_BYTES, end) : undefined;
  }

  #indexOf(attribute: AttributeKind): number {
    const code = codeOf(attribute);
    let index = this.#kindIndexes.get(code);
    if (index === undefined) this.#kindIndexes.set(code, index = this.#kinds.push(attribute) - 1);
    return index;
  }

  #keyOf(attribute: AttributeKind, port: number, modifier: number): number {
    return (this.#indexOf(attribute) * PORTS + port) * MODIFIERS + modifier;
  }
}

/** The class and the id as one number. */
export function codeOf(attribute: AttributeKind): number {
  return attribute.class.id << 16 | attribute.id;
}

function mapOf<T>(byNode: Map<FabricNode, Map<number, T>>, node: FabricNode): Map<number, T> {
  let map = byNode.get(node);
  if (!map) byNode.set(node, map = new Map());
  return map;
}

/** What a sweep can read beyond the topology. */
export const PARTS = ["managers", "routes", "counters", "partitions", "firmware", "multicast"] as const;
export type Part = typeof PARTS[number];

export interface Capture {
  readonly topology: Topology;
  readonly attributes: AttributeStore;
  /** The parts that the sweep asked for. A topology file or a cache has none. */
  readonly parts?: readonly Part[];
  /** It comes from ibnetdiscover's text, which holds neither port states nor what a port supports. */
  readonly isFromText?: boolean;
  readonly isAnonymized?: boolean;
  /** When the sweep began, in ISO 8601. */
  readonly takenAt?: string;
}
