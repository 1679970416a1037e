/** Links that keep going down. */
import { counted } from "../../../base/text.ts";
import { findingKind } from "../../../diagnosis/kind.ts";
import { portCounters } from "../../sources/port_counters.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import {
  type AilingLink,
  ailingLinks,
  hasCounters,
  reportAiling,
  sinceBaseline,
  type Symptom,
} from "./symptoms.ts";

const FLAPPING_LINK = findingKind("flapping-link", { suspectsCable: true });

function isFall({ counter }: Symptom): boolean {
  return counter === "linkDowned";
}

function flappingText(evidence: Evidence, { symptoms }: AilingLink): string {
  const falls = symptoms.filter(isFall);
  const times = Math.max(...falls.map(({ gain }) => Number(gain ?? 0n)));
  if (times === 0) return "is flapping";
  const since = `went down ${counted(times, "time")} ${sinceBaseline(evidence)}`;
  return falls.every(({ isTolerable }) => isTolerable) ? since : `is flapping: it ${since}`;
}

export default check({
  name: "flapping",
  kinds: [FLAPPING_LINK],
  needs: [portCounters],
  run(evidence, findings): void {
    if (!hasCounters(evidence, findings)) return;
    reportAiling(evidence, findings, ailingLinks(evidence).filter(({ symptoms }) => symptoms.some(isFall)), {
      kind: FLAPPING_LINK,
      singular: (link) => flappingText(evidence, link),
      plural: "are flapping",
      action:
        "Unless a node at either end was restarted that often, reseat the cable, and then replace it. " +
        "Clear the counters afterwards.",
    });
  },
});
