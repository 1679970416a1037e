/** A prediction as `--json` and the library give it. */
import { distinct } from "../../base/collections.ts";
import { type EndJson, endJson, type RateJson, rateJson } from "../naming/describe.ts";
import { type ScanJson, scanJson } from "../naming/gaps.ts";
import type { NameMap } from "../naming/name_map.ts";
import { portSpelling } from "../naming/targets.ts";

import type { FabricPort } from "../topology/topology.ts";
import type { Bottleneck } from "./bottlenecks.ts";
import { notesOn, statesRates } from "./notes.ts";
import type { JobHost } from "./job_hosts.ts";
import type { PatternName } from "./patterns.ts";
import type { LostFlows, Prediction, TrafficOutcome } from "./prediction.ts";
import type { RoutingMode } from "./settings.ts";

type DirectionJson = RateJson & { from: EndJson; to?: EndJson };
type LostFlowsJson = { count: number; example: { from: EndJson; to: EndJson } };

export type BottleneckJson = DirectionJson & {
  limitedStages: number;
  /** Its worst stage, counted from 1, with its flows there and what they offer as a multiple of its rate. */
  stage: number;
  load: number;
  demand: number;
  flows: { from: string[]; to: string[] }[];
};

/** The shares of the line rate that each cause takes. With the efficiency they add up to 1. */
export type CausesJson = { routing: number; faults?: number; oversubscription?: number; cabling?: number };

export type TrafficJson = ScanJson & {
  pattern: PatternName;
  hosts: string[];
  leftOut: string[];
  rails: { hosts: number; lineRateGbps?: number }[];
  crossRail: boolean;
  routing: RoutingMode;
  whySpread?: string;
  /** Null if some routes could not be followed. */
  efficiency: number | null;
  worstLoad: number;
  stageLoads: number[];
  lostFlows?: LostFlowsJson;
  untracedFlows?: LostFlowsJson;
  best: { cabling: number; design?: number };
  causes?: CausesJson;
  faults: {
    missingUplinks: { switch: string; cables: number }[];
    slowLinks: DirectionJson[];
    hostsLackingRails: string[];
  };
  overloadedLinks: number;
  limitingLinks: BottleneckJson[];
  bestOrder?: { hosts: string[]; efficiency: number; worstLoad: number; gain: number };
  notes: string[];
};

/** Without the noise of summed fractions. */
export function rounded(value: number): number {
  return Number(value.toFixed(4));
}

function worstLoadOf({ worstLoads }: TrafficOutcome): number {
  return rounded(worstLoads.reduce((a, b) => Math.max(a, b)));
}

function causesOf({ efficiency, cablingEfficiency, asDesigned }: Prediction): CausesJson {
  const routing = rounded(cablingEfficiency - efficiency);
  if (!asDesigned) return { routing, cabling: rounded(1 - cablingEfficiency) };
  return {
    routing,
    faults: rounded(asDesigned.efficiency - cablingEfficiency),
    oversubscription: rounded(1 - asDesigned.efficiency),
  };
}

function directionJson(exit: FabricPort, names: NameMap): DirectionJson {
  return { from: endJson(exit, names), to: exit.peer && endJson(exit.peer, names), ...rateJson(exit) };
}

function bottleneckJson(bottleneck: Bottleneck, names: NameMap): BottleneckJson {
  const spell = (ports: readonly FabricPort[]): string[] =>
    distinct(ports.map((port) => portSpelling(port, names)));
  return {
    ...directionJson(bottleneck.exit, names),
    limitedStages: bottleneck.limitedStages,
    stage: bottleneck.stage + 1,
    load: rounded(bottleneck.flows),
    demand: rounded(bottleneck.demand),
    flows: bottleneck.meetings.map(({ senders, targets }) => ({ from: spell(senders), to: spell(targets) })),
  };
}

export function trafficJson(prediction: Prediction): TrafficJson {
  const { settings, capture, whySpread, efficiency, broken, unknown, asDesigned, bestOrder } = prediction;
  const { names } = settings;
  const namesOf = (hosts: readonly JobHost[]): string[] => hosts.map(({ name }) => name);
  const lostJson = ({ count, example: [from, to] }: LostFlows): LostFlowsJson => ({
    count,
    example: { from: endJson(from, names), to: endJson(to, names) },
  });
  const hasRates = statesRates(prediction);
  return {
    pattern: settings.pattern,
    hosts: namesOf(prediction.hosts),
    leftOut: namesOf(prediction.leftOut),
    rails: prediction.rails.map(({ hosts, gbps }) => ({
      hosts: hosts.length,
      lineRateGbps: hasRates ? rounded(gbps) : undefined,
    })),
    crossRail: settings.crossRail ?? false,
    routing: whySpread ? "spread" : "lft",
    whySpread,
    efficiency: unknown && !broken ? null : rounded(efficiency),
    worstLoad: worstLoadOf(prediction),
    stageLoads: prediction.worstLoads.map(rounded),
    lostFlows: broken && lostJson(broken),
    untracedFlows: unknown && lostJson(unknown),
    best: {
      cabling: rounded(prediction.cablingEfficiency),
      design: asDesigned && rounded(asDesigned.efficiency),
    },
    causes: efficiency > 0 ? causesOf(prediction) : undefined,
    faults: {
      missingUplinks: asDesigned?.lacking.map(({ box, cables }) => ({ switch: box.name, cables })) ?? [],
      slowLinks: asDesigned?.slow.map((port) => directionJson(port, names)) ?? [],
      hostsLackingRails: namesOf(prediction.shortHosts),
    },
    overloadedLinks: prediction.overloadedCount,
    limitingLinks: prediction.bottlenecks.map((bottleneck) => bottleneckJson(bottleneck, names)),
    bestOrder: bestOrder && {
      hosts: bestOrder.hosts.map(({ name, hostName }) => hostName ?? name),
      efficiency: rounded(bestOrder.efficiency),
      worstLoad: worstLoadOf(bestOrder),
      gain: rounded(bestOrder.efficiency / efficiency),
    },
    notes: notesOn(prediction),
    ...scanJson(capture.topology, names),
  };
}
