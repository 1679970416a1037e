/** The rows of a CSV file or a worksheet that hold something, and the limits on them. */
import { InputError } from "../../base/errors.ts";

/** A full subnet has under 150,000 cables, which a plan may list from both ends. */
const MAX_ROWS = 500_000;
/** Counting the empty cells to the left of a filled one, which take memory too. */
const MAX_CELLS = 5_000_000;
/** A workbook can repeat a long text in every cell at no cost to itself. */
const MAX_CHARACTERS = 64_000_000;
/** Only a note is longer, and its rest is not kept. */
const LONGEST_CELL = 1000;

export interface SheetRow {
  /** From 1, as a spreadsheet counts it. */
  readonly number: number;
  readonly cells: readonly string[];
}

/** Collects the rows of one file, a sheet at a time. */
export class RowCollector {
  readonly #rows: SheetRow[] = [];
  #rowCount = 0;
  #cellCount = 0;
  #characterCount = 0;

  constructor(readonly source: string) {}

  add(number: number, cells: readonly (string | undefined)[]): void {
    const length = cells.findLastIndex(Boolean) + 1;
    if (length === 0) return;
    this.#rowCount++;
    this.#cellCount += length;
    if (this.#rowCount > MAX_ROWS) throw this.#tooMany(MAX_ROWS, "rows");
    if (this.#cellCount > MAX_CELLS) throw this.#tooMany(MAX_CELLS, "cells");
    const kept = new Array<string>(length);
    for (let column = 0; column < length; column++) {
      kept[column] = cells[column]?.slice(0, LONGEST_CELL) ?? "";
      this.#characterCount += kept[column].length;
    }
    if (this.#characterCount > MAX_CHARACTERS) throw this.#tooMany(MAX_CHARACTERS, "characters");
    this.#rows.push({ number, cells: kept });
  }

  #tooMany(limit: number, things: string): InputError {
    return new InputError(`${this.source} passes the limit of ${limit} ${things}`);
  }

  /** Those that were added since the last call. */
  take(): SheetRow[] {
    return this.#rows.splice(0);
  }
}
