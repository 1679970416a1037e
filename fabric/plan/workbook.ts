/**
 * The text of an xlsx workbook's cells. The one module that uses fflate and saxen: load it only when a workbook is read.
 * The xlsx libraries build each sheet's whole rectangle before anything can limit it, and do not tell what is hidden.
 */
import { InputError, reasonOf } from "../../base/errors.ts";
import { MIB } from "../../base/files.ts";
import { printable } from "../../base/text.ts";
import { columnIndex } from "./headings.ts";
import { RowCollector, type SheetRow } from "./sheet.ts";
import { unzipSync, XmlParser } from "./xlsx_reader.cjs";

/** Unpacked. A cell takes some 40 bytes. */
const MAX_WORKBOOK_BYTES = 128 * MIB;
/** The size of a sheet in the xlsx format. */
const LAST_ROW = 1 << 20;
const COLUMNS = 1 << 14;
/** Stands for the value of a formula that a script wrote and no spreadsheet has computed. */
const UNCOMPUTED = "#UNCOMPUTED!";

export interface Sheet {
  readonly name: string;
  readonly isHidden: boolean;
  /** Reads the sheet, which can be done once. */
  rows(): SheetRow[];
}

type Attributes = Readonly<Record<string, string | undefined>>;

interface Visitor {
  open?(tag: string, attributes: () => Attributes): void;
  /** `text` is that of the `t` and `v` elements since the last cell or string began. */
  close?(tag: string, text: string): void;
}

function localName(name: string): string {
  return name.slice(name.indexOf(":") + 1);
}

function walk(xml: Uint8Array, visitor: Visitor): void {
  const parser = new XmlParser();
  let text = "";
  let isValue = false;
  // A phonetic guide has `t` elements too.
  let isGuide = false;
  parser.on("openTag", (name, attributes, decode) => {
    const tag = localName(name);
    if (tag === "c" || tag === "si") text = "";
    isGuide ||= tag === "rPh";
    isValue = (tag === "t" || tag === "v") && !isGuide;
    visitor.open?.(tag, () => {
      const plain: Record<string, string> = {};
      for (const [key, value] of Object.entries(attributes())) plain[localName(key)] = decode(value);
      return plain;
    });
  });
  const addText = (piece: string): void => {
    if (isValue) text += piece;
  };
  parser.on("text", (piece, decode) => addText(decode(piece)));
  parser.on("cdata", addText);
  parser.on("closeTag", (name) => {
    const tag = localName(name);
    isValue = false;
    isGuide &&= tag !== "rPh";
    visitor.close?.(tag, text);
  });
  parser.parse(new TextDecoder().decode(xml));
}

/** Excel writes a carriage return as `_x000D_`. */
function unescaped(text: string): string {
  return text.replace(/_x([\da-f]{4})_/gi, (_, code) => String.fromCharCode(parseInt(code, 16)));
}

class Workbook {
  readonly #parts: Map<string, Uint8Array>;
  readonly #strings: string[] = [];
  readonly #collector: RowCollector;

  constructor(bytes: Uint8Array, readonly source: string) {
    let total = 0;
    this.#collector = new RowCollector(source);
    this.#parts = new Map(Object.entries(unzipSync(bytes, {
      filter({ name, originalSize }): boolean {
        if (!/\.(xml|rels)$/.test(name)) return false;
        total += originalSize;
        if (total <= MAX_WORKBOOK_BYTES) return true;
        throw new Error(`it unpacks to more than the limit of ${MAX_WORKBOOK_BYTES / MIB} MiB`);
      },
    })));
  }

  sheets(): Sheet[] {
    if (!this.#parts.has("xl/workbook.xml")) {
      throw new Error("it is some other zip file; save the plan as xlsx or CSV");
    }
    const relations = this.#elements("xl/_rels/workbook.xml.rels", "Relationship");
    const pathOf = (target = ""): string => target.startsWith("/") ? target.slice(1) : `xl/${target}`;
    const paths = new Map(relations.map(({ Id, Target }) => [Id, pathOf(Target)]));
    const shared = relations.find(({ Type }) => Type?.endsWith("/sharedStrings"));
    if (shared && this.#parts.has(pathOf(shared.Target))) {
      this.#walk(pathOf(shared.Target), {
        close: (tag, text) => tag === "si" && this.#strings.push(unescaped(text)),
      });
    }
    return this.#elements("xl/workbook.xml", "sheet").map(({ name = "", state = "visible", id }) => ({
      name,
      isHidden: state !== "visible",
      rows: () => guarded(this.source, () => this.#rowsOf(paths.get(id) ?? name)),
    }));
  }

  #walk(path: string, visitor: Visitor): void {
    const xml = this.#parts.get(path);
    if (!xml) throw new Error(`its part ${path} is missing`);
    this.#parts.delete(path);
    walk(xml, visitor);
  }

  #elements(path: string, wanted: string): Attributes[] {
    const elements: Attributes[] = [];
    this.#walk(path, { open: (tag, attributes) => tag === wanted && elements.push(attributes()) });
    return elements;
  }

  /** A row or a cell that does not give its place follows the one before it. */
  #rowsOf(path: string): SheetRow[] {
    let cells: string[] = [];
    let row = 0;
    let column = -1;
    let type = "n";
    let isFormula = false;
    this.#walk(path, {
      open(tag, attributes): void {
        isFormula = tag === "f" || (isFormula && tag !== "c");
        if (tag === "row") {
          row = Number(attributes().r ?? row + 1);
          column = -1;
          if (!(row <= LAST_ROW)) throw new Error(`it has a row ${row}, and a sheet ends at row ${LAST_ROW}`);
        } else if (tag === "c") {
          const { r: place, t = "n" } = attributes();
          column = place ? columnIndex(place.replace(/\d+$/, "")) : column + 1;
          type = t;
          if (!(column >= 0 && column < COLUMNS)) throw new Error(`row ${row} has a cell outside the sheet`);
        }
      },
      close: (tag, text): void => {
        if (tag === "c") {
          const value = this.#valueOf(text, type, isFormula);
          if (value) cells[column] = value;
        } else if (tag === "row") {
          this.#collector.add(row, cells);
          cells = [];
        }
      },
    });
    return this.#collector.take();
  }

  #valueOf(text: string, type: string, isFormula: boolean): string {
    if (text === "") return isFormula && type === "n" ? UNCOMPUTED : "";
    if (type === "s") return this.#strings[Number(text)] ?? "#REF!";
    return type === "n" && Number.isFinite(Number(text)) ? String(Number(text)) : unescaped(text);
  }
}

/** The libraries throw plain errors at a damaged file. */
function guarded<T>(source: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(
      `${source} is not a usable xlsx workbook: ${printable(reasonOf(error).slice(0, 200))}`,
    );
  }
}

export function sheetsOf(bytes: Uint8Array, source: string): Sheet[] {
  return guarded(source, () => new Workbook(bytes, source).sheets());
}
