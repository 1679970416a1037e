/** The text of iblinkinfo. */
import { guidText } from "../../base/text.ts";
import type { NameMap } from "../../fabric/formats/name_map.ts";
import {
  activeSpeed,
  activeWidth,
  bestSpeed,
  bestWidth,
  FDR10,
  haveSameLink,
  runsAt,
  signallingText,
} from "../../fabric/link.ts";
import type { FabricNode, FabricPort } from "../../fabric/topology.ts";
import { physicalStateText, stateText, widthText } from "../../mad/attributes/formats.ts";
import { NodeType } from "../../mad/attributes/node.ts";
import { PortInfo, PortState } from "../../mad/attributes/port_info.ts";
import { padBytes, padNumber } from "../core/output.ts";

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
  const width = bestWidth(port, peer), speed = bestSpeed(port, peer);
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

function placeColumns({ lid, number, externalNumber }: FabricPort): string {
  return padNumber(lid, 6) +
    (externalNumber ? portColumns(number, externalNumber) : PLAIN_PORT_COLUMNS[number]);
}

export class LinkText {
  readonly #labels = new Map<FabricNode, string>();
  /** Of the last link printed. Most links are like the one before. */
  #last: { port: FabricPort; state: string; couldBe: string } | undefined;

  constructor(
    readonly names: NameMap,
    readonly options: { readonly line: boolean; readonly additional: boolean },
  ) {}

  /** Line mode has no headers. */
  header(node: FabricNode, prefix = ""): string {
    if (this.options.line) return "";
    const guid = node.isSwitch ? guidText(node.ports[0]?.guid ?? node.portGuid) + " " : "";
    return `${prefix}${TYPE_NAMES[node.type] ?? "??"}: ${guid}${this.#label(node)}:\n`;
  }

  port(port: FabricPort, prefix = ""): string {
    const { node, info } = port, { line, additional } = this.options;
    const { state, couldBe } = this.#describe(port);
    const start = line
      ? `${guidText(port.guid)} "${padBytes(this.#label(node), 30)}" `
      : node.isSwitch
      ? "      "
      : `      ${guidText(port.guid)} `;
    const settings = additional && port.state !== PortState.Down
      ? ` (HOQ:${PortInfo.fields.hoqLife.get(info)} VL_Stall:${PortInfo.fields.vlStallCount.get(info)})`
      : "";
    return `${prefix}${start}${placeColumns(port)} ==${state}${settings}==>  ${
      this.#farEnd(port, couldBe)
    }\n`;
  }

  #describe(port: FabricPort): { state: string; couldBe: string } {
    const { peer } = port, last = this.#last, lastPeer = last?.port.peer;
    if (
      last && haveSameLink(port, last.port) &&
      (peer && lastPeer ? haveSameLink(peer, lastPeer) : peer === lastPeer)
    ) return last;
    this.#last = { port, state: linkStateText(port), couldBe: peer ? couldBeText(port, peer) : "" };
    return this.#last;
  }

  #farEnd(port: FabricPort, couldBe: string): string {
    const { peer } = port;
    if (!peer) return port.state === PortState.Down ? '           [  ] "" ( )' : '    "Port not available"';
    const guid = this.options.line ? guidText(peer.guid) + " " : "";
    return `${guid}${placeColumns(peer)} "${this.#label(peer.node)}" (${couldBe})`;
  }

  #label(node: FabricNode): string {
    let label = this.#labels.get(node);
    if (label === undefined) this.#labels.set(node, label = this.names.label(node));
    return label;
  }
}
