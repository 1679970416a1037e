/** The first reading of a soak, and the wait after it. Nothing is cleared, so the site's monitoring loses nothing. */
import type { MadClient } from "../../../mad/engine/client.ts";
import type { Capture } from "../../capture/capture.ts";
import type { DiscoverOptions } from "../../discovery/discover.ts";
import { untilSteady } from "../../discovery/steady.ts";
import { fecCounters } from "../../sources/fec_counters.ts";
import { linkQuality } from "../../sources/link_quality.ts";
import { portCounters } from "../../sources/port_counters.ts";
import { captureOf, gather, type GatherOptions } from "../../sources/sweep/gather.ts";
import { confirmLids, gatherPhysical } from "../../sources/sweep/physical.ts";
import { isLocalPortDown, type LiveFacts } from "../evidence.ts";

export interface SoakControl {
  /** Ends the wait early. The time so far is then judged. */
  readonly stopSoak?: AbortSignal;
  /** Hears how many seconds have passed, and undefined once the wait is over. */
  onSoak?(seconds: number | undefined): void;
}

type SoakOptions = SoakControl & DiscoverOptions & Pick<GatherOptions, "sl" | "vendorKeys">;

/** How soon the wait notices that it is to stop. */
const STEP_MS = 200;

async function firstReading(
  mad: MadClient,
  options: SoakOptions,
): Promise<{ start: Capture; countedAt: number }> {
  const { mlnxExtPortInfo, onProgress, sl, vendorKeys } = options;
  const { result } = await untilSteady(mad, async (round) => {
    const { signal } = round;
    const { topology } = await round.discover({ mlnxExtPortInfo, onProgress });
    const sources = [linkQuality, fecCounters];
    const registers = await gatherPhysical(mad, captureOf(topology), {
      sources,
      depth: "routine",
      sl,
      vendorKeys,
      signal,
    });
    // The counters come last here and first at the end, so that their interval is the one that is stated.
    const start = await gather(mad, registers, new Map([[portCounters, "thorough"]]), { sl, signal });
    const countedAt = mad.transport.now();
    await confirmLids(round, topology.nodes);
    return { start, countedAt };
  });
  return result;
}

/** Gives nothing if no fabric is in sight, which the check that follows then reports. */
export async function soak(
  mad: MadClient,
  plannedSeconds: number,
  options: SoakOptions,
): Promise<Pick<LiveFacts, "interval" | "soak">> {
  const { stopSoak, onSoak } = options;
  const { start, countedAt } = await firstReading(mad, options);
  if (isLocalPortDown(start.topology)) return {};
  const leftMs = (): number => countedAt + 1000 * plannedSeconds - mad.transport.now();
  while (leftMs() > 0 && !stopSoak?.aborted) {
    onSoak?.(plannedSeconds - leftMs() / 1000);
    await mad.pause(Math.min(leftMs(), STEP_MS));
    if (mad.portFailure) throw mad.portFailure;
  }
  onSoak?.(undefined);
  const isInterrupted = leftMs() > 0;
  const seconds = isInterrupted ? Math.round(1000 * plannedSeconds - leftMs()) / 1000 : plannedSeconds;
  return { interval: { start, seconds }, soak: { plannedSeconds, isInterrupted } };
}
