import { NodeInfo } from "../../mad/attributes/node.ts";
import type { WalkOptions } from "../discovery/classic_walk.ts";
import { type DiscoverOptions, type Walk, walkFabric } from "../discovery/discover.ts";
import { AT_REST, type Unrest, untilSteady } from "../discovery/steady.ts";
import { islandsOf } from "../topology/islands.ts";
import type { Gap, Topology } from "../topology/topology.ts";
import type { FabricConnection } from "./connection.ts";
import type { Session } from "./session.ts";

/** The nodes of a file that no scan can reach. */
function gapsBetweenIslands(saved: Topology): Gap[] {
  const reason = "no link in the fabric file joins them to the rest";
  const [, ...others] = islandsOf(saved);
  return others.flat().map((node) => ({
    kind: "not-sent",
    attribute: NodeInfo.name,
    node,
    reason,
    isShared: true,
  }));
}

/** A scan of the whole of a live fabric is repeated if the fabric changes meanwhile. */
export async function scanFabric(
  { mad, capture }: FabricConnection,
  options: DiscoverOptions & WalkOptions,
): Promise<Walk & { unrest: Unrest }> {
  const isWhole = !options.from && !options.maxHops;
  if (isWhole && !capture) {
    const { result, unrest } = await untilSteady(mad, (round) => round.discover(options), options);
    return { ...result, unrest };
  }
  const walk = await walkFabric(mad, options);
  if (isWhole && capture) {
    walk.topology.gaps = [...walk.topology.gaps, ...gapsBetweenIslands(capture.topology)];
  }
  return { ...walk, unrest: AT_REST };
}

/**
 * Scans the fabric by directed routes, with Gets only. What does not answer is listed in `gaps`; the call
 * rejects only if the first node does not.
 *
 * ```ts
 * import { discover, Session } from "@ibtool/ibtool";
 *
 * using session = await Session.open({ fabric: "sample" });
 * const { nodes, switches, gaps } = await discover(session);
 * console.log(`${nodes.length} nodes, ${switches.length} switches, ${gaps.length} gaps`);
 * ```
 */
export async function discover(
  session: Session,
  options: Pick<DiscoverOptions, "from" | "maxHops" | "signal"> = {},
): Promise<Topology> {
  return (await scanFabric(session.connection, options)).topology;
}
