/** What the readers of text share: they make nodes and ports out of the few facts that a text gives. */
import { InputError } from "../../base/errors.ts";
import { numberedLines } from "../../base/files.ts";
import { Slab } from "../../base/slab.ts";
import { printable } from "../../base/text.ts";
import { NodeInfo } from "../../mad/attributes/node.ts";
import { MlnxExtPortInfo, PhysicalState, PortInfo, PortState } from "../../mad/attributes/port_info.ts";
import { MAX_NODES, MAX_PORTS } from "../topology/limits.ts";
import { FDR10, type Mode, type Speed, stateLink, type Width } from "../topology/link.ts";
import { ATTRIBUTE_BYTES, FabricNode, type FabricPort, type Gap, Topology } from "../topology/topology.ts";

/** Longer than any line that the tools write, and short enough to keep matching quick. */
export const MAX_LINE = 4096;
export const MAX_LABEL = 64;
/** Shared by the ports that have no link. Never written to. */
export const DOWN_PORT_INFO: Uint8Array = PortInfo.encode({
  state: PortState.Down,
  physicalState: PhysicalState.Polling,
});
export const NO_WIDTH: Width = { code: 0, lanes: 0 };
export const NO_SPEED: Speed = { field: "base", code: 0, laneGbps: 0 };

const slab = new Slab();

export function blank(): Uint8Array {
  return slab.take(ATTRIBUTE_BYTES);
}

export function requireWithinLimits(nodes: number, ports: number): void {
  if (nodes <= MAX_NODES && ports <= MAX_PORTS) return;
  throw new InputError(`the fabric passes the limit of ${MAX_NODES} nodes or ${MAX_PORTS} ports`);
}

const encoder = new TextEncoder();

/** Makes nodes, within the limits on a file. */
export class NodeMaker {
  readonly nodes: FabricNode[] = [];
  #portTotal = 0;

  add(info: Partial<NodeInfo>, description: string): FabricNode {
    const { numPorts = 0 } = info;
    if (numPorts < 1 || numPorts > 254) throw new InputError(`a node has 1 to 254 ports, not ${numPorts}`);
    this.#portTotal += numPorts;
    requireWithinLimits(this.nodes.length + 1, this.#portTotal);
    const node = new FabricNode(NodeInfo.encode({ baseVersion: 1, classVersion: 1, ...info }, blank()));
    node.descriptionBytes = blank();
    encoder.encodeInto(description, node.descriptionBytes);
    this.nodes.push(node);
    return node;
  }

  /** The fabric as seen from `origin`: through `entry` if that is given, and otherwise through a cabled port. */
  topology(gaps: readonly Gap[], origin: FabricNode, entry?: FabricPort): Topology {
    for (const node of this.nodes) {
      const ports = node.externalPorts;
      const way = (node === origin ? entry : undefined) ?? ports.find((port) => port.peer) ?? ports[0];
      NodeInfo.encode({ localPort: way?.number ?? 1, portGuid: way?.guid }, node.info);
    }
    const topology = new Topology(this.nodes, origin, NodeInfo.fields.localPort.get(origin.info));
    topology.gaps = gaps;
    return topology;
  }
}

export function requirePort(node: FabricNode, number: number, name: string = node.description): void {
  if (number >= 1 && number <= node.portCount) return;
  throw new InputError(`"${printable(name)}" has ports 1 to ${node.portCount}, and no port ${number}`);
}

/** A width or a speed that the text does not give stays absent. `best` is what the port supports, if that is more. */
export function stateRate(
  port: FabricPort,
  width: Width = NO_WIDTH,
  speed: Speed = NO_SPEED,
  best: Partial<Mode> = {},
): void {
  if (speed === FDR10 || best.speed === FDR10) port.mlnxInfo = blank();
  stateLink(port, width, speed);
  if (!best.width && !best.speed) return;
  const { widthActive, speedActive, extendedSpeedActive, extendedSpeed2Active } = PortInfo.decode(port.info);
  stateLink(port, best.width ?? width, best.speed ?? speed);
  PortInfo.encode({ widthActive, speedActive, extendedSpeedActive, extendedSpeed2Active }, port.info);
  if (best.speed === FDR10) MlnxExtPortInfo.encode({ speedActive: Number(speed === FDR10) }, port.mlnxInfo);
}

/** For a port that is up, and whose far end the tool that wrote the file did not find. */
export function unansweredGap({ node, number }: FabricPort): Gap {
  const reason = "no answer when the file was written";
  return { kind: "timeout", attribute: NodeInfo.name, node, port: number, reason };
}

/** Runs `action`, and adds the place in the file to an `InputError`. */
export function atLine<T>(source: string, lineNumber: number, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw error instanceof InputError
      ? new InputError(`${source} line ${lineNumber}: ${error.message}`)
      : error;
  }
}

/** For a line that starts as one of the format's, but is not one. */
export function damagedLine(line: string, text: string): InputError {
  const hint = text.endsWith(line) ? ", where the file is cut short" : "";
  return new InputError(`cannot understand "${printable(line.slice(0, 100).trim())}"${hint}`);
}

/** One cause, told once, for all that a part of a file leaves out. */
export function cutShort(source: string, what: string): Pick<Gap, "kind" | "reason" | "isShared"> {
  return { kind: "not-captured", reason: `${source} is cut short or filtered: ${what}`, isShared: true };
}

/** Each line with its number, trimmed and cut at {@link MAX_LINE}. */
export function* trimmedLines(text: string): Generator<[line: string, number: number]> {
  for (const [raw, number] of numberedLines(text)) yield [raw.slice(0, MAX_LINE).trim(), number];
}
