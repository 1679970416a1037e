/** How events name links and nodes, whether they come from polling or from a log. */
import { counted } from "../../base/text.ts";
import { durationText } from "../../base/time_text.ts";
import { briefNodeJson, endJson, type NodeJson, rateJson } from "../naming/describe.ts";
import type { NameMap } from "../naming/name_map.ts";
import { portSpelling } from "../naming/targets.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";
import type { EventLink } from "./event.ts";

/** A link is given from its switch's end. */
function switchEnd(link: FabricPort): FabricPort {
  return link.node.isSwitch ? link : link.peer ?? link;
}

export function eventLink(link: FabricPort, names: NameMap): EventLink {
  const from = switchEnd(link);
  return {
    name: from.ends.map((end) => portSpelling(end, names)).join(" - "),
    from: endJson(from, names),
    to: from.peer && endJson(from.peer, names),
    ...rateJson(link),
  };
}

/** `the link between "leaf-1" port 3 and "gpu001 mlx5_0" port 1`. */
export function linkSubject(link: FabricPort, names: NameMap): string {
  return `the link ${names.between(switchEnd(link))}`;
}

/** `40 seconds`, `95 minutes`, `3 hours`. */
export function elapsedText(milliseconds: number): string {
  return milliseconds < 500 ? "less than a second" : durationText(milliseconds / 1000, Math.round);
}

/** Switches first. */
export function eventNodes(nodes: readonly FabricNode[], names: NameMap): NodeJson[] {
  return nodes.toSorted((a, b) => Number(b.isSwitch) - Number(a.isSwitch)).map((node) =>
    briefNodeJson(node, names)
  );
}

/** A switch or a whole host, with what it takes along, if anything is known of that. Undefined for a single cable. */
export function wholeNodeText(
  { links, nodes }: { readonly links: readonly FabricPort[]; readonly nodes: readonly FabricNode[] },
  names: NameMap,
): { subject: string; extent: string } | undefined {
  const switches = nodes.filter(({ isSwitch }) => isSwitch);
  if (switches.length === 0 && nodes.length < 2) return undefined;
  const adapters = counted(nodes.length - switches.length, "adapter");
  if (switches.length === 0) return { subject: `host ${names.host(nodes[0])}`, extent: adapters };
  const others = switches.length > 1 ? ` and ${switches.length - 1} more` : "";
  const parts = [
    links.length > 0 && counted(links.length, "link"),
    nodes.length > switches.length && adapters,
  ];
  return {
    subject: `switch ${names.node(switches[0])}${others}`,
    extent: parts.filter(Boolean).join(" and "),
  };
}
