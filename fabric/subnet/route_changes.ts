/** How much of the routing differs between two views of a fabric. */
import { NO_ROUTE } from "../../mad/attributes/tables.ts";
import type { Capture } from "../capture/capture.ts";
import { Forwarding } from "../routing/forwarding.ts";
import { activeTerminals } from "./membership.ts";

/** A lost link moves a few routes. From this share, the fabric has been routed afresh. */
export const REROUTED_SHARE = 0.25;

/** Counts of LFT entries, each of one switch for one host port. */
export interface RouteChange {
  readonly compared: number;
  readonly changed: number;
}

/** A host is known by its GUID, so that a new LID alone changes no route. Entries that either view lacks are left out. */
export function changedRoutes(before: Capture, after: Capture): RouteChange {
  const lids = activeTerminals(after).flatMap((port) => {
    const earlier = before.topology.counterpart(port)?.lids ?? [];
    return port.lids.slice(0, earlier.length).map((lid, offset) => [earlier[offset], lid]);
  });
  const [lidsThen, lidsNow] = [0, 1].map((view) => Uint16Array.from(lids, (pair) => pair[view]));
  const [routingThen, routingNow] = [before, after].map((capture) => new Forwarding(capture));
  let compared = 0;
  let changed = 0;
  for (const node of after.topology.switches) {
    const earlier = before.topology.node(node.guid);
    if (!earlier) continue;
    const then = routingThen.linearTable(earlier);
    const now = routingNow.linearTable(node);
    for (let index = 0; index < lids.length; index++) {
      const exitThen = then[lidsThen[index]] ?? NO_ROUTE;
      const exitNow = now[lidsNow[index]] ?? NO_ROUTE;
      if (exitThen === NO_ROUTE || exitNow === NO_ROUTE) continue;
      compared++;
      if (exitThen !== exitNow) changed++;
    }
  }
  return { compared, changed };
}

/** `62% of the routes changed (476 of 768 LFT entries for hosts)`. */
export function routeChangeText(
  { compared, changed }: RouteChange,
  entries = "LFT entries for hosts",
): string {
  const percent = Math.floor(100 * changed / compared);
  return `${percent || "under 1"}% of the routes changed (${changed} of ${compared} ${entries})`;
}
