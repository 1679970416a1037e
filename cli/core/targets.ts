/** Targets on the command line: names, ports, GUIDs, LIDs and host lists, as the live fabric or a file knows them. */
import { InputError } from "../../base/errors.ts";
import { shortList } from "../../base/lists.ts";
import { printable } from "../../base/text.ts";
import type { NameMap } from "../../fabric/naming/name_map.ts";
import { type Target, TargetResolver } from "../../fabric/naming/targets.ts";
import type { FabricPort } from "../../fabric/topology/topology.ts";
import type { Connection } from "./connection.ts";
import type { Context } from "./context.ts";
import { scan } from "./scan.ts";

export const TARGET_HELP =
  "A target is a host (gpu001), an adapter (gpu001/mlx5_0), a switch by its short name, " +
  "a port (leaf-1/17, or with its label), a GUID, a LID, or a Slurm host list (gpu[001-016]).";

const resolvers = new WeakMap<Connection["mad"], TargetResolver>();

/** Scans the fabric, once for a connection. */
export async function resolverOf(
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
export function endPortOf(target: Target, names: NameMap): FabricPort {
  const named = target.port && !target.port.node.isSwitch ? [target.port] : undefined;
  const ports = named ??
    target.nodes.flatMap((node) => node.endPorts).filter((port) => port.planes[0] === port);
  if (ports.length === 1) return ports[0];
  const candidates = ports.map((port) =>
    `${port.number ? names.port(port) : names.node(port.node)} (LID ${port.lid})`
  );
  throw new InputError(
    `"${printable(target.name)}" is ambiguous here: it can be ${shortList(candidates, 12)}`,
  );
}
