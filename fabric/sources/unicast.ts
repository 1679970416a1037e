/** The linear forwarding table (LFT) of each switch. */
import { memoized } from "../../base/collections.ts";
import { LIDS_PER_LINEAR_BLOCK, LinearForwardingTable } from "../../mad/attributes/tables.ts";
import type { Capture } from "../capture/capture.ts";
import { failureOf } from "../capture/recorder.ts";
import { byModifier, type Gathering, NOTHING_TO_SCRUB, source } from "../capture/source.ts";
import { RouteAnalysis } from "../routing/analysis.ts";
import { Forwarding } from "../routing/forwarding.ts";
import { type ForwardingTable, streamTables, unicastTableOf } from "../routing/tables.ts";
import type { FabricNode } from "../topology/topology.ts";
import { masterPorts } from "./managers.ts";

/** The tables that a capture has begun to read. */
const tablesOf = memoized((_: Capture) => memoized(unicastTableOf));

/** The blocks that show whether the LIDs at a switch have stayed, and so must be read after whatever goes by LID. */
function ownBlocks(node: FabricNode): Set<number> {
  const neighbours = node.externalPorts.flatMap(({ peer }) => peer && !peer.node.isSwitch ? peer : []);
  return new Set([...node.endPorts, ...neighbours].map(({ lid }) => Math.floor(lid / LIDS_PER_LINEAR_BLOCK)));
}

function gatherBlocks(gathering: Gathering, which: "own" | "others"): Promise<void> {
  const keep = (node: FabricNode, { attribute, bytes }: ForwardingTable): void => {
    if (which === "own") gathering.recorder.store.setTable(node, attribute, bytes);
  };
  return gatherTables(gathering, tablesOf(gathering.capture), keep, (node) => {
    const own = ownBlocks(node);
    return (block) => own.has(block) === (which === "own");
  });
}

export const unicast = source({
  name: "routes",
  title: "forwarding tables",
  stage: "tables",
  isSteady: true,
  stored: [{ attribute: LinearForwardingTable, keyOf: byModifier, scrub: NOTHING_TO_SCRUB }],
  headStart: (gathering) => gatherBlocks(gathering, "others"),
  gather: (gathering) => gatherBlocks(gathering, "own"),
});

/** Reads a table from each switch, hands it to `keep`, and records the blocks that failed. */
export async function gatherTables(
  { mad, nodes, recorder }: Gathering,
  tableOf: (node: FabricNode) => ForwardingTable,
  keep: (node: FabricNode, table: ForwardingTable) => void,
  blocksOf?: (node: FabricNode) => (block: number) => boolean,
): Promise<void> {
  const switches = nodes.filter((node) => node.isSwitch);
  for await (const [node, table] of streamTables(mad, switches, tableOf, recorder.signal, blocksOf)) {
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
