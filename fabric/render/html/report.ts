/** One page that needs nothing else: what was not checked, the findings, the map and the ports. */
import { utcText } from "../../../base/time_text.ts";
import { VERSION } from "../../../base/version.ts";
import { timeText } from "../../capture/capture.ts";
import type { Diagnosis } from "../../check/diagnose.ts";
import { hostName, switchName } from "../../topology/description.ts";
import { pageScript, STYLE } from "./assets.ts";
import { cableColumns, columnsOf, type OptionalColumn, type PortColumn } from "./columns.ts";
import { FindingList } from "./findings.ts";
import { FabricMap } from "./map.ts";
import { Markup, markup, tableHead } from "./markup.ts";
import { pageModelOf } from "./model.ts";
import { pageData } from "./page_data.ts";
import { acceptedMarkup, recordMarkup } from "./signoff.ts";
import { timelineMarkup } from "./timeline.ts";
import { headerMarkup, scopeMarkup } from "./verdict.ts";

const POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/** A subnet has no name, so a live one goes by the machine from which it was seen. */
function originName({ evidence: { topology: { origin }, names } }: Diagnosis): string {
  const name = names.name(origin);
  return (origin.isSwitch ? switchName(name) : hostName(name)) || names.place(origin);
}

function dateText({ evidence: { capture } }: Diagnosis): string {
  return timeText(capture) ?? `checked ${utcText(new Date().toISOString())}`;
}

function portsMarkup(columns: readonly PortColumn[]): Markup {
  const head = tableHead(columns.map(({ heading }) => heading));
  return markup`<section id="port-list"><div id="tools"><h2>Ports</h2>
<input id="search" type="search" aria-label="Search the ports" placeholder="Name, host list, GUID, LID, leaf-1/3, or any text">
<label><input id="faulty" type="checkbox"> only with findings</label><span id="count" role="status"></span></div>
<noscript>The table of ports needs JavaScript.</noscript>
<div class="scroll"><table>${head}<tbody id="ports"></tbody></table></div>
<button id="more" hidden>Show more</button></section>`;
}

/** `source` names the file that the fabric came from, if it is not live. */
export function reportHtml(
  diagnosis: Diagnosis,
  source?: string,
  optionalColumns: readonly OptionalColumn[] = cableColumns(diagnosis.evidence),
): string {
  const model = pageModelOf(diagnosis);
  const columns = columnsOf(diagnosis.evidence, optionalColumns, model.inventory.ports);
  const name = source ?? originName(diagnosis);
  const date = dateText(diagnosis);
  const findings = new FindingList(model).draw();
  // Without a `<`, no name can end the script element.
  const data = JSON.stringify(pageData(model, columns)).replaceAll("<", "\\u003c");
  return markup`<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${POLICY}"><link rel="icon" href="data:,">
<title>${name}, ${date}: fabric report</title><style>${STYLE}</style></head><body>
${headerMarkup(model, name, date)}
<nav id="selection" hidden><a id="back" class="button" href="#">← Whole fabric</a>
<h2 id="selection-name" tabindex="-1"></h2><small>Escape returns</small>
<button class="to-search">Search the ports</button></nav>
<p id="notice" role="alert" hidden></p>
${recordMarkup(diagnosis)}${scopeMarkup(diagnosis)}
<section id="finding-list"><div class="heading"><h2>Findings</h2><button class="to-search">Search the ports</button></div>
<div id="findings">${findings.length ? findings : "None in what was checked."}</div></section>
${acceptedMarkup(diagnosis)}
${diagnosis.evidence.timeline && timelineMarkup(diagnosis.evidence.timeline)}
<section id="map-section"><div class="heading"><h2>Map</h2>
<small>Hosts are counted at their switch. Coloured lines are the cables to look at, and dashed ones are missing.</small></div>
<button class="to-search skip">Skip the map</button>
${new FabricMap(model).draw()}</section>
${portsMarkup(columns)}
<footer>Made by ibtool ${VERSION}</footer>
<script id="data" type="application/json">${new Markup(data)}</script>
<script type="module">${pageScript()}</script></body></html>
`.source;
}
