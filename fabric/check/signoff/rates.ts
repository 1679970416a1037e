/** Cables below the rate that `--min-rate` or a plan states, whatever their peers run at. */
import { distinct, memoized } from "../../../base/collections.ts";
import { shortList } from "../../../base/lists.ts";
import { counted, printable } from "../../../base/text.ts";
import { findingKind } from "../../../diagnosis/kind.ts";
import { isFault } from "../../../diagnosis/severity.ts";
import { accepts, bothWays, hostSocketsAt, type Intent, socketAt } from "../../plan/intents.ts";
import { parseStatedRate, type StatedRate } from "../../plan/stated_rate.ts";
import { isInternal } from "../../topology/internal_links.ts";
import { activeMode, type Mode, modeGbps, modeText } from "../../topology/link.ts";
import { cableKey, isPlane } from "../../topology/planes.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { comparisonOf } from "../cabling/plan.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import type { Finding } from "../finding.ts";
import type { Findings } from "../findings.ts";
import { fewOrAll } from "../grouping.ts";
import { type Criterion, having, outcomeOf, type Trial } from "./criterion.ts";

const LOW_RATE = findingKind("low-rate", { suspectsCable: true });
const NAME = "rates";

/** A cable as it runs. The planes of a multi-plane cable add up. */
export interface RunningCable {
  readonly links: readonly FabricPort[];
  /** Undefined if the file gives no rate. */
  readonly mode?: Mode;
  readonly lanes: number;
  readonly gbps: number;
  /** Only one of its planes is in sight, so it may be faster than it seems. */
  readonly isPartlySeen: boolean;
}

interface RateTrial extends Trial {
  readonly cable: RunningCable;
  readonly rate: StatedRate;
  /** Completes "below". */
  readonly demand: string;
}

function runningCable(links: readonly FabricPort[]): RunningCable {
  const modes = links.flatMap((link) => activeMode(link) ?? []).filter(modeGbps);
  return {
    links,
    mode: modes.toSorted((a, b) => a.speed.laneGbps - b.speed.laneGbps)[0],
    lanes: modes.reduce((sum, { width }) => sum + width.lanes, 0),
    gbps: modes.reduce((sum, mode) => sum + modeGbps(mode), 0),
    isPartlySeen: links.length === 1 && isPlane(links[0]),
  };
}

/** Every cable with a link, by each of its ports. That of a far end which did not answer counts too. */
export const runningCables: (evidence: Evidence) => ReadonlyMap<FabricPort, RunningCable> = memoized(
  ({ topology, links }: Evidence) => {
    const unheard = topology.nodes.flatMap((node) => node.externalPorts).filter((port) =>
      !port.peer && port.isLinkUp
    );
    const cabled = [...links.filter((link) => !isInternal(link)), ...unheard];
    const cables = Array.from(Map.groupBy(cabled, cableKey).values(), runningCable);
    return new Map(
      cables.flatMap((cable) => cable.links.flatMap(({ ends }) => ends.map((end) => [end, cable] as const))),
    );
  },
);

/** Undefined if it cannot be told. */
export function reaches(
  cable: RunningCable,
  { gbps = 0, lanes = 0, laneGbps = 0 }: StatedRate,
): boolean | undefined {
  if (!cable.mode) return undefined;
  if (cable.mode.speed.laneGbps < laneGbps) return false;
  if (cable.gbps >= gbps && cable.lanes >= lanes) return true;
  return cable.isPartlySeen ? undefined : false;
}

function trialOf(cable: RunningCable, rate: StatedRate, demand: string): RateTrial {
  return {
    outcome: outcomeOf(reaches(cable, rate)),
    places: cable.links.flatMap(({ ends }) => ends),
    cable,
    rate,
    demand,
  };
}

const minimumTrials = memoized((evidence: Evidence): RateTrial[] => {
  const { minRateGbps: gbps } = evidence;
  if (gbps === undefined) return [];
  return distinct(runningCables(evidence).values()).map((cable) =>
    trialOf(cable, { gbps }, `the expected ${gbps} Gb/s`)
  );
});

/** The cables that are where the plan has this one. A plan that names only a host may mean any of several. */
function cablesAs(intent: Intent, evidence: Evidence): RunningCable[] {
  const { cabling } = comparisonOf(evidence);
  const sockets = bothWays(intent).flatMap(([near, far]) => {
    const exact = socketAt(near);
    const loose = near.spot.kind === "loose" && !socketAt(far) ? [...near.spot.sockets] : [];
    return (exact ? [exact] : loose).filter((socket) => accepts(far, cabling.farEnd(socket)));
  });
  return distinct(sockets.flatMap((socket) => runningCables(evidence).get(socket) ?? []));
}

function hasPlannedRates({ plans = [] }: Evidence): boolean {
  return plans.some(({ cables }) => cables.some(({ rate }) => rate));
}

const planTrials = memoized((evidence: Evidence) => {
  const intents = hasPlannedRates(evidence)
    ? comparisonOf(evidence).intents.filter(({ cable }) => cable.rate)
    : [];
  const judged: RateTrial[] = [];
  const unjudged: Intent[] = [];
  for (const intent of intents) {
    const { rate: text, row } = intent.cable;
    const rate = parseStatedRate(text!);
    // Of parallel cables that the plan does not tell apart, each has to reach it.
    const [slowest] = cablesAs(intent, evidence).sort((a, b) => a.gbps - b.gbps);
    if (rate && slowest) judged.push(trialOf(slowest, rate, `the planned ${printable(text!)} (${row})`));
    else unjudged.push(intent);
  }
  return { judged, unjudged };
});

export function rateCriteria(evidence: Evidence): Criterion[] {
  const { judged, unjudged } = planTrials(evidence);
  const unmeasured = unjudged.map(({ sides }): Trial => ({
    outcome: "not measured",
    places: sides.flatMap((side) => socketAt(side) ?? hostSocketsAt(side)),
  }));
  const shared = { check: NAME, unit: "cables" };
  const criteria: Criterion[] = [];
  if (evidence.minRateGbps !== undefined) {
    const limit = `at least ${evidence.minRateGbps} Gb/s`;
    criteria.push({ ...shared, name: "Rate of every cable", limit, trials: minimumTrials(evidence) });
  }
  if (hasPlannedRates(evidence)) {
    criteria.push({
      ...shared,
      name: "Planned rates",
      limit: "as the plan states",
      trials: [...judged, ...unmeasured],
    });
  }
  return criteria;
}

function rateText({ mode, gbps, links }: RunningCable): string {
  return `${gbps} Gb/s (${links.length > 1 ? `${links.length} planes of ` : ""}${modeText(mode!)})`;
}

/** The faults that already tell of a link's rate, by each of its ends. */
export function slownessAt(findings: Findings): Map<unknown, Finding> {
  return new Map(
    findings.all.filter(isFault).flatMap((finding) =>
      finding.measurements.filter(({ name }) => name === "rate").map(({ where }) => [where, finding] as const)
    ),
  );
}

function report({ names }: Evidence, findings: Findings, trials: readonly RateTrial[]): void {
  const [{ cable, demand }] = trials;
  const isAlone = trials.length === 1;
  const demands = distinct(trials.map((trial) => trial.demand));
  const classes = Map.groupBy(trials, (trial) => rateText(trial.cable));
  findings.report({
    kind: LOW_RATE,
    severity: "warning",
    title: `${
      isAlone ? `The link ${names.between(cable.links[0])} is` : `${trials.length} cables are`
    } below ${demands.length > 1 ? "their expected rates" : demand}`,
    links: trials.map(({ cable, demand }) => ({
      port: cable.links[0],
      note: `runs at ${rateText(cable)}${demands.length > 1 ? `, below ${demand}` : ""}`,
    })),
    evidence: isAlone
      ? []
      : Array.from(classes, ([text, own]) => `${counted(own.length, "runs", "run")} at ${text}.`),
    measurements: trials.map(({ cable: { gbps, lanes, mode, links }, rate }) => ({
      name: "rate",
      value: gbps,
      limit: Math.max(rate.gbps ?? 0, (rate.lanes ?? lanes) * (rate.laneGbps ?? mode!.speed.laneGbps)),
      unit: "Gb/s",
      where: links[0],
    })),
    action:
      "Compare the cables and adapters with the order, and look at the widths and speeds that the ports have enabled.",
  });
}

function sayWhatWasNotMeasured(evidence: Evidence, findings: Findings, trials: readonly RateTrial[]): void {
  const unknown = distinct(having("not measured", trials).map(({ cable }) => cable));
  if (unknown.length) findings.missed(`the whole rate of ${counted(unknown.length, "cable")} is not known`);
  const unread = planTrials(evidence).unjudged.map(({ cable }) => cable).filter(({ rate }) =>
    !parseStatedRate(rate!)
  );
  if (unread.length === 0) return;
  const rows = shortList(unread.map(({ row, rate }) => `"${printable(rate!)}" in ${row}`), 1);
  findings.missed(`a planned rate is not like 400G, NDR or 4X NDR (${rows})`);
}

export default check({
  name: NAME,
  kinds: [LOW_RATE],
  applies: (evidence) => evidence.minRateGbps !== undefined || hasPlannedRates(evidence),
  run(evidence, findings): void {
    if (rateCriteria(evidence).length === 0) {
      return findings.cannotRun("neither --min-rate nor a plan states a rate");
    }
    const trials = [...minimumTrials(evidence), ...planTrials(evidence).judged];
    sayWhatWasNotMeasured(evidence, findings, trials);
    const slowness = slownessAt(findings);
    const fresh: RateTrial[] = [];
    for (const [first] of Map.groupBy(having("fail", trials), ({ cable }) => cable).values()) {
      const cause = first.places.map((place) => slowness.get(place)).find(Boolean);
      if (!cause) fresh.push(first);
      else if (cause.links.length === 1) {
        findings.absorb(cause, { evidence: [`That is below ${first.demand}.`] });
      }
    }
    for (const group of fewOrAll(fresh)) report(evidence, findings, group);
  },
});
