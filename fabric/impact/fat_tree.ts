/**
 * Without a root file, OpenSM's ftree routes only a pure fat tree. It leaves any other fabric to the next engine,
 * which is minhop by default, and so every route changes.
 */
import { tally } from "../../base/collections.ts";
import { joinedGroups } from "../topology/islands.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";
import type { Outage } from "./outage.ts";
import type { WhatIf } from "./what_if.ts";

/** All hosts are on leaves, and the switches of a tier have as many neighbours above and below, by as many cables. */
function isPure({ capture, tiers, hostPorts }: WhatIf, out: ReadonlySet<FabricPort>): boolean {
  const leadsToSwitch = (port: FabricPort): boolean => port.peer?.node.isSwitch === true && !out.has(port);
  // The SM does not see what is cut off.
  const [seen] = joinedGroups(capture.topology.switches, leadsToSwitch).sort((a, b) => b.length - a.length);
  if (hostPorts.filter(leadsToSwitch).some(({ peer }) => tiers.get(peer!.node) !== 0)) return false;
  const shapeOf = (node: FabricNode): string => {
    const cables = [...tally(node.externalPorts.filter(leadsToSwitch).map(({ peer }) => peer!.node))];
    const towards = (step: number): number[] =>
      cables.filter(([other]) => tiers.get(other) === tiers.get(node)! + step).map(([, count]) => count);
    const above = towards(1);
    return new Set(above).size > 1 ? `uneven ${node.guid}` : `${above} ${towards(-1).length}`;
  };
  const byTier = Map.groupBy(seen, (node) => tiers.get(node));
  return [...byTier.values()].every((switches) => new Set(switches.map(shapeOf)).size === 1);
}

/** Whether the fabric is a pure fat tree, and would be none after the outage. */
export function breaksFatTree(whatIf: WhatIf, { links }: Outage): boolean {
  return whatIf.isTree && isPure(whatIf, new Set()) &&
    !isPure(whatIf, new Set(links.flatMap(({ ends }) => ends)));
}
