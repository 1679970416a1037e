/** The counts of P_Key and Q_Key violations, which are in PortInfo and not among the port counters. */
import { PortInfo } from "../../../mad/attributes/port_info.ts";
import type { Round } from "../../discovery/steady.ts";
import type { FabricPort, Topology } from "../../topology/topology.ts";
import { enforcesPartitions } from "../partitions.ts";

const COUNTS = [PortInfo.fields.pKeyViolations, PortInfo.fields.qKeyViolations];

export function keyCheckingPorts({ nodes }: Topology): FabricPort[] {
  return nodes.flatMap((node) => [...node.endPorts, ...node.externalPorts.filter(enforcesPartitions)])
    .filter((port) => port.isRead && port.isActive);
}

/** Brings the counts in a topology up to date, and leaves the rest of each PortInfo as it was. */
export async function rereadViolations({ mad, signal }: Round, topology: Topology): Promise<void> {
  await Promise.all(
    keyCheckingPorts(topology).map(async ({ route, number, node, info }) => {
      const outcome = await mad.tryGetBytes({
        attribute: PortInfo,
        route: route!,
        modifier: number,
        node,
        signal,
      });
      if (outcome.ok) { for (const field of COUNTS) field.set(info, field.get(outcome.value)); }
    }),
  );
}
