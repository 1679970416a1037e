/** Finds the columns of a table of cables by their headings. */
import { InputError } from "../../base/errors.ts";
import type { PlanColumns } from "./plan.ts";

/** Columns by index. */
export interface EndColumns {
  device: number;
  port?: number;
  /** Where a host's adapter has a column apart from its port. */
  adapter?: number;
  /** The node's, not the port's. */
  guid?: number;
  rack?: number;
  unit?: number;
  location?: number;
}

export interface TableLayout {
  readonly ends: readonly [EndColumns, EndColumns];
  /** The columns about the cable itself, with their headings. */
  readonly details: readonly (readonly [column: number, heading: string])[];
  /** The columns that state its width, speed or rate. */
  readonly rates: readonly number[];
  /** The columns that may say that a cable is no part of the fabric, such as "Protocol" or "Status". */
  readonly kinds: readonly number[];
}

type Role = keyof EndColumns;

interface Heading {
  readonly column: number;
  readonly role: Role;
  readonly side?: number;
  /** The kind of device that it names, as in "Switch port". */
  readonly noun?: string;
  /** It could head a column about anything, as "Name" can. */
  readonly isVague: boolean;
  /** It has no noun but "name". */
  readonly isName?: boolean;
}

const wordSet = (text: string): ReadonlySet<string> => new Set(text.split(" "));

const SIDES = [
  wordSet("start source src from local near origin left first a"),
  wordSet("destination dest dst to remote peer far target neighbor neighbour right second b z 2"),
];
const NOUNS = wordSet("switch sw leaf spine core host hostname server node compute");
/** In the order in which they outweigh each other: a "Switch port" is a port. */
const ROLES: readonly (readonly [Role, ReadonlySet<string>])[] = [
  ["guid", wordSet("guid")],
  ["unit", wordSet("u ru unit elevation height")],
  ["rack", wordSet("rack cabinet")],
  ["location", wordSet("location loc position")],
  ["port", wordSet("port interface intf")],
  ["adapter", wordSet("hca nic adapter ca")],
  ["device", new Set([...NOUNS, ...wordSet("device dev system equipment parent")])],
];
const VAGUE = wordSet("name description desc");
const FILLERS = wordSet("ib infiniband side end point endpoint number num no nr id label fields connected 1");
/** NetBox's word for a port, with which it also starts the headings of that port's device, rack and id. */
const TERMINATION = "termination";
const KNOWN = [...SIDES, ...ROLES.map(([, words]) => words), VAGUE, FILLERS, wordSet(TERMINATION)];
/** Words that people run together in lower case, as in `srcport`. */
const RUN_TOGETHER = /(?<=[a-z]{2})(?=(?:device|port|name|rack|switch)$)/;
const DETAIL =
  /cable|length|label|tag|serial|part|\bpn\b|\bsn\b|colou?r|bundle|media|optic|transceiver|link ?(type|id)/i;
const RATE =
  /^((link|port|cable|expected|planned|data|line)[ _-]?)*(speed|rate|width|bandwidth|gbps)([ _]?[([]?(gbps|gb\/s|g)[)\]]?)?$/i;
const KIND = /protocol|network|fabric|technology|media|type|status/i;
const KIND_OF_DEVICE = /(device|node|host|server|system).?(type|status)/i;
const LONGEST_HEADING = 60;

function wordsOf(text: string): string[] {
  const spaced = text.replace(/(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z]|\d)/g, " ").toLowerCase();
  return (spaced.match(/[\p{L}\d]+/gu) ?? []).flatMap((word) => word.split(RUN_TOGETHER));
}

function headingOf(text: string, column: number): Heading | undefined {
  const words = text.length > LONGEST_HEADING ? [] : wordsOf(text.replace(/\([^)]{2,}\)/, ""));
  if (!words.every((word) => KNOWN.some((known) => known.has(word)))) return undefined;
  const has = (set: ReadonlySet<string>): boolean => words.some((word) => set.has(word));
  const named = SIDES.findIndex(has);
  const unnamed = words.includes("end") && !words.includes("1") ? 1 : undefined;
  const side = named < 0 ? unnamed : named;
  const role = ROLES.find(([, set]) => has(set))?.[0];
  if (role === "guid" && words.includes("port")) return undefined;
  const noun = words.find((word) => NOUNS.has(word))?.replace("hostname", "host");
  if (role) return { column, role, side, noun, isVague: false };
  if (words.includes(TERMINATION)) {
    return words.includes("id") ? undefined : { column, role: "port", side, isVague: false };
  }
  // "From" alone heads the device, and "Source label" does not.
  const isBareSide = side !== undefined &&
    !words.some((word) => /^(label|id|number|num|no|nr|\d)$/.test(word));
  const isName = words.includes("name");
  return has(VAGUE) || isBareSide ? { column, role: "device", side, isVague: true, isName } : undefined;
}

/** The two columns that name the devices, if just two can be told. */
function devicesOf(headings: readonly Heading[]): [Heading, Heading] | undefined {
  const all = headings.filter(({ role }) => role === "device");
  const [first, second] = [0, 1].map((side) => {
    const own = all.filter((heading) => heading.side === side);
    return own.find(({ isVague }) => !isVague) ?? own[0];
  });
  const wanted = Number(!first) + Number(!second);
  const unsided = all.filter(({ side }) => side === undefined);
  const rest = unsided.length > wanted ? unsided.filter(({ isVague }) => !isVague) : unsided;
  if (wanted > 0 && rest.length !== wanted) return undefined;
  return [first ?? rest.shift()!, second ?? rest.shift()!];
}

/** Gives a column to the end that its heading names, and otherwise to the one that it stands with. */
function assign(ends: readonly EndColumns[], devices: readonly Heading[], alike: readonly Heading[]): void {
  const sideByNoun = ({ noun }: Heading): number | undefined => {
    const sides = [0, 1].filter((side) => noun !== undefined && devices[side].noun === noun);
    return sides.length === 1 ? sides[0] : undefined;
  };
  const loose: Heading[] = [];
  for (const heading of alike) {
    const side = heading.side ?? sideByNoun(heading);
    if (side === undefined) loose.push(heading);
    else ends[side][heading.role] ??= heading.column;
  }
  const [left, right] = ends.toSorted((a, b) => a.device - b.device);
  const isPair = loose.length === 2 && alike.length === 2;
  for (const [index, { role, column }] of loose.entries()) {
    const isRight = isPair ? index === 1 : column > right.device || left[role] !== undefined;
    const end = isRight ? right : left;
    if (end[role] === undefined) end[role] = column;
    else if (role === "port" && alike.length === 2) left.port ??= column;
  }
}

function layoutWith(
  cells: readonly string[],
  ends: [EndColumns, EndColumns],
  devices: readonly Heading[],
  headings: readonly Heading[],
): TableLayout {
  for (const [role, alike] of Map.groupBy(headings, ({ role }) => role)) {
    if (role !== "device") assign(ends, devices, alike);
  }
  // Beside `side_a_device`, `side_a_name` is the port's.
  for (const { column, side, isName } of headings) {
    const end = ends[side ?? -1];
    if (isName && end && column !== end.device && end.adapter === undefined) end.port ??= column;
  }
  const used = new Set(ends.flatMap(Object.values));
  const others = [...cells.entries()].filter(([column]) => !used.has(column));
  return {
    ends,
    details: others.filter(([, text]) => DETAIL.test(text)),
    rates: others.filter(([, text]) => RATE.test(text)).map(([column]) => column),
    kinds: others.filter(([, text]) => KIND.test(text) && !KIND_OF_DEVICE.test(text)).map(([column]) =>
      column
    ),
  };
}

function headingsOf(cells: readonly string[]): Heading[] {
  return cells.flatMap((text, column) => (text && headingOf(text, column)) || []);
}

/** The layout that a row of headings gives. Undefined for any other row. */
export function recognizedLayout(cells: readonly string[]): TableLayout | undefined {
  const headings = headingsOf(cells);
  const devices = devicesOf(headings);
  if (!devices) return undefined;
  const layout = layoutWith(
    cells,
    [{ device: devices[0].column }, { device: devices[1].column }],
    devices,
    headings,
  );
  // "From" and "To" may each hold a device with its port.
  const isPlain = devices.every(({ side }) => side !== undefined) &&
    !cells.some((text) => /^\d+$/.test(text));
  return isPlain || hasPortColumn(layout) ? layout : undefined;
}

/** The columns of the devices and their ports. */
export function keyColumns({ ends }: TableLayout): number[] {
  return ends.flatMap(({ device, port, adapter }) => [device, port ?? [], adapter ?? []].flat());
}

export function hasPortColumn({ ends }: TableLayout): boolean {
  return ends.some(({ port, adapter }) => (port ?? adapter) !== undefined);
}

function foldHeading(text: string): string {
  return text.toLowerCase().replace(/^#(fields:)?|[\s_]+/g, "");
}

/** The layout of a row that has these headings. One that is named twice is its first and its second column. */
export function namedLayout(cells: readonly string[], columns: PlanColumns): TableLayout | undefined {
  const folded = cells.map(foldHeading);
  const found: (number | undefined)[] = [];
  for (const name of columns) {
    const column = folded.findIndex((text, index) => text === foldHeading(name) && !found.includes(index));
    if (name && column < 0) return undefined;
    found.push(name ? column : undefined);
  }
  return layoutAt(cells, found);
}

/** 0 for `A`, and 26 for `AA`. */
export function columnIndex(letters: string): number {
  return [...letters].reduce((sum, letter) => 26 * sum + parseInt(letter, 36) - 9, 0) - 1;
}

/** The layout of columns that are given by their letters. `cells` are the headings, if there are any. */
export function letteredLayout(cells: readonly string[], columns: PlanColumns): TableLayout | undefined {
  if (!columns.every((name) => /^[A-Z]{0,2}$/.test(name))) return undefined;
  return layoutAt(cells, columns.map((letters) => letters ? columnIndex(letters) : undefined));
}

function layoutAt(cells: readonly string[], columns: readonly (number | undefined)[]): TableLayout {
  const ends: [EndColumns, EndColumns] = [
    { device: columns[0]!, port: columns[1] },
    { device: columns[2]!, port: columns[3] },
  ];
  const devices = ends.map(({ device: column }): Heading =>
    headingOf(cells[column] ?? "", column) ?? { column, role: "device", isVague: true }
  );
  const places = headingsOf(cells).filter(({ role, column }) =>
    ["guid", "rack", "unit", "location"].includes(role) && !columns.includes(column)
  );
  return layoutWith(cells, ends, devices, places);
}

export function requireColumns(columns: PlanColumns): PlanColumns {
  if (columns.length === 4 && columns[0] && columns[2]) return columns;
  throw new InputError(
    "name four columns, separated by commas: a device, its port, the other device and its port. " +
      "A port's may be left empty",
  );
}
