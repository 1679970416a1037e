/** The counters that the checks of links go by: now, at the start of the interval, and in the baseline. */
import { distinct, memoized } from "../../../base/collections.ts";
import { shortList } from "../../../base/lists.ts";
import { counted } from "../../../base/text.ts";
import { type Capture, timeText } from "../../capture/capture.ts";
import { isDueAt } from "../../capture/extent.ts";
import type { CounterName, CounterReading } from "../../counters/reading.ts";
import { countersOf, portCounters } from "../../sources/port_counters.ts";
import { isAggregationNode } from "../../topology/roles.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { Evidence } from "../evidence.ts";
import type { Findings } from "../findings.ts";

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

/** Each link, and each port without one. Counters come by LID, so a port that shares its LID is left out. */
export const countedLinks: (evidence: Evidence) => FabricPort[] = memoized(
  ({ topology, links }: Evidence) => {
    const loose = topology.nodes.flatMap((node) => node.externalPorts.filter(({ peer }) => !peer));
    return [...links, ...loose].filter((port) => port.ends.every((end) => topology.hasOwnLid(end)));
  },
);

const unreadPorts = memoized((evidence: Evidence) => {
  const readings = countersOf(evidence.capture);
  const isDue = (end: FabricPort): boolean =>
    end.peer !== undefined && end.isActive && !isAggregationNode(end.node) && end.isFirstPlane;
  return countedLinks(evidence).flatMap((port) => port.ends).filter((end) =>
    !readings.has(end) && isDue(end) && isDueAt(evidence.capture, portCounters, end)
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

/** What a counter has gained since the baseline. Undefined if either side lacks the counter. */
export function gainSinceBaseline(
  evidence: Evidence,
  port: FabricPort,
  counter: CounterName,
): bigint | undefined {
  const { now, base } = readingsOf(evidence, port);
  return base?.count(counter) === undefined ? undefined : now?.gain(base, counter);
}
