/** Facts of the whole subnet, which belong to no node: what the subnet administrator (SA) answered. */
import { bytesToHex, hex } from "../../base/text.ts";
import type { Attribute, Fields, Match, Values } from "../../mad/wire/layout.ts";
import type { Failure } from "./store.ts";

/** Every record that matches a query, and so none if the SA has none; or how the query failed. */
export type SaAnswer = readonly Uint8Array[] | Failure;

export interface SaEntry {
  readonly query: Match;
  readonly answer: SaAnswer;
}

function keyOf({ attribute, componentMask, data }: Match): string {
  return `${hex(attribute.id, 4)} ${hex(componentMask, 16)} ${bytesToHex(data)}`;
}

export function isRecords(answer: SaAnswer | undefined): answer is readonly Uint8Array[] {
  return Array.isArray(answer);
}

/** Answers are kept by their query, since "the SA has no such record" is a fact too. */
export class SubnetStore {
  readonly #entries = new Map<string, SaEntry>();
  /** Whether the SA has left a query unanswered. */
  hasMetSilence = false;

  answer(query: Match): SaAnswer | undefined {
    return this.#entries.get(keyOf(query))?.answer;
  }

  /** Undefined if this very query was not asked, or failed. */
  records<F extends Fields>(record: Attribute<F>, fields: Partial<Values<F>> = {}): Values<F>[] | undefined {
    const answer = this.answer(record.match(fields));
    return isRecords(answer) ? answer.map((bytes) => record.decode(bytes)) : undefined;
  }

  /** The records of one kind in all answers, still packed. One that several queries gave comes several times. */
  all(record: Attribute): Uint8Array[] {
    return Array.from(this.#entries.values()).flatMap(({ query, answer }) =>
      query.attribute.id === record.id && isRecords(answer) ? answer : []
    );
  }

  /** Whether the SA has said to any query for this kind of record that it has none. */
  hasDenied(record: Attribute): boolean {
    return [...this.#entries.values()].some(({ query, answer }) =>
      query.attribute.id === record.id && isRecords(answer) && answer.length === 0
    );
  }

  set(query: Match, answer: SaAnswer): void {
    this.hasMetSilence ||= answer === "silent";
    this.#entries.set(keyOf(query), { query, answer });
  }

  /** In an order that does not depend on when they were set. */
  entries(): SaEntry[] {
    return [...this.#entries.keys()].sort().map((key) => this.#entries.get(key)!);
  }
}
