import { type EventJson, eventJson } from "../history/event.ts";
import { logSummaryJson } from "../history/timeline.ts";
import type { TimeChoice } from "../log/time_window.ts";
import type { JsonObject } from "../naming/describe.ts";
import { NameMap } from "../naming/name_map.ts";
import type { Topology } from "../topology/topology.ts";

export interface EventOptions extends TimeChoice {
  /** It names what the log gives only by a GUID, a LID or a directed route. */
  readonly topology?: Topology;
  readonly names?: NameMap;
  /** Host lists, switches and ports. Only what concerns them, and the links between them, is told. */
  readonly targets?: readonly string[];
  /** The year in which the log ends; by default, from when it was last written. */
  readonly year?: number;
}

/**
 * Does what `ibtool events` does, and gives the objects that its `--json` prints. No paths stand for the usual log.
 * Rejects with an `InputError` if none of them is a log.
 */
export async function readEvents(
  paths: readonly string[],
  options: EventOptions = {},
): Promise<{ events: EventJson[]; summary: JsonObject }> {
  const { readLog } = await import("../log/log_reader.ts");
  const events: EventJson[] = [];
  const settings = { ...options, names: options.names ?? new NameMap() };
  const summary = await readLog(paths, settings, (event) => events.push(eventJson(event)));
  return { events, summary: logSummaryJson(summary) };
}
