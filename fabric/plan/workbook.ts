/** The one module that uses read-excel-file and fflate. Load it only when a workbook is read. */
import { InputError, reasonOf } from "../../base/errors.ts";
import { MIB } from "../../base/files.ts";
import { printable } from "../../base/text.ts";
import { MAX_FABRIC_FILE_BYTES } from "../topology/limits.ts";
import { columnIndex } from "./headings.ts";
import { readWorkbook, unzipSync, zipSync } from "./xlsx_reader.cjs";

/** Far more than the cables of a full subnet take. */
const MAX_CELLS = 20_000_000;
const FILLED_CELL = /<(?:\w+:)?c\s[^<>]*?\br="([A-Z]+)(\d+)"[^<>]*(?<!\/)>/g;

export interface Sheet {
  readonly name: string;
  readonly rows: string[][];
}

/** The reader fills the whole rectangle up to the last cell that holds something. */
function requireCompact(sheet: Uint8Array): void {
  let columns = 0;
  let rows = 0;
  for (const [, column, row] of new TextDecoder().decode(sheet).matchAll(FILLED_CELL)) {
    columns = Math.max(columns, columnIndex(column) + 1);
    rows = Math.max(rows, Number(row));
  }
  if (columns * rows <= MAX_CELLS) return;
  throw new InputError(
    `a sheet spans ${rows} rows and ${columns} columns; delete the cells beyond its table`,
  );
}

/**
 * The same archive without compression. The reader would otherwise unpack without a limit, and in Node's worker
 * threads, which the binary lacks.
 */
function uncompressed(bytes: Uint8Array): Uint8Array {
  let total = 0;
  const parts = unzipSync(bytes, {
    filter({ name, originalSize }): boolean {
      if (!/\.(xml|rels)$/.test(name)) return false;
      total += originalSize;
      if (total <= MAX_FABRIC_FILE_BYTES) return true;
      throw new InputError(`it unpacks to more than the limit of ${MAX_FABRIC_FILE_BYTES / MIB} MiB`);
    },
  });
  if (!parts["xl/workbook.xml"]) {
    throw new InputError("it is some other zip file; save the plan as xlsx or CSV");
  }
  Object.values(parts).forEach(requireCompact);
  return zipSync(parts, { level: 0 });
}

function cellText(cell: unknown): string {
  return cell instanceof Date ? cell.toJSON()?.slice(0, 10) ?? "" : String(cell ?? "");
}

export async function sheetsOf(bytes: Uint8Array, source: string): Promise<Sheet[]> {
  try {
    const sheets = await readWorkbook(
      uncompressed(bytes).buffer as ArrayBuffer,
    );
    return sheets.map(({ sheet, data }) => ({ name: sheet, rows: data.map((cells) => cells.map(cellText)) }));
  } catch (error) {
    // The libraries throw plain errors at a damaged file.
    throw new InputError(
      `${source} is not a usable xlsx workbook: ${printable(reasonOf(error).slice(0, 200))}`,
    );
  }
}
