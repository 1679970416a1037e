/** What `top` and `exporter` share. */
import { counted } from "../../base/text.ts";
import { FabricMonitor, type MonitorOptions, type Observation } from "../../fabric/monitor/monitor.ts";
import { scanProblems } from "../../fabric/topology/describe.ts";
import type { NameMap } from "../../fabric/topology/name_map.ts";
import { Topology } from "../../fabric/topology/topology.ts";
import { flag, type OptionValues } from "../core/command.ts";
import { connect, connectionOptions } from "../core/connection.ts";
import type { Context } from "../core/context.ts";
import { secondsOption } from "../core/duration.ts";
import { scanOptions } from "../core/scan.ts";

/** Short, since a node that never answers costs every sweep four of these. */
const TIMEOUT_MS = 250;
const RESCAN_SECONDS = 300;
/** Timers hold no more than 24 days. */

export const monitorOptions = {
  switchesOnly: flag("--switches-only", "read only the counters of switches"),
  rescan: secondsOption("--rescan <seconds>", "scan the topology at least this often (default: 5m)"),
  ...scanOptions,
  ...connectionOptions,
  timeoutMs: { ...connectionOptions.timeoutMs, help: `how long each try waits (default: ${TIMEOUT_MS})` },
};

export async function openMonitor(
  options: OptionValues<typeof monitorOptions>,
  context: Context,
  { checksLinks, includes }: Pick<MonitorOptions, "checksLinks" | "includes">,
): Promise<FabricMonitor> {
  const { mad, config } = await connect(options, context);
  mad.settings.timeoutMs = config.timeoutMs ?? TIMEOUT_MS;
  return new FabricMonitor(mad, {
    mlnxExtPortInfo: config.mlnxExtPortInfo,
    rescanSeconds: options.rescan ?? RESCAN_SECONDS,
    checksLinks,
    includes: (port) => (port.node.isSwitch || !options.switchesOnly) && includes(port),
  });
}

/** One message for each thing that a sweep missed. */
export function problemsOf({ topology, failure, gaps }: Observation, names: NameMap): string[] {
  if (!topology) return [`cannot scan the fabric: ${failure!.message}`];
  const uncaptured = gaps.filter(({ kind }) => kind === "not-captured").length;
  const missed = new Topology([], topology.origin, topology.originPort);
  missed.gaps = gaps.filter(({ kind }) => kind !== "not-captured");
  return [
    ...scanProblems(topology, names),
    ...scanProblems(missed, names),
    ...uncaptured
      ? [`the counters of ${counted(uncaptured, "port")} were not captured in the fabric file`]
      : [],
  ];
}

/** A fabric with no subnet manager has a problem at every node, which must not fill the log. */
const MAX_WARNINGS = 20;

/** Returns a function that warns of each problem when it begins, and not again while it lasts. */
export function problemLog(context: Context): (problems: readonly string[]) => void {
  let known = new Set<string>();
  return (problems) => {
    const fresh = problems.filter((problem) => !known.has(problem));
    known = new Set(problems);
    for (const problem of fresh.slice(0, MAX_WARNINGS)) context.incomplete(problem);
    if (fresh.length > MAX_WARNINGS) {
      context.warn(`and ${counted(fresh.length - MAX_WARNINGS, "more problem")}`);
    }
  };
}
