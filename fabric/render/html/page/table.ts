/** The table of ports. It only ever sets text, never markup, since names come from the fabric. */
import type { ShownFabric, ShownFinding, ShownPort } from "./data.ts";
import { byId, faultyBox, searchBox } from "./elements.ts";
import { type Matches, PortSearch } from "./search.ts";
import type { Selected } from "./selection.ts";

const ROWS_AT_ONCE = 100;
const QUIET_TEXT = /^(none|not read|not captured|Down .*)$/;

function linkTo({ id }: { id: string }, textContent: string, className = ""): HTMLElement {
  return Object.assign(document.createElement("a"), { href: `#${id}`, textContent, className });
}

/** Those of the port, and the faults of its switch as a whole. */
function findingsAt({ findings, node }: ShownPort): ShownFinding[] {
  const ofNode = node.findings.filter(({ ports, severity }) => ports.length === 0 && severity !== "advice");
  return ofNode.length ? [...findings, ...ofNode].sort((a, b) => a.number - b.number) : findings;
}

/** The columns that hold more than text, by their keys in columns.ts. */
const LINK_CELLS: Readonly<Record<string, (port: ShownPort) => HTMLElement[]>> = {
  node: ({ node }) => [linkTo(node, node.name)],
  peerNode: ({ peer }) => peer ? [linkTo(peer.node, peer.node.name)] : [],
  findings: (port) =>
    findingsAt(port).map((finding) => linkTo(finding, String(finding.number), `number ${finding.severity}`)),
};

function countText(count: number): string {
  return count.toLocaleString("en");
}

function hasFault(port: ShownPort): boolean {
  return port.isMissing || findingsAt(port).some(({ severity }) => severity !== "advice");
}

export class PortTable {
  #search: PortSearch | undefined;
  readonly #worstFirst: readonly ShownPort[];
  /** The rows that were asked for, of which the first are shown. */
  #rows: readonly ShownPort[] = [];
  #note = "";

  constructor(readonly fabric: ShownFabric) {
    const last = fabric.findings.length + 1;
    // A switch's own finding puts its many rows after those of single cables.
    const rank = (port: ShownPort): number => port.findings[0]?.number ?? (hasFault(port) ? last : last + 1);
    this.#worstFirst = [...fabric.ports].sort((a, b) => rank(a) - rank(b));
  }

  /** A search covers the whole fabric, whatever is selected. Returns the ports that it found. */
  show(selection: Selected | undefined): readonly ShownPort[] {
    const query = searchBox.value.trim();
    const { ports: found, complaint }: Partial<Matches> = query ? this.#find(query) : {};
    const asked = found ?? selection?.rows ?? this.#worstFirst;
    const rows = faultyBox.checked ? asked.filter((port) => findingsAt(port).length) : asked;
    const notes: string[] = [];
    if (found?.length === 0) notes.push(`no row holds “${query}”`);
    else if (found && selection) notes.push("searching the whole fabric");
    if (complaint) notes.push(complaint);
    if (asked.length && !rows.length) {
      notes.push(`untick “only with findings” to see ${countText(asked.length)}`);
    }
    this.#list(rows, notes.join("; "));
    this.showMore();
    return found ? rows : [];
  }

  /** Paper has no button for more, and no room for every port of a large fabric. */
  showForPrint(selection: Selected | undefined): void {
    const query = searchBox.value.trim();
    if (query) this.#list(this.#rows, `those that match “${query}”`);
    else if (selection) this.#list(selection.rows, "");
    else this.#list(this.#worstFirst.filter(hasFault), "only those with faults are printed");
    this.showMore(Infinity);
  }

  get shownCount(): number {
    return byId<HTMLTableSectionElement>("ports").rows.length;
  }

  /** Shows as many rows as there were before. */
  showAgain(count: number): void {
    if (count > this.shownCount) this.showMore(count - this.shownCount);
  }

  /** Returns the first of the rows that it adds. */
  showMore(count = ROWS_AT_ONCE): HTMLElement {
    const body = byId<HTMLTableSectionElement>("ports");
    const start = body.rows.length;
    for (const port of this.#rows.slice(start, start + count)) body.append(this.#rowOf(port));
    const isWhole = body.rows.length === this.#rows.length;
    const total = `${countText(this.#rows.length)} of ${countText(this.fabric.ports.length)} ports`;
    const cut = isWhole ? "" : `the first ${countText(body.rows.length)} are shown`;
    byId("more").hidden = isWhole;
    byId("count").textContent = [total, this.#note, cut].filter(Boolean).join("; ");
    return body.rows[start];
  }

  /** Nodes whose own names hold the text come before their peers. */
  #find(query: string): Matches {
    this.#search ??= new PortSearch(this.fabric);
    const { ports, complaint } = this.#search.find(query);
    const found = new Set(ports);
    const isNamed = ({ node }: ShownPort): number =>
      Number(node.name.toLowerCase().includes(query.toLowerCase()));
    return {
      ports: this.#worstFirst.filter((port) => found.has(port)).sort((a, b) => isNamed(b) - isNamed(a)),
      complaint,
    };
  }

  #list(rows: readonly ShownPort[], note: string): void {
    this.#rows = rows;
    this.#note = note;
    byId("ports").replaceChildren();
  }

  #rowOf(port: ShownPort): HTMLElement {
    const row = document.createElement("tr");
    row.classList.toggle("missing", port.isMissing);
    for (const key of this.fabric.columns) {
      const cell = row.insertCell();
      cell.className = key;
      if (key in LINK_CELLS) cell.append(...LINK_CELLS[key](port));
      else {
        cell.textContent = port.cells[key];
        cell.classList.toggle("quiet", QUIET_TEXT.test(port.cells[key]));
      }
    }
    return row;
  }
}
