/** From the command line to a diagnosis, for every command that shows one. */
import type { Diagnosis } from "../../fabric/check/diagnose.ts";
import type { CheckSettings } from "../../fabric/check/evidence.ts";
import { CHECKS } from "../../fabric/check/list.ts";
import { DEFAULT_THRESHOLDS_PATH, parseThresholds } from "../../fabric/counters/thresholds.ts";
import { diagnoseFabric } from "../../fabric/library/check.ts";
import { readFabricFile } from "../../fabric/library/files.ts";
import { flag, type OptionValues, repeated, value } from "./command.ts";
import { connect, type Connection, connectionOptions } from "./connection.ts";
import type { Context } from "./context.ts";
import { secondsOption } from "./duration.ts";
import { UsageError } from "./failures.ts";
import { hostListOf, hostsOption, jobOption } from "./hosts_option.ts";
import { physicalOptions, physicalSettingsOf } from "./physical_options.ts";
import { planOptions, planSettingsOf, saveWorklist, worklistOption } from "./plan_options.ts";
import { showProgress } from "./progress.ts";
import { scanOptions, serviceLevelOption } from "./scan.ts";
import { loadNames, readSettings } from "./settings_file.ts";
import { checkChoiceOf, checkChoiceOptions, orInconclusive } from "./verdicts.ts";
import { applySite, expectationOptions, type SiteValues } from "./site.ts";
import { SoakWatch } from "./soak.ts";

/** What to check, and what to hold the fabric against. */
export const checkOptions = {
  baseline: value(
    "--baseline <file>",
    "also report what has been lost, moved, slowed or counted since this snapshot, cache or topology file",
  ),
  ...planOptions,
  ...physicalOptions,
  ...checkChoiceOptions,
  only: { ...checkChoiceOptions.only, help: `${checkChoiceOptions.only.help}: ${CHECKS.names.join(", ")}` },
  thresholdFile: value(
    "--threshold-file <file>",
    `limits for the error counters (default: ${DEFAULT_THRESHOLDS_PATH})`,
  ),
};

export const examineOptions = {
  ...checkOptions,
  ...expectationOptions,
  ...worklistOption,
  hosts: hostsOption("only what concerns these hosts and the links between them"),
  ...jobOption,
  log: repeated<string>(
    "--log <file>",
    "also use the SM's log, or the logs in this folder: the routing engine, refused joins, and when links went down",
  ),
  interval: secondsOption(
    "--interval <seconds>",
    "read the counters again after this long, and report those that rise; with --physical, a soak that judges this time alone",
    0.001,
  ),
  risingOnly: flag("--rising-only", "with --interval, report only the counters that rise"),
  ...serviceLevelOption,
  ...scanOptions,
  strict: { ...scanOptions.strict, help: "exit with 1 also if a check could not see the whole fabric" },
  ...connectionOptions,
};
export type ExamineValues = OptionValues<typeof examineOptions>;

/** Reads the files that {@link checkOptions} name. */
export async function checkSettingsOf(
  options: OptionValues<typeof checkOptions> & { readonly nodeNameMap?: string },
  context: Context,
): Promise<CheckSettings> {
  const { only, skip } = checkChoiceOf(options, CHECKS);
  if (only.includes("baseline") && options.baseline === undefined) {
    throw new UsageError("the baseline check needs --baseline");
  }
  return {
    only,
    skip,
    ...await planSettingsOf(options),
    ...physicalSettingsOf(options, context),
    names: loadNames(options, context),
    thresholds: readSettings(options.thresholdFile, DEFAULT_THRESHOLDS_PATH, parseThresholds, context),
    baseline: options.baseline === undefined ? undefined : await readFabricFile(options.baseline),
  };
}

/** As {@link checkSettingsOf}, with what the command line and the site's configuration expect. */
export async function siteSettingsOf(
  given: OptionValues<typeof checkOptions> & SiteValues,
  context: Context,
): Promise<CheckSettings> {
  const { options, signoff } = applySite(given, context);
  return { ...await checkSettingsOf(options, context), ...signoff };
}

/** Checks the fabric of one connection, with progress on a terminal. */
export async function examineOver(
  { mad, config, capture }: Connection,
  settings: CheckSettings,
  { interval, risingOnly, sl, hosts, job, log }: Partial<ExamineValues>,
  context: Context,
): Promise<Diagnosis> {
  if (risingOnly && !interval) throw new UsageError("--rising-only needs --interval");
  if (capture && interval) context.incomplete("--interval is ignored: the counters in a file do not change");
  using soak = new SoakWatch(interval ?? 0);
  using _progress = showProgress(mad, context, () => soak.progress);
  return await diagnoseFabric({ mad, capture }, {
    ...settings,
    mlnxExtPortInfo: config.mlnxExtPortInfo,
    hosts: hostListOf({ hosts, job }),
    logs: log,
    intervalSeconds: interval,
    ...soak.control,
    risingOnly: risingOnly && !capture,
    sl,
  });
}

/** Checks the live fabric, or what `--fabric` names. */
export function examine(options: ExamineValues, context: Context): Promise<Diagnosis> {
  return orInconclusive(async () => {
    const settings = await siteSettingsOf(options, context);
    const diagnosis = await examineOver(await connect(options, context), settings, options, context);
    await saveWorklist(options, diagnosis, context);
    return diagnosis;
  });
}
