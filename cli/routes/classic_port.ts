/** Opening the port and resolving a destination, failing as the C tools do. */
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { type LidRoute, lidRoute, pathText, PERMISSIVE_LID, type Route } from "../../mad/route.ts";
import { connect, type Connection, type ConnectionValues } from "../core/connection.ts";
import type { Context } from "../core/context.ts";
import { resolveDestination } from "../core/destination.ts";
import { orClassicFailure } from "../core/failures.ts";

export function connectClassic(
  options: ConnectionValues,
  context: Context,
  {
    writes = false,
    message = (device: string, port: number) => `Failed to open '${device}' port '${port}'`,
  } = {},
): Promise<Connection> {
  const open = (): Promise<Connection> => connect(options, context, { writes });
  if (options.fabric !== undefined) return open();
  return orClassicFailure(message(options.device ?? "(null)", options.port ?? 0), open);
}

/** The destination by its LID, even where it was given as a directed route. */
export async function resolveToLid(
  text: string,
  connection: Connection,
  context: Context,
): Promise<LidRoute> {
  const route = await resolveDestination(text, connection, context);
  return route.kind === "lid" ? route : lidRoute((await connection.mad.get(PortInfo, route)).lid);
}

/** `Lid 4`, or `DR path slid 65535; dlid 65535; 0,1`. */
export function addressText(route: Route, directedLid = PERMISSIVE_LID): string {
  return route.kind === "lid"
    ? `Lid ${route.lid}`
    : `DR path slid ${directedLid}; dlid ${directedLid}; ${pathText(route)}`;
}
