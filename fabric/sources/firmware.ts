/** Firmware versions, which only a vendor's attribute tells. */
import { PortState } from "../../mad/attributes/port_info.ts";
import { GeneralInfo, MellanoxClassPortInfo } from "../../mad/vendor/mellanox/attributes.ts";
import { isMellanox } from "../../mad/vendor/mellanox/devices.ts";
import { decodeGeneralInfo, firmwareVersionOf } from "../../mad/vendor/mellanox/general_info.ts";
import { isUnicastLid, lidRoute } from "../../mad/wire/route.ts";
import type { AttributeStore } from "../capture/capture.ts";
import type { Recorder } from "../capture/recorder.ts";
import { isAggregationNode } from "../topology/hosts.ts";
import type { FabricNode, FabricPort, Topology } from "../topology/topology.ts";

/** How many nodes of a model must stay silent, and for how long, before the rest are spared the question. */
const SCOUTS = 3;
const SCOUT_TIMEOUT_MS = 250;

export function modelOf({ vendorId, deviceId }: FabricNode): number {
  return vendorId * 0x10000 + deviceId;
}

/** Other makers' devices are never sent the attribute: its number may mean anything to them. */
export function tellsFirmware(node: FabricNode): boolean {
  return isMellanox(node.vendorId, node.deviceId) &&
    !isAggregationNode(node);
}

/** `forVendstat` adds the ClassPortInfo, which that command asks for first. */
export async function gatherFirmware(
  recorder: Recorder,
  { nodes }: Topology,
  forVendstat: boolean,
): Promise<void> {
  const answers = (port?: FabricPort): boolean =>
    port !== undefined && isUnicastLid(port.lid) && (port.node.isSwitch || port.state === PortState.Active);
  const ports = nodes.filter(tellsFirmware).flatMap((node) => node.ports.find(answers) ?? []);
  const ask = ({ node, lid }: FabricPort, patience = {}): Promise<Uint8Array | undefined> =>
    recorder.ask(node, 0, { attribute: GeneralInfo, route: lidRoute(lid), ...patience });
  // A vendor key makes every node of a site silent, and waiting for them all would take minutes.
  const briefly = { tries: 2, timeoutMs: Math.min(SCOUT_TIMEOUT_MS, recorder.mad.settings.timeoutMs) };
  await Promise.all([...Map.groupBy(ports, ({ node }) => modelOf(node)).values()].map(async (alike) => {
    const step = Math.ceil(alike.length / SCOUTS);
    const scouts = alike.filter((_, index) => index % step === 0);
    const replies = await Promise.all(scouts.map((port) => ask(port, briefly)));
    if (replies.some(Boolean)) {
      await Promise.all(alike.filter((_, index) => index % step).map((port) => ask(port)));
    }
  }));
  const telling = forVendstat ? ports.filter(({ node }) => recorder.store.get(node, GeneralInfo, 0, 0)) : [];
  await Promise.all(
    telling.map(({ node, lid }) =>
      recorder.ask(node, 0, { attribute: MellanoxClassPortInfo, route: lidRoute(lid) })
    ),
  );
}

export interface Firmware {
  readonly version: string;
  /** The board, of which one chip has many, each with its own releases. */
  readonly psid: string;
}

export function storedFirmware(store: AttributeStore, node: FabricNode): Firmware | undefined {
  const data = store.get(node, GeneralInfo, 0, 0);
  if (!data) return undefined;
  const info = decodeGeneralInfo(data);
  const numbers = firmwareVersionOf(info);
  return numbers.some(Boolean) ? { version: numbers.join("."), psid: info.psid } : undefined;
}
