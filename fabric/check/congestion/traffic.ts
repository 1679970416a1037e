/** What is known of the ports over one stretch of time. */
import type { Usage } from "../../counters/usage.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { Turns } from "./turns.ts";

export interface MeasuredTraffic {
  readonly turns: Turns;
  usageOf(port: FabricPort): Usage | undefined;
  /** The ports that wait enough to be followed. */
  readonly waiting: ReadonlySet<FabricPort>;
}

/** Flow control packets take a little of a link, so one that never rests stays under 100%. */
const FULL = 0.96;

/** The share of the time in which a port had data to send. */
export function busyShare(usage: Usage | undefined): number {
  return (usage?.utilization ?? 0) + (usage?.waitShare ?? 0);
}

export function neverRests(usage: Usage | undefined): boolean {
  return busyShare(usage) >= FULL;
}
