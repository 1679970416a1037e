/** What the commands that ask a single node share: their options, and the way to that node. */
import type { InputError } from "../../../base/errors.ts";
import { parseInteger } from "../../../base/text.ts";
import type { NameMap } from "../../../fabric/naming/name_map.ts";
import type { Json } from "../../../mad/wire/field.ts";
import { pathText, type Route } from "../../../mad/wire/route.ts";
import { flag } from "../../core/command.ts";
import { type Connection, connectionOptions, type ConnectionValues } from "../../core/connection.ts";
import type { Context } from "../../core/context.ts";
import {
  addressOptions,
  byLid,
  connectClassic,
  type Destination,
  findDestination,
  portIdText,
} from "../../core/destination.ts";
import { orClassicFailure, UsageError } from "../../core/failures.ts";
import { loadNames, nameMapOption } from "../../core/settings_file.ts";

export const targetOptions = {
  ...addressOptions,
  ...nameMapOption,
  ...connectionOptions,
  showKeys: { ...connectionOptions.showKeys, flags: "-K, --show_keys" },
};
export const strictOption = { strict: flag("--strict", "exit with 1 if anything went unanswered or unread") };

export interface Addressee extends Connection, Destination {
  /** The route as headings spell it. */
  readonly label: string;
  readonly names: NameMap;
}

export interface Aim {
  /** The operand. */
  readonly destination: string | undefined;
  /** Finds the route when there is no operand, or the command reads it in a way of its own. */
  readonly route?: (connection: Connection) => Route;
  /** The class cannot travel by directed route, so the node at the end of one is asked for its LID. */
  readonly needsLid?: boolean;
  readonly writes?: boolean;
  /** The classic message for a destination that cannot be found, which it precedes. */
  readonly unresolved?: string;
}

/** Opens the port and finds the destination, failing as the C tools do. */
export async function reach(
  options: ConnectionValues & { readonly nodeNameMap?: string },
  context: Context,
  aim: Aim,
): Promise<Addressee> {
  const { destination = "", unresolved = "can't resolve destination port" } = aim;
  const connection = await connectClassic(options, context, { writes: aim.writes });
  const names = loadNames(options, context);
  const { route, port } = await orClassicFailure(`${unresolved} ${destination}`, async () => {
    const own = aim.route?.(connection);
    const found: Destination = own
      ? { route: own }
      : await findDestination(destination, connection, context, names);
    return aim.needsLid ? { ...found, route: await byLid(found.route, connection) } : found;
  });
  return { ...connection, route, port, names, label: portIdText(route, connection.mad.port.lid) };
}

/** For commands that print whole attributes, of which a topology file holds a part. */
export function warnIfFromText({ capture }: Connection, context: Context): void {
  if (!capture?.isFromText) return;
  context.warn(
    "a topology file holds only names, addresses and links; other fields were not captured, and show as 0",
  );
}

export function routeJson(route: Route): Json {
  return route.kind === "lid" ? { lid: route.lid } : { lid: route.viaLid, route: pathText(route) };
}

/** Reads a numeric operand. One that is left out is 0. */
export function numberOperand(text: string | undefined, what: string, max?: number): number {
  try {
    return text === undefined ? 0 : parseInteger(text, what, 0, max);
  } catch (error) {
    throw new UsageError((error as InputError).message);
  }
}

/** Demands at least as many operands as there are `names` for. */
export function requireOperands(operands: readonly string[], ...names: string[]): void {
  if (operands.length < names.length) throw new UsageError(`${names[operands.length]} is missing`);
}
