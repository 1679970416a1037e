/** Gathers the lines of ibnetdiscover's text by node. */
import { InputError } from "../../../base/errors.ts";
import { numberedLines } from "../../../base/files.ts";
import { atLine, damagedLine, requireWithinLimits } from "../assembly.ts";
import type { Mention, Passage } from "../scans.ts";
import { type Line, type NodeLine, type OriginLine, parseLine, type PortLine } from "./lines.ts";

export interface NodePassage extends Passage {
  readonly line: NodeLine;
  readonly lineNumber: number;
  /** The lines above the node's own, such as `vendid`. */
  readonly given: ReadonlyMap<string, bigint>;
  /** The banner's, if this is the first node after it. */
  readonly origin?: OriginLine;
  readonly ports: { readonly line: PortLine; readonly lineNumber: number }[];
  readonly mentions: Mention[];
}

function addPort(passage: NodePassage, line: PortLine, lineNumber: number): void {
  const { number, peerId, peerNumber } = line;
  if (passage.mentions.some(({ port }) => port === number)) {
    throw new InputError(`port ${number} is listed twice`);
  }
  passage.ports.push({ line, lineNumber });
  passage.mentions.push({ port: number, near: `${passage.id}[${number}]`, far: `${peerId}[${peerNumber}]` });
}

export function passagesOf(text: string, source: string): NodePassage[] {
  const passages: NodePassage[] = [];
  let given = new Map<string, bigint>();
  let origin: OriginLine | undefined;
  let portTotal = 0;
  const take = (line: Line, raw: string, lineNumber: number): void => {
    if (line.kind === "broken") throw damagedLine(raw, text);
    if (line.kind === "origin") {
      origin = line;
      given = new Map();
    } else if (line.kind === "id") {
      given.set(/^(switch|h?ca|rt)guid$/.test(line.name) ? "guid" : line.name, line.value);
      if (line.portGuid !== undefined) given.set("portguid", line.portGuid);
    } else if (line.kind === "node") {
      portTotal += Math.min(line.portCount, 255);
      requireWithinLimits(passages.length + 1, portTotal);
      const startsScan = origin !== undefined;
      passages.push({ id: line.id, line, lineNumber, given, origin, startsScan, ports: [], mentions: [] });
      given = new Map();
      origin = undefined;
    } else {
      if (passages.length === 0) throw new InputError("a port comes before any Switch, Ca or Rt line");
      if (given.size) throw new InputError("the Switch, Ca or Rt line above this port is missing");
      if (line.number > 254) throw new InputError(`no node has a port ${line.number}`);
      addPort(passages.at(-1)!, line, lineNumber);
    }
  };
  for (const [raw, lineNumber] of numberedLines(text)) {
    const line = parseLine(raw);
    if (line) atLine(source, lineNumber, () => take(line, raw, lineNumber));
  }
  return passages;
}
