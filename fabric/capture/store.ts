import type { AttributeSpec } from "../../mad/wire/layout.ts";
import { ATTRIBUTE_BYTES, type FabricNode } from "../topology/topology.ts";
import { SubnetStore } from "./subnet_store.ts";

export interface AttributeKind {
  readonly class: Pick<AttributeSpec["class"], "id">;
  readonly id: number;
}

/** Which instance of a node's attribute is meant. What is left out is 0. */
export interface Key {
  /** The port that the attribute describes, where the modifier does not say. */
  readonly port?: number;
  readonly modifier?: number;
  /** Whatever else the request's payload chooses, such as a register's page. */
  readonly page?: number;
}

/** How a request failed: the status of the reply, or no reply at all. */
export type Failure = number | "silent";
export type Answer = Uint8Array | Failure;

export interface StoredAnswer {
  readonly attribute: AttributeKind;
  readonly key: Required<Key>;
  readonly answer: Answer;
}

/** The class and the id as one number. */
export function codeOf(attribute: AttributeKind): number {
  return attribute.class.id << 16 | attribute.id;
}

/**
 * Most keys pack into one small integer, and nearly all others into a large one, which is negated to tell it apart.
 * A map handles either several times faster than text.
 */
type Slot = number | string;
const PORT_BITS = 8;
const MODIFIER_BITS = 12;
const ALL_MODIFIERS = 2 ** 32;

function slotOf(kind: number, { port = 0, modifier = 0, page = 0 }: Key): Slot {
  const fits = page === 0 && port >>> PORT_BITS === 0 && modifier >>> 0 === modifier;
  if (!fits) return `${kind},${port},${modifier},${page}`;
  const place = kind << PORT_BITS | port;
  return modifier >>> MODIFIER_BITS === 0
    ? place << MODIFIER_BITS | modifier
    : -(place * ALL_MODIFIERS + modifier);
}

function unpack(slot: Slot): number[] {
  if (typeof slot === "string") return slot.split(",").map(Number);
  const modifiers = slot < 0 ? ALL_MODIFIERS : 1 << MODIFIER_BITS;
  const packed = Math.abs(slot);
  const place = Math.floor(packed / modifiers);
  return [place >> PORT_BITS, place % (1 << PORT_BITS), packed % modifiers, 0];
}

function entriesOf<K, V>(byNode: Map<FabricNode, Map<K, V>>, node: FabricNode): Map<K, V> {
  const known = byNode.get(node);
  if (known) return known;
  const entries = new Map<K, V>();
  byNode.set(node, entries);
  return entries;
}

/** What each node and the subnet administrator answered, or how they failed to. */
export class AttributeStore {
  #kinds: AttributeKind[] = [];
  #kindIndexes = new Map<number, number>();
  readonly #answers = new Map<FabricNode, Map<Slot, Answer>>();
  /** A full subnet has millions of forwarding blocks, so they are kept end to end, and not one by one. */
  readonly #tables = new Map<FabricNode, Map<number, Uint8Array>>();

  constructor(readonly subnet: SubnetStore = new SubnetStore()) {}

  /** A store for the nodes of a copied topology, which holds the very same answers. */
  sharedWith(copies: ReadonlyMap<FabricNode, FabricNode>): AttributeStore {
    const store = new AttributeStore(this.subnet);
    store.#kinds = this.#kinds;
    store.#kindIndexes = this.#kindIndexes;
    for (const [node, copy] of copies) {
      if (this.#answers.has(node)) store.#answers.set(copy, this.#answers.get(node)!);
      if (this.#tables.has(node)) store.#tables.set(copy, this.#tables.get(node)!);
    }
    return store;
  }

  get(node: FabricNode, attribute: AttributeKind, key: Key = {}): Uint8Array | undefined {
    const answer = this.answer(node, attribute, key);
    return answer instanceof Uint8Array ? answer : undefined;
  }

  /** As {@link get}, but a request that failed when the fabric was captured gives its failure. */
  answer(node: FabricNode, attribute: AttributeKind, key: Key = {}): Answer | undefined {
    const kind = this.#indexOf(attribute);
    return this.#answers.get(node)?.get(slotOf(kind, key)) ?? this.#block(node, kind, key);
  }

  set(node: FabricNode, attribute: AttributeKind, key: Key, answer: Answer): void {
    const kind = this.#indexOf(attribute);
    const block = this.#block(node, kind, key);
    if (block && answer instanceof Uint8Array) {
      block.set(answer.subarray(0, ATTRIBUTE_BYTES));
      this.#answers.get(node)?.delete(slotOf(kind, key));
    } else entriesOf(this.#answers, node).set(slotOf(kind, key), answer);
  }

  /** The blocks of 64 bytes whose modifiers count up from 0. A failure that is set for one overrides it. */
  table(node: FabricNode, attribute: AttributeKind): Uint8Array | undefined {
    return this.#tables.get(node)?.get(this.#indexOf(attribute));
  }

  setTable(node: FabricNode, attribute: AttributeKind, blocks: Uint8Array): void {
    entriesOf(this.#tables, node).set(this.#indexOf(attribute), blocks);
  }

  /** All but the tables, in an order that does not depend on when they were set. */
  answersOf(node: FabricNode): StoredAnswer[] {
    const answers = Array.from(this.#answers.get(node) ?? [], ([slot, answer]) => this.#entry(slot, answer));
    return answers.sort(({ attribute: a, key: ours }, { attribute: b, key: theirs }) =>
      codeOf(a) - codeOf(b) || ours.port - theirs.port || ours.modifier - theirs.modifier ||
      ours.page - theirs.page
    );
  }

  /** Whether anything but tables is kept of a node. Topology text gives nothing. */
  hasAnswers(node: FabricNode): boolean {
    return this.#answers.has(node);
  }

  /** The modifiers with which a node was asked for an attribute, but for those of a table. */
  modifiersOf(node: FabricNode, attribute: AttributeKind): number[] {
    const wanted = this.#indexOf(attribute);
    const modifiers: number[] = [];
    for (const slot of this.#answers.get(node)?.keys() ?? []) {
      const [kind, , modifier] = unpack(slot);
      if (kind === wanted) modifiers.push(modifier);
    }
    return modifiers;
  }

  /** The requests to a node that failed. */
  failuresOf(node: FabricNode): StoredAnswer[] {
    const failures: StoredAnswer[] = [];
    this.#answers.get(node)?.forEach((answer, slot) => {
      if (!(answer instanceof Uint8Array)) failures.push(this.#entry(slot, answer));
    });
    return failures;
  }

  tablesOf(node: FabricNode): { attribute: AttributeKind; blocks: Uint8Array }[] {
    const tables = this.#tables.get(node) ?? [];
    return Array.from(tables, ([kind, blocks]) => ({ attribute: this.#kinds[kind], blocks }));
  }

  #entry(slot: Slot, answer: Answer): StoredAnswer {
    const [kind, port, modifier, page] = unpack(slot);
    return { attribute: this.#kinds[kind], key: { port, modifier, page }, answer };
  }

  #block(node: FabricNode, kind: number, { modifier = 0 }: Key): Uint8Array | undefined {
    const table = this.#tables.get(node)?.get(kind);
    const end = (modifier + 1) * ATTRIBUTE_BYTES;
    return table && end <= table.length ? table.subarray(end - ATTRIBUTE_BYTES, end) : undefined;
  }

  #indexOf(attribute: AttributeKind): number {
    const code = codeOf(attribute);
    const known = this.#kindIndexes.get(code);
    if (known !== undefined) return known;
    this.#kindIndexes.set(code, this.#kinds.length);
    this.#kinds.push(attribute);
    return this.#kinds.length - 1;
  }
}
