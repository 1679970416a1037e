/** The events of the SM's log, the latest first. */
import { counted } from "../../../base/text.ts";
import { localTimeText } from "../../../base/time_text.ts";
import type { Timeline } from "../../history/timeline.ts";
import { type Markup, markup, tableHead } from "./markup.ts";

export function timelineMarkup({ events, eventCount, from, to, notes, problems }: Timeline): Markup {
  const rows = events.toReversed().map(({ time, kind, text }) =>
    markup`<tr><td>${
      localTimeText(time).replace("T", " ")
    }</td><td>${kind}</td><td class="prose">${text}</td></tr>`
  );
  const shown = events.length < eventCount
    ? ` Here are the last ${events.length}; ibtool events lists them all.`
    : "";
  const extent = `The SM's log has ${counted(eventCount, "event")} from ${localTimeText(from)} to ${
    localTimeText(to)
  }.`;
  const head = tableHead(["Time", "Event", "What happened"]);
  const table = markup`<div class="scroll"><table>${head}<tbody>${rows}</tbody></table></div>`;
  return markup`<section id="timeline"><div class="heading"><h2>Timeline</h2></div>
<p>${[extent + shown, ...problems, ...notes].join(" ")}</p>${rows.length > 0 && table}</section>`;
}
