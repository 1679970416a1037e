// Runs the page. The address says what is selected, so that Back, a reload and a copied link all work.
import { fabricOf } from "./data.js";
import { MapOverlay } from "./overlay.js";
import { selectionAt } from "./selection.js";
import { byId, PortTable } from "./table.js";

const fabric = fabricOf(JSON.parse(byId("data").textContent));
const table = new PortTable(fabric);
const overlay = byId("map") ? new MapOverlay(fabric) : undefined;

let selection;
/** How the whole fabric was left: the link that was followed, the scroll position, and the search. */
let departure = {};
/** What printing has opened. */
let unfolded = [];

function showPorts() {
  const found = table.show(selection);
  overlay?.markFound(found);
}

function show() {
  const element = selection?.finding && byId(selection.finding.id);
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
function returnFrom(left) {
  const { link, scroll } = departure;
  const own = document.querySelector(`.show[href="#${left.finding?.id}"]`);
  const focused = link?.isConnected ? link : own ?? byId("search");
  focused.focus({ preventScroll: focused === link });
  if (focused === link) scrollTo(0, scroll);
  departure = {};
}

function followAddress() {
  const left = selection;
  selection = selectionAt(location.hash.slice(1), fabric);
  if (!left && !selection) return;
  if (!left) Object.assign(departure, { query: byId("search").value, isFaulty: byId("faulty").checked });
  byId("search").value = selection ? "" : departure.query;
  byId("faulty").checked = !selection && departure.isFaulty;
  show();
  if (!selection) return returnFrom(left);
  byId("selection-name").focus();
  scrollTo(0, 0);
}

history.scrollRestoration = "manual";
addEventListener("hashchange", followAddress);
addEventListener("click", ({ target }) => {
  const link = target.closest("a");
  if (link && !selection) departure = { link, scroll: scrollY };
  if (target.closest(".to-search")) byId("search").focus();
});
addEventListener("keydown", ({ key, target }) => {
  const clearsSearch = target === byId("search") && target.value !== "";
  if (key === "Escape" && selection && !clearsSearch) byId("back").click();
});
byId("search").addEventListener("input", showPorts);
byId("faulty").addEventListener("change", showPorts);
byId("more").addEventListener("click", () => table.showMore().querySelector("a").focus());

// Paper gets the whole work list, whatever the screen shows.
addEventListener("beforeprint", () => {
  unfolded = [...document.querySelectorAll("details:not([open])")];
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
