/** Who owns each LID. */
import { NodeDescription, NodeInfo } from "../../mad/attributes/node.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import type { MadClient, RequestOptions } from "../../mad/engine/client.ts";
import { MadError } from "../../mad/wire/errors.ts";
import { lidRoute, MAX_UNICAST_LID, type Route } from "../../mad/wire/route.ts";
import { FabricNode, type FabricPort, type Topology } from "../topology/topology.ts";

/** End ports, indexed by each of their LIDs. */
export type Destinations = readonly (FabricPort | undefined)[];

/** The most LIDs that one port can have. Its first is a multiple of their number. */
const MAX_LIDS_PER_PORT = 128;

/** Of two ports that claim a LID, the one found first has it. */
export function destinationsIn({ lidOwners }: Topology): Destinations {
  const destinations = new Array<FabricPort | undefined>(MAX_UNICAST_LID + 1);
  for (const [lid, owners] of lidOwners) destinations[lid] = owners.at(-1);
  return destinations;
}

/** The port that answers for the end of a route, with its node: port 0 of a switch. Rejects with a `MadError`. */
export async function readEndPort(
  mad: MadClient,
  route: Route,
  options?: RequestOptions,
): Promise<FabricPort> {
  const [info, description, portInfo] = await Promise.all(
    [NodeInfo, NodeDescription, PortInfo].map((attribute) => mad.getBytes({ ...options, attribute, route })),
  );
  const node = new FabricNode(info);
  const port = node.port(node.isSwitch ? 0 : NodeInfo.fields.localPort.get(info), node.portGuid);
  node.descriptionBytes = description;
  port.info = portInfo;
  return port;
}

/** Asks the wanted LIDs who they are. Those that fail are returned with the reason, in order. */
export async function askDestinations(
  mad: MadClient,
  isWanted: (lid: number) => boolean,
  options?: RequestOptions,
): Promise<{ destinations: Destinations; failures: [number, MadError][] }> {
  const destinations = new Array<FabricPort | undefined>(MAX_UNICAST_LID + 1);
  const failures: [number, MadError][] = [];
  // The first LID of a range is asked before the rest, or a port with many would get all their SMPs at once.
  const visit = async (lid: number, span: number): Promise<void> => {
    if (lid > 0 && !destinations[lid] && isWanted(lid)) {
      try {
        const port = await readEndPort(mad, lidRoute(lid), options);
        destinations[lid] = port;
        for (const own of port.lids) destinations[own] ??= port;
      } catch (error) {
        if (!(error instanceof MadError)) throw error;
        failures.push([lid, error]);
      }
    }
    const parts: Promise<void>[] = [];
    for (let half = span >> 1; half > 0; half >>= 1) parts.push(visit(lid + half, half));
    await Promise.all(parts);
  };
  const visits: Promise<void>[] = [];
  for (let start = 0; start <= MAX_UNICAST_LID; start += MAX_LIDS_PER_PORT) {
    let lid = start;
    while (lid < start + MAX_LIDS_PER_PORT && !isWanted(lid)) lid++;
    if (lid < start + MAX_LIDS_PER_PORT) visits.push(visit(start, MAX_LIDS_PER_PORT));
  }
  await Promise.all(visits);
  return { destinations, failures: failures.sort(([a], [b]) => a - b) };
}
