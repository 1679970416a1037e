import { Slab } from "../../base/slab.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import { MadError, MadStatusError } from "../../mad/wire/errors.ts";
import type { Request } from "../../mad/wire/packet.ts";
import type { FabricNode } from "../topology/topology.ts";
import type { AttributeStore, Failure } from "./capture.ts";

/** Undefined for an error that says nothing of the node, such as a request that could not be sent. */
export function failureOf(error: MadError): Failure | undefined {
  return error instanceof MadStatusError ? error.status : error.kind === "timeout" ? "silent" : undefined;
}

/** Sends requests, and keeps each answer or failure where the model will look for it. */
export class Recorder {
  readonly #slab = new Slab();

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

  #keep(mad: Uint8Array, { attribute: { bytes, class: { dataOffset } } }: Request): Uint8Array {
    return this.#slab.copy(mad, dataOffset, bytes);
  }
}
