/** What `ibnetdiscover --diff` counts as a difference, and how it prints one. */
import type { TopologyWriter } from "../../../fabric/files/topology_text/writer.ts";
import type { FabricPort, Topology } from "../../../fabric/topology/topology.ts";
import { NodeType } from "../../../mad/attributes/node.ts";
import {
  compareNodes,
  descriptionsDiffer,
  type NodeDifference,
  type PortDifference,
  resizeText,
} from "./classic_diff.ts";

export const TOPOLOGY_CHECKS = ["sw", "ca", "router", "port", "lid", "nodedesc"] as const;
type Checks = ReadonlySet<typeof TOPOLOGY_CHECKS[number]>;

const TYPES = [["sw", NodeType.Switch], ["ca", NodeType.Adapter], ["router", NodeType.Router]] as const;

/** The text has lines only for cables, so a port that has none on either side is no difference. */
function portChange(
  before: FabricPort | undefined,
  after: FabricPort | undefined,
  checks: Checks,
): PortDifference | undefined {
  const old = before?.peer;
  const current = after?.peer;
  const isRenumbered = checks.has("lid") && before && after && before.lid !== after.lid;
  if (!old || !current) {
    return old !== current && (checks.has("port") || isRenumbered)
      ? { before: old && before, after: current && after }
      : undefined;
  }
  const isRecabled = before.guid !== after.guid || old.guid !== current.guid ||
    (checks.has("nodedesc") && descriptionsDiffer(old.node, current.node)) ||
    (checks.has("lid") && old.lid !== current.lid);
  return isRenumbered || (checks.has("port") && isRecabled) ? { before, after } : undefined;
}

export function compareTopologies(old: Topology, current: Topology, checks: Checks): NodeDifference[] {
  const looksWithin = checks.has("port") || checks.has("lid") || checks.has("nodedesc");
  return TYPES.filter(([key]) => checks.has(key)).flatMap(([, type]) =>
    compareNodes(old, current, {
      nodes: (topology) => topology.ofType(type),
      checksLid: checks.has("lid"),
      checksDescription: checks.has("nodedesc"),
      port: (before, after) => portChange(before, after, checks),
    }).filter(({ before, after }) => looksWithin || !before || !after)
  );
}

export function topologyChangeText(change: NodeDifference, writer: TopologyWriter): string {
  const { before, after, isRelabelled, ports } = change;
  if (!before || !after) return before ? writer.node(before, "< ") : writer.node(after!, "> ");
  const title = isRelabelled ? writer.title(before, "< ") + writer.title(after, "> ") : writer.title(before);
  const cables = ports.map((port) =>
    (port.before ? writer.port(port.before, "< ") : "") + (port.after ? writer.port(port.after, "> ") : "")
  );
  return writer.ids(before) + title + resizeText(change) + cables.join("");
}
