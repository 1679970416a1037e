/** The top of the page: what was found, and what was not checked. */
import { distinct } from "../../../base/collections.ts";
import { sortedHostlist } from "../../../base/lists.ts";
import { counted } from "../../../base/text.ts";
import { SEVERITIES } from "../../../diagnosis/severity.ts";
import { byReason, verdictOf } from "../../../diagnosis/verdict.ts";
import { has } from "../../capture/capture.ts";
import type { Diagnosis } from "../../check/diagnose.ts";
import { jobOf } from "../../check/job.ts";
import { CHECKS } from "../../check/list.ts";
import { summaryOf } from "../../check/json.ts";
import { jobText, notLookedAt, scopeText } from "../../check/scope.ts";
import { recordOf } from "../../check/signoff/record.ts";
import { siteText } from "../../check/signoff/wording.ts";
import { cableEndsOf, type Inventory } from "./inventory.ts";
import { definition, type Markup, markup } from "./markup.ts";
import type { PageModel } from "./model.ts";

/** The checks that did not run, or not on the whole fabric. */
function shortChecks({ unchecked, skipped }: Diagnosis): string[] {
  return distinct([...unchecked.map(({ check }) => check), ...skipped]);
}

/** Whether nothing qualifies a lack of faults: no narrowing, no registers left unread, and nothing accepted. */
function isAllClear(diagnosis: Diagnosis): boolean {
  const { evidence, accepted } = diagnosis;
  const hasRegisters = CHECKS.all.every(({ onDemand }) =>
    !onDemand?.essential || has(evidence.capture, onDemand.essential.source)
  );
  const isProved = recordOf(diagnosis).every(({ result }) => result === "pass");
  return hasRegisters && isProved && accepted.length + shortChecks(diagnosis).length === 0 &&
    !jobOf(evidence);
}

/** `gpu[001-016]`, with those that the fabric lacks. */
function hostsText({ evidence }: Diagnosis): string | undefined {
  const job = jobOf(evidence);
  if (!job) return undefined;
  const names = job.hosts.map(({ name, nodes }) => evidence.names.host(nodes[0]) ?? name);
  return sortedHostlist([...names, ...job.absent]);
}

function pills(diagnosis: Diagnosis): Markup[] {
  const summary = summaryOf(diagnosis);
  const verdict = verdictOf(diagnosis);
  const { length: short } = shortChecks(diagnosis);
  const texts: [kind: string, text: string][] = [];
  const job = jobOf(diagnosis.evidence);
  if (job) texts.push(["unsure", `Only for ${counted(job.hosts.length + job.absent.length, "host")}`]);
  if (verdict === "inconclusive") texts.push(["unsure", "No verdict"]);
  else if (short) texts.push(["unsure", `${counted(short, "check")} not run in full`]);
  if (verdict === "sound") {
    texts.push(
      isAllClear(diagnosis) ? ["healthy", "No fault found"] : ["unsure", "No fault in what was checked"],
    );
  }
  for (const severity of SEVERITIES.filter((severity) => summary[severity])) {
    const count = summary[severity];
    texts.push([severity, severity === "warning" ? counted(count, severity) : `${count} ${severity}`]);
  }
  if (diagnosis.accepted.length) texts.push(["unsure", `${diagnosis.accepted.length} accepted`]);
  return texts.map(([kind, text]) => markup`<span class="pill ${kind}">${text}</span>`);
}

function missingText({ nodes, ports }: Inventory): string | undefined {
  const missingNodes = nodes.filter(({ isMissing }) => isMissing).length;
  const missingLinks = cableEndsOf(ports.filter(({ isMissing }) => isMissing)).length;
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
  const hosts = hostsText(diagnosis);
  const narrowing = hosts !== undefined &&
    markup`<p id="narrowing"><b>Only what concerns ${hosts}.</b> ${
      jobText(diagnosis)
    } The map shows the whole fabric, but no fault elsewhere in it.</p>`;
  return markup`<header><div><h1>Fabric report: ${fabricName}</h1><p>${
    facts.filter(Boolean).join(" · ")
  }</p></div>
<div id="verdict">${pills(diagnosis)}</div></header>${narrowing}`;
}

function uncheckedLines({ unchecked }: Diagnosis, isPartial: boolean): Markup[] {
  const chosen = byReason(unchecked).filter((entry) => entry.isPartial === isPartial);
  return chosen.map(({ checks, reason }) => markup`<b>${checks.join(", ")}</b>: ${reason}.`);
}

export function scopeMarkup(diagnosis: Diagnosis): Markup {
  const { checked, whyInconclusive } = diagnosis;
  const isShort = whyInconclusive !== undefined || shortChecks(diagnosis).length > 0;
  const omissions = notLookedAt(diagnosis);
  const site = siteText(diagnosis);
  const rows = [
    definition("No all-clear", whyInconclusive === undefined ? [] : [markup`<b>${whyInconclusive}</b>.`]),
    definition("Could not run", uncheckedLines(diagnosis, false)),
    definition("Checked in part", uncheckedLines(diagnosis, true)),
    definition("Not looked at", omissions.map((omission) => `${omission}.`)),
    definition("Checked", [`${checked.join(", ") || "nothing"}.`, scopeText(diagnosis)]),
    definition("Configuration", recordOf(diagnosis).length || !site ? [] : [site]),
  ];
  return markup`<section id="scope" class="${isShort && "unsure"}">
<h2>${
    isShort || omissions.length ? "What was not checked" : "What was checked"
  }</h2><dl>${rows}</dl></section>`;
}
