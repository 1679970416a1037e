/** The multicast forwarding table (MFT) of each switch. */
import { FIRST_MULTICAST_LID, MulticastForwardingTable } from "../../mad/attributes/tables.ts";
import { byModifier, NOTHING_TO_SCRUB, source } from "../capture/source.ts";
import {
  LIDS_PER_MULTICAST_BLOCK,
  multicastRange,
  MulticastTable,
  multicastTableOf,
} from "../routing/tables.ts";
import type { FabricNode } from "../topology/topology.ts";
import { gatherTables } from "./unicast.ts";

/**
 * A routine check reads one block, since whole tables can take more MADs than all else. Subnet managers give out
 * the lowest LIDs first, so it holds the broadcast groups of IP over InfiniBand.
 */
function firstBlockOf({ switchInfo, portCount }: FabricNode): MulticastTable {
  const { first, last } = multicastRange(switchInfo);
  return new MulticastTable({
    first,
    last: Math.min(last, FIRST_MULTICAST_LID + LIDS_PER_MULTICAST_BLOCK - 1),
  }, portCount);
}

export const multicast = source({
  name: "multicast",
  title: "multicast tables",
  // Coming last, it also shows that each switch outlived the sweep.
  stage: "last",
  isSteady: true,
  stored: [{ attribute: MulticastForwardingTable, keyOf: byModifier, scrub: NOTHING_TO_SCRUB }],
  gather: (gathering) =>
    gatherTables(
      gathering,
      gathering.depth === "routine" ? firstBlockOf : multicastTableOf,
      (node, table) => {
        for (const { modifier, data } of table.blocks()) {
          gathering.recorder.store.set(node, table.attribute, { modifier }, data);
        }
      },
    ),
});
