/** The criteria that every sign-off has, stated or not: the cabling against a plan, bit errors and error counters. */
import { distinct, memoized } from "../../../base/collections.ts";
import { ERROR_COUNTERS } from "../../counters/reading.ts";
import { BerJudge, type Rating } from "../../physical/ber_judge.ts";
import type { PortPhysical } from "../../physical/layer.ts";
import { type Intent, socketsOf } from "../../plan/intents.ts";
import { isInChip } from "../../topology/internal_links.ts";
import type { FabricPort } from "../../topology/topology.ts";
import plan, { comparisonOf } from "../cabling/plan.ts";
import type { Evidence } from "../evidence.ts";
import ber from "../hardware/ber.ts";
import errors from "../links/errors.ts";
import flapping from "../links/flapping.ts";
import { readingsOf } from "../links/readings.ts";
import { ailingLinks, type ErrorCounter } from "../links/symptoms.ts";
import { layerOf } from "../physical_scope.ts";
import { type Criterion, outcomeOf, type Trial, type TrialOutcome } from "./criterion.ts";

export function planCriteria(evidence: Evidence): Criterion[] {
  if (!evidence.plans?.length) return [];
  const { intents, swaps, moves, strangers, errors, doubts, absences, unread, unplanned, foreign } =
    comparisonOf(evidence);
  const intentsOf = (items: readonly { intent: Intent }[]): Intent[] => items.map(({ intent }) => intent);
  const wrong = new Set([
    ...intentsOf([...swaps.flat(), ...moves, ...strangers]),
    ...absences.cables,
    ...absences.switches.flatMap((absent) => absent.intents),
    ...absences.unknown,
  ]);
  const unsure = new Set([...intentsOf([...errors, ...doubts]), ...absences.unseen]);
  const uncompared = [...unread, ...foreign.flatMap(({ cables }) => cables)];
  const trials: Trial[] = [
    ...intents.map((intent) => ({
      outcome: outcomeOf(unsure.has(intent) && !wrong.has(intent) ? undefined : !wrong.has(intent)),
      places: socketsOf(intent),
    })),
    ...unplanned.map(({ ends }) => ({ outcome: outcomeOf(false), places: ends })),
    ...uncompared.map(() => ({ outcome: outcomeOf(undefined), places: [] })),
  ];
  return [{ check: plan.name, name: "Cabling", limit: "as planned", unit: "cables", trials }];
}

/** Both ends of every link that is not inside a chip. A multi-plane port counts once. */
const linkedPorts = memoized(({ links }: Evidence): FabricPort[] =>
  distinct(links.filter((link) => !isInChip(link)).flatMap(({ ends }) => ends.map(({ planes }) => planes[0])))
);

/** Each linked port, with how its bit error rates are judged. One that tells none has no ratings. */
export const ratedPorts: (evidence: Evidence) => { end: PortPhysical; ratings: Rating[] }[] = memoized(
  (evidence: Evidence) => {
    const ends = linkedPorts(evidence).map(layerOf(evidence).port);
    const judge = new BerJudge(ends, evidence.berLimits);
    return ends.map((end) => ({ end, ratings: judge.ratings(end) }));
  },
);

function berOutcome(ratings: readonly Rating[]): TrialOutcome {
  const verdicts = ratings.map(({ verdict }) => verdict);
  if (verdicts.includes("over")) return "fail";
  return verdicts.length === 0 || verdicts.includes("early") ? "not measured" : "pass";
}

function counterTrials(evidence: Evidence, counters: readonly ErrorCounter[]): Trial[] {
  const symptoms = ailingLinks(evidence).flatMap((link) => link.symptoms);
  const failing = new Set(
    symptoms.filter(({ counter, isTolerable }) => !isTolerable && counters.includes(counter)).map(({ end }) =>
      end.planes[0]
    ),
  );
  const isMeasured = (port: FabricPort): boolean => {
    const { now, start } = readingsOf(evidence, port);
    const told = counters.filter((counter) => now?.count(counter) !== undefined);
    if (!evidence.risingOnly) return told.length > 0;
    return told.length > 0 && start !== undefined &&
      told.every((counter) => now!.since(start, counter) !== undefined);
  };
  // A link that went down for good has no reading, and must not drop out of the count.
  const before = evidence.live?.soak && evidence.live.interval!.start.topology;
  const lost = (before?.links ?? []).filter((link) =>
    !isInChip(link) && !evidence.topology.counterpart(link)?.peer
  );
  return [
    ...distinct([...linkedPorts(evidence), ...failing]).map((port) => ({
      outcome: outcomeOf(failing.has(port) ? false : isMeasured(port) || undefined),
      places: [port],
    })),
    ...lost.flatMap(({ ends }) => ends).map((end) => ({
      outcome: outcomeOf(counters.includes("linkDowned") ? false : undefined),
      places: [evidence.topology.counterpart(end) ?? end],
    })).filter(({ places: [port] }) => !failing.has(port)),
  ];
}

export function linkCriteria(evidence: Evidence): Criterion[] {
  const { risingOnly, berLimits, live } = evidence;
  const limit = risingOnly && live?.interval ? `none in ${live.interval.seconds} s` : "within the thresholds";
  const others = ERROR_COUNTERS.filter((counter) => counter !== "linkDowned");
  return [{
    check: ber.name,
    name: live?.soak ? "Bit error rates in the soak" : "Bit error rates",
    limit: berLimits?.length ? "within the site's limits" : "within NVIDIA's limits",
    unit: "ports",
    trials: ratedPorts(evidence).map(({ end, ratings }) => ({
      outcome: berOutcome(ratings),
      places: [end.port],
    })),
  }, {
    check: errors.name,
    name: "Errors and discards",
    limit,
    unit: "ports",
    trials: counterTrials(evidence, others),
  }, {
    check: flapping.name,
    name: "Link-downs",
    limit,
    unit: "ports",
    trials: counterTrials(evidence, ["linkDowned"]),
  }];
}
