/** Makes findings of the links whose counters show symptoms. */
import { countersOf } from "../../sources/port_counters.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { Widening } from "../check.ts";
import type { Diagnosis } from "../diagnose.ts";
import type { Evidence } from "../evidence.ts";
import type { Measurement } from "../finding.ts";
import type { Draft, Findings } from "../findings.ts";
import { bySuspect, suspectTitle } from "../grouping.ts";
import { clearCountersCommands, linkAction } from "../remedies.ts";
import { restartPeers } from "./restarts.ts";
import { type AilingLink, ailingLinks, areTolerable, sortedByHarm, type Symptom } from "./symptoms.ts";

/** `"leaf-1" port 3: SymbolErrorCounter 12 (threshold 10)`, for each end. */
export function symptomLines({ names }: Evidence, symptoms: readonly Symptom[]): string[] {
  const byEnd = Map.groupBy(symptoms, ({ end }) => end);
  return Array.from(byEnd, ([end, own]) => `${names.port(end)}: ${own.map(({ text }) => text).join(", ")}`);
}

export function measurementsOf(symptoms: readonly Symptom[]): Measurement[] {
  return symptoms.flatMap(({ measurements }) => measurements);
}

/** The links that no earlier finding is about. The counters of the others become evidence in those findings. */
export function unexplained(
  evidence: Evidence,
  findings: Findings,
  links: readonly AilingLink[],
): AilingLink[] {
  return links.filter(({ port, symptoms }) => {
    const cause = findings.causeAt(port);
    if (!cause) return true;
    const isTold = ({ counter, end }: Symptom): boolean =>
      cause.measurements.some(({ name, where }) => name === counter && where === end);
    const news = symptoms.filter((symptom) => !isTold(symptom));
    const severity = areTolerable(news) ? "advice" : "warning";
    findings.absorb(cause, {
      severity,
      evidence: symptomLines(evidence, news),
      measurements: measurementsOf(news),
    });
    return false;
  });
}

/** How a check speaks of ailing links. */
export interface AilingWording extends Pick<Draft, "kind" | "action"> {
  /** What one link does, as in `has errors`. */
  singular(link: AilingLink): string;
  readonly plural: string;
}

export function reportAiling(
  evidence: Evidence,
  findings: Findings,
  links: readonly AilingLink[],
  wording: AilingWording,
): void {
  const readings = countersOf(evidence.capture);
  const ranked = sortedByHarm(unexplained(evidence, findings, links), ({ symptoms }) => symptoms);
  // Links that are no fault must not turn the blame for one that is onto their switch.
  const groups = [...Map.groupBy(ranked, ({ symptoms }) => areTolerable(symptoms)).values()].flatMap(
    bySuspect,
  );
  for (const suspects of sortedByHarm(groups, ({ items }) => items.flatMap(({ symptoms }) => symptoms))) {
    const { node, items } = suspects;
    const symptoms = items.flatMap((link) => link.symptoms);
    const commands = Array.from(
      Map.groupBy(node ? [] : symptoms, ({ end }) => end),
      ([end, own]) =>
        clearCountersCommands(evidence, end, readings.get(end)!, own.map(({ counter }) => counter)),
    );
    findings.report({
      kind: wording.kind,
      severity: areTolerable(symptoms) ? "advice" : "warning",
      title: suspectTitle(suspects, evidence.names, wording.singular(items[0]), wording.plural),
      links: items.map(({ port, symptoms }) => ({
        port,
        note: node && symptomLines(evidence, symptoms).join("; "),
      })),
      evidence: node
        ? ["Most of its links are affected, so the cause is the switch."]
        : symptomLines(evidence, symptoms),
      measurements: measurementsOf(symptoms),
      action: node
        ? "Look at the switch's power, temperature and log."
        : linkAction(items[0].port, wording.action),
      commands: commands.flat(),
      explains: items.map(({ port }) => port),
    });
  }
}

/** A symptom may be that of a whole switch, or come from restarts, which other hosts and rails show. */
export function widenAiling({ evidence }: Diagnosis, focus: ReadonlySet<FabricPort>): Widening[] {
  return ailingLinks(evidence).filter(({ port }) => focus.has(port)).flatMap(({ port, symptoms }) => [
    { around: port.ends.map(({ node }) => node) },
    ...symptoms.filter(({ counter }) => counter === "linkDowned" || counter === "xmitDiscards")
      .map(({ end }) => restartPeers(evidence, end)),
  ]);
}
