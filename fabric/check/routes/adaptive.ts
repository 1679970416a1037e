/** What adaptive routing means for the checks that follow the static forwarding tables. */
import { distinct } from "../../../base/collections.ts";
import { shortList } from "../../../base/lists.ts";
import { ONE_OF_SEVERAL, routesAdaptively } from "../../routing/adaptive_routing.ts";
import { adaptiveRouting } from "../../sources/adaptive_routing.ts";
import type { FabricNode } from "../../topology/topology.ts";
import type { OnDemand } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import { type Finding, isPort } from "../finding.ts";

/** So many switches of one finding are asked. A subnet manager turns it on for all that can. */
const SWITCHES_PER_FINDING = 8;

function switchesOf({ subjects }: Finding): FabricNode[] {
  return distinct(subjects.map((subject) => isPort(subject) ? subject.node : subject)).filter((
    { isSwitch },
  ) => isSwitch);
}

/** Asks the switches of the findings that `isAboutRoutes`. */
export function adaptiveRoutingFor(isAboutRoutes: (finding: Finding) => boolean): OnDemand {
  return {
    sources: () => [adaptiveRouting],
    suspects: (findings) =>
      findings.filter(isAboutRoutes).flatMap((finding) => switchesOf(finding).slice(0, SWITCHES_PER_FINDING)),
  };
}

/** A line of evidence if any of these switches is known to route adaptively. `more` ends the sentence. */
export function adaptiveLines(
  { capture, names }: Evidence,
  switches: readonly FabricNode[],
  more: string,
): string[] {
  const adaptive = distinct(switches).filter((node) => routesAdaptively(capture, node));
  const where = shortList(adaptive.map((node) => names.node(node)));
  return adaptive.length ? [`Adaptive routing is on at ${where}, ${ONE_OF_SEVERAL}: ${more}.`] : [];
}
