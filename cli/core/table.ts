import { printable } from "../../base/text.ts";

/** Lines of columns that are two spaces apart. */
export function alignedLines(rows: readonly (readonly string[])[], indent = ""): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths = cells[0].map((_, column) =>
    cells.reduce((most, row) => Math.max(most, row[column].length), 0)
  );
  return cells.map((row) =>
    indent + row.map((cell, column) => cell.padEnd(widths[column])).join("  ").trimEnd()
  );
}

/** The first row is the headings. A column that is empty throughout is left out. */
export function tableLines([headings, ...rows]: readonly (readonly string[])[]): string[] {
  const columns = [...headings.keys()].filter((column) => rows.some((row) => row[column]));
  return alignedLines([headings, ...rows].map((row) => columns.map((column) => row[column] ?? "")));
}

/** `12.3k`; `-` for what is not known. */
export function scaled(value: number | undefined): string {
  if (value === undefined) return "-";
  let power = 0;
  while (power < 6 && value >= 999.5 * 1000 ** power) power++;
  return power ? (value / 1000 ** power).toPrecision(3) + " kMGTPE"[power] : value.toFixed(0);
}
