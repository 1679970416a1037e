/** Tells the rows of a table that give no cable of the fabric: those of other networks, and those that are damaged. */
import { printable } from "../../base/text.ts";
import { keyColumns, type TableLayout } from "./headings.ts";
import type { PlannedEnd } from "./plan.ts";

export const DELIMITERS = [",", ";", "\t", "|"];
/** Any of them, but for the semicolon in a managed switch's description. */
const ANY_DELIMITER = /[,\t|]|(?<!\bMF\d+);/;

/** `#N/A`, `#REF!` and the like in any language, a column that was too narrow, and LibreOffice's `Err:502`. */
const ERROR_VALUE = /^(#(N\/[AD]|NV|#{2,}|[¡¿]?[\p{Lu}\d/_]+[!?])|Err:\d+)$/u;
const UNDECIDED = /^(tb[dac]|\?+|unknown)$/i;
/** NetBox's ports of a patch panel. */
const PANEL_PORT = /\b(front|rear) ?port$/i;

/** By what a column such as "Protocol", "Type" or "Status" says, or else by the name of a port. */
const OTHER_KINDS: readonly { readonly name: string; readonly value: RegExp; readonly port?: RegExp }[] = [
  {
    name: "Ethernet cables",
    value: /^(\d+g ?)?(eth(ernet)?|roce(v2)?|oob|out.of.band|cat ?\d[ae]?|gbe|base-?t)$/i,
    port:
      /^(eth(ernet)?|eno|swp|gi|te|(ten)?gigabitethernet|[gx]e-|et-)\d[\ds/:]*$|^(mgmt|management|bmc|ipmi|idrac|ilo) ?\d*$/i,
  },
  { name: "NVLink cables", value: /^nvl(ink)?$/i },
  {
    name: "power or console cables",
    value: /^(dcim[. |]+)?(power|console) ?(server ?)?(port|outlet|feed)?$/i,
    port: /^(psu|power|outlet|console) ?\d*$/i,
  },
  {
    name: "cables that are out of use",
    value: /^(decommission(ed|ing)|removed|retired|cancell?ed|deleted)$/i,
  },
];
const INFINIBAND = /^(ib|infiniband)$/i;

/** What the row's cable is, as a plural noun, if it is no part of an InfiniBand fabric. */
export function otherKindOf(
  cells: readonly string[],
  { kinds }: TableLayout,
  ends: readonly PlannedEnd[],
): string | undefined {
  const values = kinds.map((column) => cells[column] ?? "");
  const stated = OTHER_KINDS.find(({ value }) => values.some((text) => value.test(text)));
  if (stated || values.some((text) => INFINIBAND.test(text))) return stated?.name;
  return OTHER_KINDS.find(({ port }) => port && ends.some((end) => port.test(end.port)))?.name;
}

/** Whether the row lacks cells that it would have if other delimiters counted too. */
function hasOtherDelimiter(written: readonly string[], layout: TableLayout): boolean {
  const keys = keyColumns(layout);
  if (keys.every((column) => written[column])) return false;
  const pieces = written.flatMap((cell) => cell.split(ANY_DELIMITER)).map((piece) => piece.trim());
  const isFilled = (column: number): boolean => Boolean(pieces[column]);
  return !pieces[0].startsWith("#") &&
    written.slice(0, Math.max(...keys) + 1).some((cell) => ANY_DELIMITER.test(cell.trim())) &&
    layout.ends.every(({ device }) => isFilled(device)) &&
    layout.ends.some(({ device, port = device }) => /\d/.test(pieces[port] ?? ""));
}

/** Why a row that is meant to give a cable cannot be read. `written` are its cells before they were cleaned. */
export function flawOf(
  written: readonly string[],
  cells: readonly string[],
  layout: TableLayout,
): string | undefined {
  const keys = keyColumns(layout).map((column) => cells[column] ?? "");
  const error = keys.find((cell) => ERROR_VALUE.test(cell));
  if (error) return `a device or a port is the spreadsheet error ${printable(error)}`;
  const undecided = keys.find((cell) => UNDECIDED.test(cell));
  if (undecided) return `a device or a port is only "${undecided}"`;
  if (hasOtherDelimiter(written, layout)) return "the delimiter is not that of the headings";
  const isToPanel = layout.kinds.some((column) => PANEL_PORT.test(cells[column] ?? ""));
  return isToPanel ? "it ends at a patch panel; give the devices at both ends of the whole path" : undefined;
}
