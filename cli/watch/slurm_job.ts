/** The hosts and times of a Slurm job, from Slurm's own commands. */
import { IbtoolError, InputError, reasonOf } from "../../base/errors.ts";

export interface SlurmJob {
  /** A host list for each of its tasks or parts. */
  readonly hosts: readonly string[];
  readonly start: number;
  /** Undefined while it runs. */
  readonly end?: number;
}

interface Run {
  readonly hosts?: string;
  readonly start?: string;
  readonly end?: string;
}

/** A job, a task of an array, a part of a heterogeneous job, or a step. */
export function parseJobId(text: string): string {
  if (/^\d{1,10}([_+]\d{1,10})?(\.\w{1,12})?$/.test(text)) return text;
  throw new InputError(`"${text}" is no Slurm job id, such as 4711 or 4711_3`);
}

async function outputOf(program: string, args: string[]): Promise<{ text: string; failure?: string }> {
  const decoder = new TextDecoder();
  try {
    const env = { SLURM_TIME_FORMAT: "%s" };
    const { success, stdout, stderr } = await new Deno.Command(program, { args, env, stdin: "null" })
      .output();
    if (success) return { text: decoder.decode(stdout) };
    return { text: "", failure: `${program}: ${decoder.decode(stderr).trim().split("\n").at(-1)}` };
  } catch (error) {
    const reason = error instanceof Deno.errors.NotFound ? "it is not in the PATH" : reasonOf(error);
    return { text: "", failure: `${program}: ${reason}` };
  }
}

/** An array has a line for each task. */
function accountedRuns(text: string): Run[] {
  return text.split("\n").map((line) => line.split("|")).map(([hosts, start, end]) => ({
    hosts,
    start,
    end,
  }));
}

function controlledRuns(text: string): Run[] {
  return text.split(/^(?=JobId=)/m).map((job) => {
    // A job's name and comment are free text, so only the start of a line counts.
    const [, start, end] = /^ +StartTime=(\S+) EndTime=(\S+)/m.exec(job) ?? [];
    return { hosts: /^ +NodeList=(\S+)/m.exec(job)?.[1], start, end };
  });
}

function jobOfRuns(runs: readonly Run[]): SlurmJob | undefined {
  const started = runs.filter(({ hosts = "", start }) =>
    Number(start) > 0 && !/^(\(null\)|None|$)/.test(hosts)
  );
  if (started.length === 0) return undefined;
  // A running job has no end, or that of its time limit.
  const end = 1000 * Math.max(...started.map(({ end }) => Number(end) || Infinity));
  return {
    hosts: started.map(({ hosts }) => hosts!),
    start: 1000 * Math.min(...started.map(({ start }) => Number(start))),
    end: end > Date.now() ? undefined : end,
  };
}

/** `sacct` knows past jobs. Without accounting, `scontrol` knows those that ended in the last minutes. */
export async function slurmJob(id: string): Promise<SlurmJob> {
  const format = ["--noheader", "--parsable2", "--format=NodeList,Start,End"];
  const accounted = await outputOf("sacct", [
    `--jobs=${id}`,
    ...id.includes(".") ? [] : ["--allocations"],
    ...format,
  ]);
  const past = jobOfRuns(accountedRuns(accounted.text));
  if (past) return past;
  const controlled = await outputOf("scontrol", ["show", "job", id.split(".")[0]]);
  const job = jobOfRuns(controlledRuns(controlled.text));
  if (job) return job;
  if (!controlled.failure) throw new IbtoolError(`Slurm job ${id} has not started`);
  const failures = [accounted.failure ?? "sacct: no such job", controlled.failure];
  throw new IbtoolError(`cannot find Slurm job ${id} (${failures.join("; ")})`);
}
