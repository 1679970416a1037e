import { IbtoolError } from "../../../base/errors.ts";
import { readServiceLevels, surveyErrors } from "../../../fabric/classic/error_survey.ts";
import { counterLabel } from "../../../fabric/counters/reading.ts";
import { CounterReader } from "../../../fabric/counters/sweep.ts";
import {
  DEFAULT_THRESHOLDS_PATH,
  parseThresholds,
  THRESHOLD_COUNTERS,
  Thresholds,
} from "../../../fabric/counters/thresholds.ts";
import { readTopology } from "../../../fabric/library/files.ts";
import type { FabricNode } from "../../../fabric/topology/topology.ts";
import { PortCounters } from "../../../mad/attributes/counters.ts";
import { NodeType } from "../../../mad/attributes/node.ts";
import { LocalPortError } from "../../../mad/transport/local_ports.ts";
import { requireCaptured } from "../../core/captured.ts";
import { command, flag, type OptionValues, repeated, value } from "../../core/command.ts";
import { configOf, connect, type Connection, connectionOptions } from "../../core/connection.ts";
import type { Context } from "../../core/context.ts";
import { ClassicFailure, ExitError, failingWith } from "../../core/failures.ts";
import { nodesGiven, scanAround } from "../../core/partial_scan.ts";
import { reportGaps, scanOptions, serviceLevelOption } from "../../core/scan.ts";
import { loadNames, readSettings } from "../../core/settings_file.ts";
import { errorReport, warnOfFailures } from "./error_report.ts";

const OPTIONS = {
  suppress: repeated("-s, --suppress <counters>", "leave out these counters, named with commas between"),
  suppressCommon: flag(
    "-c, --suppress-common",
    "leave out PortRcvSwitchRelayErrors, which is mostly harmless",
  ),
  thresholdFile: value(
    "--threshold-file <file>",
    `the counts to tolerate (default: ${DEFAULT_THRESHOLDS_PATH})`,
  ),
  reportPort: flag("-r, --report-port", "add each port's link and what is at its other end"),
  data: flag("--data", "add the traffic counters of ports with errors"),
  details: flag("--details", "break receive errors and discards down by cause"),
  counters: flag("--counters", "show the traffic counters of every port, and no errors"),
  switches: flag("--switch", "look at switches; with --ca or --router, at those too"),
  adapters: flag("--ca", "look at channel adapters"),
  routers: flag("--router", "look at routers"),
  portGuid: value(
    "-G, --port-guid <guid>",
    "look only at the node that has this port GUID, or at the nodes of a name or host list",
  ),
  switchGuid: value("-S <guid>", "the same as -G"),
  route: value("-D, --Direct <route>", "look only at the node at this directed route"),
  skipSl: flag(
    "--skip-sl",
    "use SL 0 and do not ask the SM; some routings can then deadlock",
  ),
  sl: { ...serviceLevelOption.sl, help: "use this SL, and do not ask the SM" },
  clearErrors: flag("-k, --clear-errors", "then reset the error counters of every port looked at"),
  clearCounts: flag("-K, --clear-counts", "then reset the traffic counters of every port looked at"),
  loadCache: value("--load-cache <file>", "take the nodes from a saved fabric in place of a scan"),
  obsolete: flag("-R, --GNDN", "accepted, and does nothing"),
  ...scanOptions,
  ...connectionOptions,
  smLid: { ...connectionOptions.smLid, flags: "--sm_port <lid>" },
};
type Values = OptionValues<typeof OPTIONS>;

const SCAN_FAILED = 255;

export default command({
  options: OPTIONS,
  details: "It exits with 1 if any port is beyond a threshold.",
  examples: ["-r --data", "-s PortXmitWait,VL15Dropped", "-G gpu001 --details", "-k"],
  async run(options, _operands, context) {
    const { route, loadCache, clearErrors, clearCounts } = options;
    const connection = await connect(options, context, { writes: clearErrors || clearCounts }).catch(
      (error) => {
        if (!(error instanceof LocalPortError)) throw error;
        const { device = "(null)", port = 0 } = configOf(options, context);
        throw new ClassicFailure(`Failed to open port; ${device}:${port}\n`, error);
      },
    );
    if (route !== undefined && loadCache !== undefined) {
      throw new ExitError("Cannot specify cache and direct route path", SCAN_FAILED);
    }
    await failingWith(
      ({ message }) => new ExitError(message, SCAN_FAILED),
      () => requireCaptured(connection, "counters"),
    );
    const names = loadNames(options, context);
    const suppressed = suppressedLabels(options, context);
    const thresholds =
      readSettings(options.thresholdFile, DEFAULT_THRESHOLDS_PATH, parseThresholds, context) ??
        (options.thresholdFile === undefined ? new Thresholds() : undefined);
    const guid = options[context.lastOf("portGuid", "switchGuid") ?? "portGuid"];
    // Where the classic tool gives up with no output and a status of 0, so does the text form of this one.
    const givingUp = (cause: IbtoolError, hint = ""): Error =>
      new ExitError(cause.message + hint, options.strict || context.json ? 1 : 0);
    const topology = await failingWith(
      (cause) => route === undefined ? new ExitError(cause.message, SCAN_FAILED) : givingUp(cause),
      () =>
        loadCache === undefined
          ? scanAround(
            { route, guid },
            connection,
            context,
            {},
          )
          : readTopology(loadCache),
    );
    reportGaps(topology, names, context);
    let given = route === undefined ? undefined : [topology.origin];
    if (guid !== undefined) given = nodesGiven(guid, topology, names, context, "Failed to find node");
    const nodes = ofChosenTypes(given ?? topology.nodes, options);
    const [onlyPort, otherPort] = given?.flatMap((node) => node.endPorts) ?? [];
    const target = otherPort ? undefined : onlyPort?.guid;
    const withErrors = options.data ? "with-errors" : "none";
    const { sl } = options;
    const serviceLevels = options.skipSl || sl !== undefined || given?.length === 0
      ? new Map()
      : await failingWith(
        (cause) => givingUp(cause, "; no counters were read, and --skip-sl does without the subnet manager"),
        () => askServiceLevels(connection, target, guid !== undefined, context),
      );
    const reader = new CounterReader(connection.mad, { sl, serviceLevels });
    const findings = await surveyErrors(reader, nodes, {
      watched: THRESHOLD_COUNTERS.filter((name) => !suppressed.includes(counterLabel(name))),
      thresholds: thresholds ?? new Thresholds(),
      traffic: options.counters ? "only" : withErrors,
      details: options.details,
      clearErrors,
      clearTraffic: clearCounts,
    });
    warnOfFailures(findings, names, context);
    return errorReport({ topology, findings, thresholds, suppressed }, names, options);
  },
});

/** The labels that -s and -c name, in the order given. */
function suppressedLabels({ suppress }: Values, context: Context): string[] {
  const lists = [...suppress];
  const known = Object.values(PortCounters.fields).map(({ label }) => label);
  const typed = context.given.flatMap((key) => {
    if (key === "suppress") return lists.shift()!.split(",");
    return key === "suppressCommon" ? counterLabel("rcvSwitchRelayErrors") : [];
  });
  return typed.map((label) => label.trim()).filter((label) => {
    if (label && !known.includes(label)) context.warn(`there is no counter "${label}" to suppress`);
    return known.includes(label) && label !== counterLabel("qp1Dropped");
  });
}

function ofChosenTypes(nodes: readonly FabricNode[], options: Values): FabricNode[] {
  const wanted: Record<number, boolean> = {
    [NodeType.Switch]: options.switches,
    [NodeType.Adapter]: options.adapters,
    [NodeType.Router]: options.routers,
  };
  const isAny = !Object.values(wanted).includes(true);
  return nodes.filter(({ type }) => isAny || wanted[type]);
}

/** `isOptional` goes on with level 0 if the subnet manager fails, as the classic -G does. */
async function askServiceLevels(
  { mad, sa, capture }: Connection,
  portGuid: bigint | undefined,
  isOptional: boolean,
  context: Context,
): Promise<Map<number, number>> {
  try {
    return capture ? new Map() : await readServiceLevels(mad, sa.route, portGuid, context.warn);
  } catch (error) {
    if (!isOptional || !(error instanceof IbtoolError)) throw error;
    context.warn(`${error.message}; using SL 0`);
    return new Map();
  }
}
