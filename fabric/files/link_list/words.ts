/** How the lists of links spell the types of nodes and the rates of links. */
import { NodeType } from "../../../mad/attributes/node.ts";
import { SPEEDS, WIDTHS } from "../../topology/link.ts";
import type { LinkListEntry } from "./entry.ts";

export const NODE_TYPES: Readonly<Record<string, number>> = {
  CA: NodeType.Adapter,
  SW: NodeType.Switch,
  RT: NodeType.Router,
  RTR: NodeType.Router,
};

/** From `4x`, and from a lane's speed in Gb/s or by its name. */
export function rateOf(width = "", speed = ""): Pick<LinkListEntry, "width" | "speed"> {
  return {
    width: WIDTHS.find(({ lanes }) => lanes === parseInt(width)),
    speed: SPEEDS.find(({ name, laneGbps }) => name === speed.toUpperCase() || laneGbps === Number(speed)),
  };
}

/** The label of an adapter's port counts its bus, device and function, and may end with its number. */
export function adapterPortNumber(label: string): number {
  return Number(/^(?:B\d+D\d+F\d+\/\d+\/\d+\/)?(\d{1,3})$/i.exec(label)?.[1]) || 1;
}
