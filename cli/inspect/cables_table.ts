/** A row for each cable, for a terminal or a spreadsheet, and the orders in which they can come. */
import { InputError } from "../../base/errors.ts";
import { sortedByName } from "../../base/lists.ts";
import { guidText } from "../../base/text.ts";
import type { Cable } from "../../fabric/physical/cables.ts";
import type { PortPhysical } from "../../fabric/physical/layer.ts";
import { BER_KINDS } from "../../fabric/physical/link_quality.ts";
import { berText, quantityText } from "../../fabric/physical/text.ts";
import { csvTable } from "../../fabric/render/csv.ts";
import { rateJson } from "../../fabric/naming/describe.ts";
import type { NameMap } from "../../fabric/naming/name_map.ts";
import { labelOf } from "../../fabric/naming/port_labels.ts";
import type { TargetResolver } from "../../fabric/naming/targets.ts";
import type { FabricPort } from "../../fabric/topology/topology.ts";
import { alignedLines } from "../core/table.ts";

/** Text is put in alphabetical order. Of figures the greatest goes first, and the first figure counts most. */
const ORDERS = {
  name: () => [],
  vendor: ({ vendors }) => vendors.join(),
  part: ({ parts }) => parts.join(),
  serial: ({ serials }) => serials.join(),
  length: ({ length }) => [length],
  temperature: ({ temperature }) => [temperature],
  power: ({ weakest }) => [weakest && -weakest.rxPower],
  ber: ({ ber }) => [ber.symbol || 0, ber.effective || 0, ber.raw],
  "raw-ber": ({ ber }) => [ber.raw],
} satisfies Record<string, (cable: Cable) => string | (number | undefined)[]>;

type SortKey = keyof typeof ORDERS;
export const SORT_KEYS = Object.keys(ORDERS) as SortKey[];

export function parseSortKey(text: string): SortKey {
  const key = SORT_KEYS.find((known) => known === text.trim().toLowerCase());
  if (!key) throw new InputError(`cannot sort by "${text}"; the columns are ${SORT_KEYS.join(", ")}`);
  return key;
}

function compareFigures(
  ours: readonly (number | undefined)[],
  theirs: readonly (number | undefined)[],
): number {
  const at = ours.findIndex((figure, index) => figure !== theirs[index]);
  return at < 0 ? 0 : (theirs[at] ?? -Infinity) - (ours[at] ?? -Infinity);
}

export function portSortKey({ node, number }: FabricPort, names: NameMap): string {
  return `${names.name(node)}\0${node.guid}/${number}`;
}

/** What is not known goes last, and equals are in the order of their names. */
export function sortedCables(cables: readonly Cable[], key: SortKey | undefined, names: NameMap): Cable[] {
  const byName = sortedByName(cables, ({ ends }) => portSortKey(ends[0].port, names));
  const keyed = byName.map((cable) => ({ cable, order: ORDERS[key ?? "name"](cable) }));
  const byText = sortedByName(keyed, ({ order }) => typeof order === "string" ? order || "\uffff" : "");
  byText.sort((a, b) => typeof a.order === "string" ? 0 : compareFigures(a.order, b.order as number[]));
  return byText.map(({ cable }) => cable);
}

/** A cell with nothing in it shows a dash. */
export function alignedText(rows: readonly (readonly (string | undefined)[])[], indent = ""): string {
  return alignedLines(rows.map((row) => row.map((cell) => cell || "-")), indent).join("\n") + "\n";
}

/** As a target is typed. */
function endText({ port }: PortPhysical, resolver: TargetResolver): string {
  const label = labelOf(port);
  return label ? `${resolver.spelling(port.node)}/${label}` : resolver.spelling(port);
}

export function cablesTable(cables: readonly Cable[], resolver: TargetResolver): string {
  const headings = [
    "From",
    "To",
    "Vendor",
    "Part",
    "Serial",
    "Length",
    "Temp",
    "Weakest lane",
    "Raw BER",
    "Effective",
    "Symbol",
  ];
  const rows = cables.map(
    ({ ends: [from, to], vendors, parts, serials, length, temperature, weakest, ber }) => {
      const noLink = from.port.isLinkUp ? "(not seen)" : "(no link)";
      return [
        endText(from, resolver),
        to ? endText(to, resolver) : noLink,
        vendors.join(", "),
        parts.join(", "),
        serials.join(", "),
        length === undefined ? undefined : `${length} m`,
        temperature === undefined ? undefined : quantityText("temperature", temperature),
        weakest && quantityText("rxPower", weakest.rxPower),
        ...BER_KINDS.map((kind) => ber[kind] === undefined ? undefined : berText(ber[kind])),
      ];
    },
  );
  return alignedText([headings, ...rows]);
}

const END_COLUMNS: Readonly<
  Record<string, (end: PortPhysical, names: NameMap) => string | number | undefined>
> = {
  name: ({ port }, names) => names.name(port.node),
  guid: ({ port }) => guidText(port.node.guid),
  port: ({ port }) => port.number,
  label: ({ port }) => labelOf(port),
  kind: ({ module }) => module?.kind,
  vendor: ({ module }) => module?.vendor,
  part: ({ module }) => module?.part,
  serial: ({ module }) => module?.serial,
};

const CABLE_COLUMNS: Readonly<Record<string, (cable: Cable) => string | number | undefined>> = {
  width: ({ ends }) => rateJson(ends[0].port).width,
  speed: ({ ends }) => rateJson(ends[0].port).speed,
  length_m: ({ length }) => length,
  temperature_c: ({ temperature }) => temperature,
  weakest_rx_dbm: ({ weakest }) => weakest?.rxPower,
  raw_ber: ({ ber }) => ber.raw,
  effective_ber: ({ ber }) => ber.effective,
  symbol_ber: ({ ber }) => ber.symbol,
};

export function cablesCsv(cables: readonly Cable[], names: NameMap): string {
  const endHeadings = Object.keys(END_COLUMNS);
  const headings = [
    ...endHeadings,
    ...endHeadings.map((heading) => `peer_${heading}`),
    ...Object.keys(CABLE_COLUMNS),
  ];
  const rows = cables.map((cable) => {
    const [from, to] = cable.ends;
    const ends = [from, to].flatMap((end) =>
      Object.values(END_COLUMNS).map((column) => end && column(end, names))
    );
    return [...ends, ...Object.values(CABLE_COLUMNS).map((column) => column(cable))];
  });
  return csvTable([headings, ...rows]);
}
