/** The one module that uses papaparse. Load it only when a table is read. */
import { parse } from "./papaparse.cjs";

/**
 * Hands each row to `take` with its number, which counts blank rows too, and keeps none. Gives the number of the row in which a quote opens and
 * never closes.
 */
export function forEachDelimitedRow(
  text: string,
  delimiter: string,
  take: (cells: string[], number: number) => void,
): number | undefined {
  let number = 0;
  let unclosedRow: number | undefined;
  parse(text.replace(/\r+\n?/g, "\n"), {
    delimiter,
    newline: "\n",
    // The fast mode splits the whole text at once.
    fastMode: false,
    step({ data, errors }): void {
      take(data, ++number);
      if (errors.some(({ code }) => code === "MissingQuotes")) unclosedRow = number;
    },
  });
  return unclosedRow;
}
