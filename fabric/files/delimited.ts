/** The one module that uses papaparse. Load it only when a table is read. */
import { parse } from "./papaparse.cjs";

export interface DelimitedRows {
  /** Blank rows too, so that they count as in a spreadsheet. */
  readonly rows: string[][];
  /** The number, from 1, of the row in which a quote opens and never closes. */
  readonly unclosedRow?: number;
}

export function delimitedRows(text: string, delimiter: string): DelimitedRows {
  const { data, errors } = parse(text.replace(/\r+\n?/g, "\n"), { delimiter, newline: "\n" });
  const unclosed = errors.find(({ code }) => code === "MissingQuotes");
  return { rows: data, unclosedRow: unclosed && (unclosed.row ?? 0) + 1 };
}
