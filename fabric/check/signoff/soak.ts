/** The first reading of a soak, and the wait after it. Nothing is cleared, so the site's monitoring loses nothing. */
import type { MadClient } from "../../../mad/engine/client.ts";
import type { Capture } from "../../capture/capture.ts";
import type { DiscoverOptions } from "../../discovery/discover.ts";
import { untilSteady } from "../../discovery/steady.ts";
import { TargetResolver } from "../../naming/targets.ts";
import { fecCounters } from "../../sources/fec_counters.ts";
import { linkQuality } from "../../sources/link_quality.ts";
import { portCounters } from "../../sources/port_counters.ts";
import { captureOf, gather, type GatherOptions } from "../../sources/sweep/gather.ts";
import { confirmLids, gatherPhysical } from "../../sources/sweep/physical.ts";
import { type CheckSettings, isLocalPortDown, type LiveFacts } from "../evidence.ts";

export interface SoakControl {
  /** Ends the wait early. The time so far is then judged. */
  readonly stopSoak?: AbortSignal;
  /** Hears how many seconds have passed, and undefined once the wait is over. */
  onSoak?(seconds: number | undefined): void;
}

type SoakOptions =
  & SoakControl
  & DiscoverOptions
  & Pick<GatherOptions, "sl" | "vendorKeys">
  & Pick<CheckSettings, "hosts" | "names">;
type SoakFacts = Pick<LiveFacts, "interval" | "soak">;

/** How soon the wait notices that it is to stop. */
const STEP_MS = 200;
/** From this length on, fractions of a second are not told. */
const WHOLE_SECONDS = 20;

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
    const countedAt = mad.transport.now();
    const start = await gather(mad, registers, new Map([[portCounters, "thorough"]]), { sl, signal });
    await confirmLids(round, topology.nodes);
    return { start, countedAt };
  });
  return result;
}

/** The result tells of the soak as of the moment when it is called. It tells nothing if no fabric was in sight. */
export async function soak(
  mad: MadClient,
  plannedSeconds: number,
  options: SoakOptions,
): Promise<() => SoakFacts> {
  const { stopSoak, onSoak, hosts, names } = options;
  const { start, countedAt } = await firstReading(mad, options);
  if (isLocalPortDown(start.topology)) return () => ({});
  // A mistyped list is refused now, and not after the wait.
  if (hosts !== undefined) new TargetResolver(start.topology, names).hostList(hosts);
  const elapsed = (): number => (mad.transport.now() - countedAt) / 1000;
  while (elapsed() < plannedSeconds && !stopSoak?.aborted) {
    onSoak?.(elapsed());
    await mad.pause(Math.max(1, Math.min(1000 * (plannedSeconds - elapsed()), STEP_MS)));
    if (mad.portFailure) throw mad.portFailure;
  }
  onSoak?.(undefined);
  const isInterrupted = elapsed() < plannedSeconds;
  return () => ({
    interval: { start, seconds: Number(elapsed().toFixed(elapsed() < WHOLE_SECONDS ? 2 : 0)) },
    soak: { plannedSeconds, isInterrupted },
  });
}
