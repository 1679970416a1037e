/** The sign-off record, and the faults that the site has accepted. */
import type { Diagnosis } from "../../check/diagnose.ts";
import { type CriterionResult, measuredText, recordOf, resultText } from "../../check/signoff/record.ts";
import { acceptanceLines, siteText, soakText } from "../../check/signoff/wording.ts";
import { type Markup, markup, tableHead } from "./markup.ts";

const CLASSES: Readonly<Record<CriterionResult["result"], string>> = {
  pass: "healthy",
  fail: "critical",
  accepted: "warning",
  "not measured": "unsure",
};
const HEADINGS = ["Criterion", "Limit", "Measured", "Result"];
const SIGNATURES = ["Tested by", "Accepted by", "Date"];

function rowMarkup(row: CriterionResult): Markup {
  return markup`<tr><th scope="row">${row.name}</th><td>${row.limit}</td><td>${measuredText(row)}</td
><td class="result ${CLASSES[row.result]}">${resultText(row)}</td></tr>`;
}

/** Nothing unless something is expected. The lines to sign on show only on paper. */
export function recordMarkup(diagnosis: Diagnosis): Markup | false {
  const rows = recordOf(diagnosis);
  const head = tableHead(HEADINGS);
  const notes = [soakText(diagnosis), siteText(diagnosis)].map((note) => note && markup`<p>${note}</p>`);
  return rows.length > 0 && markup`<section id="record"><h2>Criteria</h2>
<table>${head}<tbody>${rows.map(rowMarkup)}</tbody></table>${notes}
<div class="signatures">${SIGNATURES.map((label) => markup`<div>${label}</div>`)}</div></section>`;
}

export function acceptedMarkup({ accepted }: Diagnosis): Markup | false {
  const items = accepted.map((fault) =>
    markup`<li><b>${fault.finding.title}</b>${
      acceptanceLines(fault).map((line) => markup`<div>${line}</div>`)
    }</li>`
  );
  return items.length > 0 &&
    markup`<section id="accepted"><h2>Accepted faults</h2><ul>${items}</ul></section>`;
}
