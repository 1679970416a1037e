/** From the command line to a diagnosis, for every command that shows one. */
import { InputError } from "../../base/errors.ts";
import { diagnose, diagnoseLive, type Diagnosis } from "../../fabric/check/diagnose.ts";
import { CHECK_NAMES, type CheckName } from "../../fabric/check/finding.ts";
import { DEFAULT_THRESHOLDS_PATH, parseThresholds } from "../../fabric/counters/thresholds.ts";
import type { NameMap } from "../../fabric/topology/name_map.ts";
import { type OptionValues, repeated, value } from "../core/command.ts";
import { connect, connectionOptions } from "../core/connection.ts";
import type { Context } from "../core/context.ts";
import { secondsOption } from "../core/duration.ts";
import { ExitError, failingWith, UsageError } from "../core/failures.ts";
import { loadTopology } from "../core/saved_fabric.ts";
import { scan, scanOptions } from "../core/scan.ts";
import { loadNames, readSettings } from "../core/settings_file.ts";
import { showProgress } from "./progress.ts";

const COULD_NOT_SCAN = 3;

function parseChecks(text: string): CheckName[] {
  return text.toLowerCase().split(/[\s,]+/).filter((name, index) => name || index === 0).map((name) => {
    if (CHECK_NAMES.includes(name as CheckName)) return name as CheckName;
    throw new InputError(`there is no check "${name}"; there are ${CHECK_NAMES.join(", ")}`);
  });
}

export const examineOptions = {
  baseline: value(
    "--baseline <file>",
    "also report links lost, moved or slowed since this snapshot, cache or topology file",
  ),
  only: repeated(
    "--only <checks>",
    `run only these, separated by commas: ${CHECK_NAMES.join(", ")}`,
    parseChecks,
  ),
  skip: repeated("--skip <checks>", "leave out these checks", parseChecks),
  interval: secondsOption(
    "--interval <seconds>",
    "read the counters again after this long, and report those that rise",
    0.001,
  ),
  thresholdFile: value(
    "--threshold-file <file>",
    `limits for the error counters (default: ${DEFAULT_THRESHOLDS_PATH})`,
  ),
  ...scanOptions,
  strict: { ...scanOptions.strict, help: "exit with 1 also if a check could not see the whole fabric" },
  ...connectionOptions,
};

export interface Examination extends Diagnosis {
  readonly names: NameMap;
}

/** Checks the live fabric, or what `--fabric` names. If that cannot be done, the run ends with status 3. */
export function examine(
  options: OptionValues<typeof examineOptions>,
  context: Context,
): Promise<Examination> {
  const only = options.only.flat();
  const skip = options.skip.flat();
  const checks = CHECK_NAMES.filter((name) =>
    (only.length === 0 || only.includes(name)) && !skip.includes(name)
  );
  if (checks.length === 0) throw new UsageError("--only and --skip leave no check to run");
  if (only.includes("baseline") && options.baseline === undefined) {
    throw new UsageError("the baseline check needs --baseline");
  }
  return failingWith((cause) => new ExitError(cause.message, COULD_NOT_SCAN), async () => {
    const names = loadNames(options, context);
    const thresholds = readSettings(options.thresholdFile, DEFAULT_THRESHOLDS_PATH, parseThresholds, context);
    const baseline = options.baseline === undefined ? undefined : await loadTopology(options.baseline);
    const settings = {
      names,
      thresholds,
      baseline,
      checks: checks.filter((name) => baseline || name !== "baseline"),
    };
    const connection = await connect(options, context);
    const { mad, capture } = connection;
    if (capture) {
      if (options.interval) context.incomplete("--interval is ignored: the counters in a file do not change");
      return { names, ...diagnose(capture, settings) };
    }
    const { topology } = await scan(connection, context);
    using _progress = showProgress(mad, context);
    return { names, ...await diagnoseLive(mad, topology, { ...settings, seconds: options.interval }) };
  });
}

/** The checks that missed part of the fabric. A file may lack counters, but a live fabric has them. */
export function unseenChecks({ unchecked }: Examination, isLive: boolean): CheckName[] {
  const unseen = unchecked.filter(({ check, isPartial }) => isPartial || (isLive && check === "errors"));
  return [...new Set(unseen.map(({ check }) => check))];
}
