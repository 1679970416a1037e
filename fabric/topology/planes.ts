/**
 * Multi-plane (XDR) ports. One cable carries two to four planes, each an ordinary narrow link to another chip of
 * the switch. An adapter shows them as ports that share a port GUID and a LID.
 */
import { isInChip } from "./internal_links.ts";
import { activeSpeed, activeWidth } from "./link.ts";
import type { FabricPort } from "./topology.ts";

/** Whether the link is one plane of a cable, and so narrow by design. */
export function isPlane(port: FabricPort): boolean {
  if (port.hasOtherPlanes || port.peer?.hasOtherPlanes) return true;
  return activeSpeed(port).field === "extended2" && activeWidth(port).lanes < 4 && !isInChip(port);
}

/** The same for all the planes of one cable, and different for every other link. */
export function cableKey(port: FabricPort): unknown {
  if (!port.peer || !isPlane(port)) return port;
  const adapter = port.ends.find((end) => !end.node.isSwitch);
  if (adapter) return adapter.planes[0];
  return port.ends.map(({ node, number }) => `${node.systemGuid || node.guid}/${number}`).sort().join();
}
