/** A table of cables or ports that a spreadsheet can open safely. */
import { printable } from "../../base/text.ts";
import { endJson, type JsonObject, portJson } from "../naming/describe.ts";
import type { NameMap } from "../naming/name_map.ts";
import type { FabricPort } from "../topology/topology.ts";

const END_COLUMNS = ["name", "type", "guid", "port", "portGuid", "lid"];
const LINK_COLUMNS = ["state", "physicalState", "width", "speed", "rateGbps"];

function heading(key: string): string {
  return key.replace(/[A-Z]/g, (letter) => "_" + letter.toLowerCase());
}

/**
 * Any host can name itself, and a spreadsheet runs a cell that starts like a formula. Where the locale
 * separates cells by semicolons, one of those starts a cell too.
 */
function cell(value: JsonObject[string]): string {
  if (typeof value === "number") return String(value);
  const text = printable(String(value ?? "")).replace(/(^|;)(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'");
  return /[",;]|^\s|\s$/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function csvTable(rows: readonly (readonly JsonObject[string][])[]): string {
  return rows.map((row) => row.map(cell).join(",") + "\n").join("");
}

/** A row for each item, under headings that are its keys in snake case. */
export function csvOfItems<Key extends string>(
  keys: readonly Key[],
  items: readonly Partial<Record<Key, string | number>>[],
): string {
  return csvTable([keys.map(heading), ...items.map((item) => keys.map((key) => item[key]))]);
}

/** A row for each port, with its link and its peer. */
export function csvText(ports: readonly FabricPort[], names: NameMap): string {
  const rows = ports.map((port) => {
    const end: JsonObject = endJson(port, names);
    const link = portJson(port, names);
    const peer = link.peer as JsonObject | undefined;
    return [
      ...END_COLUMNS.map((key) => end[key]),
      ...LINK_COLUMNS.map((key) => link[key]),
      ...END_COLUMNS.map((key) => peer?.[key]),
    ];
  });
  const headings = [...END_COLUMNS, ...LINK_COLUMNS, ...END_COLUMNS.map((key) => "peer_" + key)].map(heading);
  return csvTable([headings, ...rows]);
}
