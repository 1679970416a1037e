/** Runs the page. The address says what is selected, so that Back, a reload and a copied link all work. */
/// <reference lib="dom" />
import "./group_by.ts";
import { fabricOf } from "./data.ts";
import { byId, faultyBox, searchBox } from "./elements.ts";
import { MapOverlay } from "./overlay.ts";
import { type Selected, selectionAt } from "./selection.ts";
import { PortTable } from "./table.ts";

const fabric = fabricOf(JSON.parse(byId("data").textContent));
const table = new PortTable(fabric);
const overlay = byId("map") ? new MapOverlay(fabric) : undefined;

let selection: Selected | undefined;
/** How the whole fabric was left: the link that was followed, the scroll position, and the search. */
let departure: { link?: HTMLElement; scroll?: number; query?: string; isFaulty?: boolean } = {};
/** What printing has opened. */
let unfolded: HTMLDetailsElement[] = [];

function showPorts(): void {
  const found = table.show(selection);
  overlay?.markFound(found);
}

function show(): void {
  const element = selection?.finding && byId<HTMLDetailsElement>(selection.finding.id);
  document.body.classList.toggle("has-selection", selection !== undefined);
  document.querySelector(".finding.chosen")?.classList.remove("chosen");
  byId("finding-list").classList.toggle("idle", selection !== undefined && !element);
  if (element) {
    element.classList.add("chosen");
    element.open = true;
  }
  byId("selection").hidden = !selection;
  byId("selection-name").textContent = selection?.name ?? "";
  overlay?.draw(selection);
  showPorts();
}

/** The rows are made anew, so a link in the table gives way to the search. */
function returnFrom(left: Selected | undefined): void {
  const { link, scroll = 0 } = departure;
  const own = document.querySelector<HTMLElement>(`.show[href="#${left?.finding?.id}"]`);
  const focused = link?.isConnected ? link : own ?? searchBox;
  focused.focus({ preventScroll: focused === link });
  if (focused === link) scrollTo(0, scroll);
  departure = {};
}

function followAddress(): void {
  const left = selection;
  selection = selectionAt(location.hash.slice(1), fabric);
  if (!left && !selection) return;
  if (!left) Object.assign(departure, { query: searchBox.value, isFaulty: faultyBox.checked });
  searchBox.value = selection ? "" : departure.query ?? "";
  faultyBox.checked = !selection && departure.isFaulty === true;
  show();
  if (!selection) return returnFrom(left);
  byId("selection-name").focus();
  scrollTo(0, 0);
}

history.scrollRestoration = "manual";
addEventListener("hashchange", followAddress);
addEventListener("click", ({ target }) => {
  if (!(target instanceof Element)) return;
  const link = target.closest("a");
  if (link && !selection) departure = { link, scroll: scrollY };
  if (target.closest(".to-search")) searchBox.focus();
});
addEventListener("keydown", ({ key, target }) => {
  const clearsSearch = target === searchBox && searchBox.value !== "";
  if (key === "Escape" && selection && !clearsSearch) byId("back").click();
});
searchBox.addEventListener("input", showPorts);
faultyBox.addEventListener("change", showPorts);
byId("more").addEventListener("click", () => table.showMore().querySelector("a")?.focus());

// Paper gets the whole work list, whatever the screen shows.
addEventListener("beforeprint", () => {
  unfolded = [...document.querySelectorAll<HTMLDetailsElement>("details:not([open])")];
  for (const details of unfolded) details.open = true;
  overlay?.draw(undefined);
  table.showForPrint();
});
addEventListener("afterprint", () => {
  for (const details of unfolded) details.open = false;
  show();
});

followAddress();
if (!selection) showPorts();
