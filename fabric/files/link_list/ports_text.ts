/** The text of `ibnetdiscover -p`. It has no states, and gives the GUIDs of ports only. */
import type { Topology } from "../../topology/topology.ts";
import { buildTopology } from "./builder.ts";
import {
  DAMAGED,
  entryKeys,
  latestLines,
  type LinkListEntry,
  type ListedPort,
  parsedLines,
} from "./entry.ts";
import { NodeIds } from "./identity.ts";
import { NODE_TYPES, rateOf } from "./words.ts";

const END = String.raw`(CA|SW|RT)\s+(\d+)\s+(\d+)\s+0x([0-9a-f]{16})`;
const NEAR = new RegExp(String.raw`^${END}\s+(\d+x|\?+)\s+(\w+|\?+)\s+(.*)$`, "is");
const FAR = new RegExp(String.raw`^-\s+${END}\s+\(\s*'(.*?)'\s+-\s+'(.*)'\s*\)$`, "is");

function portOf([type, lid, number, guid]: readonly string[], description: string, ids: NodeIds): ListedPort {
  const port = { number: Number(number), guid: BigInt("0x" + guid), lid: Number(lid) };
  const nodeType = NODE_TYPES[type.toUpperCase()];
  const id = ids.of(nodeType, description, port.guid, port.number);
  return { ...port, node: { id, type: nodeType, description } };
}

function parseLine(
  line: string,
  lineNumber: number,
  ids: NodeIds,
): LinkListEntry | typeof DAMAGED | undefined {
  const near = NEAR.exec(line);
  if (!near) return /^(CA|SW|RT)\s+\d/.test(line) ? DAMAGED : undefined;
  const [width, speed, rest] = near.slice(5);
  const alone = /^'(.*)'$/s.exec(rest);
  if (alone) return { lineNumber, port: portOf(near.slice(1), alone[1], ids) };
  const far = FAR.exec(rest);
  if (!far) return DAMAGED;
  return {
    lineNumber,
    port: portOf(near.slice(1), far[5], ids),
    peer: portOf(far.slice(1), far[6], ids),
    ...rateOf(width, speed),
  };
}

export function parsePortsText(text: string, source: string): Topology {
  const ids = new NodeIds();
  const entries = parsedLines(text, source, (line, lineNumber) => parseLine(line, lineNumber, ids));
  return buildTopology(latestLines(entries, entryKeys), source, { listsEveryPort: true });
}
