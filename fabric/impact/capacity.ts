/** How much of its links each host, switch, pod and rail keeps after an outage. */
import { distinct, majority } from "../../base/collections.ts";
import { hostlist, sortedByName } from "../../base/lists.ts";
import { nodeSpelling } from "../naming/targets.ts";
import { levelsOf } from "../structure/blocks.ts";
import { activeGbps } from "../topology/link.ts";
import { cableKey } from "../topology/planes.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";
import type { Outage } from "./outage.ts";
import type { Harm, WhatIf } from "./what_if.ts";

const SCOPES = ["host", "leaf", "switch", "pod", "rail"] as const;

/** Active links. The planes of a cable are one link. */
export type Bandwidth = { links: number; gbps: number };

export type Capacity = {
  scope: typeof SCOPES[number];
  /** A pod goes by the list of its leaves, and a rail by its device. */
  name: string;
  /** Which of its links are counted. */
  of: "links" | "uplinks" | "switch links" | "host links";
  before: Bandwidth;
  after: Bandwidth;
};

interface Bundle extends Pick<Capacity, "scope" | "name" | "of"> {
  readonly ports: readonly FabricPort[];
}

function bandwidthOf(ports: readonly FabricPort[]): Bandwidth {
  const gbps = ports.reduce((sum, port) => sum + (activeGbps(port) ?? 0), 0);
  return { links: new Set(ports.map(cableKey)).size, gbps };
}

/** By rate, or by links where a file gives no rates. */
export function shareKept({ before, after }: Capacity): number {
  return before.gbps ? after.gbps / before.gbps : after.links / Math.max(1, before.links);
}

/** The links by which traffic leaves the part of the fabric that lies below some chips. */
function outwardPorts(chips: readonly FabricNode[], { tiers, isTree }: WhatIf): FabricPort[] {
  const own = new Set(chips);
  return chips.flatMap((chip) => chip.externalPorts).filter(({ node, peer }) =>
    peer?.node.isSwitch && !own.has(peer.node) && (!isTree || tiers.get(peer.node)! >= tiers.get(node)!)
  );
}

function switchBundles(whatIf: WhatIf): Bundle[] {
  const { cabling, names, tiers, isTree } = whatIf;
  const switches = cabling.boxes.flatMap(({ chips, isMultiPlane }) =>
    isMultiPlane ? [chips] : chips.map((chip) => [chip])
  );
  return switches.map((chips) => {
    const ports = outwardPorts(chips, whatIf);
    const tier = tiers.get(chips[0])!;
    return {
      scope: isTree && tier === 0 ? "leaf" : "switch",
      name: nodeSpelling(chips[0], names),
      of: isTree && ports.every(({ peer }) => tiers.get(peer!.node)! > tier) ? "uplinks" : "switch links",
      ports,
    };
  });
}

function podBundles(whatIf: WhatIf): Bundle[] {
  const pods = levelsOf(whatIf.cabling.boxes)[0]?.blocks ?? [];
  return (pods.length > 1 ? pods : []).map(({ lowers, uppers }) => ({
    scope: "pod",
    name: hostlist(lowers.map(({ chips }) => nodeSpelling(chips[0], whatIf.names))),
    of: "uplinks",
    ports: outwardPorts(uppers.flatMap(({ chips }) => chips), whatIf),
  }));
}

/** A rail is one device of the hosts that have several. Its uplinks are those of the leaves that mostly serve it. */
function railBundles(whatIf: WhatIf): Bundle[] {
  const { hosts, hostPorts, tiers } = whatIf;
  const railOf = (port: FabricPort): string =>
    hosts.byHost.get(hosts.hostOf(port))!.length > 1 ? hosts.railOf(port) : "";
  const links = hostPorts.flatMap((port) =>
    port.planes.flatMap((plane) => plane.peer ? { plane, rail: railOf(port) } : [])
  );
  const leaves = [...Map.groupBy(links, ({ plane }) => plane.peer!.node)]
    .filter(([node]) => tiers.get(node) === 0);
  const leavesOf = Map.groupBy(leaves, ([, own]) => majority(own.map(({ rail }) => rail)));
  const rails = Map.groupBy(links.filter(({ rail }) => rail), ({ rail }) => rail);
  return [...rails].flatMap(([name, own]): Bundle[] => {
    const uplinks = outwardPorts(leavesOf.get(name)?.map(([node]) => node) ?? [], whatIf);
    return [
      { scope: "rail", name, of: "host links", ports: own.map(({ plane }) => plane) },
      { scope: "rail", name, of: "uplinks", ports: uplinks },
    ];
  });
}

/**
 * Of all that the outage touches and that is not itself taken out or, with `job`, of the hosts and leaves of these
 * ports. Within a scope, what keeps least comes first.
 */
export function capacitiesAfter(
  whatIf: WhatIf,
  outage: Outage,
  harm: Harm,
  job?: readonly FabricPort[],
): Capacity[] {
  const { hosts } = whatIf;
  const removed = new Set(outage.nodes);
  const out = new Set([
    ...outage.links.flatMap(({ ends }) => ends),
    ...harm.lost.flatMap(({ planes }) => planes),
  ]);
  const touchedHosts = distinct(
    [...out].filter(({ node }) => !node.isSwitch).map((end) => hosts.hostOf(end)),
  );
  const hostBundles = touchedHosts.map((name): Bundle => {
    const ports = hosts.byHost.get(name)?.flatMap(({ planes }) => planes) ?? [];
    return { scope: "host", name, of: "links", ports };
  });
  const ofJob = new Set(job?.flatMap(({ ends }) => ends).map(({ node }) => node));
  const single = [...hostBundles, ...switchBundles(whatIf)];
  const bundles = job
    ? single.filter(({ ports }) => ports.some(({ node }) => ofJob.has(node)))
    : [...single, ...podBundles(whatIf), ...railBundles(whatIf)];
  const touched = bundles.filter(({ ports }) => ports.some((port) => out.has(port)))
    .filter(({ scope, ports }) => scope === "rail" || !ports.every(({ node }) => removed.has(node)));
  const capacities = touched.map(({ ports, ...bundle }) => {
    const active = ports.filter(whatIf.isInUse);
    const kept = active.filter((port) => !out.has(port));
    return { ...bundle, before: bandwidthOf(active), after: bandwidthOf(kept) };
  });
  return sortedByName(capacities, ({ name }) => name)
    .sort((a, b) => SCOPES.indexOf(a.scope) - SCOPES.indexOf(b.scope) || shareKept(a) - shareKept(b));
}
