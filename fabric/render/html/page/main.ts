/** Runs the page. The address says what is selected, so that Back, a reload and a copied link all work. */
/// <reference lib="dom" />
import "./group_by.ts";
import { allowCopying } from "./copying.ts";
import { fabricOf } from "./data.ts";
import { byId, faultyBox, searchBox } from "./elements.ts";
import { MapOverlay } from "./overlay.ts";
import { complaintAbout, type Selected, selectionAt } from "./selection.ts";
import { PortTable } from "./table.ts";

const fabric = fabricOf(JSON.parse(byId("data").textContent));
const table = new PortTable(fabric);
const overlay = byId("map") ? new MapOverlay(fabric) : undefined;

let selection: Selected | undefined;
/** How the whole fabric was left. */
interface Departure {
  /** The link that was followed, and its place among those of the table, whose rows are made anew. */
  link?: HTMLElement;
  placeInTable?: number;
  scroll?: number;
  rowCount?: number;
  query?: string;
  isFaulty?: boolean;
}
let departure: Departure = {};
/** What printing has opened, and how many rows the screen had. */
let beforePrint = { unfolded: [] as HTMLDetailsElement[], rowCount: 0 };

function tableLinks(): HTMLElement[] {
  return [...byId("ports").querySelectorAll("a")];
}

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

function returnFrom(left: Selected | undefined): void {
  const { placeInTable = -1, scroll = 0, rowCount = 0 } = departure;
  table.showAgain(rowCount);
  const link = tableLinks()[placeInTable] ?? departure.link;
  const own = document.querySelector<HTMLElement>(`.show[href="#${left?.finding?.id}"]`);
  const focused = link?.isConnected ? link : own ?? searchBox;
  focused.focus({ preventScroll: focused === link });
  if (focused === link) scrollTo(0, scroll);
  departure = {};
}

function followAddress(): void {
  const left = selection;
  const id = location.hash.slice(1);
  selection = selectionAt(id, fabric);
  const complaint = selection ? undefined : complaintAbout(id, fabric);
  Object.assign(byId("notice"), { hidden: !complaint, textContent: complaint ?? "" });
  if (complaint) scrollTo(0, 0);
  if (!left && !selection) return;
  if (!left) {
    Object.assign(departure, {
      query: searchBox.value,
      isFaulty: faultyBox.checked,
      rowCount: table.shownCount,
    });
  }
  searchBox.value = selection ? "" : departure.query ?? "";
  faultyBox.checked = !selection && departure.isFaulty === true;
  show();
  if (complaint) return;
  if (!selection) return returnFrom(left);
  byId("selection-name").focus();
  scrollTo(0, 0);
}

history.scrollRestoration = "manual";
addEventListener("hashchange", followAddress);
addEventListener("click", ({ target }) => {
  if (!(target instanceof Element)) return;
  const link = target.closest("a");
  if (link && !selection) departure = { link, placeInTable: tableLinks().indexOf(link), scroll: scrollY };
  if (target.closest(".to-search")) searchBox.focus();
});
addEventListener("keydown", ({ key, target }) => {
  const clearsSearch = target === searchBox && searchBox.value !== "";
  if (key === "Escape" && selection && !clearsSearch) byId("back").click();
});
searchBox.addEventListener("input", showPorts);
faultyBox.addEventListener("change", showPorts);
byId("more").addEventListener("click", () => table.showMore().querySelector("a")?.focus());

allowCopying();

// Paper gets what is selected, or else the whole work list, with nothing folded.
addEventListener("beforeprint", () => {
  const unfolded = [...document.querySelectorAll<HTMLDetailsElement>("details:not([open])")];
  for (const details of unfolded) details.open = true;
  beforePrint = { unfolded, rowCount: table.shownCount };
  table.showForPrint(selection);
});
addEventListener("afterprint", () => {
  for (const details of beforePrint.unfolded) details.open = false;
  show();
  table.showAgain(beforePrint.rowCount);
});

followAddress();
if (!selection) showPorts();
