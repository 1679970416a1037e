/** libibumad's two dumps, character for character, except that the flow label is not byte-swapped. */
import { bytesToHex, hex } from "../../base/text.ts";
import type { UmadAddress } from "../transport/transport.ts";
import { writeToStandardError } from "./standard_error.ts";

/** What the kernel's header says of a packet. */
export interface UmadHeader {
  readonly agent: number;
  /** 0, or an errno. */
  readonly status: number;
  readonly timeoutMs: number;
  readonly address: UmadAddress;
}

const NO_GLOBAL_ROUTE = { gid: new Uint8Array(16), gidIndex: 0, hopLimit: 0, trafficClass: 0, flowLabel: 0 };

function addressText({ qp, qkey, lid, sl, pkeyIndex, global }: UmadAddress): string {
  const { gid, gidIndex, hopLimit, trafficClass, flowLabel } = global ?? NO_GLOBAL_ROUTE;
  return `ibwarn: [${Deno.pid}] umad_addr_dump: qpn ${qp} qkey 0x${hex(qkey)} lid ${lid} sl ${sl}\n` +
    `grh_present ${global ? 1 : 0} gid_index ${gidIndex} hop_limit ${hopLimit} ` +
    `traffic_class ${trafficClass} flow_label 0x${hex(flowLabel)} pkey_index 0x${hex(pkeyIndex)}\n` +
    `Gid 0x${bytesToHex(gid)}\n`;
}

export function umadText({ agent, status, timeoutMs, address }: UmadHeader): string {
  return `ibwarn: [${Deno.pid}] umad_dump: agent id ${agent} status ${hex(status)} timeout ${timeoutMs}\n` +
    addressText(address);
}

/** Writes an address to standard error, as `umad_addr_dump` does. */
export function umadAddrDump(address: UmadAddress): void {
  writeToStandardError(addressText(address));
}

/** Writes a packet's header and address to standard error, as `umad_dump` does. */
export function umadDump(header: UmadHeader): void {
  writeToStandardError(umadText(header));
}
