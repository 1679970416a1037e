/** Whether the SA lets a port join a multicast group. */
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { BYTES_BY_MTU_CODE, GBPS_BY_RATE_CODE } from "../../mad/attributes/sa_codes.ts";
import type { McMemberRecord } from "../../mad/attributes/service_records.ts";
import { rateGbps } from "../topology/link.ts";
import type { FabricPort } from "../topology/topology.ts";

/** Something in which a port falls short of a group. */
export interface JoinShortfall {
  readonly name: "MTU" | "rate";
  readonly unit: "bytes" | "Gb/s";
  readonly ofPort: number;
  readonly ofGroup: number;
}

export function mtuBytes({ info }: FabricPort): number | undefined {
  return BYTES_BY_MTU_CODE[PortInfo.fields.neighborMtu.get(info)] || undefined;
}

/** None if a member of the group's partition may join. What is not known of the port is taken to suffice. */
export function shortfallsOf(port: FabricPort, { mtu, rate }: McMemberRecord): JoinShortfall[] {
  const limits: JoinShortfall[] = [
    { name: "rate", unit: "Gb/s", ofPort: rateGbps(port) ?? Infinity, ofGroup: GBPS_BY_RATE_CODE[rate] },
    { name: "MTU", unit: "bytes", ofPort: mtuBytes(port) ?? Infinity, ofGroup: BYTES_BY_MTU_CODE[mtu] },
  ];
  return limits.filter(({ ofPort, ofGroup }) => ofPort < ofGroup);
}
