/** InfiniScale IV directors, whose chips state their place in their description. */
import type { FabricNode } from "../../topology/topology.ts";
import { type Board, MAX_LINES, MAX_SPINES } from "./board.ts";
import { parseDescription } from "../../topology/description.ts";

const INFINISCALE_IV = 0xbd36;
const FRONT_PORTS = 18;
const MAX_MODEL_LENGTH = 19;

/** Also numbers the ports on the front of a line board. */
export function placeMellanoxBoard(node: FabricNode): Board | undefined {
  const { model, board, slot: slotName, chip } = parseDescription(node.asciiDescription);
  if (node.deviceId !== INFINISCALE_IV || model === undefined || !slotName || chip === undefined) {
    return undefined;
  }
  const role = board === "line" ? "Line" : "Spine";
  const slot = Number(slotName.slice(1));
  if (slot < 1 || slot > (role === "Line" ? MAX_LINES : MAX_SPINES)) return undefined;
  for (const port of node.externalPorts) {
    if (role === "Line" && port.number <= FRONT_PORTS) port.externalNumber = port.number;
  }
  return { model: model.slice(0, MAX_MODEL_LENGTH), role, slot, chip };
}
