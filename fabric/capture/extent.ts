/** The part of a fabric that a narrow sweep asks about. Discovery has still seen all of it. */
import type { FabricNode, FabricPort } from "../topology/topology.ts";
import type { Capture } from "./capture.ts";
import type { Source } from "./source.ts";

export interface Extent {
  /** Every source is read of these ports and their nodes. Of the LFTs, only the blocks of the routes asked about. */
  readonly ports: ReadonlySet<FabricPort>;
  /** Of these switches the whole LFT is read, and the counters at both ends of every link. */
  readonly switches: ReadonlySet<FabricNode>;
  /** The sources that are read everywhere all the same. */
  readonly whole: ReadonlySet<Source>;
}

/** Whether a source was asked of only a part of the fabric. */
export function isNarrow({ extent }: Capture, source: Source): boolean {
  return extent !== undefined && !extent.whole.has(source);
}

/** Where it is not, the lack of an answer is neither a fault nor a gap in a check. */
export function isDueAt(capture: Capture, source: Source, port: FabricPort): boolean {
  return !isNarrow(capture, source) || capture.extent!.ports.has(port);
}
