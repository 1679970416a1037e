/** The top of the page: what was found, and what was not checked. */
import { distinct } from "../../../base/collections.ts";
import { counted } from "../../../base/text.ts";
import { SEVERITIES } from "../../../diagnosis/severity.ts";
import { verdictOf } from "../../../diagnosis/verdict.ts";
import type { Diagnosis } from "../../check/diagnose.ts";
import { summaryOf } from "../../check/json.ts";
import { notLookedAt, scopeText } from "../../check/scope.ts";
import { cablesOf, type Inventory } from "./inventory.ts";
import { definition, type Markup, markup } from "./markup.ts";
import type { PageModel } from "./model.ts";

/** The checks that did not run, or not on the whole fabric. */
function shortChecks({ unchecked, skipped }: Diagnosis): string[] {
  return distinct([...unchecked.map(({ check }) => check), ...skipped]);
}

function pills(diagnosis: Diagnosis): Markup[] {
  const summary = summaryOf(diagnosis);
  const verdict = verdictOf(diagnosis);
  const { length: short } = shortChecks(diagnosis);
  const texts: [kind: string, text: string][] = [];
  if (verdict === "inconclusive") texts.push(["unsure", "No verdict"]);
  else if (short) texts.push(["unsure", `${counted(short, "check")} not run in full`]);
  if (verdict === "sound") {
    texts.push(short ? ["unsure", "No fault in what was checked"] : ["healthy", "No fault found"]);
  }
  for (const severity of SEVERITIES.filter((severity) => summary[severity])) {
    const count = summary[severity];
    texts.push([severity, severity === "warning" ? counted(count, severity) : `${count} ${severity}`]);
  }
  return texts.map(([kind, text]) => markup`<span class="pill ${kind}">${text}</span>`);
}

function missingText({ nodes, ports }: Inventory): string | undefined {
  const missingNodes = nodes.filter(({ isMissing }) => isMissing).length;
  const missingLinks = cablesOf(ports.filter(({ isMissing }) => isMissing)).length;
  if (missingLinks === 0) return undefined;
  return `${missingNodes ? `${counted(missingNodes, "node")} and ` : ""}${
    counted(missingLinks, "link")
  } missing`;
}

export function headerMarkup({ diagnosis, inventory }: PageModel, fabricName: string, date: string): Markup {
  const { switches, adapters, links } = summaryOf(diagnosis);
  const facts = [
    date,
    counted(switches, "switch", "switches"),
    counted(adapters, "host adapter"),
    counted(links, "link"),
    missingText(inventory),
  ];
  return markup`<header><div><h1>Fabric report: ${fabricName}</h1><p>${
    facts.filter(Boolean).join(" · ")
  }</p></div>
<div id="verdict">${pills(diagnosis)}</div></header>`;
}

function uncheckedLines({ unchecked }: Diagnosis, isPartial: boolean): Markup[] {
  const chosen = unchecked.filter((entry) => entry.isPartial === isPartial);
  return Array.from(
    Map.groupBy(chosen, ({ reason }) => reason),
    ([reason, alike]) => markup`<b>${alike.map(({ check }) => check).join(", ")}</b>: ${reason}.`,
  );
}

export function scopeMarkup(diagnosis: Diagnosis): Markup {
  const { checked, whyInconclusive } = diagnosis;
  const isShort = whyInconclusive !== undefined || shortChecks(diagnosis).length > 0;
  const omissions = notLookedAt(diagnosis);
  const rows = [
    definition("No all-clear", whyInconclusive === undefined ? [] : [markup`<b>${whyInconclusive}</b>.`]),
    definition("Could not run", uncheckedLines(diagnosis, false)),
    definition("Checked in part", uncheckedLines(diagnosis, true)),
    definition("Not looked at", omissions.map((omission) => `${omission}.`)),
    definition("Checked", [`${checked.join(", ") || "nothing"}.`, scopeText(diagnosis)]),
  ];
  return markup`<section id="scope" class="${isShort && "unsure"}">
<h2>${
    isShort || omissions.length ? "What was not checked" : "What was checked"
  }</h2><dl>${rows}</dl></section>`;
}
