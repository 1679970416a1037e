/** Outages and single points of failure, as `impact --json` and the library give them. */
import { briefNodeJson, type EndJson, endJson, type NodeJson } from "../naming/describe.ts";
import { portSpelling } from "../naming/targets.ts";
import type { FabricPort } from "../topology/topology.ts";
import { rounded } from "../traffic/json.ts";
import type { Capacity } from "./capacity.ts";
import type { RoutesOver } from "./crossing.ts";
import type { EfficiencyChange } from "./efficiency.ts";
import type { FailingPart, FailurePoint } from "./failure_points.ts";
import type { Impact } from "./impact.ts";
import { type Outage, separateLinks } from "./outage.ts";
import { type Harm, isCutOff, type ManagerRole, type WhatIf } from "./what_if.ts";

/** Some end ports, such as `gpu-07/mlx5_0`, and the hosts that they belong to. */
export type PortsJson = { hosts: string[]; ports: string[] };
export type LossesJson = { loseFabric: PortsJson; loseRail: PortsJson; separated: PortsJson[][] };
export type OutageJson = { nodes: NodeJson[]; links: { from: EndJson; to: EndJson }[] };
export type CrossingJson = {
  routes: number;
  allRoutes: number;
  exact: boolean;
  from: string[];
  to: string[];
};
/** By pattern. */
export type EfficiencyJson = Record<string, { before: number; after: number }>;
export type PathsJson = "up-down" | "any";

export type HarmJson = LossesJson & {
  /** Which paths were counted. */
  paths: PathsJson;
  islands: PortsJson[];
  masterCutOff: boolean;
  managers: (EndJson & { role: ManagerRole["role"]; cutOff: boolean })[];
};

export type ImpactJson = HarmJson & {
  outage: OutageJson;
  cutOff: boolean;
  capacity: Capacity[];
  crossing: CrossingJson;
  efficiency: EfficiencyJson;
  breaksFatTree: boolean;
  job?: LossesJson & {
    hosts: string[];
    capacity: Capacity[];
    crossing: CrossingJson;
    efficiency: EfficiencyJson;
  };
};

export type FailurePointsJson = {
  paths: PathsJson;
  points: (LossesJson & {
    parts: (OutageJson & { kind: FailingPart["kind"] })[];
    noManagerLeft: boolean;
    partial: boolean;
  })[];
};

function portsJson(ports: readonly FabricPort[], { hosts, names }: WhatIf): PortsJson {
  return { hosts: hosts.hostsOf(ports), ports: ports.map((port) => portSpelling(port, names)) };
}

function lossesJson(
  { losingFabric, losingRail, separations }: Pick<Harm, "losingFabric" | "losingRail" | "separations">,
  whatIf: WhatIf,
): LossesJson {
  return {
    loseFabric: portsJson(losingFabric, whatIf),
    loseRail: portsJson(losingRail, whatIf),
    separated: separations.map((sides) => sides.map((side) => portsJson(side, whatIf))),
  };
}

/** The links of its nodes go without saying. */
function outageJson(outage: Outage, { names }: WhatIf): OutageJson {
  return {
    nodes: outage.nodes.map((node) => briefNodeJson(node, names)),
    links: separateLinks(outage).map((link) => ({
      from: endJson(link, names),
      to: endJson(link.peer!, names),
    })),
  };
}

function crossingJson(
  { routes, allRoutes, senders, receivers, whySpread }: RoutesOver,
  { hosts }: WhatIf,
): CrossingJson {
  return { routes, allRoutes, exact: !whySpread, from: hosts.hostsOf(senders), to: hosts.hostsOf(receivers) };
}

function efficiencyJson(changes: readonly EfficiencyChange[]): EfficiencyJson {
  return Object.fromEntries(
    changes.map((
      { pattern, before, after },
    ) => [pattern, { before: rounded(before), after: rounded(after) }]),
  );
}

function pathsJson({ isTree }: WhatIf): PathsJson {
  return isTree ? "up-down" : "any";
}

export function harmJson(harm: Harm, whatIf: WhatIf): HarmJson {
  return {
    paths: pathsJson(whatIf),
    ...lossesJson(harm, whatIf),
    islands: harm.islands.map((ports) => portsJson(ports, whatIf)),
    masterCutOff: harm.losesMaster,
    managers: whatIf.managers.map((manager) => ({
      ...endJson(manager.port, whatIf.names),
      role: manager.role,
      cutOff: harm.lostManagers.includes(manager),
    })),
  };
}

export function impactJson(impact: Impact, whatIf: WhatIf): ImpactJson {
  const { harm, job } = impact;
  return {
    outage: outageJson(impact.outage, whatIf),
    cutOff: isCutOff(harm),
    ...harmJson(harm, whatIf),
    capacity: [...impact.capacities],
    crossing: crossingJson(impact.crossing, whatIf),
    efficiency: efficiencyJson(impact.efficiency),
    breaksFatTree: impact.breaksFatTree,
    job: job && {
      hosts: whatIf.hosts.hostsOf(job.ports),
      ...lossesJson(job, whatIf),
      capacity: [...job.capacities],
      crossing: crossingJson(job.crossing, whatIf),
      efficiency: efficiencyJson(job.efficiency),
    },
  };
}

export function failurePointsJson(points: readonly FailurePoint[], whatIf: WhatIf): FailurePointsJson {
  return {
    paths: pathsJson(whatIf),
    points: points.map((point) => ({
      parts: point.parts.map((part) => ({ kind: part.kind, ...outageJson(part, whatIf) })),
      ...lossesJson(point, whatIf),
      noManagerLeft: point.losesManagers,
      partial: point.isPartial,
    })),
  };
}
