import { InputError } from "../../base/errors.ts";
import { parseInteger } from "../../base/text.ts";
import { captureRoutes } from "../../fabric/library/traffic.ts";
import { trafficJson } from "../../fabric/traffic/json.ts";
import { PATTERNS } from "../../fabric/traffic/patterns.ts";
import { predict } from "../../fabric/traffic/prediction.ts";
import { trafficSettings } from "../../fabric/traffic/settings.ts";
import { command, flag, value } from "../core/command.ts";
import { connect, connectionOptions } from "../core/connection.ts";
import { UsageError } from "../core/failures.ts";
import { hostListOf, hostsOption, jobOption } from "../core/hosts_option.ts";
import { showProgress } from "../core/progress.ts";
import { reportGaps, reportUnrest, scanOptions, serviceLevelOption } from "../core/scan.ts";
import { loadNames } from "../core/settings_file.ts";
import { gainText, writeHostFile, writePrediction } from "./traffic_text.ts";

const settingsOf: typeof trafficSettings = (...given) => {
  try {
    return trafficSettings(...given);
  } catch (error) {
    throw error instanceof InputError ? new UsageError(error.message) : error;
  }
};

export default command({
  operands: Object.keys(PATTERNS).join("|"),
  options: {
    hosts: hostsOption("the hosts, in the order of their ranks (default: all compute hosts, by name)"),
    ...jobOption,
    crossRail: flag("--cross-rail", "include traffic between rails"),
    bestOrder: flag(
      "--best-order",
      "print a host file with an order that does better, in place of the report",
    ),
    routing: value<string>(
      "--routing <lft|spread>",
      "follow the LFTs even under adaptive routing, or spread over all shortest paths even without it",
    ),
    seed: value(
      "--seed <number>",
      "bisection: choose other random pairs",
      (text) => parseInteger(text, "the seed"),
    ),
    bothWays: flag("--both-ways", "bisection: both hosts of a pair send"),
    ...serviceLevelOption,
    ...scanOptions,
    ...connectionOptions,
    verbose: { ...connectionOptions.verbose, help: "list more of the limiting links, with all their flows" },
  },
  details:
    "It predicts from the forwarding tables, and sends no traffic. ring and tree are an all-reduce on each " +
    "rail, shift sends to the host 1, 2, 3... places on, alltoall sends to all at once, and bisection pairs the " +
    "hosts at random. The exit status is 1 if a flow would not arrive, or its route could not be read.",
  examples: [
    "ring --job",
    "shift --fabric sample",
    "alltoall --hosts 'gpu[001-128]' --cross-rail",
    "ring --hosts ./hosts --best-order >hosts.best",
  ],
  async run(options, [pattern, extra], context) {
    if (pattern === undefined) throw new UsageError(`give the pattern: ${Object.keys(PATTERNS).join(", ")}`);
    if (extra !== undefined) {
      throw new UsageError(`unexpected argument "${extra}"; --hosts takes the hosts, and --fabric a file`);
    }
    const names = loadNames(options, context);
    const settings = settingsOf(pattern, { ...options, hosts: hostListOf(options) }, names);
    const { mad, capture: saved, config } = await connect(options, context);
    const { capture, unrest } = await (async () => {
      using _progress = showProgress(mad, context);
      return await captureRoutes({ mad, capture: saved }, {
        sl: options.sl,
        mlnxExtPortInfo: config.mlnxExtPortInfo,
      });
    })();
    reportUnrest(unrest, names, context);
    reportGaps(capture.topology, names, context);
    const prediction = predict(capture, settings);
    const json = trafficJson(prediction);
    return {
      status: json.efficiency ? 0 : 1,
      json: () => json,
      text(out): void {
        if (!settings.bestOrder) return writePrediction(out, prediction, json, options.verbose > 0);
        // Whatever reads the host file must not take a report for one.
        if (!json.bestOrder) {
          writePrediction(context.err, prediction, json, false);
          return context.warn("no order is given while flows do not arrive");
        }
        writeHostFile(out, json);
        if (!out.isTerminal) context.warn(gainText(json));
        json.notes.forEach(context.warn);
      },
    };
  },
});
