/** What the commands that sweep the fabric share. */
import { parseInteger } from "../../base/text.ts";
import type { WalkOptions } from "../../fabric/discovery/classic_walk.ts";
import { type DiscoverOptions, type Walk, walkFabric } from "../../fabric/discovery/discover.ts";
import { scanProblems } from "../../fabric/topology/describe.ts";
import type { NameMap } from "../../fabric/topology/name_map.ts";
import type { Topology } from "../../fabric/topology/topology.ts";
import { flag, value } from "./command.ts";
import type { Connection } from "./connection.ts";
import type { Context } from "./context.ts";
import { nameMapOption } from "./settings_file.ts";

export const scanOptions = {
  ...nameMapOption,
  outstanding: value(
    "-o, --outstanding_smps <count>",
    "the most SMPs in flight (default: 8); below 8, the most MADs of all classes",
    (text) => parseInteger(text, "the number of outstanding requests"),
  ),
  strict: flag("--strict", "exit with 1 if anything could not be seen, or differs"),
};

/** Discovers the fabric, with progress on a terminal. Follow it with {@link reportGaps}. */
export async function scan(
  { mad, config }: Connection,
  context: Context,
  options: DiscoverOptions & WalkOptions = {},
): Promise<Walk> {
  const walk = await walkFabric(mad, {
    mlnxExtPortInfo: config.mlnxExtPortInfo,
    onProgress: (nodes) => context.progress(() => `scanning: ${nodes} nodes, ${mad.statistics.sent} MADs`),
    ...options,
  });
  context.endProgress();
  return walk;
}

/** Says on standard error what a scan could not see. */
export function reportGaps(topology: Topology, names: NameMap, context: Context): void {
  for (const problem of scanProblems(topology, names)) context.incomplete(problem);
}
