import type { NameMap } from "../../fabric/topology/name_map.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { type LidRoute, lidRoute } from "../../mad/wire/route.ts";
import type { Connection } from "./connection.ts";
import type { Context } from "./context.ts";
import { resolveDestination } from "./destination.ts";

/** The destination by its LID, even where it was given as a directed route. */
export async function resolveToLid(
  text: string,
  connection: Connection,
  context: Context,
  names: NameMap,
): Promise<LidRoute> {
  const route = await resolveDestination(text, connection, context, names);
  return route.kind === "lid" ? route : lidRoute((await connection.mad.get(PortInfo, route)).lid);
}
