/** Links that damage data, and ports that drop packets. */
import { findingKind } from "../../../diagnosis/kind.ts";
import { counterLabel, ERROR_COUNTERS } from "../../counters/reading.ts";
import { portCounters } from "../../sources/port_counters.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import type { Findings } from "../findings.ts";
import { measurementsOf, reportAiling, unexplained, widenAiling } from "./ailing.ts";
import { hasCounters } from "./readings.ts";
import {
  type AilingLink,
  ailingLinks,
  areTolerable,
  COUNTER_KINDS,
  type ErrorCounter,
  sortedByHarm,
  type Symptom,
} from "./symptoms.ts";
import { reportUnmeasured, SATURATED_COUNTER } from "./unmeasured.ts";

const LINK_ERRORS = findingKind("link-errors", { suspectsCable: true });
const DROPPED_PACKETS = findingKind("dropped-packets", { suspectsCable: true });

const FLOODED =
  "Management packets came faster than the port could take them: look for a tool that floods it.";
const DROP_ACTIONS: Partial<Record<ErrorCounter, string>> = {
  rcvRemotePhysicalErrors:
    "These packets were damaged on an earlier link: look for the cable that has errors of its own.",
  xmitDiscards:
    "Look for a link that was down, a host that stopped receiving, or congestion beyond the port.",
  xmitConstraintErrors:
    "Packets were sent in a partition that the port is not in: check the partition setup.",
  rcvConstraintErrors: "Packets came in a partition that the port is not in: check the partition setup.",
  rcvSwitchRelayErrors:
    "Multicast raises this counter on healthy fabrics. If traffic is lost, look at the routes.",
  vl15Dropped: FLOODED,
  qp1Dropped: FLOODED,
};

function isDamaging({ symptoms }: AilingLink): boolean {
  return symptoms.some(({ counter }) => COUNTER_KINDS[counter] === "cable");
}

/** Drops spread from their cause to many ports, so each counter makes one fault, and one piece of advice. */
function reportDrops({ names }: Evidence, findings: Findings, symptoms: readonly Symptom[]): void {
  const ranked = sortedByHarm(symptoms, (symptom) => [symptom]);
  for (
    const alike of Map.groupBy(ranked, ({ counter, isTolerable }) => `${counter} ${isTolerable}`).values()
  ) {
    const [{ counter }] = alike;
    findings.report({
      kind: DROPPED_PACKETS,
      severity: areTolerable(alike) ? "advice" : "warning",
      title: `Packets were dropped at ${
        alike.length > 1 ? `${alike.length} ports` : names.port(alike[0].end)
      }`,
      links: alike.map(({ end, text }) => ({ port: end, note: text })),
      evidence: [`${counterLabel(counter)} counts them; the link itself shows no errors.`],
      measurements: measurementsOf(alike),
      action: DROP_ACTIONS[counter]!,
    });
  }
}

export default check({
  name: "errors",
  kinds: [LINK_ERRORS, DROPPED_PACKETS, SATURATED_COUNTER],
  needs: [portCounters],
  isMain: true,
  widens: widenAiling,
  run(evidence, findings): void {
    if (!hasCounters(evidence, findings)) return;
    const ailing = ailingLinks(evidence)
      .map(({ port, symptoms }) => ({
        port,
        symptoms: symptoms.filter(({ counter }) => counter !== "linkDowned"),
      }))
      .filter(({ symptoms }) => symptoms.length);
    reportAiling(evidence, findings, ailing.filter(isDamaging), {
      kind: LINK_ERRORS,
      singular: () => "has errors",
      plural: "have errors",
      action: "Clean and reseat the cable, and clear the counters. If they rise again, replace it.",
    });
    const dropping = unexplained(evidence, findings, ailing.filter((link) => !isDamaging(link)));
    reportDrops(evidence, findings, dropping.flatMap(({ symptoms }) => symptoms));
    // Otherwise a saturated counter is a symptom, and has been reported.
    if (evidence.risingOnly) {
      reportUnmeasured(evidence, findings, ERROR_COUNTERS.filter((name) => name !== "linkDowned"));
    }
  },
});
