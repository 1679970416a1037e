import type { FabricNode } from "../../topology/topology.ts";

/** Where a switch chip sits in a director chassis. */
export interface Board {
  /** The chassis type, such as `ISR9288`. */
  readonly model?: string;
  readonly role?: "Line" | "Spine" | "SRBD";
  readonly slot: number;
  readonly chip: number;
}

export type Boards = Map<FabricNode, Board>;

export const MAX_SPINES = 18;
export const MAX_LINES = 36;
