/** The cables in the rows of a sheet, as people keep one: with titles, gaps, repeated headings and merged cells. */
import { guidOf } from "../../base/text.ts";
import {
  type EndColumns,
  hasPortColumn,
  keyColumns,
  letteredLayout,
  namedLayout,
  recognizedLayout,
  type TableLayout,
} from "./headings.ts";
import {
  emptyContent,
  NOTES,
  type PlanColumns,
  type PlanContent,
  type PlannedCable,
  type PlannedEnd,
} from "./plan.ts";
import { flawOf, otherKindOf } from "./row_kinds.ts";
import type { SheetRow } from "./sheet.ts";

/** A table's headings are within so many rows of the top, not counting blank ones. */
const ROWS_ABOVE_HEADINGS = 1000;
const NO_DEVICE = "one end has a port and no device";

/** What people put where there is nothing. */
const NOTHING = /^(-+|[–—]|n\/?a|none|null|empty|free|spare|unused|reserved|not? ?(used|connected))$/i;

/** How a comment starts, or the sums under a table. */
const NO_CABLE = /^(#\s*[^\d\s]|((sub|grand) ?)?(totals?|sum)\b(?![-_.]))/i;

const PLAIN_CELL = /^[\w/.-]*$/;

/** Less invisible marks, quotes that follow a space, and the apostrophe that keeps a cell from being a formula. */
function cleanCell(cell: string): string {
  if (PLAIN_CELL.test(cell)) return cell;
  return cell.replace(/[\u200b\ufeff]/g, "").replace(/\s+/g, " ").trim().replace(/^["“](.*)["”]$/, "$1")
    .replace(/^'(?=\d)/, "").replace(/(^|;)'(?=[\s"]*[=+\-@＝＋－＠])/g, "$1").trim();
}

function cleanCells({ cells }: SheetRow): string[] {
  return cells.map(cleanCell);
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
    guid: guidOf(text(columns.guid)),
    rack: text(columns.rack) || same?.rack,
    unit: text(columns.unit) || same?.unit,
    location: text(columns.location) || same?.location,
  };
}

function keyCells(cells: readonly string[], layout: TableLayout): string[] {
  return keyColumns(layout).map((column) => cells[column] ?? "");
}

class TableReader {
  readonly #content = emptyContent();
  layout: TableLayout | undefined;
  /** The headings of the devices and ports, by which their repeats are known. */
  #keys = "";
  #above: readonly string[] = [];
  #endsAbove: readonly PlannedEnd[] = [];

  /** For each end, the cables whose device is left blank, and how often it is written again instead. */
  readonly #dittos = [0, 1].map(() => ({ blank: new Set<PlannedCable>(), repeats: 0 }));

  /** `place` names the sheet, as it stands before `row 17`. */
  constructor(readonly columns: readonly PlanColumns[], readonly place: string) {}

  /** Whether the row is a row of headings, which then apply. */
  takesHeadings(cells: readonly string[]): boolean {
    const above = this.#above;
    this.#above = cells;
    if (this.layout && keyCells(cells, this.layout).join() === this.#keys) return true;
    const layout = this.#layoutOf(cells);
    if (!layout) return false;
    // A heading that is merged over two rows has its text in the upper one.
    const whole = this.#content.cables.length ? undefined : this.#layoutOf(mergedWith(cells, above));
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

  addRow({ number, cells: written }: SheetRow, cells: readonly string[]): void {
    const layout = this.layout!;
    const row = `${this.place} row ${number}`;
    const flaw = flawOf(written, cells, layout);
    if (!flaw && NO_CABLE.test(cells.find(Boolean) ?? "")) return this.#leaveOut(row, NOTES);
    const [a, b] = layout.ends.map((columns, side) => endOf(cells, columns, this.#endsAbove[side]));
    const kind = otherKindOf(cells, layout, [a, b]);
    const isCable = a.device !== "" && b.device !== "";
    const free = [a, b].find(({ device, port }) => device && port);
    const isNameless = [a, b].some(({ device, port }, side) =>
      port && !device && !cells[layout.ends[side].device]
    );
    if (kind) this.#leaveOut(row, kind);
    else if (flaw) this.#content.unread.push({ row, reason: flaw });
    else if (isCable) this.#addCable([a, b], cells, row);
    else if (free && isNameless) this.#content.unread.push({ row, reason: NO_DEVICE });
    else if (free) this.#content.freePorts.push(free);
    else this.#leaveOut(row, NOTES);
    // Under a row that could not be read, nothing tells what a blank cell stands for.
    this.#endsAbove = flaw ? [] : [a, b].map((end, side) => end.device ? end : this.#endsAbove[side]);
  }

  /** They are titles, unless sorting the sheet has carried its headings down among the cables. */
  addRowsAbove(rows: readonly SheetRow[]): void {
    const layout = this.layout!;
    for (const row of rows) {
      if (!keyCells(cleanCells(row), layout).every((cell) => /\d/.test(cell))) continue;
      this.#content.unread.push({
        row: `${this.place} row ${row.number}`,
        reason: "it is above the headings",
      });
    }
  }

  #leaveOut(row: string, reason: string): void {
    this.#content.leftOut.push({ row, reason });
  }

  #addCable(ends: PlannedCable["ends"], cells: readonly string[], row: string): void {
    const layout = this.layout!;
    const details = layout.details.flatMap(([column, heading]) =>
      cells[column] ? [[heading, cells[column]] as const] : []
    );
    const rate = layout.rates.map((column) => cells[column] ?? "").filter((cell) => !NOTHING.test(cell)).join(
      " ",
    ).trim();
    const cable = { ends, row, ...rate && { rate }, details: details.length ? new Map(details) : undefined };
    this.#content.cables.push(cable);
    for (const [side, dittos] of this.#dittos.entries()) {
      if (!cells[layout.ends[side].device]) dittos.blank.add(cable);
      else if (ends[side].device === this.#endsAbove[side]?.device) dittos.repeats++;
    }
  }

  /** In a column that mostly spells a repeated device out, a blank cell is an omission. */
  content(): PlanContent {
    const { cables, unread } = this.#content;
    const omitted = new Set(
      this.#dittos.flatMap(({ blank, repeats }) => repeats > blank.size ? [...blank] : []),
    );
    return {
      ...this.#content,
      cables: cables.filter((cable) => !omitted.has(cable)),
      unread: [...unread, ...Array.from(omitted, ({ row }) => ({ row, reason: NO_DEVICE }))],
    };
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
function letteredTable(
  rows: readonly SheetRow[],
  columns: PlanColumns,
  place: string,
): PlanContent | undefined {
  const bare = letteredLayout([], columns);
  if (!bare) return undefined;
  const ports = bare.ends.map(({ device, port }) => port ?? device);
  const start = rows.map(cleanCells).findIndex((cells) =>
    bare.ends.every(({ device }) => cells[device]) && ports.some((column) => /\d/.test(cells[column] ?? ""))
  );
  if (start < 0) return undefined;
  const headings = start ? cleanCells(rows[start - 1]) : [];
  const reader = new TableReader([], place);
  reader.layout = letteredLayout(headings, columns);
  for (const row of rows.slice(start)) {
    const cells = cleanCells(row);
    if (keyCells(cells, bare).join() !== keyCells(headings, bare).join()) reader.addRow(row, cells);
  }
  return reader.content();
}

/** Undefined if the sheet has no table of cables. `place` names the sheet, as it stands before `row 17`. */
export function tableOf(
  rows: readonly SheetRow[],
  place: string,
  columns: readonly PlanColumns[],
): PlanContent | undefined {
  const reader = new TableReader(columns, place);
  for (const [index, row] of rows.entries()) {
    if (!reader.layout && index >= ROWS_ABOVE_HEADINGS) break;
    const cells = cleanCells(row);
    if (!cells.some(Boolean)) continue;
    const isAbove = !reader.layout;
    if (!reader.takesHeadings(cells)) {
      if (!isAbove) reader.addRow(row, cells);
    } else if (isAbove) reader.addRowsAbove(rows.slice(0, index));
  }
  return reader.layout
    ? reader.content()
    : columns.map((set) => letteredTable(rows, set, place)).find(Boolean);
}
