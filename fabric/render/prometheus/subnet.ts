import { guidText } from "../../../base/text.ts";
import type { SubnetWatch } from "../../monitor/subnet_watch.ts";
import { nodeSpelling } from "../../naming/targets.ts";
import { type Exposition, labels } from "./exposition.ts";

export function writeSubnet(out: Exposition, { managers, reroutes, latestChange, names }: SubnetWatch): void {
  const known = Array.from(managers.values(), (manager) => ({
    ...manager,
    id: labels({ guid: guidText(manager.port.guid), name: nodeSpelling(manager.port.node, names) }),
  }));
  out.metric(
    "infiniband_sm_state",
    "Of each subnet manager that has been seen: 0 gone or not active, 1 discovering, 2 standby, 3 master.",
  );
  for (const { id, isUp, state } of known) out.sample(id, isUp ? state : 0);
  out.metric("infiniband_sm_priority", "The priority that a subnet manager last gave.");
  for (const { id, priority } of known) out.sample(id, priority);
  out.metric(
    "infiniband_reroutes_total",
    "How often a quarter or more of the sampled routes changed at once.",
  );
  out.sample(labels({}), reroutes);
  out.metric(
    "infiniband_last_route_change_ratio",
    "The share of the sampled routes that changed, when any last did.",
  );
  out.sample(labels({}), latestChange ? latestChange.changed / latestChange.compared : 0);
}
