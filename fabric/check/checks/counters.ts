/** Flapping, errors and congestion. The two ends of a cable, and all their counters, make one finding. */
import { counted } from "../../../base/text.ts";
import { counterLabel, ERROR_COUNTERS } from "../../counters/sweep.ts";
import { isAggregationNode } from "../../topology/hosts.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { Place } from "../finding.ts";
import { bySuspect, fewOrAll, some } from "../grouping.ts";
import { cables, endsOf, type Inquiry, isActive } from "../inquiry.ts";
import { lidOwners } from "./lids.ts";

type ErrorCounter = typeof ERROR_COUNTERS[number];

/** The thresholds that apply where the thresholds file gives none, and what a counter points to. */
const COUNTER_KINDS: Record<ErrorCounter, readonly [limit: number, "cable" | "drops" | "noise"]> = {
  symbolErrors: [10, "cable"],
  linkErrorRecoveries: [10, "cable"],
  linkDowned: [10, "cable"],
  rcvErrors: [10, "cable"],
  localLinkIntegrityErrors: [10, "cable"],
  excessiveBufferOverruns: [10, "cable"],
  rcvRemotePhysicalErrors: [100, "drops"],
  xmitDiscards: [100, "drops"],
  xmitConstraintErrors: [100, "drops"],
  rcvConstraintErrors: [100, "drops"],
  rcvSwitchRelayErrors: [100, "noise"],
  vl15Dropped: [100, "noise"],
  qp1Dropped: [100, "noise"],
};

const DROP_ACTIONS: Partial<Record<ErrorCounter, string>> = {
  rcvRemotePhysicalErrors:
    "These packets were damaged on an earlier link: look for the cable that has errors of its own.",
  xmitDiscards:
    "Look for a link that was down, a host that stopped receiving, or congestion beyond the port.",
  xmitConstraintErrors:
    "Packets were sent in a partition that the port is not in: check the partition setup.",
  rcvConstraintErrors: "Packets came in a partition that the port is not in: check the partition setup.",
  rcvSwitchRelayErrors:
    "Multicast raises this counter on sound fabrics. If traffic is lost, look at the routes.",
  vl15Dropped:
    "Management packets came faster than the port could take them: look for a tool that floods it.",
  qp1Dropped: "Management packets came faster than the port could take them: look for a tool that floods it.",
};

interface Symptom {
  readonly end: FabricPort;
  readonly counter: ErrorCounter;
  /** Of the count, and not its rise, nobody has said that it is too much. */
  readonly isTolerable: boolean;
  readonly text: string;
}

interface Cable extends Place {
  readonly symptoms: readonly Symptom[];
}

function givenLimit({ evidence }: Inquiry, counter: string): bigint | undefined {
  return evidence.thresholds?.settings.findLast(([name]) => name === counter)?.[1];
}

function symptomsAt(inquiry: Inquiry, end: FabricPort): Symptom[] {
  const { counters, later } = inquiry.evidence;
  const first = counters.get(end);
  const second = later?.counters.get(end);
  const reading = second ?? first;
  const symptoms: Symptom[] = [];
  for (const counter of ERROR_COUNTERS) {
    if (!reading?.count(counter)) continue;
    const [usual, kind] = COUNTER_KINDS[counter];
    const given = givenLimit(inquiry, counter);
    const limit = given ?? BigInt(usual);
    const value = reading.value(counter)!;
    const isSaturated = reading.isSaturated(counter);
    const rise = first && second &&
      (isSaturated ? value - (first.value(counter) ?? value) : second.since(first, counter));
    // What a port counted before its cable was pulled is history.
    if (!rise && (!end.isLinkUp || (value <= limit && !isSaturated))) continue;
    const remarks = [
      isSaturated ? "saturated" : value > limit && `threshold ${limit}`,
      rise && `rising: +${rise} in ${later!.seconds} s`,
    ];
    const text = `${counterLabel(counter)} ${value} (${remarks.filter(Boolean).join(", ")})`;
    const isTolerable = kind === "noise" && !isSaturated && (given === undefined || value <= given);
    symptoms.push({ end, counter, isTolerable, text });
  }
  return symptoms;
}

/** Counters come by LID, so those of a port that shares its LID may be another's. */
function countedCables(inquiry: Inquiry): FabricPort[] {
  const owners = lidOwners(inquiry.topology);
  return inquiry.shared(cables).filter((port) =>
    endsOf(port).every(({ lid }) => (owners.get(lid)?.length ?? 0) < 2)
  );
}

function ailingCables(inquiry: Inquiry): Cable[] {
  return inquiry.shared(countedCables)
    .map((port) => ({ port, symptoms: endsOf(port).flatMap((end) => symptomsAt(inquiry, end)) }))
    .filter(({ symptoms }) => symptoms.length);
}

/** `"leaf-1" port 3: SymbolErrorCounter 12 (threshold 10)`, for each end. */
function symptomLines(inquiry: Inquiry, symptoms: readonly Symptom[]): string[] {
  return [...Map.groupBy(symptoms, ({ end }) => end)]
    .map(([end, own]) => `${inquiry.end(end)}: ${own.map(({ text }) => text).join(", ")}`);
}

function unreadPorts(inquiry: Inquiry): FabricPort[] {
  const { counters, later } = inquiry.evidence;
  return inquiry.shared(countedCables).flatMap(endsOf).filter((end) =>
    !(later?.counters ?? counters).has(end) && end.peer && isActive(end) && !isAggregationNode(end.node)
  );
}

/** Says which ports could not be read, and whether any could. */
function hasCounters(inquiry: Inquiry): boolean {
  if (inquiry.evidence.counters.size === 0) {
    inquiry.cannotRun("no counters could be read, which takes an active local port, LIDs and routes");
    return false;
  }
  const unread = inquiry.shared(unreadPorts);
  const nodes = [...new Set(unread.map(({ node }) => node))].map((node) => inquiry.name(node));
  if (unread.length) {
    inquiry.missed(`no counters came for ${counted(unread.length, "port")} of ${some(nodes)}`);
  }
  return true;
}

/** The cables that no earlier finding is about. The others' counters become evidence in those findings. */
function unexplained(inquiry: Inquiry, suspects: readonly Cable[]): Cable[] {
  return suspects.filter(({ port, symptoms }) => {
    const cause = inquiry.causeAt(port);
    for (const line of cause ? symptomLines(inquiry, symptoms) : []) {
      const isTold = cause!.check === "flapping" || cause!.evidence.includes(line);
      if (!isTold && cause!.evidence.length < 12) cause!.evidence.push(line);
    }
    return !cause;
  });
}

function reportCables(
  inquiry: Inquiry,
  suspects: readonly Cable[],
  { kind, one, many, action }: { kind: string; one: string; many: string; action: string },
): void {
  for (const { node, items } of bySuspect(unexplained(inquiry, suspects))) {
    const lines = items.map(({ symptoms }) => symptomLines(inquiry, symptoms));
    inquiry.report({
      kind,
      severity: "warning",
      title: node
        ? `${items.length} links of switch ${inquiry.name(node)} ${many}`
        : `The link ${inquiry.between(items[0].port)} ${one}`,
      links: items.map(({ port }, index) => ({ port, note: node && lines[index].join("; ") })),
      evidence: node ? ["Most of its links are affected, so the cause is the switch."] : lines[0],
      action: node ? "Look at the switch's power, temperature and log." : action,
    }, items.map(({ port }) => port));
  }
}

export function checkFlapping(inquiry: Inquiry): void {
  if (!hasCounters(inquiry)) return;
  const flapping = inquiry.shared(ailingCables)
    .filter(({ symptoms }) => symptoms.some(({ counter }) => counter === "linkDowned"));
  reportCables(inquiry, flapping, {
    kind: "flapping-link",
    one: "is flapping",
    many: "are flapping",
    action: "Unless a node at either end was restarted that often, reseat the cable, and then replace it.",
  });
}

export function checkErrors(inquiry: Inquiry): void {
  if (!hasCounters(inquiry)) return;
  const ailing = inquiry.shared(ailingCables).map(({ port, symptoms }) => ({
    port,
    symptoms: symptoms.filter(({ counter }) => counter !== "linkDowned"),
  })).filter(({ symptoms }) => symptoms.length);
  const isBadCable = ({ symptoms }: Cable): boolean =>
    symptoms.some(({ counter }) => COUNTER_KINDS[counter][1] === "cable");
  reportCables(inquiry, ailing.filter(isBadCable), {
    kind: "link-errors",
    one: "has errors",
    many: "have errors",
    action:
      "Clean and reseat the cable, and clear the counters with perfquery -R. If they rise again, replace it.",
  });
  // Drops spread from their cause to many ports, so it is the counter that makes a finding.
  const drops = unexplained(inquiry, ailing.filter((cable) => !isBadCable(cable))).flatMap(({ symptoms }) =>
    symptoms
  );
  for (const [counter, alike] of Map.groupBy(drops, ({ counter }) => counter)) {
    for (const group of fewOrAll(alike, 1)) {
      const where = group.length > 1 ? `${group.length} ports` : inquiry.end(group[0].end);
      inquiry.report({
        kind: "dropped-packets",
        severity: group.every(({ isTolerable }) => isTolerable) ? "advice" : "warning",
        title: `Packets were dropped at ${where}`,
        links: group.map(({ end, text }) => ({ port: end, note: text })),
        evidence: [`${counterLabel(counter)} counts them; the cable itself shows no errors.`],
        action: DROP_ACTIONS[counter]!,
      });
    }
  }
}

/** Every busy port waits a little. Waiting matters when it is long, and a fair part of the time spent sending. */
const WAIT_TICKS = 100_000n;
const WAIT_TICKS_A_SECOND = 1000;
const WORDS_PER_TICK = 10n;

export function checkCongestion(inquiry: Inquiry): void {
  if (!hasCounters(inquiry)) return;
  const { counters, later } = inquiry.evidence;
  const given = givenLimit(inquiry, "xmitWait");
  const waits: (Place & { ticks: bigint; isFault: boolean })[] = [];
  for (const port of inquiry.shared(countedCables).filter(({ isLinkUp }) => isLinkUp).flatMap(endsOf)) {
    const first = counters.get(port);
    const second = later?.counters.get(port);
    const last = second ?? first;
    if (!first || !last?.count("xmitWait")) continue;
    const total = last.value("xmitWait")!;
    const rise = second?.since(first, "xmitWait");
    const words = rise === undefined ? last.value("xmitData") : second!.since(first, "xmitData");
    const ticks = rise ?? total;
    const floor = rise === undefined ? WAIT_TICKS : WAIT_TICKS_A_SECOND * later!.seconds;
    const isHeavy = ticks > floor && ticks * WORDS_PER_TICK > (words ?? 0n);
    const isOver = given !== undefined && total > given;
    if (!isOver && !(isHeavy && (given === undefined || rise !== undefined))) continue;
    const count = rise === undefined ? `${total}` : `+${rise} in ${later!.seconds} s`;
    const remark = last.isSaturated("xmitWait")
      ? " (saturated)"
      : isOver
      ? ` (${total} in all, threshold ${given})`
      : "";
    waits.push({
      port,
      ticks,
      isFault: isOver || rise !== undefined,
      note: `PortXmitWait ${count}${remark}`,
    });
  }
  if (waits.length === 0) return;
  waits.sort((a, b) => Number(b.ticks - a.ticks));
  const isFault = waits.some(({ isFault }) => isFault);
  inquiry.report({
    kind: "congestion",
    severity: isFault ? "warning" : "advice",
    title: `There ${isFault ? "is" : "has been"} congestion at ${
      waits.length > 1 ? `${waits.length} ports` : inquiry.end(waits[0].port)
    }`,
    links: waits,
    evidence: [
      "These ports had data to send, and waited for the far end to make room. The worst comes first.",
      ...later ? [] : ["The counts are since the last reset; --interval tells whether it still goes on."],
    ],
    action:
      "Congestion spreads backwards: look beyond these ports for a slow link or a host that is overrun.",
  });
}
