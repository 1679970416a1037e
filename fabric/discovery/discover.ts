import { NodeInfo } from "../../mad/attributes/node.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import { type DirectedRoute, extendRoute, LOCAL_ROUTE, MAX_HOPS } from "../../mad/wire/route.ts";
import { placeBoards } from "../cabling/chassis/chassis.ts";
import type { FabricPort, Topology } from "../topology/topology.ts";
import { ClassicWalk, type WalkOptions } from "./classic_walk.ts";
import { Survey, type SurveyOptions } from "./survey.ts";

const MAX_SCANS = 3;

export interface DiscoverOptions extends SurveyOptions, Pick<WalkOptions, "maxHops"> {
  /** Start here, in place of the local node. */
  readonly from?: DirectedRoute;
}

/**
 * Scans the fabric by directed routes, with Gets only. What does not answer is listed in `gaps`; the call
 * rejects only if the first node does not.
 */
export async function discover(mad: MadClient, options: DiscoverOptions = {}): Promise<Topology> {
  return (await walkFabric(mad, options)).topology;
}

export interface Walk {
  readonly topology: Topology;
  /** The number of MADs that the C tools would have sent. */
  readonly classicQueries: number;
}

/** {@link discover}, with what the classic tools also print of the walk itself. */
export async function walkFabric(mad: MadClient, options: DiscoverOptions & WalkOptions): Promise<Walk> {
  const from = options.from ?? LOCAL_ROUTE;
  const silent = { ...options, onArrival: undefined };
  const suspects = new Set<bigint>();
  for (let scans = 1;; scans++) {
    // Under a hop limit the walk names each level to probe, so that nothing beyond it is touched.
    const survey = new Survey(mad, options, !options.maxHops, suspects);
    await survey.begin(from);
    let walk: ClassicWalk;
    do {
      await survey.settled();
      walk = new ClassicWalk(survey, from, silent);
      for (const [port, route] of walk.wanted) survey.probe(port, route);
    } while (walk.wanted.length);
    if (survey.conflicts.size === 0 || scans === MAX_SCANS) {
      if (options.onArrival) walk = new ClassicWalk(survey, from, options);
      const topology = walk.finish();
      placeBoards(topology);
      if (options.avoids) reroute(topology, options.avoids);
      if (!options.from) mad.knowNodes((route) => topology.nodeAt(route));
      return { topology, classicQueries: walk.queries };
    }
    // Links to switches that share a GUID may have gone to the wrong one, so scan again with more care.
    for (const guid of survey.conflicts) suspects.add(guid);
  }
}

/** Gives each node the shortest route that crosses no avoided link, where there is one. */
export function reroute({ origin }: Topology, avoids: (port: FabricPort) => boolean): void {
  const reached = new Set([origin]);
  for (const node of reached) {
    if ((!node.isSwitch && node !== origin) || node.route!.path.length === MAX_HOPS) continue;
    for (const port of node.externalPorts) {
      const far = port.peer;
      const isWayIn = far &&
        (far.node.isSwitch || far.number === NodeInfo.fields.localPort.get(far.node.info));
      const canLeave = node.isSwitch || port.number === NodeInfo.fields.localPort.get(node.info);
      if (!isWayIn || !canLeave || reached.has(far.node) || port.ends.some(avoids)) continue;
      far.node.route = extendRoute(node.route!, port.number);
      reached.add(far.node);
    }
  }
}
