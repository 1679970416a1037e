/** The linear forwarding table (LFT) of each switch. */
import { memoized } from "../../base/collections.ts";
import { LinearForwardingTable } from "../../mad/attributes/tables.ts";
import type { Capture } from "../capture/capture.ts";
import { failureOf } from "../capture/recorder.ts";
import { byModifier, type Gathering, NOTHING_TO_SCRUB, source } from "../capture/source.ts";
import { RouteAnalysis } from "../routing/analysis.ts";
import { Forwarding } from "../routing/forwarding.ts";
import { type ForwardingTable, streamTables, unicastTableOf } from "../routing/tables.ts";
import type { FabricNode } from "../topology/topology.ts";
import { masterPorts } from "./managers.ts";

export const unicast = source({
  name: "routes",
  title: "forwarding tables",
  stage: "tables",
  isSteady: true,
  stored: [{ attribute: LinearForwardingTable, keyOf: byModifier, scrub: NOTHING_TO_SCRUB }],
  gather: (gathering) =>
    gatherTables(gathering, unicastTableOf, (node, { attribute, bytes }) => {
      gathering.recorder.store.setTable(node, attribute, bytes);
    }),
});

/** Reads a table from each switch, hands it to `keep`, and records the blocks that failed. */
export async function gatherTables(
  { mad, nodes, recorder }: Gathering,
  tableOf: (node: FabricNode) => ForwardingTable,
  keep: (node: FabricNode, table: ForwardingTable) => void,
): Promise<void> {
  const switches = nodes.filter((node) => node.isSwitch);
  for await (const [node, table] of streamTables(mad, switches, tableOf, recorder.signal)) {
    keep(node, table);
    for (const { error } of table.missing) {
      recorder.store.set(node, table.attribute, { modifier: error.modifier }, failureOf(error) ?? "silent");
    }
  }
}

/** Every route of a capture, followed once for all who ask. */
export const routesOf: (capture: Capture) => RouteAnalysis = memoized((capture: Capture) =>
  new RouteAnalysis(capture.topology, new Forwarding(capture), masterPorts(capture))
);
