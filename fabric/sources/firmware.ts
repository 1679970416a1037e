/** Firmware versions, which only a vendor's attribute tells. */
import { GeneralInfo, MellanoxClassPortInfo } from "../../mad/vendor/mellanox/attributes.ts";
import { decodeGeneralInfo, firmwareVersionOf } from "../../mad/vendor/mellanox/general_info.ts";
import type { Capture } from "../capture/capture.ts";
import { byModifier, scrubClassPortInfo, source } from "../capture/source.ts";
import {
  askGeneralInfo,
  askVendor,
  learnGeneralInfo,
  STORED_GENERAL_INFO,
  vendorPorts,
} from "../physical/vendor_class.ts";
import type { FabricNode } from "../topology/topology.ts";

export const firmware = source({
  name: "firmware",
  title: "firmware versions",
  travelsByLid: true,
  isOptional: true,
  stored: [
    STORED_GENERAL_INFO,
    { attribute: MellanoxClassPortInfo, keyOf: byModifier, scrub: scrubClassPortInfo },
  ],
  async gather(gathering): Promise<void> {
    const { recorder, nodes, ports, depth } = gathering;
    // A narrow sweep comes here several times, and need not wait again for a model that stays silent.
    await (ports ? learnGeneralInfo : askGeneralInfo)(gathering);
    if (depth !== "snapshot") return;
    // vendstat asks for the ClassPortInfo first.
    const telling = vendorPorts(nodes).filter(({ node }) => recorder.store.get(node, GeneralInfo));
    await Promise.all(
      telling.map((port) => askVendor(gathering, port, { attribute: MellanoxClassPortInfo })),
    );
  },
});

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

/** The seconds since a node's firmware started, which also cleared its counters. Undefined if it does not tell. */
export function uptimeOf({ attributes }: Capture, node: FabricNode): number | undefined {
  const data = attributes.get(node, GeneralInfo);
  return (data && GeneralInfo.fields.uptime.get(data)) || undefined;
}
