import { MIB, readText } from "../../base/files.ts";
import { flag, type Option, value } from "./command.ts";
import { UsageError } from "./failures.ts";
import { jobNodeList } from "./slurm_task.ts";

/** PBS gives a line to each process of a job. */
const MAX_HOST_FILE_BYTES = 64 * MIB;

/** `--hosts`: a host list or, as in Slurm, the path of a host file. A file's list may be too long for an argument. */
export function hostsOption(help: string): Option<string | undefined> {
  return value(
    "--hosts <list>",
    `${help}; a list such as gpu[001-016], or a host file such as ./hosts`,
    (text) => /^\.{0,2}\//.test(text) ? readText(text, MAX_HOST_FILE_BYTES) : text,
  );
}

export const jobOption = {
  job: flag("--job", "as --hosts, with the nodes of the Slurm job that this runs in"),
};

/** What `--hosts` or `--job` gives. */
export function hostListOf(
  { hosts, job }: { readonly hosts?: string; readonly job?: boolean },
): string | undefined {
  if (!job) return hosts;
  if (hosts !== undefined) throw new UsageError("--job does not go with --hosts");
  const list = jobNodeList();
  if (list) return list;
  throw new UsageError(
    "--job needs SLURM_JOB_NODELIST, which Slurm sets inside a job; elsewhere use --hosts",
  );
}
