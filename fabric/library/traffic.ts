import type { Capture } from "../capture/capture.ts";
import type { DiscoverOptions } from "../discovery/discover.ts";
import { AT_REST, type Unrest, untilSteady } from "../discovery/steady.ts";
import { NameMap } from "../naming/name_map.ts";
import { adaptiveRouting } from "../sources/adaptive_routing.ts";
import { partitions } from "../sources/partitions.ts";
import { confirm } from "../sources/sweep/confirm.ts";
import { captureOf, gather, type Wanted } from "../sources/sweep/gather.ts";
import { unicast } from "../sources/unicast.ts";
import { type TrafficJson, trafficJson } from "../traffic/json.ts";
import { predict } from "../traffic/prediction.ts";
import { type TrafficOptions, trafficSettings } from "../traffic/settings.ts";
import type { FabricConnection } from "./connection.ts";
import type { Session } from "./session.ts";

const ROUTES: Wanted = new Map([[unicast, "routine"], [adaptiveRouting, "routine"], [partitions, "routine"]]);

/** A fabric file as it was saved, or a live fabric with its LFTs, its P_Key tables and the state of adaptive routing. */
export async function captureRoutes(
  { mad, capture }: FabricConnection,
  { sl, mlnxExtPortInfo }: Pick<DiscoverOptions, "mlnxExtPortInfo"> & { readonly sl?: number } = {},
): Promise<{ capture: Capture; unrest: Unrest }> {
  if (capture) return { capture, unrest: AT_REST };
  const { result, unrest } = await untilSteady(mad, async (round) => {
    const { topology } = await round.discover({ mlnxExtPortInfo });
    const swept = await gather(mad, captureOf(topology), ROUTES, { sl, signal: round.signal });
    await confirm(round, swept, ROUTES, []);
    return swept;
  });
  return { capture: result, unrest };
}

/**
 * What the routes would do to a pattern of traffic, as `ibtool traffic --json` prints it. It sends Gets only.
 *
 * ```ts
 * import { Session, traffic } from "@ibtool/ibtool";
 *
 * using session = await Session.open({ fabric: "sample" });
 * const { efficiency, bestOrder } = await traffic(session, "ring", { hosts: "gpu-[01-16]", bestOrder: true });
 * console.log(efficiency, bestOrder?.hosts.join());
 * ```
 */
export async function traffic(
  session: Session,
  pattern: string,
  options: TrafficOptions & { readonly names?: NameMap } = {},
): Promise<TrafficJson> {
  const settings = trafficSettings(pattern, options, options.names ?? new NameMap());
  const { capture } = await captureRoutes(session.connection);
  return trafficJson(predict(capture, settings));
}
