/** Scans that start at a node named by port GUID or by directed route. */
import { guidOf } from "../../base/text.ts";
import type { DiscoverOptions } from "../../fabric/discovery/discover.ts";
import { routeByForwarding, routeInTopology } from "../../fabric/discovery/locate.ts";
import type { Topology } from "../../fabric/topology/topology.ts";
import { type DirectedRoute, parseDirectedRoute } from "../../mad/wire/route.ts";
import type { Connection } from "./connection.ts";
import type { Context } from "./context.ts";
import { scan } from "./scan.ts";

export interface Target {
  readonly route?: string;
  readonly guid?: string;
}

/** One hop around the target unless `options.maxHops` says more; the whole fabric if there is no target. */
export async function scanAround(
  { route, guid }: Target,
  connection: Connection,
  context: Context,
  options: DiscoverOptions,
): Promise<Topology> {
  const run = async (more?: DiscoverOptions): Promise<Topology> =>
    (await scan(connection, context, { ...options, ...more })).topology;
  const around = (from: DirectedRoute): Promise<Topology> => run({ from, maxHops: options.maxHops || 1 });
  if (route !== undefined) return await around(parseDirectedRoute(route));
  if (guid === undefined) return await run();
  const portGuid = guidOf(guid) ?? 0n;
  const forwarded = portGuid ? await routeByForwarding(connection.sa, portGuid) : undefined;
  if (forwarded) return await around(forwarded);
  const whole = await run();
  // As in the C tool, a port that the subnet manager cannot resolve leads to a whole scan. A file has no such excuse.
  const found = connection.capture && routeInTopology(whole, portGuid);
  return found ? await around(found) : whole;
}
