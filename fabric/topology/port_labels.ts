/** What is printed beside a port's cage. */
import type { FabricNode, FabricPort } from "./topology.ts";

/** Undefined where it is not known. */
export function labelOf(port: FabricPort): string | undefined {
  return port.label;
}

/** The number of the port that someone wrote as `21`, `Port 21` or a label. Undefined if the node has none such. */
export function portNumberOf(node: FabricNode, written: string): number | undefined {
  const text = written.trim().toLowerCase().replace(/^port\s*/, "");
  if (/^\d+$/.test(text)) return Number(text) <= node.portCount ? Number(text) : undefined;
  return node.externalPorts.find((port) => labelOf(port)?.toLowerCase() === text)?.number;
}
