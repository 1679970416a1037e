import { pooled } from "../../base/pool.ts";
import { Slab } from "../../base/slab.ts";
import { isCutTable, recordsOf } from "../../mad/clients/sa_tables.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import { NODES_AT_ONCE } from "../../mad/engine/window.ts";
import { Method, SaStatus } from "../../mad/wire/classes.ts";
import { MadError, MadStatusError } from "../../mad/wire/errors.ts";
import type { AttributeSpec, Match } from "../../mad/wire/layout.ts";
import type { Request } from "../../mad/wire/packet.ts";
import type { FabricPort } from "../topology/topology.ts";
import type { Stored, StoredRecord } from "./source.ts";
import type { AttributeStore, Failure } from "./store.ts";

/** Undefined for an error that says nothing of the node, such as a request that could not be sent. */
export function failureOf(error: MadError): Failure | undefined {
  if (error instanceof MadStatusError) return error.status;
  return error.kind === "timeout" ? "silent" : undefined;
}

/** One block of a table, which is asked of a port by its directed route. */
export interface PortBlock {
  readonly port: FabricPort;
  readonly attribute: AttributeSpec;
  readonly modifier?: number;
}

/** Sends a source's requests, and keeps each answer or failure where the model will look for it. */
export class Recorder {
  readonly #slab = new Slab();

  constructor(
    readonly mad: MadClient,
    readonly store: AttributeStore,
    readonly stored: readonly Stored[],
    readonly signal?: AbortSignal,
    readonly records: readonly StoredRecord[] = [],
  ) {}

  /** Resolves to the attribute's bytes, if any came. `port` is the one at which the request arrives. */
  ask(port: FabricPort, request: Request): Promise<Uint8Array | undefined> {
    return new Promise((resolve) =>
      this.submit(port, request, (result) => resolve(result instanceof MadError ? undefined : result))
    );
  }

  /** Asks for the blocks of each node, or of each other group of ports. It works them out as their turn comes. */
  askEach<T>(groups: Iterable<T>, blocksOf: (group: T) => readonly PortBlock[]): Promise<void> {
    return pooled(groups, NODES_AT_ONCE, (group, done) => {
      const blocks = this.signal?.aborted ? [] : blocksOf(group);
      let left = blocks.length;
      const countOne = (): void => {
        left--;
        if (left === 0) done();
      };
      if (left === 0) done();
      for (const { port, attribute, modifier } of blocks) {
        this.submit(port, { attribute, route: port.route!, modifier }, countOne);
      }
    });
  }

  /** As {@link ask}, without the cost of a promise. `done` may keep the bytes. */
  submit(port: FabricPort, request: Request, done: (result: Uint8Array | MadError) => void): void {
    const { attribute, modifier = 0, data } = request;
    const stored = this.stored.find((candidate) => candidate.attribute === attribute);
    if (!stored) throw new Error(`${attribute.name} is not among the attributes that its source stores`);
    this.mad.submit({ ...request, node: port.node, signal: this.signal }, (reply) => {
      const isFailure = reply instanceof MadError;
      const result = isFailure ? reply : this.#slab.copy(reply, attribute.class.dataOffset, attribute.bytes);
      const answer = result instanceof MadError ? failureOf(result) : result;
      if (answer !== undefined) {
        this.store.set(port.node, attribute, stored.keyOf({ port, modifier, data }), answer);
      }
      done(result);
    });
  }

  /**
   * Asks the SA for one record, or with `Method.GetTable` for all that match. It resolves to undefined if the
   * query failed or only a part of the table came; such a part is not kept.
   */
  async askSa(
    query: Match,
    options: Pick<Request, "route" | "method" | "tries" | "timeoutMs">,
  ): Promise<Uint8Array[] | undefined> {
    const { attribute } = query;
    if (!this.records.some((kept) => kept.attribute === attribute)) {
      throw new Error(`${attribute.name} is not among the records that its source stores`);
    }
    const read = (reply: Uint8Array): Uint8Array[] | undefined => {
      if (options.method !== Method.GetTable) return [reply.subarray(attribute.class.dataOffset)];
      return isCutTable(reply) ? undefined : recordsOf(reply);
    };
    const outcome = await this.mad.attempt(
      { ...query, ...options, signal: this.signal },
      (reply) => read(reply)?.map((record) => this.#slab.copy(record, 0, attribute.bytes)),
    );
    const result = outcome.ok ? outcome.value : failureOf(outcome.error);
    const answer = result === SaStatus.NoRecords ? [] : result;
    // Too many records for a Get says nothing of what a GetTable would give.
    if (answer !== undefined && answer !== SaStatus.TooManyRecords) this.store.subnet.set(query, answer);
    return Array.isArray(answer) ? answer : undefined;
  }
}
