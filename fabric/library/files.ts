/** The files that the library reads. Their readers are loaded only when one is named. */
import { InputError } from "../../base/errors.ts";
import { readText } from "../../base/files.ts";
import type { Capture } from "../capture/capture.ts";
import type { Plan, PlanOptions } from "../plan/plan.ts";
import { MAX_SETTINGS_FILE_BYTES } from "../topology/limits.ts";
import { type NameMap, parseNameMap } from "../naming/name_map.ts";
import type { Topology } from "../topology/topology.ts";

export async function readFabricFile(path: string): Promise<Capture> {
  const { readCapture } = await import("../files/fabric_file.ts");
  return await readCapture(path);
}

/**
 * Reads the topology of any fabric file or folder. Rejects with an `InputError` that names it.
 *
 * ```ts
 * import { readTopology } from "@ibtool/ibtool";
 *
 * for (const node of (await readTopology("sample")).switches) console.log(node.lid, node.description);
 * ```
 */
export async function readTopology(path: string): Promise<Topology> {
  return (await readFabricFile(path)).topology;
}

/** Reads a cabling plan for `check`: CSV, TSV, xlsx or any fabric file. Rejects with an `InputError` that names it. */
export async function readPlan(path: string, options?: PlanOptions): Promise<Plan> {
  return await (await import("../plan/read_plan.ts")).readPlan(path, options);
}

function refuse(message: string): never {
  throw new InputError(message);
}

/** Reads a node name map. A bad line is an `InputError`, unless `warn` is given to hear of it. */
export function readNameMap(path: string, warn: (message: string) => void = refuse): NameMap {
  return parseNameMap(readText(path, MAX_SETTINGS_FILE_BYTES), path, warn);
}
