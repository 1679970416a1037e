import { append, distinct, memoized } from "../../base/collections.ts";
import {
  foldName,
  isAppliance,
  isFactoryName,
  parseDescription,
  switchName,
} from "../topology/description.ts";
import type { FabricNode, Topology } from "../topology/topology.ts";

export { foldName, hostName, isAppliance, isFactoryName, switchName } from "../topology/description.ts";
export { isAggregationNode, isHost, terminalPorts } from "../topology/roles.ts";

export function hostAndDevice(description: string): { host: string; device: string } | undefined {
  const { host, device } = parseDescription(description);
  return host === undefined ? undefined : { host, device };
}

/**
 * All that people call a node with this description, folded. An adapter goes by its host too, and a chip by its
 * chassis, so that one name may stand for many nodes.
 */
export function aliasesOf(description: string, isSwitch: boolean): string[] {
  const whole = foldName(description);
  if (isFactoryName(description)) return [whole];
  if (isSwitch) {
    return distinct(
      [description, switchName(description), parseDescription(description).chassis].map(foldName),
    );
  }
  const { host, domain, device } = parseDescription(whole);
  if (host === undefined || isAppliance(description)) return [whole];
  const hosts = domain ? [`${host}.${domain}`, host] : [host];
  const adapters = device ? hosts.flatMap((host) => [`${host} ${device}`, `${host}/${device}`]) : [];
  return distinct([whole, ...hosts, ...adapters]);
}

const aliasIndex = memoized(({ nodes }: Topology) => {
  const index = new Map<string, FabricNode[]>();
  for (const node of nodes) {
    for (const alias of aliasesOf(node.description, node.isSwitch)) append(index, alias, node);
  }
  return index;
});

export function nodesNamed(topology: Topology, name: string): FabricNode[] {
  return [...aliasIndex(topology).get(foldName(name)) ?? []];
}
