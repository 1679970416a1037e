import { foldName } from "../topology/description.ts";
import { NameIndex } from "../topology/name_index.ts";
import { isHost } from "../topology/roles.ts";
import type { FabricNode } from "../topology/topology.ts";
import { distinct } from "../../base/collections.ts";
import type { NameMap } from "./name_map.ts";

/** The host of each adapter that names one, spelled one way. It has its domain only where two hosts share a name. */
export function hostNames(nodes: readonly FabricNode[], names: NameMap): Map<FabricNode, string> {
  const adapters = nodes.filter(isHost);
  const index = new NameIndex(adapters, (node) => [names.name(node)]);
  const hosts = new Map<FabricNode, string>();
  for (const name of distinct(adapters.map((node) => foldName(names.host(node) ?? "")))) {
    const namesakes = index.things(name);
    for (const members of namesakes) {
      const { host, domain } = names.parts(members[0]);
      if (host === undefined) continue;
      for (const node of members) {
        hosts.set(node, namesakes.length > 1 && domain ? `${host}.${domain}` : host);
      }
    }
  }
  return hosts;
}
