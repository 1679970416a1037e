/** Links that keep going down, and restarts that only make it seem so. */
import { counted } from "../../../base/text.ts";
import { findingKind } from "../../../diagnosis/kind.ts";
import { firmware } from "../../sources/firmware.ts";
import { portCounters } from "../../sources/port_counters.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import type { Findings } from "../findings.ts";
import { measurementsOf, reportAiling, symptomLines, widenAiling } from "./ailing.ts";
import { hasCounters, sinceBaseline } from "./readings.ts";
import { type AilingLink, ailingLinks, areTolerable, type Symptom } from "./symptoms.ts";
import { reportUnmeasured, SATURATED_COUNTER } from "./unmeasured.ts";

const FLAPPING_LINK = findingKind("flapping-link", { suspectsCable: true });
const RESTARTS = findingKind("restarts");

function downsOf({ symptoms }: AilingLink): Symptom[] {
  return symptoms.filter(({ counter }) => counter === "linkDowned");
}

function isRestarted(link: AilingLink): boolean {
  const downs = downsOf(link);
  return areTolerable(downs) && downs.some(({ isFromRestarts }) => isFromRestarts);
}

function flappingText(evidence: Evidence, link: AilingLink): string {
  const downs = downsOf(link);
  const times = Math.max(...downs.map(({ gain }) => Number(gain ?? 0n)));
  if (times === 0) return "is flapping";
  const since = `went down ${counted(times, "time")} ${sinceBaseline(evidence)}`;
  return areTolerable(downs) ? since : `is flapping: it ${since}`;
}

function reportRestarts(evidence: Evidence, findings: Findings, links: readonly AilingLink[]): void {
  const mostDowns = (link: AilingLink): number =>
    Math.max(...measurementsOf(downsOf(link)).map(({ value }) => Number(value)));
  const ranked = links.toSorted((a, b) => mostDowns(b) - mostDowns(a));
  const [{ port }] = ranked;
  findings.report({
    kind: RESTARTS,
    severity: "advice",
    title: `Restarts explain the link-downs of ${
      links.length > 1 ? `${links.length} links` : `the link ${evidence.names.between(port)}`
    }`,
    links: ranked.map((link) => ({
      port: link.port,
      note: symptomLines(evidence, downsOf(link)).join("; "),
    })),
    evidence: [
      "Only one end of each link has counted them, and a restart clears the counters at the other.",
      "The host's other links or other hosts have about as many, or the uptimes show that they predate the last restart.",
    ],
    measurements: measurementsOf(ranked.flatMap(downsOf)),
    action: "Nothing, if these nodes were restarted on purpose. Otherwise, look at their logs.",
  });
}

export default check({
  name: "flapping",
  kinds: [FLAPPING_LINK, RESTARTS, SATURATED_COUNTER],
  needs: [portCounters],
  // The uptimes come with the firmware versions. Whoever skips those may want no vendor's MADs sent.
  uses: (_, { skip }) => skip?.includes("firmware") ? [] : [firmware],
  widens: widenAiling,
  run(evidence, findings): void {
    if (!hasCounters(evidence, findings)) return;
    if (!evidence.live && evidence.links.length === 0) {
      return findings.cannotRun("without the links, restarts cannot be told from flapping");
    }
    const downed = ailingLinks(evidence).filter((link) => downsOf(link).length);
    reportAiling(evidence, findings, downed.filter((link) => !isRestarted(link)), {
      kind: FLAPPING_LINK,
      singular: (link) => flappingText(evidence, link),
      plural: "are flapping",
      action:
        "Unless a node at either end was restarted that often, reseat the cable, and then replace it. " +
        "Clear the counters afterwards.",
    });
    const restarted = downed.filter(isRestarted);
    if (restarted.length) reportRestarts(evidence, findings, restarted);
    if (evidence.risingOnly) reportUnmeasured(evidence, findings, ["linkDowned"]);
  },
});
