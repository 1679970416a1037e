/** What the routes of a fabric would do to a job's traffic. Nothing is sent. */
import { InputError } from "../../base/errors.ts";
import type { Capture } from "../capture/capture.ts";
import type { NameMap } from "../naming/name_map.ts";
import { quoted } from "../naming/typed.ts";
import { TargetResolver } from "../naming/targets.ts";

import { Forwarding } from "../routing/forwarding.ts";
import { Load, type Loss, ROUNDING } from "../routing/load.ts";
import { structureOf } from "../structure/structure.ts";
import { isHost } from "../topology/roles.ts";
import type { FabricPort } from "../topology/topology.ts";
import { bestOrder, type Order } from "./best_order.ts";
import { type Bottleneck, LoadRecord } from "./bottlenecks.ts";
import { Design, isTree, type Lack } from "./design.ts";
import { efficiencyOf, sampled } from "./efficiency.ts";
import {
  computeHosts,
  hostsAt,
  type JobHost,
  Participants,
  type Ranks,
  sharedRails,
} from "./participants.ts";
import { PATTERNS, type Traffic } from "./patterns.ts";
import type { Routing, TrafficSettings } from "./settings.ts";

export interface Outcome {
  readonly efficiency: number;
  /** By stage: the most flows on one link. */
  readonly worstLoads: readonly number[];
}

export interface LostFlows {
  readonly count: number;
  readonly example: readonly FabricPort[];
}

/** What mending the cabling would give, and what there is to mend where this traffic goes. */
export interface AsDesigned {
  readonly efficiency: number;
  readonly lacking: readonly Lack[];
  readonly slow: readonly FabricPort[];
}

export interface Prediction extends Outcome {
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
  readonly bestOrder?: Outcome & { readonly hosts: readonly JobHost[] };
}

/** More would only repeat them: in a regular fabric, hundreds of links are equally bad. */
const MOST_BOTTLENECKS = 10;

/** A job cannot run without one of its hosts, so there is no efficiency to give for the rest. */
function listedHosts({ topology }: Capture, list: string, names: NameMap): JobHost[] {
  const resolver = new TargetResolver(topology, names);
  const { found, unknown } = resolver.hostList(list);
  if (unknown.length) throw resolver.unknownError(unknown);
  const other = found.find(({ nodes }) => !nodes.every(isHost));
  if (other) throw new InputError(`${quoted(other.name)} is no host, so it sends no traffic`);
  return hostsAt(found, names);
}

/** The hosts that a list names or, without one, the fabric's compute hosts. */
function hostsOf(
  capture: Capture,
  { hosts: list, names }: TrafficSettings,
): { hosts: JobHost[]; leftOut: JobHost[] } {
  const chosen = list === undefined
    ? computeHosts(capture.topology, names)
    : { hosts: listedHosts(capture, list, names), leftOut: [] };
  if (chosen.hosts.length > 1) return chosen;
  throw new InputError(
    `traffic needs two hosts or more, and the ${
      list === undefined ? "fabric" : "list"
    } has ${chosen.hosts.length}`,
  );
}

function whySpreadOf(forwarding: Forwarding, routing: Routing | undefined): string | undefined {
  if (routing !== "lft") return forwarding.whySpread ?? (routing && "that was asked for");
  if (forwarding.hasTables) return undefined;
  throw new InputError("the fabric file holds no LFTs to follow; `ibtool snapshot` saves them");
}

function recorded(load: Load, traffic: Traffic): Outcome & { record: LoadRecord } {
  const record = new LoadRecord(load);
  return { efficiency: efficiencyOf(load, traffic, record.note), worstLoads: record.worstLoads, record };
}

/** `cablingEfficiency` stands unless the traffic meets something that is missing or slow. */
function asDesigned(
  capture: Capture,
  { forwarding }: Load,
  participants: Participants,
  settings: TrafficSettings,
  cablingEfficiency: number,
): AsDesigned | undefined {
  if (cablingEfficiency > 1 - ROUNDING) return { efficiency: cablingEfficiency, lacking: [], slow: [] };
  const structure = structureOf(capture.topology, settings.names);
  if (!isTree(structure)) return undefined;
  const { channels } = forwarding;
  // No host doubles up on a rail here.
  const intact = new Participants(forwarding, participants.hosts, settings.names);
  const design = new Design(structure, intact.endpoints, channels.usualGbps);
  const best = efficiencyOf(design, sampled(PATTERNS[settings.pattern](intact.ranks(), settings)));
  const isSlower = (port: FabricPort, gbps: number): boolean =>
    port.planes.some(channels.carries) && channels.gbpsOf(port) < gbps;
  const slowPorts = sharedRails(intact.ranks()).flatMap(({ endpoints, gbps }) =>
    Array.from(endpoints, (endpoint) => intact.endpoints.ports[endpoint]).filter((port) =>
      isSlower(port, gbps)
    )
  );
  const { lacking } = design;
  const slow = [...slowPorts, ...design.slow];
  const isFlawed = lacking.length + slow.length + participants.shortHosts.size > 0;
  return { efficiency: isFlawed ? Math.max(best, cablingEfficiency) : cablingEfficiency, lacking, slow };
}

/** Throws an `InputError` if the hosts or the settings do not suit the fabric. */
export function predict(capture: Capture, settings: TrafficSettings): Prediction {
  const { pattern, names } = settings;
  const forwarding = new Forwarding(capture);
  const whySpread = whySpreadOf(forwarding, settings.routing);
  const { hosts, leftOut } = hostsOf(capture, settings);
  const participants = new Participants(forwarding, hosts, names, { needsAllRails: true });
  const { endpoints } = participants;
  const trafficIn = (order?: Order): Traffic => PATTERNS[pattern](participants.ranks(order), settings);
  const traffic = trafficIn();
  const load = new Load(forwarding, endpoints, whySpread !== undefined);
  const routed = recorded(load, traffic);
  // Adaptive routing starts from the LFTs, so a LID that they lose is not counted as reached.
  const byTables = load.isSpread && forwarding.hasTables && !settings.routing
    ? recorded(new Load(forwarding, endpoints, false), traffic)
    : routed;
  const lossy = byTables.efficiency === 0 ? byTables : routed;
  const efficiency = lossy.efficiency;
  const lost = ({ count, example }: Loss): LostFlows | undefined =>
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
      ? asDesigned(capture, load, participants, settings, cablingEfficiency)
      : undefined,
    // An order that avoids a broken route would hide it, and the job's other traffic would still be lost.
    bestOrder: settings.bestOrder && efficiency > 0 ? reordered() : undefined,
  };
}
