/** InfiniScale IV directors, whose chips state their place in their description. */
import type { FabricNode } from "../../topology/topology.ts";
import { type Board, MAX_LINES, MAX_SPINES } from "./board.ts";

const INFINISCALE_IV = 0xbd36;
const FRONT_PORTS = 18;
const MAX_MODEL_LENGTH = 19;
/** `MF0;name:type/slot[:board]/Uchip`, where the slot is L01 to L36 or S01 to S18. */
const PLACE = /^MF0;[^:]*:([^/]*)\/([LS])(\d*)[^/]*\/U(\d*)/;

/** Also numbers the ports on the front of a line board. */
export function placeMellanoxBoard(node: FabricNode): Board | undefined {
  const match = node.deviceId === INFINISCALE_IV && PLACE.exec(node.asciiDescription);
  if (!match) return undefined;
  const role = match[2] === "L" ? "Line" : "Spine";
  const slot = Number(match[3]);
  const chip = Number(match[4]);
  if (slot < 1 || slot > (role === "Line" ? MAX_LINES : MAX_SPINES)) return undefined;
  for (const port of node.externalPorts) {
    if (role === "Line" && port.number <= FRONT_PORTS) port.externalNumber = port.number;
  }
  return { model: match[1].slice(0, MAX_MODEL_LENGTH), role, slot, chip };
}
