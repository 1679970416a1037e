/** The cables in the rows of a sheet, as people keep one: with titles, gaps, repeated headings and merged cells. */
import {
  type EndColumns,
  hasPortColumn,
  letteredLayout,
  namedLayout,
  recognizedLayout,
  type TableLayout,
} from "./headings.ts";
import type { PlanColumns, PlannedCable, PlannedEnd } from "./plan.ts";

export interface Table {
  readonly cables: PlannedCable[];
  readonly freePorts: PlannedEnd[];
}

/** What people put where there is nothing. */
const NOTHING = /^(-+|[–—]|n\/?a|none|null|empty|free|spare|unused|reserved|tbd|not? ?(used|connected))$/i;

/** How a comment starts, or the sums under a table. */
const NO_CABLE = /^(#\s*[^\d\s]|((sub|grand) ?)?(totals?|sum)\b(?![-_.]))/i;

/** Less invisible marks, quotes that follow a space, and the apostrophe that keeps a cell from being a formula. */
function cleanCell(cell: string): string {
  return cell.replace(/[\u200b\ufeff]/g, "").replace(/\s+/g, " ").trim().replace(/^["“](.*)["”]$/, "$1")
    .replace(/^'(?=\d)/, "").replace(/(^|;)'(?=[\s"]*[=+\-@＝＋－＠])/g, "$1").trim();
}

function endOf(cells: readonly string[], columns: EndColumns, above: PlannedEnd | undefined): PlannedEnd {
  const text = (column?: number): string => {
    const cell = cells[column ?? -1] ?? "";
    return NOTHING.test(cell) ? "" : cell;
  };
  const port = [text(columns.adapter), text(columns.port)].filter(Boolean).join("/");
  // A cell that is merged over several rows has its text in the first only.
  const device = port && !cells[columns.device] ? above?.device ?? "" : text(columns.device);
  const same = above?.device === device ? above : undefined;
  return {
    device,
    port,
    rack: text(columns.rack) || same?.rack,
    unit: text(columns.unit) || same?.unit,
    location: text(columns.location) || same?.location,
  };
}

function keyCells(cells: readonly string[], { ends }: TableLayout): string[] {
  return ends.flatMap(({ device, port, adapter }) => [device, port, adapter]).map((column) =>
    cells[column ?? -1] ?? ""
  );
}

class TableReader {
  readonly table: Table = { cables: [], freePorts: [] };
  layout: TableLayout | undefined;
  /** The headings of the devices and ports, by which their repeats are known. */
  #keys = "";
  #above: readonly string[] = [];
  #endsAbove: readonly PlannedEnd[] = [];

  constructor(readonly columns: readonly PlanColumns[]) {}

  /** Whether the row is a row of headings, which then apply. */
  takesHeadings(cells: readonly string[]): boolean {
    const above = this.#above;
    this.#above = cells;
    if (this.layout && keyCells(cells, this.layout).join() === this.#keys) return true;
    const layout = this.#layoutOf(cells);
    if (!layout) return false;
    // A heading that is merged over two rows has its text in the upper one.
    const whole = this.table.cables.length ? undefined : this.#layoutOf(mergedWith(cells, above));
    this.layout = whole ?? layout;
    this.#keys = keyCells(cells, this.layout).join();
    this.#endsAbove = [];
    return true;
  }

  #layoutOf(cells: readonly string[]): TableLayout | undefined {
    if (this.columns.length) return this.columns.map((columns) => namedLayout(cells, columns)).find(Boolean);
    if (!this.layout) return recognizedLayout(cells);
    // Further down, "Switch 1" and "Port 2" are what a row holds.
    if (keyCells(cells, this.layout).some((cell) => /\d/.test(cell))) return undefined;
    const layout = recognizedLayout(cells);
    return layout && hasPortColumn(layout) ? layout : undefined;
  }

  addRow(cells: readonly string[], row: string): void {
    const layout = this.layout!;
    if (NO_CABLE.test(cells.find(Boolean) ?? "")) return;
    const [a, b] = layout.ends.map((columns, side) => endOf(cells, columns, this.#endsAbove[side]));
    if (a.device && b.device) {
      const details = layout.details.flatMap(([column, heading]) =>
        cells[column] ? [[heading, cells[column]] as const] : []
      );
      this.table.cables.push({ ends: [a, b], row, details: new Map(details) });
    } else this.table.freePorts.push(...[a, b].filter(({ device, port }) => device && port));
    this.#endsAbove = [a, b].map((end, side) => end.device ? end : this.#endsAbove[side]);
  }
}

function mergedWith(cells: readonly string[], above: readonly string[]): readonly string[] {
  if (above.filter(Boolean).length < 2) return cells;
  return Array.from(
    { length: Math.max(cells.length, above.length) },
    (_, column) => cells[column] || above[column] || "",
  );
}

/** With no headings to go by, the table starts at the first row that has a number for a port. */
function letteredTable(rows: readonly string[][], columns: PlanColumns, place: string): Table | undefined {
  const bare = letteredLayout([], columns);
  if (!bare) return undefined;
  const ports = bare.ends.map(({ device, port }) => port ?? device);
  const start = rows.findIndex((cells) =>
    bare.ends.every(({ device }) => cells[device]) && ports.some((column) => /\d/.test(cells[column] ?? ""))
  );
  if (start < 0) return undefined;
  const headings = rows[start - 1] ?? [];
  const reader = new TableReader([]);
  reader.layout = letteredLayout(headings, columns);
  for (let index = start; index < rows.length; index++) {
    const isRepeat = keyCells(rows[index], bare).join() === keyCells(headings, bare).join();
    if (!isRepeat) reader.addRow(rows[index], `${place} row ${index + 1}`);
  }
  return reader.table;
}

/** Undefined if the sheet has no table of cables. `place` names the sheet, as it stands before `row 17`. */
export function tableOf(
  sheet: readonly (readonly string[])[],
  place: string,
  columns: readonly PlanColumns[],
): Table | undefined {
  const rows = sheet.map((cells) => cells.map(cleanCell));
  const reader = new TableReader(columns);
  for (const [index, cells] of rows.entries()) {
    if (!reader.takesHeadings(cells) && reader.layout) reader.addRow(cells, `${place} row ${index + 1}`);
  }
  return reader.layout ? reader.table : columns.map((set) => letteredTable(rows, set, place)).find(Boolean);
}
