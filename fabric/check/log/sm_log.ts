/** What only the subnet manager's log knows. It runs last, so that it can add to the other findings. */
import { distinct } from "../../../base/collections.ts";
import { counted, guidText, printable } from "../../../base/text.ts";
import { localTimeText } from "../../../base/time_text.ts";
import { findingKind } from "../../../diagnosis/kind.ts";
import type { FabricEvent } from "../../history/event.ts";
import { portKey, portKeyOfJson } from "../../history/port_key.ts";
import type { Timeline } from "../../history/timeline.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import { endsOf, isPort } from "../finding.ts";
import type { Findings } from "../findings.ts";

const ENGINE_FALLBACK = findingKind("engine-fallback", { concernsAll: true, isNamedBy: "fabric" });
const REFUSED_JOINS = findingKind("refused-joins");
const LOGGED_LINK_DOWN = findingKind("logged-link-down");

/** IPoIB tries a join again at least every 16 seconds, so after this long it has got in or given up. */
const STILL_REFUSED_MS = 5 * 60_000;
/** A link that has stayed up for a week is no news. */
const RECENT_MS = 7 * 24 * 3600_000;
/** A finding with more links than this is about none of them in particular. */
const FEW_LINKS = 4;

function lastTimeOf({ time, until }: FabricEvent): number {
  return until ?? time;
}

function lastDownOf({ lastDowns }: Timeline, link: FabricPort): FabricEvent | undefined {
  // The log does not give the port's number for an adapter that the fabric lacks now.
  const keysOf = (end: FabricPort): string[] =>
    end.node.isSwitch
      ? [portKey(end)]
      : [portKey(end), portKeyOfJson({ name: "", portGuid: guidText(end.guid) })];
  const events = link.ends.flatMap(keysOf).flatMap((key) => lastDowns.get(key) ?? []);
  return events.sort((a, b) => lastTimeOf(b) - lastTimeOf(a))[0];
}

function downText(event: FabricEvent): string {
  const deed = event.kind === "link-changed" ? "went down or came up" : "went down";
  const storm = event.count ? `, after doing so ${counted(event.count - 1, "time")} before` : "";
  const when = localTimeText(lastTimeOf(event));
  return event.candidates ? `may be the link that ${deed} at ${when}` : `last ${deed} at ${when}${storm}`;
}

function reportFallback({ routing }: Timeline, findings: Findings): void {
  if (!routing) {
    return findings.notLookedAt("the routing engine, since the log does not show the master routing");
  }
  const { engine = "another engine", failed, reasons, since } = routing;
  if (failed.length === 0) return;
  findings.report({
    kind: ENGINE_FALLBACK,
    severity: "warning",
    title: `The SM has fallen back from ${failed.join(" and ")} to ${engine}`,
    evidence: [
      `It has routed with ${engine} since ${localTimeText(since)}.`,
      ...reasons.map((reason) => `The log's reason is that ${reason}.`),
      "The routes may be less balanced, and need not be free of credit loops.",
    ],
    action: `Repair the cabling or the configuration that ${
      failed[0]
    } rejects. The SM tries it at each heavy sweep.`,
    commands: ["ibtool events --since 7d"],
  });
}

function reportJoins({ topology }: Evidence, timeline: Timeline, now: number, findings: Findings): void {
  for (const event of timeline.refusedJoins.filter((event) => now - lastTimeOf(event) < RECENT_MS)) {
    const goesOn = now - lastTimeOf(event) < STILL_REFUSED_MS;
    findings.report({
      kind: REFUSED_JOINS,
      severity: goesOn ? "warning" : "advice",
      title: `The SM ${goesOn ? "is refusing" : "has refused"} multicast joins of ${
        event.nodes.length ? counted(event.nodes.length, "adapter") : "a port"
      }`,
      nodes: event.nodes.flatMap(({ guid }) => topology.node(Number(guid) ? BigInt(guid) : 0n) ?? []),
      evidence: [`${printable(event.text)}.`, `The last refusal was at ${localTimeText(lastTimeOf(event))}.`],
      action:
        "IPoIB has no carrier on a port that cannot join its broadcast group. Compare the group's MTU, rate " +
        "and members in partitions.conf with the port's link.",
    });
  }
}

/** Gives the links that a finding has already named. */
function dateFindings({ names }: Evidence, timeline: Timeline, findings: Findings): Set<FabricPort> {
  const named = new Set<FabricPort>();
  for (const finding of findings.all.filter(({ links }) => links.length <= FEW_LINKS)) {
    for (const port of distinct(finding.links.flatMap((link) => endsOf(link).find(isPort) ?? []))) {
      const event = lastDownOf(timeline, port);
      if (!event) continue;
      const subject = finding.links.length > 1 ? `the link at ${names.port(port)}` : "this link";
      finding.evidence.push(`By the SM's log, ${subject} ${downText(event)}.`);
      for (const end of port.ends) named.add(end);
    }
  }
  return named;
}

/** A restart of a host or a switch is no fault of its links, so only those that went down alone are listed. */
function reportDowns(
  links: readonly FabricPort[],
  timeline: Timeline,
  now: number,
  findings: Findings,
): void {
  const downs = links.flatMap((port) => {
    const event = lastDownOf(timeline, port);
    const isAlone = event?.links.length === 1 && !event.candidates;
    return isAlone && now - lastTimeOf(event) < RECENT_MS ? { port, event } : [];
  }).sort((a, b) => lastTimeOf(b.event) - lastTimeOf(a.event));
  if (downs.length === 0) return;
  findings.report({
    kind: LOGGED_LINK_DOWN,
    severity: "advice",
    title: `${
      counted(downs.length, "link that is up now has", "links that are up now have")
    } been down in the last week`,
    links: downs.map(({ port, event }) => ({ port, note: downText(event) })),
    evidence: ["The SM's log shows it, even if the counters have been cleared since."],
    action: "Nothing, if a node was restarted or a cable was moved. Otherwise, see how often it happens.",
    commands: ["ibtool events --since 7d"],
  });
}

export default check({
  name: "log",
  kinds: [ENGINE_FALLBACK, REFUSED_JOINS, LOGGED_LINK_DOWN],
  applies: ({ timeline }) => timeline !== undefined,
  run(evidence, findings): void {
    const { timeline, live, capture, links } = evidence;
    if (!timeline) return findings.cannotRun("no log of the SM was given");
    if (timeline.isEmpty) {
      return findings.cannotRun("the log is empty; give its folder, so that the rotated files are read too");
    }
    if (timeline.hasOnlySyslog) {
      return findings.cannotRun("OpenSM sends only its own state to syslog; give opensm.log");
    }
    if (timeline.isOfOtherFabric) return findings.cannotRun("the fabric has none of the ports in the log");
    for (const problem of timeline.problems) findings.missed(problem.replace(/\.$/, ""));
    if (timeline.hasEndedEarly) {
      findings.notLookedAt(
        "what the SM did after the last trap, which it logs at once only with force_log_flush",
      );
    }
    // The log may go on long after a snapshot was taken.
    const now = live ? Date.now() : Math.max(Date.parse(capture.takenAt ?? "") || 0, timeline.to);
    const named = dateFindings(evidence, timeline, findings);
    reportFallback(timeline, findings);
    reportJoins(evidence, timeline, now, findings);
    reportDowns(links.filter((link) => !named.has(link)), timeline, now, findings);
  },
});
