/** `check --local`: this machine's own ports, for a Slurm prolog or a node health check. */
import { IbtoolError } from "../../base/errors.ts";
import { verdictOf } from "../../diagnosis/verdict.ts";
import { DEFAULT_THRESHOLDS_PATH, parseThresholds } from "../../fabric/counters/thresholds.ts";
import { diagnoseHost, HOST_CHECKS, hostEvidenceOf } from "../../rdma/check/diagnose.ts";
import { errors } from "../../rdma/check/errors.ts";
import type { HostDemands, HostEvidence } from "../../rdma/check/finding.ts";
import { hostReport } from "../../rdma/check/json.ts";
import { countsToKeep, hostStateText, linksToKeep, readHostState } from "../../rdma/check/state.ts";
import { SYSFS_ERROR_FILES } from "../../rdma/host/counters.ts";
import { readHostFacts } from "../../rdma/host/facts.ts";
import { command, flag, level, type OptionValues, type Report, value } from "../core/command.ts";
import type { Context } from "../core/context.ts";
import { UsageError } from "../core/failures.ts";
import { demandOptions } from "../core/host_options.ts";
import { writeHostVerdict } from "../core/host_verdict.ts";
import { readSettings } from "../core/settings_file.ts";
import { checkChoiceOf, checkChoiceOptions, orInconclusive, STATUS_OF } from "../core/verdicts.ts";

export const localOptions = {
  local: flag("--local", "check only this machine's own ports, InfiniBand or RoCE; it needs no privileges"),
  ignore: demandOptions.ignore,
  state: value<string>(
    "--state <file>",
    "with --local, report new errors, and ports that are gone or slower, by what earlier runs have kept here",
  ),
  accept: flag("--accept", "with --state, take the ports and rates that there are now as the right ones"),
};

export interface LocalValues extends HostDemands, OptionValues<typeof checkChoiceOptions> {
  readonly state?: string;
  readonly accept: boolean;
  readonly thresholdFile?: string;
  readonly verbose: number;
}

function limitsOf({ thresholdFile }: LocalValues, context: Context): HostDemands["limits"] {
  const thresholds = readSettings(thresholdFile, DEFAULT_THRESHOLDS_PATH, parseThresholds, context);
  return Object.fromEntries(
    thresholds?.settings.map(([name, limit]) => [SYSFS_ERROR_FILES[name], limit]) ?? [],
  );
}

/** Reads the state file and replaces it. One that cannot be used hides no other fault. */
function exchangeState(
  stateless: HostEvidence,
  path: string,
  { accepts, judgesCounts }: { accepts: boolean; judgesCounts: boolean },
  context: Context,
): { evidence: HostEvidence; failure?: string } {
  let evidence = stateless;
  try {
    const earlier = readHostState(path);
    evidence = { ...stateless, state: { earlier } };
    // A run that does not judge the counts must not use up their rise.
    const counts = earlier && !judgesCounts ? earlier : countsToKeep(evidence);
    const links = linksToKeep(evidence, accepts);
    context.save(path, hostStateText({ ...counts, links }));
    return { evidence: { ...evidence, state: { earlier: earlier && { ...earlier, links } } } };
  } catch (error) {
    if (!(error instanceof IbtoolError)) throw error;
    return { evidence, failure: error.message };
  }
}

function examineHost(options: LocalValues, context: Context): Report {
  const choice = checkChoiceOf(options, HOST_CHECKS);
  const stateless = hostEvidenceOf(readHostFacts(options), {
    ...options,
    limits: limitsOf(options, context),
  });
  const judgesCounts = HOST_CHECKS.chosen(choice).includes(errors);
  const { evidence, failure } = options.state === undefined
    ? { evidence: stateless }
    : exchangeState(stateless, options.state, { accepts: options.accept, judgesCounts }, context);
  const judged = diagnoseHost(evidence, choice);
  const diagnosis = { ...judged, whyInconclusive: judged.whyInconclusive ?? failure };
  const verdict = verdictOf(diagnosis);
  if (failure && verdict === "faulty") context.warn(failure);
  if (diagnosis.unchecked.length) context.incomplete();
  return {
    status: STATUS_OF[verdict],
    text: (out) => writeHostVerdict(out, diagnosis, options.verbose > 0),
    json: () => hostReport(diagnosis),
  };
}

export function checkLocal(options: LocalValues, context: Context): Promise<Report> {
  if (options.accept && options.state === undefined) throw new UsageError("--accept needs --state");
  return orInconclusive(() => examineHost(options, context));
}

/** As much of `check` as a prolog needs. Help, and any other option, go to the whole command. */
export default command({
  options: { ...localOptions, ...demandOptions, ...checkChoiceOptions, verbose: level("-v, --verbose", "") },
  run(options, operands, context) {
    if (operands.length) throw new UsageError(`--local looks at no fabric, and so not at "${operands[0]}"`);
    return checkLocal(options, context);
  },
});
