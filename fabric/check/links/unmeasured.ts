/** A saturated counter does not rise during `--interval`, whatever happens at its port. */
import { distinct } from "../../../base/collections.ts";
import { shortList } from "../../../base/lists.ts";
import { counted } from "../../../base/text.ts";
import { findingKind, type Kind } from "../../../diagnosis/kind.ts";
import { counterLabel, type CounterName, counterText } from "../../counters/reading.ts";
import { countersOf } from "../../sources/port_counters.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { Evidence } from "../evidence.ts";
import type { Findings } from "../findings.ts";
import { clearCountersCommands, commandLine } from "../remedies.ts";
import { countedLinks, readingsOf } from "./readings.ts";

export const SATURATED_COUNTER: Kind = findingKind("saturated-counter");

/** For more ports than this, one command for the whole fabric is of more use than one for each. */
const PORTS_CLEARED_SINGLY = 4;

function stoppedAt(evidence: Evidence, port: FabricPort, counters: readonly CounterName[]): CounterName[] {
  const { now, start } = readingsOf(evidence, port);
  if (!now || !start) return [];
  return counters.filter((name) =>
    now.isSaturated(name) && now.since(start, name) === undefined && now.gain(start, name) === 0n
  );
}

/** Says at which ports the interval could show nothing of these counters, and how to clear them. */
export function reportUnmeasured(
  evidence: Evidence,
  findings: Findings,
  counters: readonly CounterName[],
): void {
  if (!evidence.live?.interval) return;
  const { names } = evidence;
  const readings = countersOf(evidence.capture);
  const stopped = countedLinks(evidence).filter(({ isLinkUp }) => isLinkUp).flatMap(({ ends }) => ends)
    .map((port) => ({ port, own: stoppedAt(evidence, port, counters) }))
    .filter(({ own }) => own.length);
  if (stopped.length === 0) return;
  const labels = shortList(distinct(stopped.flatMap(({ own }) => own)).map(counterLabel));
  const where = stopped.length > 1 ? counted(stopped.length, "port") : names.port(stopped[0].port);
  const isFew = stopped.length <= PORTS_CLEARED_SINGLY;
  findings.missed(`a saturated counter could not be measured at ${where}`);
  findings.report({
    kind: SATURATED_COUNTER,
    severity: "advice",
    title: `${labels} could not be measured at ${where}`,
    links: stopped.map(({ port, own }) => ({
      port,
      note: own.map((name) => counterText(readings.get(port)!, name)).join(", "),
    })),
    evidence: ["A saturated counter has stopped, so it cannot rise during the interval."],
    action: isFew
      ? "Clear the counters, and check again."
      : "Clear the counters, and check again. This command shows, and then clears, the errors of every port.",
    commands: isFew
      ? stopped.flatMap(({ port, own }) => clearCountersCommands(evidence, port, readings.get(port)!, own))
      : [commandLine(evidence, "ibqueryerrors", "-k")],
  });
}
