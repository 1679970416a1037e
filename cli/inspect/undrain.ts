import { shortList } from "../../base/lists.ts";
import { printable } from "../../base/text.ts";
import { enablePorts, type Enabling, isInterrupted, TRAINING_SECONDS } from "../../fabric/drain/enable.ts";
import { type WantedPort, wantedPorts } from "../../fabric/drain/wanted.ts";
import {
  awaitLinks,
  type Recheck,
  recheck,
  undrainJson,
  WATCH_SECONDS,
  workbenchOf,
} from "../../fabric/library/drain.ts";
import { readTopology } from "../../fabric/library/files.ts";
import { endJson, statesText } from "../../fabric/naming/describe.ts";
import type { NameMap } from "../../fabric/naming/name_map.ts";
import type { FabricPort, Topology } from "../../fabric/topology/topology.ts";
import { command, flag, type Report, value } from "../core/command.ts";
import { connect, connectionOptions } from "../core/connection.ts";
import type { Context } from "../core/context.ts";
import { secondsOption } from "../core/duration.ts";
import { UsageError } from "../core/failures.ts";
import { writeFindings } from "../core/finding_text.ts";
import { reportGaps, scan, scanOptions, serviceLevelOption } from "../core/scan.ts";
import { loadNames } from "../core/settings_file.ts";
import { interruption } from "../core/signals.ts";
import { INTERRUPTED_STATUS, portsText, rateText } from "./inspection.ts";

function preview(wanted: readonly WantedPort[], topology: Topology, names: NameMap): Report {
  const visible = wanted.flatMap(({ findIn }) => findIn(topology) ?? []);
  const disabled = visible.filter(({ isDisabled }) => isDisabled);
  const hidden = wanted.length - visible.length;
  const later = hidden ? `, and then those of ${hidden} more beyond that are disabled` : "";
  return {
    text: (out) =>
      out.line(
        printable(
          `Nothing was changed. With --write, ${portsText(disabled, names)} would be enabled${later}.`,
        ),
      ),
    json: () => ({ ports: disabled.map((port) => endJson(port, names)), enabled: false }),
  };
}

function reportEnabling({ enabled, left, failure }: Enabling, names: NameMap, context: Context): void {
  if (enabled.length) context.warn(`enabled ${portsText(enabled, names)}`);
  if (left.length === 0) return;
  const which = shortList(left.map(({ name }) => name), Infinity);
  context.warn(`did not enable ${which}: ${failure ?? "it was not reached"}`);
}

function interrupted(enabling: Enabling, ports: readonly FabricPort[], names: NameMap): Report {
  const unchecked = { ports, findings: [], areCounted: false, isHealthy: false };
  return {
    status: INTERRUPTED_STATUS,
    text(): void {},
    json: () => ({ ...undrainJson(enabling, unchecked, names), interrupted: true }),
  };
}

function portLine(
  port: FabricPort,
  { isHealthy, areCounted }: Recheck,
  seconds: number,
  names: NameMap,
): string {
  if (!port.isActive) return `${names.link(port)} is ${statesText(port)} after ${seconds} s.`;
  return `${names.link(port)} is active at ${rateText(port)}${
    isHealthy && areCounted ? ", and no errors rise" : ""
  }.`;
}

export default command({
  operands: "<port or switch>...",
  options: {
    write: flag("--write", "enable the ports; without it, only show which those would be"),
    baseline: value<string>(
      "--baseline <file>",
      "a snapshot or topology file from before the drain, so that the targets can be named as they were to drain",
    ),
    wait: secondsOption(
      "--wait <seconds>",
      `how long a link may take to become active (default: ${TRAINING_SECONDS})`,
    ),
    interval: secondsOption(
      "--interval <seconds>",
      `how long to watch for errors afterwards (default: ${WATCH_SECONDS})`,
      0.001,
    ),
    ...serviceLevelOption,
    ...scanOptions,
    ...connectionOptions,
  },
  details:
    "It enables the ports that `drain` disabled, waits for the links, and checks their rates and whether errors " +
    "rise. A switch stands for its disabled ports. The exit status is 1 if a link does not become active, or has " +
    "a fault; the port then stays enabled.",
  examples: ["leaf-2/14 --write", "spine-2 --baseline before.snapshot --write"],
  async run(options, operands, context) {
    if (operands.length === 0) throw new UsageError("give the disabled port, such as leaf-1/17");
    const names = loadNames(options, context);
    const baseline = options.baseline === undefined ? undefined : await readTopology(options.baseline);
    const connection = await connect(options, context, { writes: options.write });
    const { capture, config: { mlnxExtPortInfo } } = connection;
    const { topology } = await scan(connection, context);
    reportGaps(topology, names, context);
    const wanted = wantedPorts(operands, topology, names, baseline);
    if (!options.write) return preview(wanted, topology, names);
    if (capture) context.warn("the change applies to a model of the file, and is not saved");
    const bench = workbenchOf(connection, names, { waitSeconds: options.wait, mlnxExtPortInfo });
    let enabling: Enabling;
    let waited: FabricPort[];
    {
      using stop = interruption();
      const stoppable = { ...bench, signal: stop.signal };
      enabling = await enablePorts(stoppable, topology, wanted);
      reportEnabling(
        stop.signal.aborted ? { ...enabling, failure: "interrupted" } : enabling,
        names,
        context,
      );
      if (enabling.enabled.length && !stop.signal.aborted) {
        context.warn(`waiting up to ${bench.waitSeconds} s for the links`);
      }
      waited = await awaitLinks(stoppable, enabling);
      if (await isInterrupted(stoppable)) return interrupted(enabling, waited, names);
    }
    const settings = { intervalSeconds: options.interval, sl: options.sl, mlnxExtPortInfo };
    const checked = await recheck(connection, bench, enabling, waited, settings);
    if (checked.isHealthy && !checked.areCounted) {
      context.incomplete("the counters could not be read, so errors were not looked for");
    }
    return {
      status: checked.isHealthy ? 0 : 1,
      text(out): void {
        writeFindings(out, checked.findings, names, options.verbose > 0);
        for (const port of checked.ports) {
          out.line(printable(portLine(port, checked, bench.waitSeconds, names)));
        }
      },
      json: () => undrainJson(enabling, checked, names),
    };
  },
});
