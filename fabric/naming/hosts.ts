import { distinct } from "../../base/collections.ts";
import {
  foldName,
  isAppliance,
  isFactoryName,
  parseDescription,
  switchName,
} from "../topology/description.ts";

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
