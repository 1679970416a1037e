/** What taking some cables out of service would do, and why it might be refused. */
import { distinct } from "../../base/collections.ts";
import { shortList } from "../../base/lists.ts";
import { counted } from "../../base/text.ts";
import { portSpelling } from "../naming/targets.ts";
import { carriesData } from "../routing/channels.ts";
import { isInChip } from "../topology/internal_links.ts";
import { isAggregationNode, isHost } from "../topology/roles.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";
import { walk } from "../topology/walk.ts";
import { drainOrder, reachable } from "./drain_order.ts";
import type { Outage } from "./outage.ts";
import type { Harm, WhatIf } from "./what_if.ts";

/** What a drain would cut. */
export interface Danger {
  readonly harm: Harm;
  /** One of the links is the local port's own. */
  readonly isLocal: boolean;
  /** The nodes to which the links are the last path, apart from the switches that are drained. */
  readonly cutOff: readonly FabricNode[];
  /** Why it is refused without `--force`, as in `it is the last path to 1 node: "gpu-07"`. */
  readonly reason?: string;
}

export interface DrainPlan extends Danger {
  readonly outage: Outage;
  /** The ports to disable, in order. A multi-plane cable has one for each plane. */
  readonly ends: readonly FabricPort[];
  /** The adapters that lose capacity. */
  readonly adapters: readonly FabricNode[];
}

function drainedSwitches({ nodes }: Outage): Set<FabricNode> {
  return new Set(nodes.filter(({ isSwitch }) => isSwitch));
}

/** The ports of drained switches that have a link, though nothing answers beyond it. */
function blindPorts(outage: Outage): FabricPort[] {
  return [...drainedSwitches(outage)].flatMap((node) => node.externalPorts)
    .filter((port) => !port.peer && (port.isLinkUp || !port.isRead));
}

/** Data needs active links, and SMPs only links that are up. Either may have its last path here. */
function nodesCutOff({ capture: { topology }, down }: WhatIf, outage: Outage): FabricNode[] {
  const drained = drainedSwitches(outage);
  const out = new Set(outage.links.flatMap(({ ends }) => ends));
  const isPartOfDrained = (node: FabricNode): boolean =>
    drained.has(node) || node.externalPorts.some((port) => isInChip(port) && drained.has(port.peer!.node));
  const lost = [carriesData, () => true].flatMap((counts) => {
    const isThere = (link: FabricPort): boolean => counts(link) && !down.has(link);
    const after = reachable(topology, (link) => isThere(link) && !out.has(link));
    return [...reachable(topology, isThere)].filter((node) => !after.has(node));
  });
  return distinct(lost).filter((node) => !isAggregationNode(node) && !isPartOfDrained(node));
}

function reasonOf(whatIf: WhatIf, outage: Outage, { harm, isLocal, cutOff }: Danger): string | undefined {
  const { names, hosts } = whatIf;
  if (isLocal) return "it is the link by which this machine reaches the fabric";
  if (cutOff.length) {
    return `it is the last path to ${counted(cutOff.length, "node")}: ${
      shortList(cutOff.map((node) => names.node(node)))
    }`;
  }
  if (harm.losesMaster) {
    const { port, role } = harm.lostManagers.find(({ role }) => role !== "standby")!;
    const which = role === "master" ? "the master subnet manager" : "a subnet manager that may be the master";
    return `it cuts off ${which}, on ${portSpelling(port, names)}`;
  }
  const [these, those] = harm.separations[0] ?? [];
  if (these && those) {
    return `no up-and-down path would be left between ${hosts.text(these)} and ${hosts.text(those)}`;
  }
  // Whoever names one cable of a dual-port adapter means that port to go.
  const drained = drainedSwitches(outage);
  const named = new Set(
    outage.links.flatMap(({ ends }) => ends.some(({ node }) => drained.has(node)) ? [] : ends),
  );
  const lost = [...harm.losingFabric, ...harm.losingRail.filter((port) => !named.has(port))];
  if (lost.length) return `it is the last path to ${hosts.text(lost)}`;
  const blind = blindPorts(outage).map((port) => names.port(port));
  return blind.length
    ? `nothing answers beyond ${shortList(blind)}, so what it carries cannot be known`
    : undefined;
}

export function dangerOf(whatIf: WhatIf, outage: Outage): Danger {
  const { localPort } = whatIf.capture.topology;
  const danger = {
    // A host that is named stays in service; only its cables are drained.
    harm: whatIf.harmOf({ ...outage, nodes: [...drainedSwitches(outage)] }),
    isLocal: outage.links.some(({ ends }) => ends.includes(localPort!)),
    cutOff: nodesCutOff(whatIf, outage),
  };
  return { ...danger, reason: reasonOf(whatIf, outage, danger) };
}

/** Those below the lower end of each link, or below both ends if they are in one tier. */
function adaptersBelow({ tiers }: WhatIf, links: readonly FabricPort[]): FabricNode[] {
  const tierOf = ({ node }: FabricPort): number => tiers.get(node) ?? -1;
  const lowers = links.flatMap(({ ends }) => ends).filter((end) => tierOf(end) <= tierOf(end.peer!));
  const below = walk(lowers.map(({ node }) => node), (port, peer) => tierOf(peer) < tierOf(port));
  return [...below.keys()].filter(isHost);
}

/**
 * A named port is the end that is disabled, if that is as safe as the other. For a switch it is its neighbours' ports,
 * which stay disabled when it restarts. Links within what is drained carry nothing, and are left alone.
 */
export function planDrain(whatIf: WhatIf, outage: Outage): DrainPlan {
  const drained = drainedSwitches(outage);
  const isInside = (link: FabricPort): boolean =>
    link.ends.filter(({ node }) => drained.has(node)).length === (isInChip(link) ? 1 : 2);
  const links = outage.links.filter((link) => !isInside(link))
    .map((link) => drained.has(link.node) ? link.peer! : link);
  const blind = blindPorts(outage).filter(({ isRead }) => isRead);
  return {
    outage,
    ends: [...blind, ...drainOrder(whatIf.capture.topology, links)],
    adapters: adaptersBelow(whatIf, links),
    ...dangerOf(whatIf, outage),
  };
}
