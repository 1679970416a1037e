/** What the error counters say of each link. Both ends of a cable, and all their counters, are judged together. */
import { distinct, memoized } from "../../../base/collections.ts";
import { shortList } from "../../../base/lists.ts";
import { counted } from "../../../base/text.ts";
import { type Capture, timeText } from "../../capture/capture.ts";
import {
  counterLabel,
  type CounterName,
  type CounterReading,
  ERROR_COUNTERS,
  growth,
} from "../../counters/reading.ts";
import { countersOf, portCounters } from "../../sources/port_counters.ts";
import { isAggregationNode } from "../../naming/hosts.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { Evidence } from "../evidence.ts";
import type { Measurement } from "../finding.ts";
import type { Draft, Findings } from "../findings.ts";
import { bySuspect, suspectTitle } from "../grouping.ts";
import { clearErrorsCommands, linkAction } from "../remedies.ts";

export type ErrorCounter = typeof ERROR_COUNTERS[number];

/** What each counter points to. `noise` also grows on sound fabrics. */
export const COUNTER_KINDS: Readonly<Record<ErrorCounter, "cable" | "drops" | "noise">> = {
  symbolErrors: "cable",
  linkErrorRecoveries: "cable",
  linkDowned: "cable",
  rcvErrors: "cable",
  localLinkIntegrityErrors: "cable",
  excessiveBufferOverruns: "cable",
  rcvRemotePhysicalErrors: "drops",
  xmitDiscards: "drops",
  xmitConstraintErrors: "drops",
  rcvConstraintErrors: "drops",
  rcvSwitchRelayErrors: "noise",
  vl15Dropped: "noise",
  qp1Dropped: "noise",
};

/** The thresholds that apply where the thresholds file gives none. */
const USUAL_LIMITS = { cable: 10n, drops: 100n, noise: 100n } as const;
/** A host's link falls once or twice with each restart. */
const FALLS_OF_A_RESTART = 2n;

export interface Symptom {
  readonly end: FabricPort;
  readonly counter: ErrorCounter;
  /** Worth a word, but no fault. */
  readonly isTolerable: boolean;
  /** What it has gained since the baseline, where that is what counts. */
  readonly gain?: bigint;
  readonly text: string;
  readonly measurements: readonly Measurement[];
}

export interface AilingLink {
  readonly port: FabricPort;
  readonly symptoms: readonly Symptom[];
}

/** The threshold that the thresholds file sets for a counter. */
export function givenLimit({ thresholds }: Evidence, counter: CounterName): bigint | undefined {
  return thresholds?.settings.findLast(([name]) => name === counter)?.[1];
}

/** The same port's counters in another capture. They belong to its GUID, whatever its LID. */
function readingIn(capture: Capture | undefined, port: FabricPort): CounterReading | undefined {
  const then = capture?.topology.counterpart(port);
  return then && countersOf(capture!).get(then);
}

/** A port's counters now, at the start of `--interval`, and in the baseline. */
export function readingsOf(
  { capture, live, baseline }: Evidence,
  port: FabricPort,
): { now?: CounterReading; start?: CounterReading; base?: CounterReading } {
  const start = live?.interval?.start;
  // If its LID has moved, the first reading may be of another port.
  const isSameLid = start?.topology.counterpart(port)?.lid === port.lid;
  return {
    now: countersOf(capture).get(port),
    start: isSameLid ? readingIn(start, port) : undefined,
    base: readingIn(baseline, port),
  };
}

/** `since 2025-01-01 00:00 UTC`. */
export function sinceBaseline({ baseline }: Evidence): string {
  return `since ${timeText(baseline!) ?? "the baseline"}`;
}

function limitOf(evidence: Evidence, counter: ErrorCounter, isGain: boolean): bigint {
  const usual = isGain && counter === "linkDowned" ? 0n : USUAL_LIMITS[COUNTER_KINDS[counter]];
  return givenLimit(evidence, counter) ?? usual;
}

function symptomOf(evidence: Evidence, end: FabricPort, counter: ErrorCounter): Symptom | undefined {
  const { now, start, base } = readingsOf(evidence, end);
  const value = now!.value(counter)!;
  const grownSince = (reading?: CounterReading): bigint | undefined => {
    const then = reading?.value(counter);
    return then === undefined ? undefined : growth(value, then);
  };
  const rise = grownSince(start);
  const gain = grownSince(base);
  const limit = limitOf(evidence, counter, gain !== undefined);
  const isSaturated = now!.isSaturated(counter);
  const isOver = (gain ?? value) > limit;
  // What a port counted before its cable was pulled is history, unless the baseline shows it to be recent.
  const isHistory = !end.isLinkUp && (gain === undefined || gain <= FALLS_OF_A_RESTART);
  if (!rise && (evidence.risingOnly || isHistory || !(isOver || isSaturated))) return undefined;

  const since = gain === undefined ? undefined : evidence.baseline!.takenAt;
  const measurements: Measurement[] = [{ name: counter, value: gain ?? value, limit, since, where: end }];
  const remarks: string[] = [];
  if (gain !== undefined) remarks.push(`+${gain} ${sinceBaseline(evidence)}`);
  if (isSaturated) remarks.push("saturated");
  else if (isOver && limit > 0n) remarks.push(`threshold ${limit}`);
  if (rise) {
    const { seconds } = evidence.live!.interval!;
    remarks.push(`rising: +${rise} in ${seconds} s`);
    measurements.push({ name: counter, value: rise, limit: 0n, seconds, where: end });
  }
  const isNoise = COUNTER_KINDS[counter] === "noise" && !isSaturated &&
    (givenLimit(evidence, counter) === undefined || !isOver);
  const isRestart = counter === "linkDowned" && gain !== undefined && gain <= FALLS_OF_A_RESTART && !rise &&
    end.ends.some(({ node }) => !node.isSwitch);
  // A counter that was already saturated in the baseline hides whatever has happened since.
  const isBlind = isSaturated && gain === 0n && !rise;
  const text = `${counterLabel(counter)} ${value}${remarks.length ? ` (${remarks.join(", ")})` : ""}`;
  return { end, counter, isTolerable: isNoise || isRestart || isBlind, gain, text, measurements };
}

function symptomsAt(evidence: Evidence, end: FabricPort): Symptom[] {
  const reading = countersOf(evidence.capture).get(end);
  const counting = reading ? ERROR_COUNTERS.filter((counter) => reading.count(counter)) : [];
  return counting.flatMap((counter) => symptomOf(evidence, end, counter) ?? []);
}

/** Each link, and each port without one. Counters come by LID, so a port that shares its LID is left out. */
export const countedLinks: (evidence: Evidence) => FabricPort[] = memoized(
  ({ topology, links }: Evidence) => {
    const loose = topology.nodes.flatMap((node) => node.externalPorts.filter(({ peer }) => !peer));
    const hasOwnLid = ({ lid }: FabricPort): boolean => (topology.lidOwners.get(lid)?.length ?? 0) < 2;
    return [...links, ...loose].filter((port) => port.ends.every(hasOwnLid));
  },
);

export const ailingLinks: (evidence: Evidence) => AilingLink[] = memoized((evidence: Evidence) =>
  countedLinks(evidence)
    .map((port) => ({ port, symptoms: port.ends.flatMap((end) => symptomsAt(evidence, end)) }))
    .filter(({ symptoms }) => symptoms.length)
);

const unreadPorts = memoized((evidence: Evidence) => {
  const readings = countersOf(evidence.capture);
  const isDue = (end: FabricPort): boolean =>
    end.peer !== undefined && end.isActive && !isAggregationNode(end.node) && end.planes[0] === end;
  return countedLinks(evidence).flatMap((port) => port.ends).filter((end) =>
    !readings.has(end) && isDue(end)
  );
});

/** Says which ports could not be read, and returns whether any could. */
export function hasCounters(evidence: Evidence, findings: Findings): boolean {
  const { capture, names } = evidence;
  const obstacle = capture.obstacles?.get(portCounters.name);
  const unread = unreadPorts(evidence);
  const nodes = distinct(unread.map(({ node }) => node));
  const readCount = countersOf(capture).size;
  // A host always answers itself, so its own counters show nothing of the fabric.
  const isOnlyLocal = unread.length > 0 &&
    [...countersOf(capture).keys()].every(({ node }) => node === capture.topology.origin);
  if (readCount === 0 || isOnlyLocal) {
    findings.cannotRun(
      obstacle ?? "no counters could be read, which takes an active local port, LIDs and routes",
    );
    return false;
  }
  if (unread.length) {
    const which = `${counted(unread.length, "port")} of ${shortList(nodes.map((node) => names.node(node)))}`;
    findings.missed(`no counters came for ${which}${obstacle ? `: ${obstacle}` : ""}`);
  }
  return true;
}

/** `"leaf-1" port 3: SymbolErrorCounter 12 (threshold 10)`, for each end. */
function symptomLines({ names }: Evidence, symptoms: readonly Symptom[]): string[] {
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
    const severity = news.every(({ isTolerable }) => isTolerable) ? "advice" : "warning";
    findings.absorb(cause, {
      severity,
      evidence: symptomLines(evidence, news),
      measurements: measurementsOf(news),
    });
    return false;
  });
}

/** How a check speaks of ailing links. */
export interface Ailment extends Pick<Draft, "kind" | "action"> {
  /** What one link does, as in `has errors`. */
  singular(link: AilingLink): string;
  readonly plural: string;
}

export function reportAiling(
  evidence: Evidence,
  findings: Findings,
  links: readonly AilingLink[],
  ailment: Ailment,
): void {
  const readings = countersOf(evidence.capture);
  for (const suspects of bySuspect(unexplained(evidence, findings, links))) {
    const { node, items } = suspects;
    const symptoms = items.flatMap((link) => link.symptoms);
    const ends = distinct(symptoms.map(({ end }) => end));
    findings.report({
      kind: ailment.kind,
      severity: symptoms.every(({ isTolerable }) => isTolerable) ? "advice" : "warning",
      title: suspectTitle(suspects, evidence.names, ailment.singular(items[0]), ailment.plural),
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
        : linkAction(items[0].port, ailment.action),
      commands: node ? [] : ends.flatMap((end) => clearErrorsCommands(evidence, end, readings.get(end)!)),
      explains: items.map(({ port }) => port),
    });
  }
}
