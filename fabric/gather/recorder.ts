import type { MadClient } from "../../mad/client.ts";
import { MadError, MadStatusError } from "../../mad/errors.ts";
import type { Request } from "../../mad/packet.ts";
import type { AttributeStore, Failure } from "../capture.ts";
import type { FabricNode } from "../topology.ts";

/** Undefined for an error that says nothing of the node, such as a request that could not be sent. */
export function failureOf(error: MadError): Failure | undefined {
  return error instanceof MadStatusError ? error.status : error.kind === "timeout" ? "silent" : undefined;
}

const SLAB_BYTES = 1 << 16;

/** Sends requests, and keeps each answer or failure where the model will look for it. */
export class Recorder {
  #slab = new Uint8Array(0);
  #used = 0;

  constructor(readonly mad: MadClient, readonly store: AttributeStore) {}

  /** `port` is as for {@link AttributeStore.get}. Resolves to the data, if any came. */
  ask(node: FabricNode, port: number, request: Request): Promise<Uint8Array | undefined> {
    return new Promise((resolve) =>
      this.mad.submit(request, (result) => resolve(this.record(node, port, request, result)))
    );
  }

  record(
    node: FabricNode,
    port: number,
    request: Request,
    result: Uint8Array | MadError,
  ): Uint8Array | undefined {
    const { attribute, modifier = 0 } = request;
    const answer = result instanceof MadError ? failureOf(result) : this.#keep(result, request);
    if (answer !== undefined) this.store.set(node, attribute, port, modifier, answer);
    return answer instanceof Uint8Array ? answer : undefined;
  }

  /** Copies into shared storage: a buffer for each answer would cost more than its data. */
  #keep(mad: Uint8Array, { attribute: { bytes, class: { dataOffset } } }: Request): Uint8Array {
    if (this.#used + bytes > this.#slab.length) [this.#slab, this.#used] = [new Uint8Array(SLAB_BYTES), 0];
    const data = this.#slab.subarray(this.#used, this.#used += bytes);
    for (let index = 0; index < bytes; index++) data[index] = mad[dataOffset + index];
    return data;
  }
}
