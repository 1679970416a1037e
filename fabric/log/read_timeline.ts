/** What the checks and the report keep of a log, however long it is. */
import { EVENT_KINDS, type FabricEvent } from "../history/event.ts";
import { portKeysOf } from "../history/link_history.ts";
import type { Timeline } from "../history/timeline.ts";
import { type LogSettings, readLog } from "./log_reader.ts";

/** As many as someone would read on a page. */
const EVENTS_KEPT = 500;
const REFUSALS_KEPT = 20;

function mayTakeLinksDown({ kind, links }: FabricEvent): boolean {
  const isDown = EVENT_KINDS[kind] === "down" || kind === "link-flapped" || kind === "link-changed";
  return isDown && !links.some(({ unseen }) => unseen);
}

export async function readTimeline(paths: readonly string[], settings: LogSettings): Promise<Timeline> {
  const events: FabricEvent[] = [];
  const refusals = new Map<string, FabricEvent>();
  const lastDowns = new Map<string, FabricEvent>();
  const summary = await readLog(paths, settings, (event) => {
    if (events.push(event) > 2 * EVENTS_KEPT) events.splice(0, EVENTS_KEPT);
    if (event.kind === "join-refused") {
      const groupAndReason = event.text.replace(/.* could not join |;.*/g, "");
      refusals.delete(groupAndReason);
      refusals.set(groupAndReason, event);
      if (refusals.size > REFUSALS_KEPT) refusals.delete(refusals.keys().next().value!);
    }
    if (!mayTakeLinksDown(event)) return;
    for (const key of (event.candidates ?? event.links).flatMap(portKeysOf)) lastDowns.set(key, event);
  });
  return { ...summary, events: events.slice(-EVENTS_KEPT), refusedJoins: [...refusals.values()], lastDowns };
}
