import { parseDescription } from "../topology/description.ts";
export { foldName, hostName, isAppliance, isFactoryName, switchName } from "../topology/description.ts";
export { isAggregationNode, isHost, terminalPorts } from "../topology/roles.ts";

export function hostAndDevice(description: string): { host: string; device: string } | undefined {
  const { host, device } = parseDescription(description);
  return host === undefined ? undefined : { host, device };
}
