/** The rows of a CSV file or a worksheet that hold something, and the limits on them. */
import { InputError } from "../../base/errors.ts";

/** A full subnet has under 150,000 cables, which a plan may list from both ends. */
const MAX_ROWS = 500_000;
/** Counting the empty cells to the left of a filled one, which take memory too. */
const MAX_CELLS = 5_000_000;
/** Only a note is longer, and a workbook can repeat one in every cell at no cost to itself. */
const LONGEST_CELL = 500;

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

  constructor(readonly source: string) {}

  add(number: number, cells: readonly (string | undefined)[]): void {
    const length = cells.findLastIndex(Boolean) + 1;
    if (length === 0) return;
    this.#rowCount++;
    this.#cellCount += length;
    if (this.#rowCount > MAX_ROWS || this.#cellCount > MAX_CELLS) {
      throw new InputError(`${this.source} passes the limit of ${MAX_ROWS} rows or ${MAX_CELLS} cells`);
    }
    const kept = new Array<string>(length);
    for (let column = 0; column < length; column++) {
      kept[column] = cells[column]?.slice(0, LONGEST_CELL) ?? "";
    }
    this.#rows.push({ number, cells: kept });
  }

  /** Those that were added since the last call. */
  take(): SheetRow[] {
    return this.#rows.splice(0);
  }
}
