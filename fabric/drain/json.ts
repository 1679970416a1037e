/** A drain, planned or done, as `drain --json` and the library give it. */
import type { OpenPort } from "../../mad/transport/transport.ts";
import { capacitiesAfter, type Capacity } from "../impact/capacity.ts";
import type { DrainPlan } from "../impact/drain_plan.ts";
import { breaksFatTree } from "../impact/fat_tree.ts";
import { type HarmJson, harmJson } from "../impact/json.ts";
import type { WhatIf } from "../impact/what_if.ts";
import {
  briefNodeJson,
  type EndJson,
  endJson,
  type NodeJson,
  type RateJson,
  rateJson,
} from "../naming/describe.ts";
import { TargetResolver } from "../naming/targets.ts";
import type { FabricPort } from "../topology/topology.ts";
import type { Disabling } from "./disable.ts";

/** What is known before the first Set. */
export type DrainPlanJson = HarmJson & {
  /** In the order of the Sets; `from` is the end that is disabled. */
  links: (RateJson & { from: EndJson; to?: EndJson })[];
  hosts: string[];
  capacity: Capacity[];
  /** Of the host or switch that keeps least. */
  capacityLeft: { links: number; gbps: number; gbpsBefore: number };
  breaksFatTree: boolean;
  local: boolean;
  cutOff: NodeJson[];
  undo: string;
};

export type DisablingJson = {
  drained: boolean;
  disabled: EndJson[];
  restored: EndJson[];
  failure?: string;
  interrupted: boolean;
};

export type DrainJson = DrainPlanJson & DisablingJson & { refused?: string };

/** The command that enables ports again. `ports` are in the order in which they were disabled. */
export function undoCommand(
  ports: readonly FabricPort[],
  { capture, names }: WhatIf,
  local: OpenPort,
): string {
  const resolver = new TargetResolver(capture.topology, names);
  const choice = local.siblings?.length ? ["-C", local.device, "-P", local.number] : [];
  const operands = ports.toReversed().map((port) => resolver.operand(port));
  return ["ibtool", "undrain", ...choice, ...operands, "--write"].join(" ");
}

export function drainPlanJson(plan: DrainPlan, whatIf: WhatIf, local: OpenPort): DrainPlanJson {
  const { names, hosts } = whatIf;
  const switches = plan.outage.nodes.filter(({ isSwitch }) => isSwitch);
  const capacity = capacitiesAfter(whatIf, { ...plan.outage, nodes: switches }, plan.harm);
  const [{ before, after } = { before: undefined, after: undefined }] = capacity;
  return {
    links: plan.ends.map((end) => ({
      from: endJson(end, names),
      to: end.peer && endJson(end.peer, names),
      ...rateJson(end),
    })),
    hosts: hosts.hostsOf(plan.adapters.map((node) => ({ node }))),
    capacity,
    capacityLeft: { links: after?.links ?? 0, gbps: after?.gbps ?? 0, gbpsBefore: before?.gbps ?? 0 },
    breaksFatTree: breaksFatTree(whatIf, plan.outage),
    local: plan.isLocal,
    cutOff: plan.cutOff.map((node) => briefNodeJson(node, names)),
    ...harmJson(plan.harm, whatIf),
    undo: undoCommand(plan.ends, whatIf, local),
  };
}

/** Without `done`, nothing was sent. */
export function disablingJson(done: Disabling | undefined, { names }: WhatIf): DisablingJson {
  const portsJson = (ports: readonly FabricPort[] = []): EndJson[] =>
    ports.map((port) => endJson(port, names));
  return {
    drained: done !== undefined && !done.failure && !done.isInterrupted && done.lingering.size === 0,
    disabled: portsJson(done?.disabled),
    restored: portsJson(done?.restored),
    failure: done?.failure,
    interrupted: done?.isInterrupted ?? false,
  };
}
