/** What `top` and `exporter` share. */
import { counted } from "../../base/text.ts";
import { FabricMonitor, type Observation } from "../../fabric/monitor/monitor.ts";
import type { WatchedPorts } from "../../fabric/monitor/watched.ts";
import { gapTexts, scanProblems } from "../../fabric/naming/gaps.ts";
import type { NameMap } from "../../fabric/naming/name_map.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import { flag, type OptionValues } from "../core/command.ts";
import { configOf, connectionOptions, prepareConnection } from "../core/connection.ts";
import type { Context } from "../core/context.ts";
import { secondsOption } from "../core/duration.ts";
import { scanOptions, serviceLevelOption } from "../core/scan.ts";

/** Short, since a node that never answers costs every sweep four of these. */
const TIMEOUT_MS = 250;
const RESCAN_SECONDS = 300;

export const monitorOptions = {
  switchesOnly: flag("--switches-only", "read only the counters of switches"),
  rescan: secondsOption("--rescan <seconds>", "scan the topology at least this often (default: 5m)"),
  ...serviceLevelOption,
  ...scanOptions,
  ...connectionOptions,
  timeoutMs: { ...connectionOptions.timeoutMs, help: `how long each try waits (default: ${TIMEOUT_MS})` },
};

export async function openMonitor(
  options: OptionValues<typeof monitorOptions>,
  context: Context,
  { watched, onlyErrors }: { watched?: WatchedPorts; onlyErrors?: boolean } = {},
): Promise<FabricMonitor> {
  const config = configOf(options, context);
  const connect = await prepareConnection(options, context, { config });
  const open = (): MadClient => {
    const { mad } = connect();
    mad.settings.timeoutMs = config.timeoutMs ?? TIMEOUT_MS;
    return mad;
  };
  return context.own(
    new FabricMonitor(open, {
      mlnxExtPortInfo: config.mlnxExtPortInfo,
      rescanSeconds: options.rescan ?? RESCAN_SECONDS,
      choose: (ports, topology) =>
        (watched?.choose(ports, topology) ?? ports).filter(({ node }) =>
          node.isSwitch || !options.switchesOnly
        ),
      onlyErrors,
      sl: options.sl,
    }),
  );
}

/** One message for each thing that a sweep missed. */
export function problemsOf({ capture, failure, gaps }: Observation, names: NameMap): string[] {
  if (!capture) return [`cannot scan the fabric: ${failure!.message}`];
  const missed = gaps.filter(({ kind }) => kind !== "not-captured");
  const uncaptured = gaps.length - missed.length;
  const problems = [...scanProblems(capture.topology, names), ...gapTexts(missed, names)];
  if (uncaptured) {
    problems.push(`the counters of ${counted(uncaptured, "port")} were not captured in the fabric file`);
  }
  return problems;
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
