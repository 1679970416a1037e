/** Scans that start at a node given by GUID, by name or by directed route. */
import { distinct } from "../../base/collections.ts";
import { IbtoolError, InputError } from "../../base/errors.ts";
import { guidOf } from "../../base/text.ts";
import type { DiscoverOptions } from "../../fabric/discovery/discover.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { TargetResolver } from "../../fabric/naming/targets.ts";
import type { FabricNode, Topology } from "../../fabric/topology/topology.ts";
import { type DirectedRoute, parseDirectedRoute } from "../../mad/wire/route.ts";
import type { Connection } from "./connection.ts";
import type { Context } from "./context.ts";
import { scan } from "./scan.ts";

export interface Start {
  readonly route?: string;
  readonly guid?: string;
}

/** A directed route, since a fabric may drop SMPs that are routed by LID. Undefined if the SA or a table fails. */
async function routeByForwarding(
  { mad, sa }: Connection,
  portGuid: bigint,
): Promise<DirectedRoute | undefined> {
  const { Tracer, traceTarget } = await import("../../fabric/routing/trace.ts");
  try {
    const { lid } = await sa.routeTo(portGuid);
    return await new Tracer(mad, new NameMap()).routeTo(traceTarget(lid, portGuid));
  } catch (error) {
    if (error instanceof IbtoolError) return undefined;
    throw error;
  }
}

/** One hop around the start unless `options.maxHops` says more; the whole fabric if there is none. */
export async function scanAround(
  { route, guid }: Start,
  connection: Connection,
  context: Context,
  options: DiscoverOptions,
): Promise<Topology> {
  const run = async (more?: DiscoverOptions): Promise<Topology> =>
    (await scan(connection, context, { ...options, ...more })).topology;
  const around = (from: DirectedRoute): Promise<Topology> => run({ from, maxHops: options.maxHops || 1 });
  if (route !== undefined) return await around(parseDirectedRoute(route));
  if (guid === undefined) return await run();
  const portGuid = guidOf(guid);
  // Only a whole scan can find a name.
  if (portGuid === undefined) return await run();
  const forwarded = portGuid ? await routeByForwarding(connection, portGuid) : undefined;
  if (forwarded) return await around(forwarded);
  const whole = await run();
  // As in the C tool, a port that the SA cannot resolve leads to a whole scan. A file needs no SA to find it.
  const found = connection.capture && whole.endPorts.find((port) => port.guid === portGuid)?.route;
  return found ? await around(found) : whole;
}

/** The nodes that `-G` stands for. If there are none, it says so after the `classic` words. */
export function nodesGiven(
  text: string,
  topology: Topology,
  names: NameMap,
  context: Context,
  classic: string,
): FabricNode[] {
  const guid = guidOf(text);
  const real = guid && names.realGuid(guid);
  const node = real === undefined ? undefined : topology.nodeWithPort(real) ?? topology.node(real);
  if (node) return [node];
  try {
    if (guid === undefined) {
      return distinct(new TargetResolver(topology, names).all(text).flatMap(({ nodes }) => nodes));
    }
    context.incomplete(`${classic}: ${text}`);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    context.incomplete(`${classic}: ${text}: ${error.message}`);
  }
  return [];
}
