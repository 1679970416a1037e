/** Whether a switch routes adaptively (AR), so that its forwarding table gives only one of several paths. */
import {
  AdaptiveRoutingInfo,
  CAPABILITY_BLOCK,
  SmpCapability,
  SmpGeneralInfo,
} from "../../mad/vendor/mellanox/attributes.ts";
import type { Request } from "../../mad/wire/packet.ts";
import type { Capture } from "../capture/capture.ts";
import type { FabricNode } from "../topology/topology.ts";

/** Sends one SMP to the switch, and resolves to the attribute if it comes. */
export type AskSwitch = (request: Pick<Request, "attribute" | "modifier">) => Promise<Uint8Array | undefined>;

function offersAdaptiveRouting(capabilities: Uint8Array): boolean {
  const [mask] = SmpGeneralInfo.fields.capabilityMask.get(capabilities);
  return (mask & (SmpCapability.AdaptiveRouting | SmpCapability.AdaptiveRoutingRevision1)) !== 0;
}

function stateOf(capabilities: Uint8Array | undefined, info: Uint8Array | undefined): boolean | undefined {
  if (!capabilities) return undefined;
  if (!offersAdaptiveRouting(capabilities)) return false;
  if (!info) return undefined;
  const { enabled, groupCap } = AdaptiveRoutingInfo.decode(info);
  if (!enabled) return false;
  // The modifier of ARInfo is not published, so an answer that contradicts itself is taken as none.
  return groupCap > 0 || undefined;
}

/** Undefined if the switch does not tell. Only one that offers ARInfo is asked for it. */
export async function askAdaptiveRouting(ask: AskSwitch): Promise<boolean | undefined> {
  const capabilities = await ask({ attribute: SmpGeneralInfo, modifier: CAPABILITY_BLOCK });
  const isOffered = capabilities !== undefined && offersAdaptiveRouting(capabilities);
  return stateOf(capabilities, isOffered ? await ask({ attribute: AdaptiveRoutingInfo }) : undefined);
}

/** Undefined if the switch was not asked, or did not tell. */
export function routesAdaptively({ attributes }: Capture, node: FabricNode): boolean | undefined {
  const capabilities = attributes.get(node, SmpGeneralInfo, { modifier: CAPABILITY_BLOCK });
  return stateOf(capabilities, attributes.get(node, AdaptiveRoutingInfo));
}

/** What follows wherever adaptive routing is on. */
export const ONE_OF_SEVERAL = "so the static path is one of several that packets may take";
