/** The text of iblinkinfo. */
import { guidText } from "../../../base/text.ts";
import {
  activeSpeed,
  activeWidth,
  bestSpeed,
  bestWidth,
  FDR10,
  haveSameLink,
  runsAt,
  signallingText,
} from "../../../fabric/topology/link.ts";
import type { NameMap } from "../../../fabric/naming/name_map.ts";
import type { FabricNode, FabricPort } from "../../../fabric/topology/topology.ts";
import { physicalStateText, stateText, widthText } from "../../../mad/attributes/formats.ts";
import { NodeType } from "../../../mad/attributes/node.ts";
import { PortInfo, PortState } from "../../../mad/attributes/port_info.ts";
import { padBytes, padNumber } from "../../core/output.ts";

const TYPE_NAMES: Readonly<Record<number, string>> = {
  [NodeType.Adapter]: "CA",
  [NodeType.Switch]: "Switch",
  [NodeType.Router]: "Router",
};
const QDR_CODE = 4;

/** `( 4X  53.125 Gbps Active/  LinkUp)`. Only the states of a port that is down mean anything. */
export function linkStateText(port: FabricPort): string {
  const states = `${stateText(port.state).padStart(6)}/${physicalStateText(port.physicalState).padStart(8)}`;
  if (port.state === PortState.Down) return `(              ${states})`;
  return `(${widthText(activeWidth(port).code).padStart(3)} ${
    signallingText(activeSpeed(port)).padStart(18)
  } ${states})`;
}

/** `Could be 4X Could be 10.0 Gbps`: what both ends support, where the link runs at less. */
export function couldBeText(port: FabricPort, peer: FabricPort): string {
  const width = bestWidth(port, peer);
  const speed = bestSpeed(port, peer);
  const widthHint = width.code & activeWidth(port).code ? "" : `Could be ${widthText(width.code)}`;
  if (runsAt(port, speed)) return widthHint + " ";
  if (speed !== FDR10) return `${widthHint} Could be ${signallingText(speed)}`;
  const atQdr = PortInfo.fields.speedActive.get(port.info) === QDR_CODE;
  return `${widthHint} Could be FDR10${atQdr ? " (Found link at QDR but expected speed is FDR10)" : ""}`;
}

function portColumns(number: number, externalNumber: number): string {
  return ` ${padNumber(number, 4)}[${externalNumber ? padNumber(externalNumber, 2) : "  "}]`;
}

const PLAIN_PORT_COLUMNS = Array.from({ length: 256 }, (_, number) => portColumns(number, 0));

function numberColumns({ number, externalNumber }: FabricPort): string {
  return externalNumber ? portColumns(number, externalNumber) : PLAIN_PORT_COLUMNS[number];
}

/** The parts of a line that come from a node, made once. Only a switch has one LID for all its ports. */
interface NodeParts {
  readonly label: string;
  readonly openQuote: string;
  readonly lid: string | undefined;
}

/** The parts of a line that come from the link, and the port that they were made for. */
interface LinkParts {
  readonly port: FabricPort;
  readonly middle: string;
  readonly end: string;
}

export class LinkText {
  readonly #nodes = new Map<FabricNode, NodeParts>();
  /** Most links are like the one before. */
  #last: LinkParts | undefined;

  constructor(
    readonly names: NameMap,
    readonly options: { readonly line: boolean; readonly additional: boolean },
  ) {}

  /** Line mode has no headers. */
  header(node: FabricNode, prefix = ""): string {
    if (this.options.line) return "";
    const guid = node.isSwitch ? guidText(node.ports[0]?.guid ?? node.portGuid) + " " : "";
    return `${prefix}${TYPE_NAMES[node.type] ?? "??"}: ${guid}${this.#node(node).label}:\n`;
  }

  port(port: FabricPort, prefix = ""): string {
    const { node, peer } = port;
    const { line } = this.options;
    const own = this.#node(node);
    const { middle, end } = this.#link(port);
    let start = "      ";
    if (line) start = `${guidText(port.guid)} "${padBytes(own.label, 30)}" `;
    else if (!node.isSwitch) start += `${guidText(port.guid)} `;
    const near = prefix + start + (own.lid ?? padNumber(port.lid, 6)) + numberColumns(port) + middle;
    if (peer === undefined) return near + end;
    const far = this.#node(peer.node);
    return (line ? `${near}${guidText(peer.guid)} ` : near) + (far.lid ?? padNumber(peer.lid, 6)) +
      numberColumns(peer) + far.openQuote + end;
  }

  #link(port: FabricPort): LinkParts {
    const { peer, info } = port;
    const { additional } = this.options;
    const last = this.#last;
    const lastPeer = last?.port.peer;
    const isAlike = last && !additional && haveSameLink(port, last.port) &&
      (peer && lastPeer ? haveSameLink(peer, lastPeer) : peer === lastPeer);
    if (isAlike) return last;
    const isDown = port.state === PortState.Down;
    const { hoqLife, vlStallCount } = PortInfo.fields;
    const settings = additional && !isDown
      ? ` (HOQ:${hoqLife.get(info)} VL_Stall:${vlStallCount.get(info)})`
      : "";
    const end = peer
      ? ['" (', couldBeText(port, peer), ")"]
      : [isDown ? '           [  ] "" ( )' : '    "Port not available"'];
    // Joining gives flat strings, which are far cheaper to copy into each line than concatenations are.
    this.#last = {
      port,
      middle: [" ==", linkStateText(port), settings, "==>  "].join(""),
      end: [...end, "\n"].join(""),
    };
    return this.#last;
  }

  #node(node: FabricNode): NodeParts {
    let parts = this.#nodes.get(node);
    if (parts === undefined) {
      const label = this.names.label(node);
      parts = { label, openQuote: ` "${label}`, lid: node.isSwitch ? padNumber(node.lid, 6) : undefined };
      this.#nodes.set(node, parts);
    }
    return parts;
  }
}
