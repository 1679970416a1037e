import {
  type ByteRates,
  byteRates,
  modeInText,
  NO_RATES,
  nominalByteRate,
} from "../../fabric/topology/link.ts";
import { PortState } from "../../mad/attributes/port_info.ts";
import type { HostPort } from "../../rdma/host/ports.ts";

/** What a port of this machine carries. The kernel calls 40 Gb/s Ethernet `4X QDR` too, but all of that is for data. */
export function localRates(
  { state, linkLayer, rateText, rateGbps }: HostPort,
): Partial<ByteRates> | undefined {
  if (state <= PortState.Down) return NO_RATES;
  const mode = linkLayer === "InfiniBand" ? modeInText(rateText) : undefined;
  return mode ? byteRates(mode) : { data: rateGbps && nominalByteRate(rateGbps) };
}
