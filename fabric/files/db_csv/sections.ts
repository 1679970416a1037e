/** The sections of `ibdiagnet2.db_csv`: `START_NAME`, a row of column names, rows, and `END_NAME`. */
import { InputError } from "../../../base/errors.ts";
import { numberedLines } from "../../../base/files.ts";
import { printable } from "../../../base/text.ts";
import type { Field } from "../../../mad/wire/field.ts";
import { atLine } from "../assembly.ts";
import { forEachDelimitedRow } from "../delimited.ts";

/** How ibdiagnet says that it has no value. */
const ABSENT = /^(N\/?A|-1|ERR|0xf{15}e|)$/i;
/** Every run has each of these once. */
export const FABRIC_SECTIONS: readonly string[] = ["NODES", "LINKS"];
const MARK = /^\s*(START|END)_(\w+)[\s,;]*$/;

/** ibdiagnet's files spell one name with spaces, with underscores or with neither, and in any case. */
export function columnKey(name: string): string {
  return name.replace(/[\s_]/g, "").toLowerCase();
}

/** Of the names that the readers ask for, which they do millions of times. */
const KEYS = new Map<string, string>();

/** A row, whose cells are found by the names of their columns. */
export class Row {
  constructor(readonly columns: ReadonlyMap<string, number>, readonly cells: readonly string[]) {}

  /** Exactly as it stands. */
  text(column: string): string | undefined {
    if (!KEYS.has(column)) KEYS.set(column, columnKey(column));
    return this.cells[this.columns.get(KEYS.get(column)!) ?? -1];
  }

  value(column: string): string | undefined {
    const text = this.text(column)?.trim();
    return text === undefined || ABSENT.test(text) ? undefined : text;
  }

  bigint(column: string): bigint | undefined {
    const text = this.value(column);
    if (text === undefined) return undefined;
    if (/^(0x[0-9a-f]{1,16}|\d{1,20})$/i.test(text)) return BigInt(text);
    throw new InputError(`${column} is "${printable(text.slice(0, 40))}", which is no whole number`);
  }

  number(column: string): number | undefined {
    // Nearly every cell is a short decimal number, and a large file has millions.
    const text = this.text(column);
    if (text !== undefined && /^\d{1,15}$/.test(text)) return Number(text);
    const value = this.bigint(column);
    return value === undefined ? undefined : Number(value);
  }

  /** The number at the start of a cell such as `-5C`, `7.242 mA` or `3e-8`. */
  real(column: string): number | undefined {
    const value = parseFloat(this.value(column) ?? "");
    return Number.isFinite(value) ? value : undefined;
  }

  /** As much of a text as the field has room for. */
  clipped(column: string, { bits }: Field<string>): string | undefined {
    const text = this.value(column);
    return text?.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(bits / 8)).read);
  }

  required(column: string): bigint {
    const value = this.bigint(column);
    if (value === undefined) throw new InputError(`${column} is missing`);
    return value;
  }
}

interface Section {
  readonly lines: string[];
  readonly lineNumbers: number[];
}

export class Sections {
  readonly #sections = new Map<string, Section>();

  /** A file that holds several runs gives the last. */
  constructor(text: string, readonly source: string) {
    let open: { name: string; section: Section } | undefined;
    for (const [line, lineNumber] of numberedLines(text)) {
      const [, mark, name] = MARK.exec(line) ?? [];
      if (mark === "START") {
        if (FABRIC_SECTIONS.includes(name) && this.#sections.has(name)) this.#sections.clear();
        open = { name, section: { lines: [], lineNumbers: [] } };
        this.#sections.set(name, open.section);
      } else if (mark === "END") open = undefined;
      else if (open && /[^\s,;]/.test(line)) {
        open.section.lines.push(line.trim());
        open.section.lineNumbers.push(lineNumber);
      }
    }
    if (open) throw new InputError(`${source} is cut short: its section ${open.name} has no end`);
  }

  has(name: string): boolean {
    return this.#sections.has(name);
  }

  /** An `InputError` from `take` gets the row's line. */
  forEachRow(name: string, take: (row: Row) => void): void {
    const { lines, lineNumbers } = this.#sections.get(name) ?? { lines: [], lineNumbers: [] };
    if (lines.length === 0) return;
    const delimiter = /[,;\t]/.exec(lines[0])?.[0] ?? ",";
    let columns: Map<string, number> | undefined;
    forEachDelimitedRow(
      lines.join("\n"),
      delimiter,
      (cells, number) =>
        atLine(this.source, lineNumbers[number - 1], () => {
          if (cells.some((cell) => cell.includes("\n"))) throw new InputError("a quote is not closed");
          if (columns) take(new Row(columns, cells));
          else columns = new Map(cells.map((column, index) => [columnKey(column), index]));
        }),
    );
  }
}
