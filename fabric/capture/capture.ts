import { utcText } from "../../base/time_text.ts";
import type { Topology } from "../topology/topology.ts";
import type { Extent } from "./extent.ts";
import type { AttributeStore } from "./store.ts";

/** One view of a fabric, from a sweep or from a file: the topology, and whatever else was read with it. */
export interface Capture {
  readonly topology: Topology;
  readonly attributes: AttributeStore;
  /** The names of the sources that were gathered. A topology file or a cache has none. */
  readonly parts?: readonly string[];
  /** Only after a narrow sweep: where those sources were asked. */
  readonly extent?: Extent;
  /** It comes from a text that lists links, and not from whole attributes, so what ports support is unknown. */
  readonly isFromText?: boolean;
  /** That text gave the states of ports too. */
  readonly hasStates?: boolean;
  readonly isAnonymized?: boolean;
  /** When the sweep began, in ISO 8601. */
  readonly takenAt?: string;
  /** What the counters gained between ibdiagnet's two readings, and at most how far apart those were. */
  readonly sample?: { readonly gains: AttributeStore; readonly seconds: number };
  /** What the reader of the files passed over, or what must be read with care. They name nothing of the site. */
  readonly notes?: readonly string[];
  /** By a source's name: why a live sweep could not ask for all of it. */
  readonly obstacles?: ReadonlyMap<string, string>;
}

/** Something that a capture may lack. */
export interface Need {
  /** Undefined if the capture has it. */
  whyMissing(capture: Capture): string | undefined;
}

export function has(capture: Capture, need: Need): boolean {
  return need.whyMissing(capture) === undefined;
}

export const PORT_STATES: Need = {
  whyMissing: ({ isFromText, hasStates }) =>
    isFromText && !hasStates ? "the file does not hold the state of every port" : undefined,
};

/** The whole of PortInfo: what each port supports, and its settings. */
export const PORT_INFO: Need = {
  whyMissing: ({ isFromText }) => isFromText ? "the file holds no port settings" : undefined,
};

/** `2025-01-01 00:00 UTC`, if the capture says when it was taken. */
export function timeText({ takenAt }: Pick<Capture, "takenAt">): string | undefined {
  return takenAt && utcText(takenAt);
}
