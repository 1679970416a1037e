/** Gathers the lines of ibnetdiscover's text by node. */
import { InputError } from "../../../base/errors.ts";
import { numberedLines } from "../../../base/files.ts";
import { atLine, damagedLine, requireWithinLimits } from "../assembly.ts";
import type { Mention, Passage } from "../scans.ts";
import {
  type Line,
  type NodeLine,
  type OriginLine,
  parseLine,
  parsePort,
  type PortLine,
  type PortStatement,
} from "./lines.ts";

const MAX_PORT_NUMBER = 254;

type Ids = Record<string, bigint | undefined>;

/** The whole text, and its name in errors. */
export interface TopologyText {
  readonly text: string;
  readonly source: string;
}

/** Throws if the line is damaged. */
export function statementOf(line: PortLine, { text, source }: TopologyText): PortStatement {
  return parsePort(line) ?? atLine(source, line.lineNumber, () => {
    throw damagedLine(line.text, text);
  });
}

export class NodePassage implements Passage {
  /** By number. */
  readonly ports: (PortLine | undefined)[];
  #mentions: Mention[] | undefined;

  /** `given` has the lines above the node's own, such as `vendid`. The first node after a banner has its `origin`. */
  constructor(
    readonly file: TopologyText,
    readonly line: NodeLine,
    readonly lineNumber: number,
    readonly given: Readonly<Ids>,
    readonly origin?: OriginLine,
  ) {
    this.ports = new Array(Math.min(line.portCount, MAX_PORT_NUMBER) + 1);
  }

  get id(): string {
    return this.line.id;
  }

  get startsScan(): boolean {
    return this.origin !== undefined;
  }

  /** Only a log of several scans needs them. */
  get mentions(): Mention[] {
    this.#mentions ??= this.ports.filter((line) => line !== undefined).map((line) => {
      const { peerId, peerNumber } = statementOf(line, this.file);
      return { port: line.number, near: `${this.id}[${line.number}]`, far: `${peerId}[${peerNumber}]` };
    });
    return this.#mentions;
  }

  add(line: PortLine): void {
    if (this.ports[line.number]) throw new InputError(`port ${line.number} is listed twice`);
    this.ports[line.number] = line;
  }
}

export function passagesOf(file: TopologyText): NodePassage[] {
  const { text, source } = file;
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
      portTotal += Math.min(line.portCount, MAX_PORT_NUMBER + 1);
      requireWithinLimits(passages.length + 1, portTotal);
      passages.push(new NodePassage(file, line, lineNumber, given, origin));
      given = {};
      origin = undefined;
    } else {
      if (passages.length === 0) throw new InputError("a port comes before any Switch, Ca or Rt line");
      if (awaitsNode) throw new InputError("the Switch, Ca or Rt line above this port is missing");
      if (line.number > MAX_PORT_NUMBER) throw new InputError(`no node has a port ${line.number}`);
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
