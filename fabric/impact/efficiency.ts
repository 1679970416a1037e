/** What the loss of some links does to a job's traffic, once the SM has rerouted as well as the cabling allows. */
import type { Capture } from "../capture/capture.ts";
import { captureWithout } from "../capture/without.ts";
import type { NameMap } from "../naming/name_map.ts";
import { Forwarding } from "../routing/forwarding.ts";
import { Load } from "../routing/load.ts";
import type { FabricPort } from "../topology/topology.ts";
import { efficiencyOf } from "../traffic/efficiency.ts";
import type { JobHost } from "../traffic/job_hosts.ts";
import { Participants } from "../traffic/participants.ts";
import { PATTERNS } from "../traffic/patterns.ts";
import type { Outage } from "./outage.ts";
import type { Separation } from "./reach.ts";

/** The pattern that asks the least of the fabric, and the one that asks the most. */
const COMPARED = ["ring", "alltoall"] as const;

export interface EfficiencyChange {
  readonly pattern: typeof COMPARED[number];
  readonly before: number;
  readonly after: number;
}

/**
 * Ports that are `apart` get no route, though links may still lead from one to the other. Each rail sends at no less
 * than its `lineRates`, so that a rail whose ports all lose a plane is measured against what it had.
 */
function efficiencies(
  capture: Capture,
  hosts: readonly JobHost[],
  names: NameMap,
  apart: readonly Separation[] = [],
  lineRates: readonly number[] = [],
): { shares: number[]; lineRates: number[] } {
  const forwarding = new Forwarding(capture);
  const participants = new Participants(forwarding, hosts, names, { needsAllRails: true });
  const rails = participants.ranks().map((rail, index) => ({
    ...rail,
    gbps: Math.max(rail.gbps, lineRates[index] ?? 0),
  }));
  const isSplit = rails.some(({ endpoints }) => {
    const own = new Set(Array.from(endpoints, (endpoint) => participants.endpoints.ports[endpoint]));
    return apart.some((sides) => sides.every((side) => side.some((port) => own.has(port))));
  });
  const load = new Load(forwarding, participants.endpoints, true);
  return {
    shares: COMPARED.map((pattern) => isSplit ? 0 : efficiencyOf(load, PATTERNS[pattern](rails, {}))),
    lineRates: rails.map(({ gbps }) => gbps),
  };
}

/** None for fewer than two hosts. */
export function efficiencyChanges(
  capture: Capture,
  hosts: readonly JobHost[],
  names: NameMap,
  { links }: Outage,
  apart: readonly Separation[],
): EfficiencyChange[] {
  if (hosts.length < 2) return [];
  const rest = captureWithout(capture, { links });
  const inRest = (ports: readonly FabricPort[]): FabricPort[] =>
    ports.map(({ node, number }) => rest.counterparts.get(node)!.ports[number]!);
  const before = efficiencies(capture, hosts, names);
  const after = efficiencies(
    rest,
    hosts.map((host) => ({ ...host, ports: inRest(host.ports) })),
    names,
    apart.map(([these, those]) => [inRest(these), inRest(those)]),
    before.lineRates,
  );
  // Flows may spread better without a slow link or port, but an outage is no gain.
  return COMPARED.map((pattern, index) => ({
    pattern,
    before: before.shares[index],
    after: Math.min(before.shares[index], after.shares[index]),
  }));
}
