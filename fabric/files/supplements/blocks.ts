/** The blocks of `.cables`, `.pm` and `.nodes_info`: a heading between two rules, and then a value on each line. */
import { atLine, trimmedLines } from "../assembly.ts";
import { adapterPortNumber } from "../link_list/words.ts";
import { columnKey, Row } from "../db_csv/sections.ts";

const VALUE = /^([^:=#]+)[:=](.*)$/;
const ADDRESS = /\blid=(0x[0-9a-f]{1,4})\s+guid=(0x[0-9a-f]{1,16})\b(?:\s+dev(?:ice)?=(\d{1,5}))?/i;

export interface PortHeading {
  readonly number: number;
  readonly lid: number;
  /** That of the port. */
  readonly guid: bigint;
  readonly deviceId?: number;
  /** ibdiagnet's name for the node, such as `leaf-1/U1`. */
  readonly name: string;
  /** Such as `1/17/2`, where it is more than the number. */
  readonly label?: string;
}

/** Takes apart `leaf-1/U1/P1/17/2`, `host/U1/P1`, or `host/mlx5_0/B24D0F0/0/0/1`. Only a switch's label hides the number. */
function portNameOf(path: string): Pick<PortHeading, "name" | "label"> & { number?: number } {
  const [, name = path, numbering, slot] = /^(.*)\/(?:P(\d[\d/]{0,15})|(B\d+D\d+F[\d/]{1,15}))$/.exec(path) ??
    [];
  if (slot) return { name, label: slot, number: adapterPortNumber(slot) };
  return numbering?.includes("/")
    ? { name, label: numbering }
    : { name, number: numbering ? Number(numbering) : undefined };
}

/** `Port=1 Lid=0x… GUID=0x… Port Name=host/U1/P1`, or `host/U1/P1 lid=0x… guid=0x…` after a word or two. */
export function portHeadingOf(line: string): PortHeading | undefined {
  const address = ADDRESS.exec(line);
  if (!address) return undefined;
  const [, lid, guid, deviceId] = address;
  const before = line.slice(0, address.index).trim();
  const [, given] = /^Port=(\d{1,3})$/.exec(before) ?? [];
  const path = given ? /Port Name=(.*)/.exec(line)?.[1] : before.split(" ").at(-1);
  const { name, label, number = 1 } = portNameOf(path ?? "");
  return {
    number: Number(given ?? number),
    lid: Number(lid),
    guid: BigInt(guid),
    deviceId: deviceId === undefined ? undefined : Number(deviceId),
    name,
    label,
  };
}

export function nodeNameOf(line: string): string | undefined {
  return /^Node Name=(.*)/.exec(line)?.[1];
}

/**
 * Hands over each block as a row. Less spaces and underscores, the names of its values are those of the columns of a
 * db_csv, but for the `aliases`. An `InputError` from `take` gets the block's line.
 */
export function forEachBlock<Heading>(
  text: string,
  source: string,
  headingOf: (line: string) => Heading | undefined,
  take: (heading: Heading, row: Row) => void,
  aliases: Readonly<Record<string, string>> = {},
): void {
  let block: { heading: Heading; lineNumber: number; values: Map<string, string> } | undefined;
  const finish = (): void => {
    if (!block) return;
    const { heading, lineNumber, values } = block;
    const columns = new Map(Array.from(values.keys(), (name, index) => [name, index]));
    atLine(source, lineNumber, () => take(heading, new Row(columns, [...values.values()])));
  };
  for (const [line, lineNumber] of trimmedLines(text)) {
    const heading = headingOf(line);
    if (heading !== undefined) {
      finish();
      block = { heading, lineNumber, values: new Map() };
    } else if (block) {
      const [, name, value] = VALUE.exec(line) ?? [];
      const key = name && columnKey(name);
      if (key) block.values.set(columnKey(Object.hasOwn(aliases, key) ? aliases[key] : key), value.trim());
    }
  }
  finish();
}
