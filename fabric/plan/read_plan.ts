/** Reads a cabling plan from a table or a fabric file, which the content tells. */
import { InputError } from "../../base/errors.ts";
import { decodeText, readBytes } from "../../base/files.ts";
import { shortList } from "../../base/lists.ts";
import { printable } from "../../base/text.ts";
import { decodeCapture, formOf, isSample, readCapture } from "../files/fabric_file.ts";
import { gunzip, isZip, refuseArchive } from "../files/packing.ts";
import { isGzip } from "../files/snapshot/format.ts";
import { foldName } from "../topology/description.ts";
import { MAX_FABRIC_FILE_BYTES } from "../topology/limits.ts";
import type { FabricPort, Topology } from "../topology/topology.ts";
import { requireColumns } from "./headings.ts";
import type { Plan, PlanColumns, PlannedEnd, PlanOptions } from "./plan.ts";
import { type Table, tableOf } from "./table.ts";

const DELIMITERS = [",", ";", "\t", "|"];

/**
 * Reads a cabling plan: CSV, TSV, xlsx, or any fabric file. Rejects with an `InputError` that names it.
 */
export async function readPlan(path: string, options: PlanOptions = {}): Promise<Plan> {
  const plan = { path, ...await contentOf(path, options) };
  if (plan.cables.length === 0) throw new InputError(`${path} is no use as a plan: it lists no cable`);
  return plan;
}

async function contentOf(path: string, { columns = [], sheets = [] }: PlanOptions): Promise<Table> {
  columns.forEach(requireColumns);
  if (isSample(path)) return tableOfFabric((await readCapture(path)).topology, path);
  const stored = readBytes(path, MAX_FABRIC_FILE_BYTES);
  if (await formOf(stored)) return tableOfFabric((await decodeCapture(stored, path)).topology, path);
  const bytes = isGzip(stored) ? await gunzip(stored, MAX_FABRIC_FILE_BYTES, path) : stored;
  const tables = isZip(bytes)
    ? await tablesOfWorkbook(bytes, path, columns, sheets)
    : await tablesOfText(bytes, path, columns);
  if (tables.length === 0) throw noTable(path, columns);
  return {
    cables: tables.flatMap(({ cables }) => cables),
    freePorts: tables.flatMap(({ freePorts }) => freePorts),
  };
}

function noTable(path: string, columns: readonly PlanColumns[]): InputError {
  if (columns.length) {
    return new InputError(
      `${path} has no row with the headings ${printable(columns.map(String).join(" or "))}`,
    );
  }
  return new InputError(
    `${path} holds no fabric, and no table with headings such as StartDevice, StartPort, EndDevice and EndPort; ` +
      "name its columns with --plan-columns",
  );
}

/** Rows are known by the name of the file, without its folder. */
function baseName(path: string): string {
  return printable(path.replace(/.*\//, ""));
}

/** The delimiter is the one that gives the headings. */
async function tablesOfText(
  bytes: Uint8Array,
  path: string,
  columns: readonly PlanColumns[],
): Promise<Table[]> {
  refuseArchive(bytes, path);
  const text = decodeText(bytes, path);
  const { delimitedRows } = await import("../files/delimited.ts");
  for (const delimiter of DELIMITERS.filter((delimiter) => text.includes(delimiter))) {
    const { rows, unclosedRow } = delimitedRows(text, delimiter);
    const table = tableOf(rows, baseName(path), columns);
    if (table && unclosedRow) throw new InputError(`${path} row ${unclosedRow}: a quote is not closed`);
    if (table) return [table];
  }
  return [];
}

async function tablesOfWorkbook(
  bytes: Uint8Array,
  path: string,
  columns: readonly PlanColumns[],
  wanted: readonly string[],
): Promise<Table[]> {
  const all = await (await import("./workbook.ts")).sheetsOf(bytes, path);
  const chosen = all.filter(({ name }) =>
    wanted.length === 0 || wanted.map(foldName).includes(foldName(name))
  );
  const lacking = wanted.find((name) => !chosen.some((sheet) => foldName(sheet.name) === foldName(name)));
  if (lacking !== undefined) {
    const names = shortList(all.map(({ name }) => `"${printable(name)}"`), 12);
    throw new InputError(`${path} has no sheet "${printable(lacking)}"; it has ${names}`);
  }
  return chosen.flatMap(({ name, rows }) => {
    const place = all.length > 1 ? `${baseName(path)} sheet "${printable(name)}"` : baseName(path);
    return tableOf(rows, place, columns) ?? [];
  });
}

function tableOfFabric(topology: Topology, path: string): Table {
  const endOf = ({ node, number }: FabricPort): PlannedEnd => ({
    device: node.description,
    port: String(number),
    guid: node.guid,
  });
  const isFree = (port: FabricPort): boolean => port.isRead && !port.peer && !port.isLinkUp;
  return {
    cables: topology.cables.map((link) => ({ ends: [endOf(link), endOf(link.peer!)], row: baseName(path) })),
    freePorts: topology.switches.flatMap((node) => node.externalPorts.filter(isFree)).map(endOf),
  };
}
