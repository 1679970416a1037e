/** Scans that start at a node named by port GUID or by directed route. */
import { IbtoolError } from "../../base/errors.ts";
import { guidOf } from "../../base/text.ts";
import type { WalkOptions } from "../../fabric/discovery/classic_walk.ts";
import type { DiscoverOptions } from "../../fabric/discovery/discover.ts";
import { routeByForwarding, routeInTopology } from "../../fabric/discovery/locate.ts";
import type { Topology } from "../../fabric/topology.ts";
import { type DirectedRoute, parseDirectedRoute } from "../../mad/route.ts";
import type { Connection } from "../core/connection.ts";
import type { Context } from "../core/context.ts";
import { scan } from "../core/scan.ts";

export interface Target {
  readonly route?: string;
  readonly guid?: string;
  /** Go on with the whole fabric if the route leads nowhere. */
  readonly orWhole?: boolean;
}

/** One hop around the target unless `options.maxHops` says more; the whole fabric if there is no target. */
export async function scanAround(
  { route, guid, orWhole }: Target,
  connection: Connection,
  context: Context,
  options: DiscoverOptions,
): Promise<Topology> {
  const run = async (more?: DiscoverOptions & WalkOptions): Promise<Topology> =>
    (await scan(connection, context, { ...options, ...more })).topology;
  const around = (from: DirectedRoute, stopAtAdapter = false): Promise<Topology> =>
    run({ from, maxHops: options.maxHops || 1, stopAtAdapter });
  if (route !== undefined) {
    const from = parseDirectedRoute(route);
    return await around(from).catch((error) => {
      if (!orWhole || !(error instanceof IbtoolError)) throw error;
      context.incomplete(`${error.message}; scanning from the local port instead`);
      return run({ maxHops: options.maxHops || 1 });
    });
  }
  if (guid === undefined) return await run();
  const portGuid = guidOf(guid) ?? 0n;
  const forwarded = portGuid ? await routeByForwarding(connection.sa, portGuid) : undefined;
  // The C tool starts at the LID, and so cannot look past an adapter. Scripts get that text; JSON gets the peer.
  if (forwarded) return await around(forwarded, !context.json);
  const whole = await run();
  // With a subnet manager, the lookup failed only for want of forwarding tables, as in a topology file.
  const found = connection.capture && routeInTopology(whole, portGuid);
  return found ? await around(found) : whole;
}
