/** Reads the physical layer of a fabric that has been discovered: all of it, or chosen links and switches. */
import { distinct } from "../../../base/collections.ts";
import type { MadClient } from "../../../mad/engine/client.ts";
import type { Capture } from "../../capture/capture.ts";
import type { Depth, Source } from "../../capture/source.ts";
import { rereadAll } from "../../discovery/changes.ts";
import type { Round } from "../../discovery/steady.ts";
import { SOURCES } from "../table.ts";
import type { FabricNode, FabricPort } from "../../topology/topology.ts";
import { gather, type GatherOptions } from "./gather.ts";

export const LINK_SOURCES: readonly Source[] = SOURCES.filter(({ readBy }) => readBy === "link");
const SWITCH_SOURCES: readonly Source[] = SOURCES.filter(({ readBy }) => readBy === "switch");

/** With neither `links` nor `switches`, the whole fabric is read. */
export interface PhysicalChoice extends Pick<GatherOptions, "sl" | "vendorKeys" | "signal"> {
  /** Each by either end, and both ends are read. A port without a link will do. */
  readonly links?: readonly FabricPort[];
  readonly switches?: readonly FabricNode[];
  /** By default, every source that is read by link or by switch. */
  readonly sources?: readonly Source[];
  /**
   * `routine` reads modules, rates and FEC modes. `thorough`, the default, adds the troubleshooting text and the last
   * link down. `snapshot` adds the FEC histogram, and reads the standard FEC counters even where there is a BER.
   */
  readonly depth?: Depth;
}

/** The answers go into the capture's store. Only after a whole reading does the result differ, by its `parts`. */
export async function gatherPhysical(
  mad: MadClient,
  capture: Capture,
  choice: PhysicalChoice = {},
): Promise<Capture> {
  const { links, switches, sources = [...LINK_SOURCES, ...SWITCH_SOURCES], depth = "thorough", ...options } =
    choice;
  const read = (among: readonly Source[], places: GatherOptions = {}): Promise<Capture> => {
    const wanted = sources.filter((source) => among.includes(source));
    return gather(mad, capture, new Map(wanted.map((source) => [source, depth])), { ...options, ...places });
  };
  if (!links && !switches) return await read(sources);
  const ports = new Set(links?.flatMap(({ ends }) => ends));
  if (ports.size) await read(LINK_SOURCES, { ports, nodes: distinct([...ports].map(({ node }) => node)) });
  if (switches?.length) await read(SWITCH_SOURCES, { nodes: distinct(switches) });
  return capture;
}

/** Registers travel by LID, so an answer may be another node's if LIDs moved meanwhile. This tells the round if so. */
export function confirmLids(round: Round, nodes: readonly FabricNode[]): Promise<void> {
  return rereadAll(round.mad, nodes.flatMap((node) => node.endPorts), { signal: round.signal }, (change) => {
    if (change.kind === "lid") round.note(change);
  });
}
