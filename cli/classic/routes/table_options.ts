/** What ibroute and dump_fts share of their command lines. */
import { hex, unsignedOf } from "../../../base/text.ts";
import {
  type LidRange,
  multicastRange,
  MulticastTable,
  unicastRange,
  UnicastTable,
} from "../../../fabric/routing/tables.ts";
import type { FabricNode } from "../../../fabric/topology/topology.ts";
import { FIRST_MULTICAST_LID } from "../../../mad/attributes/tables.ts";
import { flag, type OptionValues } from "../../core/command.ts";
import type { Context } from "../../core/context.ts";
import { UsageError } from "../../core/failures.ts";

export const tableOptions = {
  all: flag("-a, --all", "show every LID, even those with no route"),
  brief: flag("-n, --no_dests", "leave out who owns each LID; for multicast, show port masks"),
  multicast: flag("-M, --Multicast", "show multicast forwarding tables (MFTs)"),
};
export type TableValues = OptionValues<typeof tableOptions> & { readonly verbose: number };

function parseLid(text = "0"): number {
  const lid = unsignedOf(text);
  if (lid === undefined || lid > 0x7fffffff) throw new UsageError(`"${text}" is not a LID`);
  return Number(lid);
}

/** Makes each switch's unread table, for the first and last LID as they were typed. 0 means no limit. */
export function tableMaker(
  [firstText, lastText]: readonly string[],
  { all, multicast }: TableValues,
  context: Context,
): (node: FabricNode) => UnicastTable | MulticastTable {
  const first = parseLid(firstText);
  const last = parseLid(lastText) || Infinity;
  const within = (range: LidRange): LidRange => ({
    first: Math.max(first, range.first),
    last: Math.min(last, range.last),
  });
  if (multicast && first > 0 && first < FIRST_MULTICAST_LID) {
    context.warn(`0x${hex(first)} is not a multicast LID; starting at 0x${hex(FIRST_MULTICAST_LID)}`);
  }
  return ({ switchInfo, portCount }) =>
    multicast
      ? new MulticastTable(within(multicastRange(switchInfo, all)), portCount)
      : new UnicastTable(within(unicastRange(switchInfo)));
}
