/** Ports that wait long for credits. Every busy port waits a little, so waiting is judged against traffic. */
import { findingKind } from "../../../diagnosis/kind.ts";
import type { CounterReading } from "../../counters/reading.ts";
import { countersOf, portCounters } from "../../sources/port_counters.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import type { Measurement } from "../finding.ts";
import { countedLinks, givenLimit, hasCounters, readingsOf, sinceBaseline } from "./readings.ts";
import { reportUnmeasured, SATURATED_COUNTER } from "./unmeasured.ts";

const CONGESTION = findingKind("congestion");

const MIN_TICKS = 100_000n;
const MIN_TICKS_A_SECOND = 1000;
/** Waiting matters from one tick for so many words sent. */
const WORDS_PER_TICK = 10n;

interface Wait {
  readonly port: FabricPort;
  readonly ticks: bigint;
  /** It goes on now, or passes a threshold that the operator set. */
  readonly isFault: boolean;
  readonly note: string;
  readonly measurement: Measurement;
}

/** The least ticks waited, and the words sent, since an earlier reading or else since the counters were reset. */
function usage(now: CounterReading, then: CounterReading | undefined): { ticks: bigint; words: bigint } {
  if (!then) return { ticks: now.value("xmitWait")!, words: now.value("xmitData") ?? 0n };
  return { ticks: now.gain(then, "xmitWait"), words: now.since(then, "xmitData") ?? 0n };
}

function waitAt(evidence: Evidence, port: FabricPort): Wait | undefined {
  const { now, start, base } = readingsOf(evidence, port);
  const isMeasuredSince = (then?: CounterReading): boolean =>
    Boolean(then && now!.since(then, "xmitWait") !== undefined);
  const saturated = now!.isSaturated("xmitWait") ? " (saturated)" : "";
  const given = givenLimit(evidence, "xmitWait");
  if (start) {
    const { seconds } = evidence.live!.interval!;
    const { ticks, words } = usage(now!, start);
    const limit = BigInt(Math.ceil(MIN_TICKS_A_SECOND * seconds));
    const measurement = { name: "xmitWait", value: ticks, limit, seconds, where: port };
    const note = `PortXmitWait +${ticks} in ${seconds} s`;
    if (ticks > limit && ticks * WORDS_PER_TICK > words) {
      return { port, ticks, isFault: true, note, measurement };
    }
  }
  // Waiting that has stopped is no news, unless the operator set a threshold for the count.
  if (evidence.risingOnly || (isMeasuredSince(start) && given === undefined)) return undefined;
  const isGain = isMeasuredSince(base);
  const { ticks, words } = usage(now!, isGain ? base : undefined);
  const limit = given ?? MIN_TICKS;
  if (ticks <= limit || (given === undefined && ticks * WORDS_PER_TICK <= words)) return undefined;
  const count = isGain ? `+${ticks} ${sinceBaseline(evidence)}` : ticks;
  return {
    port,
    ticks,
    isFault: given !== undefined,
    note: `PortXmitWait ${count}${saturated || (given === undefined ? "" : ` (threshold ${given})`)}`,
    measurement: {
      name: "xmitWait",
      value: ticks,
      limit,
      since: isGain ? evidence.baseline!.takenAt : undefined,
      where: port,
    },
  };
}

export default check({
  name: "congestion",
  kinds: [CONGESTION, SATURATED_COUNTER],
  needsInterval: true,
  needs: [portCounters],
  run(evidence, findings): void {
    if (!hasCounters(evidence, findings)) return;
    const readings = countersOf(evidence.capture);
    const ports = countedLinks(evidence).filter(({ isLinkUp }) => isLinkUp).flatMap((link) => link.ends);
    const waits = ports.filter((port) => readings.get(port)?.count("xmitWait")).flatMap((port) =>
      waitAt(evidence, port) ?? []
    );
    reportUnmeasured(evidence, findings, ["xmitWait"]);
    if (waits.length === 0) return;
    waits.sort((a, b) => Number(b.isFault) - Number(a.isFault) || Number(b.ticks - a.ticks));
    const isFault = waits.some((wait) => wait.isFault);
    const where = waits.length > 1 ? `${waits.length} ports` : evidence.names.port(waits[0].port);
    const lines = [
      "These ports had data to send, and waited for the far end to make room. The worst comes first.",
    ];
    if (!evidence.live?.interval) {
      lines.push("The congestion may be over; --interval tells whether it still goes on.");
    }
    findings.report({
      kind: CONGESTION,
      severity: isFault ? "warning" : "advice",
      title: `There ${isFault ? "is" : "has been"} congestion at ${where}`,
      links: waits,
      evidence: lines,
      measurements: waits.map(({ measurement }) => measurement),
      action:
        "Congestion spreads backwards: look beyond these ports for a slow link or a host that is overrun.",
    });
  },
});
