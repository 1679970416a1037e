/** Slurm starts a command in each task of a step, or on each node for a prolog. One of them does the work of `--job`. */
import { expandHostlist } from "../../base/lists.ts";

/** The scripts that slurmd runs on each node of a job. */
const NODE_SCRIPTS = ["prolog_slurmd", "epilog_slurmd"];

export function jobNodeList(): string | undefined {
  return Deno.env.get("SLURM_JOB_NODELIST") || Deno.env.get("SLURM_NODELIST") || undefined;
}

/** Who does the work, such as `task 0`, if this process need not. */
export function otherWorker(): string | undefined {
  const list = jobNodeList();
  if (list === undefined) return undefined;
  if (!NODE_SCRIPTS.includes(Deno.env.get("SLURM_SCRIPT_CONTEXT") ?? "")) {
    return Number(Deno.env.get("SLURM_PROCID")) > 0 ? "task 0" : undefined;
  }
  const nodes = expandHostlist(list);
  return nodes.indexOf(Deno.env.get("SLURMD_NODENAME") ?? "") > 0 ? nodes[0] : undefined;
}
