import type { ManagementClass } from "../../mad/wire/classes.ts";
import type { FabricPort } from "../topology/topology.ts";
import type { FabricModel } from "./model.ts";

/** A request that has reached a node of the model. */
export interface Delivery {
  readonly model: FabricModel;
  /** The port that it came in by. For a LID-routed request to a switch, port 0. */
  readonly port: FabricPort;
  readonly mad: Uint8Array;
  /** For a directed route too, the class of subnet management is 0x01. */
  readonly managementClass: ManagementClass;
  readonly method: number;
  readonly attributeId: number;
  readonly modifier: number;
  /** From the class's data offset on. */
  readonly data: Uint8Array;
}

/**
 * The data of a successful reply; or a status; or a whole reply; or no reply at all; or word that the file
 * does not hold the answer, which is never invented.
 */
export type AgentAnswer = Uint8Array | number | { readonly mad: Uint8Array } | "silent" | "not-captured";

/** Answers for one management class, on every node. */
export type Agent = (delivery: Delivery) => AgentAnswer;
