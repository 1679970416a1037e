/**
 * Tells restarts from a link that flaps. A restart takes all of a node's links down together, and clears its counters,
 * so only the far ends remember it. A bad link goes down alone, and both its ends count.
 */
import { DOWNS_OF_A_RESTART } from "../../../diagnosis/limits.ts";
import { memoized } from "../../../base/collections.ts";
import { countersOf, portCounters } from "../../sources/port_counters.ts";
import { uptimeOf } from "../../sources/firmware.ts";
import { isHost } from "../../topology/roles.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { Widening } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import { countedLinks, gainSinceBaseline } from "./readings.ts";

/** No node restarts more quickly. */
const SECONDS_OF_A_RESTART = 60;
/** Where no uptimes set a bound, more link-downs than this are not put down to restarts. */
const MOST_RESTART_DOWNS = 250;
/** A far end that has been up this long has counted enough to show whether the link still flaps. */
const STEADY_SECONDS = 86_400;
/** Fewer hosts than this show no pattern of restarts. */
const MIN_PEERS = 3;
/** Healthy rails of real hosts differ by half. One that has been steady since its host started gets more room. */
const RAIL_SPREAD = 1.5;
const STEADY_RAIL_SPREAD = 2.5;

/** A switch's port, with the link-downs that it has counted and its far end has not. */
interface Witness {
  readonly port: FabricPort;
  readonly downs: number;
}

function downsAt(evidence: Evidence, port: FabricPort): number | undefined {
  const gain = gainSinceBaseline(evidence, port, "linkDowned");
  return gain === undefined ? countersOf(evidence.capture).get(port)?.count("linkDowned") : Number(gain);
}

/** A link of which one end was not read has none. */
function witnesses(evidence: Evidence): Witness[] {
  const ports = countedLinks(evidence).flatMap(({ ends }) => ends).filter(({ node, peer }) =>
    node.isSwitch && peer
  );
  return ports.flatMap((port) => {
    const [own, far] = port.ends.map((end) => downsAt(evidence, end));
    return own === undefined || far === undefined ? [] : { port, downs: Math.max(0, own - far) };
  });
}

/** The count that more than half of these reach. It survives a port that someone has cleared. */
function lowerMedian(counts: readonly number[]): number {
  return counts.toSorted((a, b) => a - b)[(counts.length - 1) >> 1];
}

function sharedDowns(alike: readonly Witness[]): number {
  return lowerMedian(alike.map(({ downs }) => downs));
}

/** For how long a port had been counting when its far end last started. Negative if the far end is older. */
function secondsForRestarts(evidence: Evidence, port: FabricPort): number | undefined {
  const { capture, baseline } = evidence;
  const isGain = gainSinceBaseline(evidence, port, "linkDowned") !== undefined;
  const sinceBaseline = isGain ? (Date.parse(capture.takenAt!) - Date.parse(baseline!.takenAt!)) / 1000 : NaN;
  const spans = [uptimeOf(capture, port.node) ?? NaN, sinceBaseline].filter((span) => span > 0);
  const farUptime = uptimeOf(capture, port.peer!.node);
  return farUptime === undefined || spans.length === 0 ? undefined : Math.min(...spans) - farUptime;
}

function mostRestartDowns(evidence: Evidence, port: FabricPort): number {
  const seconds = secondsForRestarts(evidence, port);
  if (seconds === undefined) return MOST_RESTART_DOWNS;
  return DOWNS_OF_A_RESTART * Math.max(0, Math.ceil(seconds / SECONDS_OF_A_RESTART));
}

function isSteady(evidence: Evidence, port: FabricPort): boolean {
  return secondsForRestarts(evidence, port) !== undefined &&
    uptimeOf(evidence.capture, port.peer!.node)! >= STEADY_SECONDS;
}

/** How many link-downs each host link may have from restarts, to judge by the host's rails and by the other hosts. */
function allowances(evidence: Evidence, hostLinks: readonly Witness[]): Map<FabricPort, number> {
  const { names } = evidence;
  const byHost = Map.groupBy(
    hostLinks,
    ({ port: { peer } }) => names.host(peer!.node) ?? peer!.node,
  );
  const inFabric = byHost.size >= MIN_PEERS ? sharedDowns(hostLinks) : 0;
  const bySwitch = Map.groupBy(hostLinks, ({ port }) => port.node);
  const atSwitch = new Map(
    Array.from(bySwitch, ([node, own]) => [node, own.length >= MIN_PEERS ? sharedDowns(own) : 0]),
  );
  const allowed = new Map<FabricPort, number>();
  for (const rails of byHost.values()) {
    const isLone = rails.length === 1;
    const ofHost = isLone ? inFabric : sharedDowns(rails);
    const atItsSwitches = isLone ? inFabric : lowerMedian(rails.map(({ port }) => atSwitch.get(port.node)!));
    for (const { port } of rails) {
      // A switch that has been up for longer than the others has seen more restarts of all its hosts.
      const seniority = atItsSwitches ? Math.max(1, atSwitch.get(port.node)! / atItsSwitches) : 1;
      if (!isSteady(evidence, port)) allowed.set(port, RAIL_SPREAD * seniority * ofHost);
      else if (!isLone) allowed.set(port, STEADY_RAIL_SPREAD * seniority * ofHost);
    }
  }
  return allowed;
}

/** What {@link restartDowns} goes by for a port: the switches of the host's rails or, with one rail, all hosts. */
export function restartPeers(evidence: Evidence, port: FabricPort): Widening {
  const { topology, names } = evidence;
  const far = port.peer?.node;
  if (!far || !isHost(far) || !downsAt(evidence, port)) return {};
  const host = names.host(far);
  const adapters = host ? topology.nodes.filter((node) => isHost(node) && names.host(node) === host) : [far];
  const rails = adapters.flatMap(({ externalPorts }) => externalPorts).flatMap(({ peer }) =>
    peer?.node ?? []
  );
  return rails.length > 1 || isSteady(evidence, port) ? { around: rails } : { whole: [portCounters] };
}

/** For each port of a switch, how many of its link-downs may have come from restarts at the far end, or before them. */
export const restartDowns: (evidence: Evidence) => ReadonlyMap<FabricPort, number> = memoized(
  (evidence: Evidence) => {
    const all = witnesses(evidence);
    const allowed = allowances(evidence, all.filter(({ port }) => isHost(port.peer!.node)));
    return new Map(
      all.filter(({ downs }) => downs).map(({ port, downs }) => {
        // With no rails to go by, only the uptimes can tell.
        const allowance = allowed.get(port) ?? (isSteady(evidence, port) ? downs : 0);
        return [port, Math.min(downs, Math.floor(allowance), mostRestartDowns(evidence, port))];
      }),
    );
  },
);
