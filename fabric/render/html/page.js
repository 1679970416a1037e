// Runs in the report. It only ever sets text, never markup, since names come from the fabric.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const PAGE = 100;

const nodes = data.nodes.map(([name, guid, findings]) => ({ name: name || guid, guid, findings }));
const ports = data.ports.map((
  [node, number, guid, lid, state, link, peer, peerPort, errors, ...findings],
) => ({
  node: nodes[node],
  number,
  guid: guid || nodes[node].guid,
  lid,
  state: data.texts[state],
  link: data.texts[link],
  peer: nodes[peer],
  peerPort,
  errors: data.texts[errors],
  findings,
}));
const worst = ({ findings }) => findings[0] ?? data.severities.length;
const worstFirst = ports.toSorted((a, b) => worst(a) - worst(b));
for (const shape of document.querySelectorAll(".switch")) nodes[shape.dataset.node].shape = shape;

/** A switch or a finding: its label, and its ports. */
let selection;
let matches = [];

function cellsOf({ node, number, guid, lid, state, link, peer, peerPort, errors }) {
  return [node.name, number, guid, lid || "", state, link, peer?.name ?? "", peer ? peerPort : "", errors];
}

function rowOf(port) {
  const row = document.createElement("tr");
  for (const text of cellsOf(port)) row.insertCell().textContent = text;
  row.cells[4].className = port.state === "Active" ? "" : "quiet";
  row.cells[8].className = /^(none|not read)$/.test(port.errors) ? "quiet" : "";
  row.insertCell().append(...port.findings.map((index) => {
    const number = document.createElement("button");
    number.className = `number ${data.severities[index]}`;
    number.textContent = index + 1;
    number.dataset.finding = index;
    return number;
  }));
  return row;
}

function showMore() {
  const body = byId("ports");
  const count = (number) => number.toLocaleString("en");
  body.append(...matches.slice(body.rows.length, body.rows.length + PAGE).map(rowOf));
  byId("more").hidden = body.rows.length === matches.length;
  byId("count").textContent = `${count(matches.length)} of ${count(ports.length)} ports`;
}

/** Every word must be there. A bare number is a whole word, so that LID 7 is not found in every GUID. */
function search() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean)
    .map((word) => /^[1-9]\d{0,2}$/.test(word) ? ` ${word} ` : word.replace(/^0x0*/, ""));
  const textOf = (port) => {
    port.text ??= ` ${cellsOf(port).join(" ")} ${port.node.guid} `.toLowerCase();
    return port.text;
  };
  const onlyFaulty = byId("faulty").checked;
  matches = (selection?.ports ?? worstFirst).filter((port) =>
    (!onlyFaulty || port.findings.length) && words.every((word) => textOf(port).includes(word))
  );
  byId("ports").replaceChildren();
  showMore();
}

/** Draws the selection's own cables, and fades the rest of the map. */
function highlight() {
  const chosen = selection?.ports ?? [];
  const lit = new Set(chosen.flatMap(({ node, peer }) => [node, peer]));
  for (const node of nodes) node.shape?.classList.toggle("lit", lit.has(node));
  const middle = ({ shape }) => {
    const { x, y, width, height } = shape.querySelector("rect").getBBox();
    return `${x + width / 2} ${y + height / 2}`;
  };
  const lines = chosen.filter(({ node, peer }) => node.shape && peer?.shape)
    .map(({ node, peer }) => `M${middle(node)}L${middle(peer)}`);
  byId("map")?.classList.toggle("selected", selection !== undefined);
  byId("cables")?.setAttribute("d", lines.join(""));
}

function select(label, chosen) {
  selection = label && { label, ports: chosen };
  byId("selection").hidden = !label;
  byId("selection").textContent = `${label} ✕`;
  byId("search").value = "";
  highlight();
  search();
}

function showFinding(index, isFromList) {
  const concerns = (port) => port.findings.includes(index) || port.node.findings.includes(index);
  select(`Finding ${index + 1}`, ports.filter(concerns));
  byId(`finding-${index}`).open = true;
  byId(isFromList ? "map-section" : `finding-${index}`).scrollIntoView({ block: "nearest" });
}

document.addEventListener("click", ({ target }) => {
  const { finding, node } = target.closest("[data-finding], [data-node]")?.dataset ?? {};
  if (finding) showFinding(Number(finding), target.closest("#findings") !== null);
  else if (node) select(nodes[node].name, ports.filter((port) => port.node === nodes[node]));
  else if (target.closest("#map, #selection")) select(undefined);
});
byId("search").addEventListener("input", search);
byId("faulty").addEventListener("change", search);
byId("more").addEventListener("click", showMore);
search();
