/** What `iblinkinfo --diff` counts as a difference. */
import type { FabricPort } from "../../../fabric/topology/topology.ts";
import { descriptionsDiffer } from "./classic_diff.ts";

export const LINK_CHECKS = ["port", "state", "lid", "nodedesc"] as const;
export type LinkChecks = ReadonlySet<typeof LINK_CHECKS[number]>;

export function linksDiffer(
  before: FabricPort | undefined,
  after: FabricPort | undefined,
  checks: LinkChecks,
): boolean {
  if (!before || !after) return before !== after && checks.has("port");
  if (checks.has("state") && before.state !== after.state) return true;
  if (!checks.has("port")) return false;
  if (!before.peer || !after.peer) return before.peer !== after.peer;
  return before.peer.guid !== after.peer.guid ||
    (checks.has("lid") && before.peer.lid !== after.peer.lid) ||
    (checks.has("nodedesc") && descriptionsDiffer(before.peer.node, after.peer.node));
}
