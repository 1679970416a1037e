/** What the commands that sweep the fabric share. */
import { distinct } from "../../base/collections.ts";
import { shortList } from "../../base/lists.ts";
import { parseInteger } from "../../base/text.ts";
import { changeText } from "../../fabric/discovery/changes.ts";
import type { WalkOptions } from "../../fabric/discovery/classic_walk.ts";
import type { DiscoverOptions, Walk } from "../../fabric/discovery/discover.ts";
import type { Unrest } from "../../fabric/discovery/steady.ts";
import { scanFabric } from "../../fabric/library/scan.ts";
import { scanProblems } from "../../fabric/naming/gaps.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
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

export const serviceLevelOption = {
  sl: value(
    "--sl <level>",
    "the SL for LID-routed requests (default: 0)",
    (text) => parseInteger(text, "the SL", 0, 15),
  ),
};

/** Discovers the fabric, with progress on a terminal. Follow it with {@link reportGaps}. */
export async function scan(
  { mad, capture, config }: Connection,
  context: Context,
  options: DiscoverOptions & WalkOptions = {},
): Promise<Walk> {
  const walk = await scanFabric({ mad, capture }, {
    mlnxExtPortInfo: config.mlnxExtPortInfo,
    onProgress: (nodes) => context.progress(() => `scanning: ${nodes} nodes, ${mad.statistics.sent} MADs`),
    ...options,
  });
  context.endProgress();
  reportUnrest(walk.unrest, new NameMap(), context);
  return walk;
}

/** That of a fabric file as it is, with no walk over its model, or else that of a {@link scan}. */
export async function topologyOver(connection: Connection, context: Context): Promise<Topology> {
  return connection.capture?.topology ?? (await scan(connection, context)).topology;
}

/** Says on standard error what changed during a sweep. */
export function reportUnrest({ changes, unsettled }: Unrest, names: NameMap, context: Context): void {
  if (changes.length === 0) return;
  const what = shortList(distinct(changes.map((change) => changeText(change, names))));
  if (unsettled.length) {
    context.incomplete(`the fabric kept changing, so this may mix two states of it: ${what}`);
  } else context.warn(`the fabric changed, and was read again: ${what}`);
}

/** Says on standard error what a scan could not see. */
export function reportGaps(topology: Topology, names: NameMap, context: Context): void {
  for (const problem of scanProblems(topology, names)) context.incomplete(problem);
}
