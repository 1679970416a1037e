/** Reads a cabling plan from a table or a fabric file, which the content tells. */
import { InputError } from "../../base/errors.ts";
import { decodeText, MIB, readBytes, statOf } from "../../base/files.ts";
import { shortList } from "../../base/lists.ts";
import { printable } from "../../base/text.ts";
import { decodeCapture, formOf, isSample, readCapture } from "../files/fabric_file.ts";
import { gunzip, isZip, refuseArchive } from "../files/packing.ts";
import { isGzip } from "../files/snapshot/format.ts";
import { foldName } from "../topology/description.ts";
import { MAX_FABRIC_FILE_BYTES } from "../topology/limits.ts";
import type { FabricPort, Topology } from "../topology/topology.ts";
import { requireColumns } from "./headings.ts";
import { ibdmContent, isIbdmTopology } from "./ibdm.ts";
import {
  emptyContent,
  type Plan,
  type PlanColumns,
  type PlanContent,
  type PlannedEnd,
  type PlanOptions,
} from "./plan.ts";
import { DELIMITERS } from "./row_kinds.ts";
import { RowCollector } from "./sheet.ts";
import { tableOf } from "./table.ts";

/** Of a plan that is no fabric file: 200 bytes for each cable of a full subnet, from both ends. */
const MAX_PLAN_BYTES = 64 * MIB;
/** A spreadsheet may save all its million rows, each as a run of delimiters. */
const MAX_DELIMITERS = 30_000_000;

/** No table was recognized. The command line adds how to name its columns. */
export class NoTableError extends InputError {}

interface Tables {
  readonly contents: readonly PlanContent[];
  readonly skippedSheets?: Plan["skippedSheets"];
}

/**
 * Reads a cabling plan: CSV, TSV, xlsx, an ibdm topology or any fabric file. Rejects with an `InputError` that
 * names it.
 */
export async function readPlan(path: string, options: PlanOptions = {}): Promise<Plan> {
  const { contents, skippedSheets = [] } = await tablesOf(path, options);
  if (contents.length === 0) throw noTable(path, options.columns ?? [], skippedSheets);
  const plan: Plan = {
    path,
    skippedSheets,
    cables: contents.flatMap(({ cables }) => cables),
    freePorts: contents.flatMap(({ freePorts }) => freePorts),
    unread: contents.flatMap(({ unread }) => unread),
    leftOut: contents.flatMap(({ leftOut }) => leftOut),
  };
  if (plan.cables.length) return plan;
  const first = plan.unread[0] ?? plan.leftOut[0];
  const cause = first ? ` of the fabric (${first.row}: ${first.reason})` : "";
  throw new InputError(`${path} is no use as a plan: it lists no cable${cause}`);
}

async function tablesOf(path: string, { columns = [], sheets = [] }: PlanOptions): Promise<Tables> {
  columns.forEach(requireColumns);
  if (isSample(path) || statOf(path)?.isDirectory) {
    return tableOfFabric((await readCapture(path)).topology, path);
  }
  const stored = readBytes(path, MAX_FABRIC_FILE_BYTES);
  if (await formOf(stored)) return tableOfFabric((await decodeCapture(stored, path)).topology, path);
  const bytes = isGzip(stored) ? await gunzip(stored, MAX_PLAN_BYTES, path) : stored;
  if (bytes.length > MAX_PLAN_BYTES) {
    throw new InputError(`${path} is larger than the limit of ${MAX_PLAN_BYTES / MIB} MiB`);
  }
  if (isZip(bytes)) return await tablesOfWorkbook(bytes, path, columns, sheets);
  refuseArchive(bytes, path);
  const text = decodeText(bytes, path);
  if (isIbdmTopology(text)) return { contents: [ibdmContent(text, path, baseName(path))] };
  return await tableOfText(text, path, columns);
}

function noTable(path: string, columns: readonly PlanColumns[], skipped: Plan["skippedSheets"]): InputError {
  const what = skipped.some(({ isHidden }) => isHidden) ? `${path}, less its hidden sheets,` : path;
  if (columns.length) {
    return new InputError(
      `${what} has no row with the headings ${printable(columns.map(String).join(" or "))}`,
    );
  }
  return new NoTableError(
    `${what} holds no fabric, and no table with headings such as StartDevice, StartPort, EndDevice and EndPort`,
  );
}

/** Rows are known by the name of the file, without its folder. */
function baseName(path: string): string {
  return printable(path.replace(/.*\/(?=.)/, ""));
}

/** Those that the text has. They are counted first, since even empty cells take time. */
function delimitersIn(text: string, path: string): string[] {
  let count = 0;
  return DELIMITERS.filter((delimiter) => {
    const before = count;
    for (let at = text.indexOf(delimiter); at >= 0; at = text.indexOf(delimiter, at + 1)) {
      if (++count > MAX_DELIMITERS) {
        throw new InputError(`${path} passes the limit of ${MAX_DELIMITERS} delimiters`);
      }
    }
    return count > before;
  });
}

/** The delimiter is the one that gives the headings. */
async function tableOfText(text: string, path: string, columns: readonly PlanColumns[]): Promise<Tables> {
  const { forEachDelimitedRow } = await import("../files/delimited.ts");
  for (const delimiter of delimitersIn(text, path)) {
    const rows = new RowCollector(path);
    const unclosedRow = forEachDelimitedRow(text, delimiter, (cells, number) => rows.add(number, cells));
    const content = tableOf(rows.take(), baseName(path), columns);
    if (content && unclosedRow) throw new InputError(`${path} row ${unclosedRow}: a quote is not closed`);
    if (content) return { contents: [content] };
  }
  return { contents: [] };
}

async function tablesOfWorkbook(
  bytes: Uint8Array,
  path: string,
  columns: readonly PlanColumns[],
  wanted: readonly string[],
): Promise<Tables> {
  const all = (await import("./workbook.ts")).sheetsOf(bytes, path);
  const chosen = all.filter(({ name }) =>
    wanted.length === 0 || wanted.map(foldName).includes(foldName(name))
  );
  const lacking = wanted.find((name) => !chosen.some((sheet) => foldName(sheet.name) === foldName(name)));
  if (lacking !== undefined) {
    const names = shortList(all.map(({ name }) => `"${printable(name)}"`), 12);
    throw new InputError(`${path} has no sheet "${printable(lacking)}"; it has ${names}`);
  }
  const contents: PlanContent[] = [];
  const skippedSheets: Plan["skippedSheets"][number][] = [];
  for (const sheet of chosen) {
    const { name } = sheet;
    const isHidden = sheet.isHidden && wanted.length === 0;
    const rows = isHidden ? [] : sheet.rows();
    const place = all.length > 1 ? `${baseName(path)} sheet "${printable(name)}"` : baseName(path);
    const content = tableOf(rows, place, columns);
    if (content) contents.push(content);
    else if (isHidden || rows.length) skippedSheets.push({ name, isHidden });
  }
  return { contents, skippedSheets };
}

function tableOfFabric(topology: Topology, path: string): Tables {
  const endOf = ({ node, number }: FabricPort): PlannedEnd => ({
    device: node.description,
    port: String(number),
    guid: node.guid,
  });
  const isFree = (port: FabricPort): boolean => port.isRead && !port.peer && !port.isLinkUp;
  const content: PlanContent = {
    ...emptyContent(),
    cables: topology.cables.map((link) => ({ ends: [endOf(link), endOf(link.peer!)], row: baseName(path) })),
    freePorts: topology.switches.flatMap((node) => node.externalPorts.filter(isFree)).map(endOf),
  };
  return { contents: [content] };
}
