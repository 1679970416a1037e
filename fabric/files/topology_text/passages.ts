/** Gathers the lines of ibnetdiscover's text by node. */
import { InputError } from "../../../base/errors.ts";
import { numberedLines } from "../../../base/files.ts";
import { atLine, damagedLine, requireWithinLimits } from "../assembly.ts";
import type { Mention, Passage } from "../scans.ts";
import { type Line, type NodeLine, type OriginLine, parseLine, type PortLine } from "./lines.ts";

type Ids = Record<string, bigint | undefined>;

export class NodePassage implements Passage {
  readonly ports: PortLine[] = [];

  /** `given` has the lines above the node's own, such as `vendid`. The first node after a banner has its `origin`. */
  constructor(
    readonly line: NodeLine,
    readonly lineNumber: number,
    readonly given: Readonly<Ids>,
    readonly origin?: OriginLine,
  ) {}

  get id(): string {
    return this.line.id;
  }

  get startsScan(): boolean {
    return this.origin !== undefined;
  }

  /** Only a log of several scans needs them. */
  get mentions(): Mention[] {
    return this.ports.map(({ number, peerId, peerNumber }) => ({
      port: number,
      near: `${this.id}[${number}]`,
      far: `${peerId}[${peerNumber}]`,
    }));
  }

  add(line: PortLine): void {
    if (this.ports.some(({ number }) => number === line.number)) {
      throw new InputError(`port ${line.number} is listed twice`);
    }
    this.ports.push(line);
  }
}

export function passagesOf(text: string, source: string): NodePassage[] {
  const passages: NodePassage[] = [];
  let given: Ids = {};
  let awaitsNode = false;
  let origin: OriginLine | undefined;
  let portTotal = 0;
  const take = (line: Line, raw: string, lineNumber: number): void => {
    if (line.kind === "broken") throw damagedLine(raw, text);
    if (line.kind === "origin") {
      origin = line;
      given = {};
    } else if (line.kind === "id") {
      given[/^(switch|h?ca|rt)guid$/.test(line.name) ? "guid" : line.name] = line.value;
      if (line.portGuid !== undefined) given.portguid = line.portGuid;
    } else if (line.kind === "node") {
      portTotal += Math.min(line.portCount, 255);
      requireWithinLimits(passages.length + 1, portTotal);
      passages.push(new NodePassage(line, lineNumber, given, origin));
      given = {};
      origin = undefined;
    } else {
      if (passages.length === 0) throw new InputError("a port comes before any Switch, Ca or Rt line");
      if (awaitsNode) throw new InputError("the Switch, Ca or Rt line above this port is missing");
      if (line.number > 254) throw new InputError(`no node has a port ${line.number}`);
      passages.at(-1)!.add(line);
    }
    awaitsNode = line.kind === "id";
  };
  for (const [raw, lineNumber] of numberedLines(text)) {
    const line = parseLine(raw, lineNumber);
    if (line) atLine(source, lineNumber, () => take(line, raw, lineNumber));
  }
  return passages;
}
