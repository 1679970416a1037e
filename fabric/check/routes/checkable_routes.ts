import { shortList } from "../../../base/lists.ts";
import { NO_ROUTE } from "../../../mad/attributes/tables.ts";
import { isNarrow } from "../../capture/extent.ts";
import type { RouteAnalysis } from "../../routing/analysis.ts";
import { Forwarding } from "../../routing/forwarding.ts";
import { routesOf, unicast } from "../../sources/unicast.ts";
import type { FabricNode } from "../../topology/topology.ts";
import type { Evidence } from "../evidence.ts";
import type { Findings } from "../findings.ts";

/** The routes, unless there are none to check. Says which tables could not be read. */
export function checkableRoutes(
  { capture, topology, names, links }: Evidence,
  findings: Findings,
): RouteAnalysis | undefined {
  // Two hosts that are cabled back to back need no routes.
  if (topology.switches.length === 0) {
    if (links.length === 0) findings.cannotRun("no switch was found");
    return undefined;
  }
  const routes = routesOf(capture);
  const { channels } = routes;
  const forwarding = new Forwarding(capture);
  const isDue = (node: FabricNode): boolean =>
    !isNarrow(capture, unicast) || capture.extent!.switches.has(node) || forwarding.hasLinearFailure(node);
  const unread = routes.unread.filter(isDue);
  if (routes.destinationCount === 0) findings.cannotRun("no port is active and has a LID");
  else if (unread.length === channels.switches.length && unread.every((node) => isBlank(forwarding, node))) {
    findings.cannotRun("no LFT could be read");
  } else {
    const which = shortList(unread.map((node) => names.node(node)));
    if (unread.length) findings.missed(`the LFT of ${which} was not read in full`);
    return routes;
  }
  return undefined;
}

function isBlank(forwarding: Forwarding, node: FabricNode): boolean {
  return forwarding.linearTable(node).every((exit) => exit === NO_ROUTE);
}
