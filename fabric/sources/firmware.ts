/** Firmware versions, which only a vendor's attribute tells. */
import { PortState } from "../../mad/attributes/port_info.ts";
import { GeneralInfo, MellanoxClassPortInfo } from "../../mad/vendor/mellanox/attributes.ts";
import { isMellanox } from "../../mad/vendor/mellanox/devices.ts";
import { decodeGeneralInfo, firmwareVersionOf } from "../../mad/vendor/mellanox/general_info.ts";
import type { AttributeSpec } from "../../mad/wire/layout.ts";
import { isUnicastLid, lidRoute } from "../../mad/wire/route.ts";
import type { Capture } from "../capture/capture.ts";
import { briefly, type Patience, scoutsOf } from "../capture/scouts.ts";
import { byModifier, NOTHING_TO_SCRUB, scrubClassPortInfo, source } from "../capture/source.ts";
import { isAggregationNode } from "../topology/hosts.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";

export const firmware = source({
  name: "firmware",
  title: "firmware versions",
  travelsByLid: true,
  isOptional: true,
  stored: [
    { attribute: GeneralInfo, keyOf: byModifier, scrub: NOTHING_TO_SCRUB },
    { attribute: MellanoxClassPortInfo, keyOf: byModifier, scrub: scrubClassPortInfo },
  ],
  async gather({ mad, recorder, nodes, depth, sl }): Promise<void> {
    const ask = (
      attribute: AttributeSpec,
      port: FabricPort,
      patience?: Patience,
    ): Promise<Uint8Array | undefined> =>
      recorder.ask(port, { attribute, route: lidRoute(port.lid, { sl }), ...patience });
    const ports = nodes.filter(tellsFirmware).flatMap((node) => node.endPorts.find(answersByLid) ?? []);
    // A vendor key makes every node of a site silent.
    await Promise.all(Array.from(Map.groupBy(ports, ({ node }) => node.model).values(), async (alike) => {
      const scouts = scoutsOf(alike);
      const replies = await Promise.all(scouts.map((port) => ask(GeneralInfo, port, briefly(mad, 2))));
      const rest = replies.some(Boolean) ? alike.filter((port) => !scouts.includes(port)) : [];
      await Promise.all(rest.map((port) => ask(GeneralInfo, port, briefly(mad, 3))));
    }));
    // vendstat asks for the ClassPortInfo first.
    const telling = depth === "snapshot"
      ? ports.filter(({ node }) => recorder.store.get(node, GeneralInfo))
      : [];
    await Promise.all(telling.map((port) => ask(MellanoxClassPortInfo, port)));
  },
});

export function answersByLid({ lid, node, state }: FabricPort): boolean {
  return isUnicastLid(lid) && (node.isSwitch || state === PortState.Active);
}

export function tellsFirmware(node: FabricNode): boolean {
  return isMellanox(node.vendorId, node.deviceId) && !isAggregationNode(node);
}

export interface Firmware {
  readonly version: string;
  /** The board, of which one chip has many, each with its own releases. */
  readonly psid: string;
}

export function storedFirmware({ attributes }: Capture, node: FabricNode): Firmware | undefined {
  const data = attributes.get(node, GeneralInfo);
  if (!data) return undefined;
  const info = decodeGeneralInfo(data);
  const numbers = firmwareVersionOf(info);
  return numbers.some(Boolean) ? { version: numbers.join("."), psid: info.psid } : undefined;
}
