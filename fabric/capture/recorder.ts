import { Slab } from "../../base/slab.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import { MadError, MadStatusError } from "../../mad/wire/errors.ts";
import type { Request } from "../../mad/wire/packet.ts";
import type { FabricPort } from "../topology/topology.ts";
import type { Stored } from "./source.ts";
import type { AttributeStore, Failure } from "./store.ts";

/** Undefined for an error that says nothing of the node, such as a request that could not be sent. */
export function failureOf(error: MadError): Failure | undefined {
  if (error instanceof MadStatusError) return error.status;
  return error.kind === "timeout" ? "silent" : undefined;
}

/** Sends a source's requests, and keeps each answer or failure where the model will look for it. */
export class Recorder {
  readonly #slab = new Slab();

  constructor(
    readonly mad: MadClient,
    readonly store: AttributeStore,
    readonly stored: readonly Stored[],
    readonly signal?: AbortSignal,
  ) {}

  /** Resolves to the attribute's bytes, if any came. `port` is the one at which the request arrives. */
  ask(port: FabricPort, request: Request): Promise<Uint8Array | undefined> {
    return new Promise((resolve) =>
      this.submit(port, request, (result) => resolve(result instanceof MadError ? undefined : result))
    );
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
}
