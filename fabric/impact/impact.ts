/** All that an outage costs. */
import { portsOf, type Target } from "../naming/targets.ts";
import { carriesData } from "../routing/channels.ts";
import { Forwarding } from "../routing/forwarding.ts";
import type { FabricPort } from "../topology/topology.ts";
import { computeHosts, hostsAt, type JobHost } from "../traffic/job_hosts.ts";
import { capacitiesAfter, type Capacity } from "./capacity.ts";
import { type RoutesOver, routesOver } from "./crossing.ts";
import { type EfficiencyChange, efficiencyChanges } from "./efficiency.ts";
import { breaksFatTree } from "./fat_tree.ts";
import type { Outage } from "./outage.ts";
import type { Separation } from "./reach.ts";
import type { Harm, WhatIf } from "./what_if.ts";

/** What an outage means for the hosts of one job, and the paths between them. */
export interface JobImpact extends Pick<Harm, "losingFabric" | "losingRail" | "separations"> {
  readonly ports: readonly FabricPort[];
  /** Of the job's own hosts and leaves. */
  readonly capacities: readonly Capacity[];
  readonly crossing: RoutesOver;
  readonly efficiency: readonly EfficiencyChange[];
}

export interface Impact {
  readonly outage: Outage;
  readonly harm: Harm;
  readonly capacities: readonly Capacity[];
  /** Among the hosts' ports that are not lost. */
  readonly crossing: RoutesOver;
  /** Of the compute hosts that are up, and are not themselves taken down. */
  readonly efficiency: readonly EfficiencyChange[];
  readonly breaksFatTree: boolean;
  readonly job?: JobImpact;
}

/** `job` has the hosts of a job, in its order. */
export function impactOf(whatIf: WhatIf, outage: Outage, job?: readonly Target[]): Impact {
  const harm = whatIf.harmOf(outage);
  const forwarding = new Forwarding(whatIf.capture);
  const removed = new Set(harm.removedHosts);
  const lost = new Set(harm.lost);
  const isRemoved = (port: FabricPort): boolean => removed.has(whatIf.hosts.hostOf(port));
  const stays = (port: FabricPort): boolean =>
    !lost.has(port) && !isRemoved(port) && port.planes.some(carriesData);
  const { capture, names } = whatIf;
  const efficiencyOf = (hosts: readonly JobHost[]): EfficiencyChange[] =>
    efficiencyChanges(capture, hosts, names, outage, harm.separations);
  const isLeftOn = ({ ports }: JobHost): boolean =>
    !isRemoved(ports[0]) && ports.some(({ planes }) => planes.some(forwarding.channels.carries));
  const ofJob = (targets: readonly Target[]): JobImpact => {
    const named = new Set(targets.flatMap(portsOf));
    const own = (ports: readonly FabricPort[]): FabricPort[] => ports.filter((port) => named.has(port));
    const ports = own(whatIf.hostPorts);
    return {
      ports,
      losingFabric: [...own(harm.losingFabric), ...ports.filter(isRemoved)],
      losingRail: own(harm.losingRail),
      separations: harm.separations.map(([these, those]): Separation => [own(these), own(those)])
        .filter((sides) => sides.every(({ length }) => length > 0)),
      capacities: capacitiesAfter(whatIf, outage, harm, ports),
      crossing: routesOver(forwarding, outage, ports.filter(stays)),
      efficiency: efficiencyOf(hostsAt(targets, names)),
    };
  };
  return {
    outage,
    harm,
    capacities: capacitiesAfter(whatIf, outage, harm),
    crossing: routesOver(forwarding, outage, whatIf.hostPorts.filter(stays)),
    efficiency: efficiencyOf(computeHosts(capture.topology, names).hosts.filter(isLeftOn)),
    breaksFatTree: breaksFatTree(whatIf, outage),
    job: job && ofJob(job),
  };
}
