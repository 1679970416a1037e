/** What the routes of a fabric would do to a job's traffic. Nothing is sent. */
import { InputError } from "../../base/errors.ts";
import type { Capture } from "../capture/capture.ts";
import { Forwarding } from "../routing/forwarding.ts";
import { type FlowLoss, Load, ROUNDING } from "../routing/load.ts";
import type { FabricPort } from "../topology/topology.ts";
import { type AsDesigned, asDesigned } from "./as_designed.ts";
import { bestOrder, type HostOrder } from "./best_order.ts";
import { type Bottleneck, LoadRecord } from "./bottlenecks.ts";
import { efficiencyOf, sampled } from "./efficiency.ts";
import { chosenHosts, type JobHost } from "./job_hosts.ts";
import { Participants, type Ranks, sharedRails } from "./participants.ts";
import { PATTERNS, type Traffic } from "./patterns.ts";
import type { RoutingMode, TrafficSettings } from "./settings.ts";

export interface TrafficOutcome {
  readonly efficiency: number;
  /** By stage: the most flows on one link. */
  readonly worstLoads: readonly number[];
}

export interface LostFlows {
  readonly count: number;
  readonly example: readonly FabricPort[];
}

export interface Prediction extends TrafficOutcome {
  readonly settings: TrafficSettings;
  readonly capture: Capture;
  readonly hosts: readonly JobHost[];
  readonly leftOut: readonly JobHost[];
  readonly shortHosts: readonly JobHost[];
  readonly rails: readonly Ranks[];
  /** Why flows spread over all shortest paths. Undefined where they follow the LFTs. */
  readonly whySpread?: string;
  readonly broken?: LostFlows;
  /** Those whose routes could not be followed to the end. */
  readonly unknown?: LostFlows;
  readonly overloadedCount: number;
  readonly bottlenecks: readonly Bottleneck[];
  /** With the best routes over the cables that are there. */
  readonly cablingEfficiency: number;
  /** Undefined where the fabric is no tree, so that its design cannot be told. */
  readonly asDesigned?: AsDesigned;
  readonly bestOrder?: TrafficOutcome & { readonly hosts: readonly JobHost[] };
}

/** More would only repeat them: in a regular fabric, hundreds of links are equally bad. */
const MOST_BOTTLENECKS = 10;

function whySpreadOf(forwarding: Forwarding, routing: RoutingMode | undefined): string | undefined {
  if (routing !== "lft") return forwarding.whySpread ?? (routing && "that was asked for");
  if (forwarding.hasTables) return undefined;
  throw new InputError("the fabric file holds no LFTs to follow; `ibtool snapshot` saves them");
}

function recorded(load: Load, traffic: Traffic): TrafficOutcome & { record: LoadRecord } {
  const record = new LoadRecord(load);
  return { efficiency: efficiencyOf(load, traffic, record.note), worstLoads: record.worstLoads, record };
}

/** Throws an `InputError` if the hosts or the settings do not suit the fabric. */
export function predict(capture: Capture, settings: TrafficSettings): Prediction {
  const { pattern, names } = settings;
  const forwarding = new Forwarding(capture);
  const whySpread = whySpreadOf(forwarding, settings.routing);
  const { hosts, leftOut } = chosenHosts(capture.topology, settings.hosts, names);
  const participants = new Participants(forwarding, hosts, names, { needsAllRails: true });
  const { endpoints } = participants;
  const trafficIn = (order?: HostOrder): Traffic => PATTERNS[pattern](participants.ranks(order), settings);
  const traffic = trafficIn();
  const load = new Load(forwarding, endpoints, whySpread !== undefined);
  const routed = recorded(load, traffic);
  // Adaptive routing starts from the LFTs, so a LID that they lose is not counted as reached.
  const byTables = load.isSpread && forwarding.hasTables && !settings.routing
    ? recorded(new Load(forwarding, endpoints, false), traffic)
    : routed;
  const lossy = byTables.efficiency === 0 ? byTables : routed;
  const efficiency = lossy.efficiency;
  const lost = ({ count, example }: FlowLoss): LostFlows | undefined =>
    example && { count, example: example.map((endpoint) => endpoints.ports[endpoint]) };
  const cablingEfficiency = load.isSpread || routed.efficiency > 1 - ROUNDING
    ? routed.efficiency
    : Math.max(efficiency, efficiencyOf(new Load(forwarding, endpoints, true), sampled(traffic)));
  const reordered = (): Prediction["bestOrder"] => {
    const order = bestOrder(load, participants, trafficIn);
    const outcome = recorded(load, trafficIn(order));
    if (outcome.efficiency < efficiency + ROUNDING) return { ...lossy, hosts };
    return { ...outcome, hosts: Array.from(order, (host) => hosts[host]) };
  };
  return {
    settings,
    capture,
    hosts,
    leftOut,
    shortHosts: [...participants.shortHosts],
    rails: sharedRails(participants.ranks()),
    whySpread,
    efficiency,
    worstLoads: routed.worstLoads,
    broken: lost(lossy.record.broken),
    unknown: lost(lossy.record.unknown),
    overloadedCount: routed.record.overloadedCount,
    bottlenecks: routed.record.bottlenecks(traffic, MOST_BOTTLENECKS),
    cablingEfficiency,
    asDesigned: cablingEfficiency > 0
      ? asDesigned(capture, forwarding, participants, settings, cablingEfficiency)
      : undefined,
    // An order that avoids a broken route would hide it, and the job's other traffic would still be lost.
    bestOrder: settings.bestOrder && efficiency > 0 ? reordered() : undefined,
  };
}
