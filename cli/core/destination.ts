/** The classic addressing flags, which say how to read a destination operand. */
import { distinct } from "../../base/collections.ts";
import { InputError } from "../../base/errors.ts";
import { guidOf, guidText, parseGuid, parseInteger } from "../../base/text.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { LocalPortError } from "../../mad/transport/local_ports.ts";
import { MadStatusError } from "../../mad/wire/errors.ts";
import {
  isUnicastLid,
  type LidRoute,
  lidRoute,
  MAX_UNICAST_LID,
  parseDirectedRoute,
  PERMISSIVE_LID,
  type Route,
  routeText,
} from "../../mad/wire/route.ts";
import { flag } from "./command.ts";
import { configOf, connect, type Connection, type ConnectionValues } from "./connection.ts";
import type { Context } from "./context.ts";
import { ClassicFailure } from "./failures.ts";

export const addressOptions = {
  direct: flag("-D, --Direct", "the destination is a directed route, as in 0,1,4"),
  byLid: flag("-L, --Lid", "the destination is a LID (the default), unless it is a name"),
  byGuid: flag("-G, --Guid", "the destination is a port GUID"),
};

export function parseLid(text: string): number {
  return parseInteger(text, "a LID", 1, MAX_UNICAST_LID);
}

export interface Destination {
  readonly route: Route;
  /** Where it was given by name: the switch port that was named, or the adapter's own. */
  readonly port?: number;
}

/**
 * Reads a destination as the last of {@link addressOptions} says, or else as a name. The subnet manager is asked for
 * the LID of a GUID, and of a name in the name map; for any other name, see `findNamed`.
 */
export async function findDestination(
  text: string,
  connection: Connection,
  context: Context,
  names: NameMap = new NameMap(),
): Promise<Destination> {
  const kind = context.lastOf("direct", "byLid", "byGuid");
  const isName = /[a-z/]/i.test(text) && guidOf(text) === undefined;
  const mapped = isName && kind !== "direct" ? [...names.names].filter(([, name]) => name === text) : [];
  if (mapped.length) {
    return { route: onlyLid(`"${text}"`, await lidsOfNodes(mapped.map(([guid]) => guid), connection)) };
  }
  if (isName && !/^[\s\d,]*,|^0x/i.test(text)) {
    const { findNamed } = await import("./targets.ts");
    return await findNamed(text, kind === "direct", connection, context, names);
  }
  if (kind === "direct") return { route: parseDirectedRoute(text) };
  const isGuid = kind === "byGuid" || (guidOf(text) ?? 0n) > 0xffffffffn;
  return {
    route: isGuid ? await routeToGuid(names.realGuid(parseGuid(text)), connection) : lidRoute(parseLid(text)),
  };
}

export async function resolveDestination(...args: Parameters<typeof findDestination>): Promise<Route> {
  return (await findDestination(...args)).route;
}

/** Findings and listings print node GUIDs, so one of those will do where no port has the GUID. */
async function routeToGuid(guid: bigint, connection: Connection): Promise<Route> {
  try {
    return await connection.sa.routeTo(guid);
  } catch (error) {
    if (!(error instanceof MadStatusError)) throw error;
    const lids = await lidsOfNodes([guid], connection).catch(() => []);
    if (lids.length === 0) throw error;
    return onlyLid(`node ${guidText(guid)}`, lids);
  }
}

async function lidsOfNodes(nodeGuids: readonly bigint[], { sa }: Connection): Promise<number[]> {
  const { NodeRecord } = await import("../../mad/attributes/records.ts");
  const tables = await Promise.all(nodeGuids.map((nodeGuid) => sa.getTable(NodeRecord, { nodeGuid })));
  return distinct(tables.flat().map(({ lid }) => lid));
}

function onlyLid(what: string, lids: readonly number[]): LidRoute {
  if (lids.length === 1) return lidRoute(lids[0]);
  throw new InputError(
    lids.length
      ? `${what} has several LIDs (${lids.slice(0, 8).join(", ")}); give one of them`
      : `the subnet manager does not know the node named ${what}`,
  );
}

/** The LID of a route's end, for the classes that cannot travel by directed route. */
export async function byLid(route: Route, { mad }: Connection): Promise<LidRoute> {
  if (route.kind === "lid") return route;
  const { lid } = await mad.get(PortInfo, route);
  if (isUnicastLid(lid)) return lidRoute(lid);
  throw new InputError(`the port at ${routeText(route)} has no LID; no subnet manager has configured it`);
}

/** As {@link resolveDestination}, but by LID even where the destination is a directed route. */
export async function resolveToLid(
  text: string,
  connection: Connection,
  context: Context,
  names: NameMap,
): Promise<LidRoute> {
  return await byLid(await resolveDestination(text, connection, context, names), connection);
}

/** A route as the C tools' headings spell it. `localLid` is where the reply to a combined route goes. */
export function portIdText(route: Route, localLid = 0): string {
  if (route.kind === "lid") return `Lid ${route.lid}`;
  const path = (source: number): string =>
    `DR path slid ${source}; dlid ${PERMISSIVE_LID}; ${[0, ...route.path].join(",")}`;
  if (route.viaLid === undefined) return path(PERMISSIVE_LID);
  return `Lid ${route.viaLid}${route.path.length ? " " + path(localLid || PERMISSIVE_LID) : ""}`;
}

/** As `connect`, but a local port that will not open ends the command as it ends the C tools. */
export async function connectClassic(
  options: ConnectionValues,
  context: Context,
  access?: Parameters<typeof connect>[2],
): Promise<Connection> {
  try {
    return await connect(options, context, access);
  } catch (error) {
    if (!(error instanceof LocalPortError)) throw error;
    const { device = "(null)", port = 0 } = configOf(options, context);
    throw new ClassicFailure(`Failed to open '${device}' port '${port}'`, error);
  }
}
