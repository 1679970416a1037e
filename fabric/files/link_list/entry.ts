/** What the lists of ports and links have in common. Each of their lines tells of one port. */
import { numberedLines } from "../../../base/files.ts";
import type { Speed, Width } from "../../topology/link.ts";
import { atLine, damagedLine, MAX_LINE, requireWithinLimits } from "../assembly.ts";
import { latestScans, type Mention } from "../scans.ts";

/** A node as one line shows it. What the form lacks is left out. */
export interface ListedNode {
  /** The same wherever the text means the same node. */
  readonly id: string;
  readonly description: string;
  readonly type: number;
  readonly guid?: bigint;
  readonly systemGuid?: bigint;
  readonly vendorId?: number;
  readonly deviceId?: number;
  readonly revision?: number;
  readonly portCount?: number;
}

export interface ListedPort {
  readonly node: ListedNode;
  readonly number: number;
  readonly guid: bigint;
  readonly lid: number;
  readonly label?: string;
  readonly externalNumber?: number;
  /** The master subnet manager runs behind it. */
  readonly hasManager?: boolean;
}

export interface LinkListEntry {
  readonly lineNumber: number;
  readonly port: ListedPort;
  readonly peer?: ListedPort;
  readonly state?: number;
  readonly physicalState?: number;
  readonly width?: Width;
  readonly speed?: Speed;
  /** What both ends support, where the link runs at less. */
  readonly bestWidth?: Width;
  readonly bestSpeed?: Speed;
}

/** What a line's parser gives for a line that starts as one of its own, but is not one. */
export const DAMAGED = "damaged";

/** The lines that `parse` understands. The others, such as prompts, are passed over. */
export function parsedLines<T>(
  text: string,
  source: string,
  parse: (line: string, lineNumber: number) => T | typeof DAMAGED | undefined,
): T[] {
  const results: T[] = [];
  for (const [raw, lineNumber] of numberedLines(text)) {
    atLine(source, lineNumber, () => {
      const result = parse(raw.slice(0, MAX_LINE).trim(), lineNumber);
      if (result === DAMAGED) throw damagedLine(raw, text);
      if (result !== undefined) results.push(result);
      requireWithinLimits(0, results.length);
    });
  }
  return results;
}

/** How a line names its node and its port and, if it has a link, both ends of that. */
export interface LineKeys {
  readonly id: string;
  readonly port: number | string;
  readonly near: string;
  readonly far?: string;
}

/** The lines of the scans that count: see {@link latestScans}. */
export function latestLines<T>(lines: readonly T[], keysOf: (line: T) => LineKeys): T[] {
  const passages: { id: string; lines: Map<number | string, T>; mentions: Mention[] }[] = [];
  for (const line of lines) {
    const { id, port, near, far } = keysOf(line);
    const last = passages.at(-1);
    if (last?.id !== id || last.lines.has(port)) passages.push({ id, lines: new Map(), mentions: [] });
    const passage = passages.at(-1)!;
    passage.lines.set(port, line);
    if (far !== undefined) passage.mentions.push({ port, near, far });
  }
  return latestScans(passages).flat().flatMap((passage) => [...passage.lines.values()]);
}

export function placeOf({ node, number }: ListedPort): string {
  return `${node.id}/${number}`;
}

export function entryKeys({ port, peer }: LinkListEntry): LineKeys {
  return { id: port.node.id, port: port.number, near: placeOf(port), far: peer && placeOf(peer) };
}
