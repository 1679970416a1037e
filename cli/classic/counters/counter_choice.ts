/** perfquery's flags that each pick an attribute other than the port counters. */
import { NodeInfo, NodeType } from "../../../mad/attributes/node.ts";
import * as optional from "../../../mad/attributes/optional_counters.ts";
import { Capability, Capability2, PortInfo } from "../../../mad/attributes/port_info.ts";
import { PortInfoExtended } from "../../../mad/attributes/port_info_extended.ts";
import type { MadClient } from "../../../mad/engine/client.ts";
import type { Attribute } from "../../../mad/wire/layout.ts";
import type { LidRoute } from "../../../mad/wire/route.ts";
import { flag, type Option } from "../../core/command.ts";
import { orClassicFailure } from "../../core/failures.ts";

/** Of several that are given, the earliest here counts. */
const CHOICES: readonly (readonly [flags: string, what: string, attribute: Attribute])[] = [
  ["-X, --xmtsl", "data sent, by SL", optional.PortXmitDataSl],
  ["-S, --rcvsl", "data received, by SL", optional.PortRcvDataSl],
  ["-D, --xmtdisc", "discards, by cause", optional.PortXmitDiscardDetails],
  ["-E, --rcverr", "receive errors, by cause", optional.PortRcvErrorDetails],
  [
    "-T, --extended_speeds",
    "the error correction counters of FDR and faster links",
    optional.PortExtendedSpeedsCounters,
  ],
  ["--oprcvcounters", "what was received with the sampled opcode", optional.PortOpRcvCounters],
  ["--flowctlcounters", "flow control packets", optional.PortFlowCtlCounters],
  ["--vloppackets", "packets with the sampled opcode, by VL", optional.PortVlOpPackets],
  ["--vlopdata", "data with the sampled opcode, by VL", optional.PortVlOpData],
  ["--vlxmitflowctlerrors", "missed flow control updates, by VL", optional.PortVlXmitFlowCtlUpdateErrors],
  ["--vlxmitcounters", "ticks spent waiting to send, by VL", optional.PortVlXmitWaitCounters],
  ["--swportvlcong", "a switch port's discards from congestion, by VL", optional.SwPortVlCongestion],
  ["--rcvcc", "congestion notices received", optional.PortRcvConCtrl],
  ["--slrcvfecn", "forward congestion notices, by SL", optional.PortSlRcvFecn],
  ["--slrcvbecn", "backward congestion notices, by SL", optional.PortSlRcvBecn],
  ["--xmitcc", "time spent congested", optional.PortXmitConCtrl],
  ["--vlxmittimecc", "time spent congested, by VL", optional.PortVlXmitTimeCong],
  ["-c, --smplctl", "the settings for sampling", optional.PortSamplesControl],
];

/** Each is keyed by its flags. */
export const choiceOptions: Readonly<Record<never, Option<boolean>>> = Object.fromEntries(
  CHOICES.map(([flags, what]) => [flags, flag(flags, `show ${what}`)]),
);

export function chosenAttribute(given: readonly string[]): Attribute | undefined {
  return CHOICES.find(([flags]) => given.includes(flags))?.[2];
}

const RS_FEC_COUNTERS = 0x4000;
const HAS_FEC_MODES = 0x1;
const RS_FEC_MODES = [2, 4];

/** Whether a port's extended speeds counters are in their Reed-Solomon form. */
export async function usesRsFec(
  mad: MadClient,
  route: LidRoute,
  port: number,
  capabilityMask: number,
): Promise<boolean> {
  if (!(capabilityMask & RS_FEC_COUNTERS)) return false;
  const { nodeType } = await orClassicFailure("node info query failed", () => mad.get(NodeInfo, route));
  const modifier = nodeType === NodeType.Switch ? 0 : port;
  const info = await orClassicFailure("port info query failed", () => mad.get(PortInfo, route, { modifier }));
  if (!(info.capabilityMask & Capability.Mask2 && info.capabilityMask2 & Capability2.PortInfoExtended)) {
    return false;
  }
  const mode = await orClassicFailure(
    "smp query portinfo extended failed",
    () => mad.get(PortInfoExtended, route, { modifier: port }),
  );
  return (mode.capabilityMask & HAS_FEC_MODES) !== 0 && RS_FEC_MODES.includes(mode.fecModeActive);
}
