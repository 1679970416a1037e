/** Credit loops by VL. Each VL of a link has its own buffer, so routes that share links need not wait for each other. */
import { distinct } from "../../base/collections.ts";
import type { Capture } from "../capture/capture.ts";
import { cycleOfWaits, type LidPair, type LoopStep } from "../routing/credit_loop.ts";
import { Forwarding } from "../routing/forwarding.ts";
import type { FabricPort } from "../topology/topology.ts";
import { sharePartition } from "./partitions.ts";
import { type Crossing, crossingsOf, dataVls } from "./qos.ts";
import { storedPath } from "./stored_paths.ts";
import { DISCARDING_VL, isDiscarding, storedSl2vl } from "./stored_qos.ts";

const VLS_PER_LINK = 16;

export interface VlLoopStep extends LoopStep {
  /** Undefined where the link has one VL for all SLs, so that the SL need not be known. */
  readonly sl?: number;
  /** Undefined where the SL2VL table was not read. */
  readonly vl?: number;
}

export interface VlLoops {
  /** Empty if these routes form none. */
  readonly loop: readonly VlLoopStep[];
  /** How many routes could be a part of one, and were left out for want of their SL. */
  readonly withoutSl: number;
  /** Whether, for want of a table, each SL was taken to have a VL of its own somewhere. */
  readonly lacksTables: boolean;
}

function endsOf({ topology: { lidOwners } }: Capture, { slid, dlid }: LidPair): FabricPort[] {
  return [slid, dlid].flatMap((lid) => lidOwners.get(lid)?.[0] ?? []);
}

/** None unless the route arrives. */
export function exitsOfRoute(
  capture: Capture,
  forwarding: Forwarding,
  route: LidPair,
): readonly FabricPort[] {
  const [source, target] = endsOf(capture, route);
  const path = target && forwarding.path(source, target, route.dlid);
  return path?.outcome === "arrives" ? path.exits : [];
}

function vlAt(capture: Capture, crossing: Crossing, sl: number | undefined): number | undefined {
  const vls = storedSl2vl(capture, crossing);
  if (vls && sl !== undefined) return vls[sl];
  if (dataVls(crossing.exit) === 1) return 0;
  const used = distinct(vls ?? []).filter((vl) => vl !== DISCARDING_VL);
  return used.length === 1 ? used[0] : undefined;
}

export function followVls(capture: Capture, routes: Iterable<LidPair>): VlLoops {
  const forwarding = new Forwarding(capture);
  const { channels } = forwarding;
  const waits = new Map<number, Map<number, VlLoopStep & { onward: number }>>();
  let withoutSl = 0;
  let lacksTables = false;
  for (const route of routes) {
    const trunks = crossingsOf(exitsOfRoute(capture, forwarding, route)).slice(1, -1);
    if (trunks.length < 2) continue;
    const path = storedPath(capture, route);
    const sl = typeof path === "object" ? path.sl : undefined;
    const [source, target] = endsOf(capture, route);
    if (sl === undefined && sharePartition(capture, source, target) === false) continue;
    const vls = trunks.map((crossing) => vlAt(capture, crossing, sl));
    if (sl === undefined && vls.includes(undefined)) {
      withoutSl++;
      continue;
    }
    lacksTables ||= vls.includes(undefined);
    const bufferAt = (hop: number): number =>
      VLS_PER_LINK * channels.channelOf(trunks[hop].exit)! + (vls[hop] ?? sl!);
    const isDropped = (hop: number): boolean => isDiscarding(trunks[hop].exit, vls[hop] ?? 0);
    for (let hop = 0; hop + 1 < trunks.length && !isDropped(hop) && !isDropped(hop + 1); hop++) {
      const onward = bufferAt(hop + 1);
      const step = { slid: route.slid, dlid: route.dlid, port: trunks[hop].exit, sl, vl: vls[hop], onward };
      waits.set(bufferAt(hop), (waits.get(bufferAt(hop)) ?? new Map()).set(onward, step));
    }
  }
  const cycle = cycleOfWaits({
    count: VLS_PER_LINK * channels.count,
    following: (buffer) => [...waits.get(buffer)?.values() ?? []],
  });
  return { loop: cycle.map(({ wait }) => wait), withoutSl, lacksTables };
}
