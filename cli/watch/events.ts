import { IbtoolError } from "../../base/errors.ts";
import { statOf } from "../../base/files.ts";
import { isStandardInput } from "../../base/paths.ts";
import { parseInteger } from "../../base/text.ts";
import { type LogSettings, readLog } from "../../fabric/log/log_reader.ts";
import { logPaths } from "../../fabric/log/reading/log_paths.ts";
import { AROUND_MINUTES, requireMoment } from "../../fabric/log/time_window.ts";
import type { Topology } from "../../fabric/topology/topology.ts";
import { command, flag, type OptionValues, repeated, value } from "../core/command.ts";
import { connect, connectionOptions } from "../core/connection.ts";
import type { Context } from "../core/context.ts";
import { UsageError } from "../core/failures.ts";
import { hostsOption } from "../core/hosts_option.ts";
import { scanOptions, topologyOver } from "../core/scan.ts";
import { loadNames } from "../core/settings_file.ts";
import { interruption } from "../core/signals.ts";
import { writeEvent, writeLogSummary } from "./event_output.ts";
import { parseJobId, slurmJob } from "./slurm_job.ts";

/** What happened just before a job started, or was logged just after it died, concerns it too. */
const JOB_MARGIN_MS = 60_000;

const OPTIONS = {
  since: value(
    "--since <time>",
    'from this time on: 22:00, "yesterday 22:00", "2026-12-09 22:00" or 8h',
    requireMoment,
  ),
  until: value("--until <time>", "up to this time", requireMoment),
  around: value(
    "--around <time>",
    `from ${AROUND_MINUTES} minutes before this time to as long after it`,
    requireMoment,
  ),
  hosts: hostsOption("only what concerns these hosts and the links between them"),
  at: repeated<string>(
    "--at <target>",
    "only what concerns this switch, port or host, as in leaf-3 or leaf-3/17",
  ),
  slurmJob: value("--slurm-job <id>", "take the hosts and times from this Slurm job", parseJobId),
  follow: flag("-f, --follow", "go on as the log grows, across rotation and truncation"),
  year: value(
    "--year <year>",
    "the year in which the log ends (default: from when it was last written)",
    (text) => parseInteger(text, "the year", 2001, 2200),
  ),
  offline: flag("--offline", "do not scan the fabric, and take the names from the log"),
  ...scanOptions,
  strict: { ...scanOptions.strict, help: "exit with 1 if there was an event, or a file could not be read" },
  ...connectionOptions,
  verbose: {
    ...connectionOptions.verbose,
    help: "show the lines that are not understood, and every offender",
  },
  fabric: { ...connectionOptions.fabric, help: "take the names from this file, in place of the live fabric" },
};
type Values = OptionValues<typeof OPTIONS>;

function requireSense({ around, since, until, follow, slurmJob, hosts, offline, fabric }: Values): void {
  if (around && (since || until)) throw new UsageError("--around does not go with --since or --until");
  if (follow && (around || until)) throw new UsageError("--follow does not go with --around or --until");
  if (slurmJob && hosts !== undefined) throw new UsageError("--slurm-job does not go with --hosts");
  if (offline && fabric !== undefined) throw new UsageError("--offline does not go with --fabric");
}

/** The log is of use without a fabric, unless one was asked for. */
async function topologyOf(options: Values, context: Context): Promise<Topology | undefined> {
  if (options.offline) return undefined;
  try {
    const connection = await connect(options, context);
    const topology = await topologyOver(connection, context);
    if (connection.capture || topology.links.length) return topology;
    throw new IbtoolError("the local port has no link");
  } catch (error) {
    const isAskedFor = ["fabric", "device", "port"].some((key) => context.given.includes(key));
    if (isAskedFor || !(error instanceof IbtoolError)) throw error;
    context.warn(`names come from the log alone, since no fabric was seen: ${error.message}`);
    return undefined;
  }
}

async function narrowingOf(
  options: Values,
): Promise<Pick<LogSettings, "targets" | "since" | "until" | "around">> {
  const { since, until, around, at, hosts, follow } = options;
  const job = options.slurmJob === undefined ? undefined : await slurmJob(options.slurmJob);
  const targets = [...at, ...job?.hosts ?? [], ...hosts === undefined ? [] : [hosts]];
  if (!job || around) return { targets, since, until, around };
  const end = job.end === undefined || follow ? undefined : new Date(job.end + JOB_MARGIN_MS);
  return { targets, since: since ?? new Date(job.start - JOB_MARGIN_MS), until: until ?? end };
}

export default command({
  operands: "[file...]",
  details:
    "A file is OpenSM's log, plain or gzipped, a system log, or what `watch --json` printed; - is standard " +
    "input. The default is /var/log/opensm.log with its rotated files. Times are in the local zone, which TZ " +
    "sets. With --json, it prints one object a line.",
  examples: [
    "--around 03:12",
    "--slurm-job 4711",
    "--since 7d --at leaf-3",
    "opensm.log opensm.log.1.gz night.json --fabric good.snapshot",
    "--since now --follow",
  ],
  options: OPTIONS,
  async run(options, operands, context) {
    requireSense(options);
    const missing = operands.find((path) =>
      !isStandardInput(path) && !statOf(path) && !/log|^[./]/.test(path)
    );
    if (missing) {
      throw new UsageError(`there is no file ${missing}; a host, a switch or a port goes with --at`);
    }
    const paths = logPaths(operands);
    const settings = {
      ...await narrowingOf(options),
      names: loadNames(options, context),
      topology: await topologyOf(options, context),
      year: options.year,
      keepsUnknownLines: options.verbose > 0,
    };
    using stop = options.follow ? interruption() : undefined;
    const summary = await readLog(
      paths,
      { ...settings, followUntil: stop?.signal },
      (event) => writeEvent(context, event),
      () => context.out.flush(),
    );
    context.out.flush();
    for (const problem of summary.problems) context.incomplete(problem);
    writeLogSummary(context, summary, options.verbose > 0);
    if (summary.eventCount) context.incomplete();
    return 0;
  },
});
