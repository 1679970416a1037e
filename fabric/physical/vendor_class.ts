/** Which nodes can be asked in Mellanox's vendor class, and the GeneralInfo that says what each one offers. */
import { PortState } from "../../mad/attributes/port_info.ts";
import { GeneralInfo } from "../../mad/vendor/mellanox/attributes.ts";
import { isMellanox } from "../../mad/vendor/mellanox/devices.ts";
import type { Request } from "../../mad/wire/packet.ts";
import { isUnicastLid, type LidRoute } from "../../mad/wire/route.ts";
import { askIfScoutsAnswer, briefly, type Patience } from "../capture/scouts.ts";
import { byModifier, type Gathering, NOTHING_TO_SCRUB, type Stored } from "../capture/source.ts";
import { isAggregationNode } from "../topology/roles.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";

export const STORED_GENERAL_INFO: Stored = {
  attribute: GeneralInfo,
  keyOf: byModifier,
  scrub: NOTHING_TO_SCRUB,
};

export function answersByLid({ lid, node, state }: FabricPort): boolean {
  return isUnicastLid(lid) && (node.isSwitch || state === PortState.Active);
}

export function hasVendorClass(node: FabricNode): boolean {
  return isMellanox(node.vendorId, node.deviceId) && !isAggregationNode(node);
}

/** For each of these nodes that can be asked, the port to which requests go. */
export function vendorPorts(nodes: readonly FabricNode[]): FabricPort[] {
  return nodes.filter(hasVendorClass).flatMap((node) => node.endPorts.find(answersByLid) ?? []);
}

/** Sends a request of the vendor class, with that port's key. */
export function askVendor(
  { recorder, sl, vendorKeys }: Gathering,
  port: FabricPort,
  { attribute, modifier, data }: Pick<Request, "attribute" | "modifier" | "data">,
  patience?: Patience,
): Promise<Uint8Array | undefined> {
  // Member by member, since spreading objects is slow, and a sweep sends this for every register.
  const route: LidRoute = { kind: "lid", lid: port.lid, sl };
  const key = vendorKeys?.(port);
  return recorder.ask(port, {
    attribute,
    modifier,
    data,
    route,
    key,
    tries: patience?.tries,
    timeoutMs: patience?.timeoutMs,
  });
}

/** A vendor key makes every node of a site silent, so a few of each model go first. */
export async function askGeneralInfo(gathering: Gathering, nodes = gathering.nodes): Promise<void> {
  const { mad, vendorKeys } = gathering;
  const ask = async (port: FabricPort, isScout: boolean): Promise<boolean> => {
    const patience = briefly(mad, isScout ? 2 : 3);
    return await askVendor(gathering, port, { attribute: GeneralInfo }, patience) !== undefined;
  };
  // The nodes that a key file leaves out must not speak for those that it has.
  const groups = Map.groupBy(vendorPorts(nodes), (port) => `${port.node.model} ${!vendorKeys?.(port)}`);
  await Promise.all(Array.from(groups.values(), (alike) => askIfScoutsAnswer(alike, ask)));
}

/** The models of which some node has given its GeneralInfo. */
export function answeringModels({ capture: { topology, attributes } }: Gathering): Set<number> {
  const answering = topology.nodes.filter((node) => attributes.get(node, GeneralInfo));
  return new Set(answering.map(({ model }) => model));
}

/** As {@link askGeneralInfo}, but no node is asked twice, and no model that has only ever failed. */
export async function learnGeneralInfo(gathering: Gathering, nodes = gathering.nodes): Promise<void> {
  const { topology, attributes } = gathering.capture;
  const wasAsked = (node: FabricNode): boolean => attributes.answer(node, GeneralInfo) !== undefined;
  const askedModels = new Set(topology.nodes.filter(wasAsked).map(({ model }) => model));
  const answering = answeringModels(gathering);
  const isWorthAsking = ({ model }: FabricNode): boolean => answering.has(model) || !askedModels.has(model);
  await askGeneralInfo(gathering, nodes.filter((node) => !wasAsked(node) && isWorthAsking(node)));
}
