/** How much of what the cabling loses would come back if it were mended. */
import type { Capture } from "../capture/capture.ts";
import type { Forwarding } from "../routing/forwarding.ts";
import { ROUNDING } from "../routing/load.ts";
import { structureOf } from "../structure/structure.ts";
import type { FabricPort } from "../topology/topology.ts";
import { Design, isTree, type UplinkLack } from "./design.ts";
import { efficiencyOf, sampled } from "./efficiency.ts";
import { Participants, sharedRails } from "./participants.ts";
import { PATTERNS } from "./patterns.ts";
import type { TrafficSettings } from "./settings.ts";

/** What mending the cabling would give, and what there is to mend where this traffic goes. */
export interface AsDesigned {
  readonly efficiency: number;
  readonly lacking: readonly UplinkLack[];
  readonly slow: readonly FabricPort[];
}

/** `cablingEfficiency` stands unless the traffic meets something that is missing or slow. Undefined for no tree. */
export function asDesigned(
  capture: Capture,
  forwarding: Forwarding,
  participants: Participants,
  settings: TrafficSettings,
  cablingEfficiency: number,
): AsDesigned | undefined {
  if (cablingEfficiency > 1 - ROUNDING) return { efficiency: cablingEfficiency, lacking: [], slow: [] };
  const structure = structureOf(capture.topology, settings.names);
  if (!isTree(structure)) return undefined;
  const { channels } = forwarding;
  // No host doubles up on a rail here.
  const intact = new Participants(forwarding, participants.hosts, settings.names);
  const design = new Design(structure, intact.endpoints, channels.usualGbps);
  const best = efficiencyOf(design, sampled(PATTERNS[settings.pattern](intact.ranks(), settings)));
  const isSlower = (port: FabricPort, gbps: number): boolean =>
    port.planes.some(channels.carries) && channels.gbpsOf(port) < gbps;
  const slowPorts = sharedRails(intact.ranks()).flatMap(({ endpoints, gbps }) =>
    Array.from(endpoints, (endpoint) => intact.endpoints.ports[endpoint]).filter((port) =>
      isSlower(port, gbps)
    )
  );
  const { lacking } = design;
  const slow = [...slowPorts, ...design.slow];
  const isFlawed = lacking.length + slow.length + participants.shortHosts.size > 0;
  return { efficiency: isFlawed ? Math.max(best, cablingEfficiency) : cablingEfficiency, lacking, slow };
}
