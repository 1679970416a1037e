/** Xsigo's GUIDs say what a node is, in the byte after the vendor's three. */
import type { FabricNode } from "../../topology/topology.ts";

export const XSIGO = 0x1397;
/** Clears the byte of a system GUID that differs between the slots of one chassis. */
export const WITHOUT_SLOT = 0xffffffff00ffffffn;

const KINDS = [undefined, "switch", "host", "target"] as const;
const FIRST_LEAF = 0x0013970102n;

export function isXsigo(guid: bigint): boolean {
  return guid >> 40n === BigInt(XSIGO);
}

export function xsigoKind(guid: bigint): typeof KINDS[number] {
  return isXsigo(guid) ? KINDS[Number(guid >> 32n & 0xffn)] : undefined;
}

export function xsigoChassisGuid({ systemGuid, ports }: FabricNode): bigint {
  const kind = xsigoKind(systemGuid);
  if (kind === undefined) return systemGuid;
  if (kind === "switch") return systemGuid & WITHOUT_SLOT;
  if (!ports[1]) return 0n;
  const neighbour = ports[1].peer?.node.systemGuid ?? 0n;
  return neighbour >> 24n === FIRST_LEAF ? neighbour & WITHOUT_SLOT : systemGuid;
}
