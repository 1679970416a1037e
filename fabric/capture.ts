/** A fabric as a file holds it: the topology, and whatever other attributes were saved with it. */
import type { AttributeSpec } from "../mad/layout.ts";
import type { FabricNode, Topology } from "./topology.ts";

/** Attribute bytes by node. */
export class AttributeStore {
  readonly #byNode = new Map<FabricNode, Map<string, Uint8Array>>();

  /** `port` is the one that the attribute describes, where the modifier does not say; otherwise 0. */
  get(node: FabricNode, attribute: AttributeKind, port: number, modifier: number): Uint8Array | undefined {
    return this.#byNode.get(node)?.get(keyOf(attribute, port, modifier));
  }

  set(node: FabricNode, attribute: AttributeKind, port: number, modifier: number, data: Uint8Array): void {
    if (!this.#byNode.has(node)) this.#byNode.set(node, new Map());
    this.#byNode.get(node)!.set(keyOf(attribute, port, modifier), data);
  }
}

export type AttributeKind = Pick<AttributeSpec, "class" | "id">;

function keyOf(attribute: AttributeKind, port: number, modifier: number): string {
  return `${attribute.class.id}/${attribute.id}/${port}/${modifier}`;
}

export interface Capture {
  readonly topology: Topology;
  readonly attributes: AttributeStore;
}
