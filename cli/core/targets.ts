/** Targets on the command line: names, ports, GUIDs, LIDs and host lists, as the live fabric or a file knows them. */
import { InputError } from "../../base/errors.ts";
import { shortList } from "../../base/lists.ts";
import { printable } from "../../base/text.ts";
import { type Addressed, NameLookup } from "../../fabric/discovery/by_name.ts";
import type { NameMap } from "../../fabric/naming/name_map.ts";
import { type Target, TargetResolver } from "../../fabric/naming/targets.ts";
import type { FabricPort } from "../../fabric/topology/topology.ts";
import { lidRoute } from "../../mad/wire/route.ts";
import type { Connection } from "./connection.ts";
import type { Context } from "./context.ts";
import type { Destination } from "./destination.ts";
import { scan } from "./scan.ts";

export const TARGET_HELP =
  "A target is a host (gpu001), an adapter (gpu001/mlx5_0), a switch by its short name, " +
  "a port (leaf-1/17, or with its label), a GUID, a LID, or a Slurm host list (gpu[001-016]).";

const resolvers = new WeakMap<Connection["mad"], TargetResolver>();
const lookups = new WeakMap<Connection["mad"], NameLookup>();

/**
 * The way to what a name stands for. The subnet administrator is asked before the fabric is scanned, but not by a
 * command that writes: the SA leaves out the nodes of other partitions, and so may hide that a name is ambiguous.
 */
export async function findNamed(
  text: string,
  wantsDirected: boolean,
  connection: Connection,
  context: Context,
  names: NameMap,
): Promise<Destination> {
  const { mad, sa, capture } = connection;
  if (!wantsDirected && !capture && mad.isReadOnly && !resolvers.has(mad)) {
    if (!lookups.has(mad)) lookups.set(mad, new NameLookup(mad, sa, names));
    const found = await lookups.get(mad)!.find(text);
    if (found) return { route: lidRoute(found.end.lid), port: portAddressed(found) };
  }
  const resolver = await resolverOf(connection, context, names);
  const target = resolver.one(text);
  const end = endPortOf(target, names);
  // A LID that is missing or shared would lead nowhere, or to another node.
  const hasOwnLid = resolver.topology.lidOwners.get(end.lid)?.length === 1 &&
    (end.node.isSwitch || end.isActive);
  const route = wantsDirected || !hasOwnLid ? end.route! : lidRoute(end.lid);
  return { route, port: portAddressed({ target, end }) };
}

function portAddressed({ target, end }: Addressed): number | undefined {
  return target.port?.number ?? (end.number || undefined);
}

/** Scans the fabric, once for a connection. */
async function resolverOf(
  connection: Connection,
  context: Context,
  names: NameMap,
): Promise<TargetResolver> {
  const { mad, capture } = connection;
  if (!resolvers.has(mad)) {
    const isOnlyForNames = { switchInfo: false, mlnxExtPortInfo: false };
    const { topology } = await scan(connection, context, capture ? {} : isOnlyForNames);
    resolvers.set(mad, new TargetResolver(topology, names));
  }
  return resolvers.get(mad)!;
}

/** The one port with a LID that a target stands for. */
function endPortOf(target: Target, names: NameMap): FabricPort {
  const named = target.port && !target.port.node.isSwitch ? [target.port] : undefined;
  const ports = named ??
    target.nodes.flatMap((node) => node.endPorts).filter((port) => port.isFirstPlane);
  if (ports.length === 1) return ports[0];
  const candidates = ports.map((port) =>
    `${port.number ? names.port(port) : names.node(port.node)} (LID ${port.lid})`
  );
  throw new InputError(
    `"${printable(target.name)}" is ambiguous here: it can be ${shortList(candidates, 12)}`,
  );
}
