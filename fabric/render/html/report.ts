/** One page that needs nothing else: the findings, the map and the ports. */
import { counted, guidText } from "../../../base/text.ts";
import { VERSION } from "../../../base/version.ts";
import { timeText } from "../../capture/capture.ts";
import { type Diagnosis, verdictOf } from "../../check/diagnose.ts";
import { type End, endText, type Finding, isPort, type Link, SEVERITIES } from "../../check/finding.ts";
import type { Unchecked } from "../../check/findings.ts";
import { isFactoryName, isHost, switchName } from "../../topology/hosts.ts";
import type { NameMap } from "../../topology/name_map.ts";
import { switchTiers } from "../../topology/tiers.ts";
import type { FabricNode } from "../../topology/topology.ts";
import { sortedNodes } from "../order.ts";
import { layOut } from "./layout.ts";
import { FabricMap } from "./map.ts";
import { Marks } from "./marks.ts";
import { Markup, markup } from "./markup.ts";
import style from "./page.css" with { type: "text" };
import script from "./page.js" with { type: "text" };
import { pageData } from "./page_data.ts";

/** Of one finding's places. The table of ports has them all. */
const MOST_PLACES = 12;
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

function findingMarkup(finding: Finding, index: number, names: NameMap): Markup {
  const { severity, title, links, nodes, evidence, action, check } = finding;
  const named = (node: FabricNode): Markup =>
    markup`<b>${names.name(node)}</b> <code>${guidText(node.guid)}</code>`;
  const end = (port: End): Markup =>
    isPort(port) ? markup`${named(port.node)} port ${port.number}` : markup`${endText(port, names)}`;
  const link = ({ from, to, note }: Link): Markup =>
    markup`${end(from)}${to && markup` ↔ ${end(to)}`}${note && `: ${note}`}`;
  const places = [...links.slice(0, MOST_PLACES).map(link), ...nodes.slice(0, MOST_PLACES).map(named)];
  const more = links.length + nodes.length - places.length;
  const row = (term: string, lines: readonly (Markup | string)[]): Markup | false =>
    lines.length > 0 && markup`<dt>${term}</dt><dd>${lines.map((line) => markup`<div>${line}</div>`)}</dd>`;
  return markup`<details class="finding ${severity}" id="finding-${index}"${index === 0 && " open"}>
<summary><span class="number">${index + 1}</span><span class="severity">${severity}</span
><span class="title">${title}</span><span class="check">${check}</span
>${places.length > 0 && markup`<button data-finding="${index}">Show</button>`}</summary>
<dl>${row("Where", more ? [...places, `and ${more} more`] : places)}${row("Evidence", evidence)}${
    row("What to do", [action, ...finding.commands.map((command) => markup`<code>${command}</code>`)])
  }</dl>
</details>`;
}

function uncheckedMarkup(unchecked: readonly Unchecked[]): Markup | false {
  const byReason = new Map<string, string[]>();
  for (const { check, reason, isPartial } of unchecked) {
    const key = `${isPartial ? "ran in part" : "did not run"}: ${reason}`;
    byReason.set(key, [...byReason.get(key) ?? [], check]);
  }
  return byReason.size > 0 &&
    markup`<ul id="unchecked">${
      Array.from(byReason, ([reason, checks]) => markup`<li><b>${checks.join(", ")}</b> ${reason}</li>`)
    }</ul>`;
}

function headerMarkup(diagnosis: Diagnosis, source: string | undefined): Markup {
  const { findings, unchecked, evidence: { topology, names, links, capture } } = diagnosis;
  const tally = SEVERITIES.map((severity) => {
    const { length } = findings.filter((finding) => finding.severity === severity);
    const text = severity === "warning" ? counted(length, severity) : `${length} ${severity}`;
    return length > 0 && markup`<span class="pill ${severity}">${text}</span>`;
  });
  const sound = verdictOf(diagnosis) === "sound" &&
    markup`<span class="pill sound">No fault found${
      unchecked.length > 0 && " in what could be checked"
    }</span>`;
  const facts = [
    counted(topology.switches.length, "switch", "switches"),
    counted(topology.nodes.filter(isHost).length, "host adapter"),
    counted(links.length, "link"),
    source === undefined ? `seen from ${names.name(topology.origin)}` : `from ${source}`,
    ...capture.takenAt ? [timeText(capture)] : [],
  ];
  return markup`<header><div><h1>Fabric report</h1><p>${facts.join(" · ")}</p></div>
<div id="verdict">${sound}${tally}</div></header>`;
}

/** `source` names the file that the fabric came from, if it is not live. */
export function reportHtml(diagnosis: Diagnosis, source?: string): string {
  const { findings, unchecked, evidence: { topology, names } } = diagnosis;
  const marks = new Marks(topology, findings);
  const indexOf = new Map(sortedNodes(topology.nodes, names).map((node, index) => [node, index]));
  const shortName = (node: FabricNode): string =>
    isFactoryName(names.name(node)) ? guidText(node.guid) : switchName(names.name(node));
  const map = new FabricMap(layOut(switchTiers(topology), shortName), marks, shortName, indexOf);
  // Without a `<`, no name can end the script element.
  const data = JSON.stringify(pageData(diagnosis, indexOf, marks)).replaceAll("<", "\\u003c");
  const columns = ["Node", "Port", "GUID", "LID", "State", "Link", "Peer", "Port", "Errors", "Findings"];
  return markup`<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${POLICY}"><link rel="icon" href="data:,">
<title>Fabric report</title><style>${new Markup(style)}</style></head><body>
${headerMarkup(diagnosis, source)}
<section><h2>Findings</h2>
<div id="findings">${
    findings.length ? findings.map((finding, index) => findingMarkup(finding, index, names)) : "None."
  }</div>
${uncheckedMarkup(unchecked)}</section>
<section id="map-section"><h2>Map <small>Hosts are counted at their switch. Coloured lines are the cables to look at. Click a switch for its ports.</small></h2>
${
    topology.switches.length
      ? markup`<div class="scroll">${map.draw()}</div>`
      : markup`<p>This fabric has no switch.</p>`
  }</section>
<section><h2>Ports</h2><noscript>The table of ports needs JavaScript.</noscript>
<div id="tools"><input id="search" type="search" aria-label="Search the ports" placeholder="Search by name, GUID, LID, state, speed or counter">
<label><input id="faulty" type="checkbox"> only with findings</label>
<button id="selection" hidden></button><span id="count" role="status"></span></div>
<div class="scroll"><table><thead><tr>${
    columns.map((name) => markup`<th>${name}</th>`)
  }</tr></thead><tbody id="ports"></tbody></table></div>
<button id="more" hidden>Show more</button></section>
<footer>Made by ibtool ${VERSION}</footer>
<script id="data" type="application/json">${new Markup(data)}</script>
<script type="module">${new Markup(script)}</script></body></html>
`.source;
}
