/** The classic addressing flags, which say how to read a destination operand. */
import { parseGuid, parseInteger } from "../../base/text.ts";
import { lidRoute, MAX_UNICAST_LID, parseDirectedRoute, type Route } from "../../mad/route.ts";
import { flag } from "./command.ts";
import type { Connection } from "./connection.ts";
import type { Context } from "./context.ts";

export const addressOptions = {
  direct: flag("-D, --Direct", "the destination is a directed route, as in 0,1,4"),
  byLid: flag("-L, --Lid", "the destination is a LID (the default)"),
  byGuid: flag("-G, --Guid", "the destination is a port GUID"),
};

/** Reads a destination as the last of {@link addressOptions} says. A GUID is looked up at the subnet manager. */
export async function resolveDestination(text: string, { sa }: Connection, context: Context): Promise<Route> {
  const kind = context.lastOf("direct", "byLid", "byGuid");
  if (kind === "direct") return parseDirectedRoute(text);
  if (kind === "byGuid") return await sa.routeTo(parseGuid(text));
  return lidRoute(parseInteger(text, "a LID", 1, MAX_UNICAST_LID));
}
