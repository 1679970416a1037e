/** What the error counters say of each link. Both ends of a cable, and all their counters, are judged together. */
import { memoized } from "../../../base/collections.ts";
import { DOWNS_OF_A_RESTART, TOLERATED_LINK_ERRORS } from "../../../diagnosis/limits.ts";
import { counterLabel, ERROR_COUNTERS } from "../../counters/reading.ts";
import { countersOf } from "../../sources/port_counters.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { Evidence } from "../evidence.ts";
import type { Measurement } from "../finding.ts";
import { countedLinks, gainSinceBaseline, givenLimit, readingsOf, sinceBaseline } from "./readings.ts";
import { restartDowns } from "./restarts.ts";

export type ErrorCounter = typeof ERROR_COUNTERS[number];

/** What each counter points to. `noise` also grows on healthy fabrics. */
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
const USUAL_LIMITS = { cable: TOLERATED_LINK_ERRORS, drops: 100n, noise: 100n } as const;

/** A switch discards what it holds for a link that goes down, and what comes until the routes have changed. */
const DISCARDS_OF_A_LINK_DOWN = 100;
/** How many packets one count roughly costs, if more than one: a link that is down, or retrains, loses many. */
const HARM_OF_A_COUNT: Partial<Record<ErrorCounter, number>> = {
  linkDowned: 10_000,
  linkErrorRecoveries: 100,
};

export interface Symptom {
  readonly end: FabricPort;
  readonly counter: ErrorCounter;
  /** Worth a word, but no fault. */
  readonly isTolerable: boolean;
  /** It would not be worth a word, but for restarts at the far end. */
  readonly isFromRestarts: boolean;
  readonly isRising: boolean;
  /** Only for ranking: the count, less what restarts explain, weighted by what one count costs. */
  readonly harm: number;
  /** What it has gained since the baseline, where that is what counts. */
  readonly gain?: bigint;
  readonly text: string;
  readonly measurements: readonly Measurement[];
}

export interface AilingLink {
  readonly port: FabricPort;
  readonly symptoms: readonly Symptom[];
}

function limitOf(evidence: Evidence, counter: ErrorCounter, isGain: boolean): bigint {
  const usual = isGain && counter === "linkDowned" ? 0n : USUAL_LIMITS[COUNTER_KINDS[counter]];
  return givenLimit(evidence, counter) ?? usual;
}

/** How much of a counter restarts at the far end may have caused. A threshold that is set for discards holds. */
function fromRestarts(evidence: Evidence, end: FabricPort, counter: ErrorCounter): number {
  const isDiscards = counter === "xmitDiscards" && givenLimit(evidence, counter) === undefined;
  if (!isDiscards && counter !== "linkDowned") return 0;
  const downs = restartDowns(evidence).get(end) ?? 0;
  return isDiscards ? downs * DISCARDS_OF_A_LINK_DOWN : downs;
}

function symptomOf(evidence: Evidence, end: FabricPort, counter: ErrorCounter): Symptom | undefined {
  const { now, start, base } = readingsOf(evidence, end);
  const value = now!.value(counter)!;
  const rise = start ? now!.gain(start, counter) : 0n;
  const gain = gainSinceBaseline(evidence, end, counter);
  const count = gain ?? value;
  const limit = limitOf(evidence, counter, gain !== undefined);
  const isSaturated = now!.isSaturated(counter);
  const isOver = count > limit;
  // What a port counted before its cable was pulled is history, unless the baseline shows it to be recent.
  const isHistory = !end.isLinkUp && (gain === undefined || gain <= DOWNS_OF_A_RESTART);
  if (!rise && (evidence.risingOnly || isHistory || !(isOver || isSaturated))) return undefined;

  const since = gain === undefined ? undefined : evidence.baseline!.takenAt;
  const measurements: Measurement[] = [{ name: counter, value: count, limit, since, where: end }];
  const remarks: string[] = [];
  if (gain !== undefined) remarks.push(`+${gain} ${sinceBaseline(evidence)}`);
  if (isSaturated) remarks.push("saturated");
  else if (isOver && limit > 0n) remarks.push(`threshold ${limit}`);
  if (rise) {
    const { seconds } = evidence.live!.interval!;
    remarks.push(`rising: +${rise} in ${seconds} s`);
    measurements.push({ name: counter, value: rise, limit: 0n, seconds, where: end });
  }
  const isPast = !rise && !isSaturated;
  const restarts = isPast ? Math.min(Number(count), fromRestarts(evidence, end, counter)) : 0;
  if (restarts) remarks.push(`up to ${restarts} from restarts`);
  const unexplained = Number(count) - restarts;
  const isOneRestart = counter === "linkDowned" && isPast && gain !== undefined &&
    unexplained <= DOWNS_OF_A_RESTART && end.ends.some(({ node }) => !node.isSwitch);
  const isFromRestarts = restarts > 0 && (unexplained <= limit || isOneRestart);
  const isNoise = COUNTER_KINDS[counter] === "noise" && !isSaturated &&
    (givenLimit(evidence, counter) === undefined || !isOver);
  // A counter that was already saturated in the baseline hides whatever has happened since.
  const isBlind = isSaturated && gain === 0n && !rise && base!.isSaturated(counter);
  return {
    end,
    counter,
    isTolerable: isNoise || isOneRestart || isFromRestarts || isBlind,
    isFromRestarts,
    isRising: rise > 0n,
    harm: unexplained * (HARM_OF_A_COUNT[counter] ?? 1),
    gain,
    text: `${counterLabel(counter)} ${value}${remarks.length ? ` (${remarks.join(", ")})` : ""}`,
    measurements,
  };
}

function symptomsAt(evidence: Evidence, end: FabricPort): Symptom[] {
  const reading = countersOf(evidence.capture).get(end);
  const counting = reading ? ERROR_COUNTERS.filter((counter) => reading.count(counter)) : [];
  return counting.flatMap((counter) => symptomOf(evidence, end, counter) ?? []);
}

export const ailingLinks: (evidence: Evidence) => AilingLink[] = memoized((evidence: Evidence) =>
  countedLinks(evidence)
    .map((port) => ({ port, symptoms: port.ends.flatMap((end) => symptomsAt(evidence, end)) }))
    .filter(({ symptoms }) => symptoms.length)
);

export function areTolerable(symptoms: readonly Symptom[]): boolean {
  return symptoms.every(({ isTolerable }) => isTolerable);
}

/** So that a list that is cut short keeps the worst: faults, then what is rising now, then the greatest harm. */
export function sortedByHarm<T>(items: readonly T[], symptomsOf: (item: T) => readonly Symptom[]): T[] {
  const ranked = items.map((item) => {
    const symptoms = symptomsOf(item);
    const faults = symptoms.filter(({ isTolerable }) => !isTolerable);
    return {
      item,
      isFault: Number(faults.length > 0),
      isRising: Number(faults.some(({ isRising }) => isRising)),
      harm: (faults.length ? faults : symptoms).reduce((sum, { harm }) => sum + harm, 0),
    };
  });
  ranked.sort((a, b) => b.isFault - a.isFault || b.isRising - a.isRising || b.harm - a.harm);
  return ranked.map(({ item }) => item);
}
