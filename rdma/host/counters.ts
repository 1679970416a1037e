/** The counters of this machine's own ports, from sysfs. RoCE has no others: it answers no MADs. */
import { listSysfs, readSysfs } from "../../ffi/sysfs.ts";
import type { HostPort } from "./ports.ts";

export type LocalFlow = "xmitBytes" | "rcvBytes" | "xmitPackets" | "rcvPackets" | "xmitWait";

/** Where drivers put each flow, with its unit. The first that exists counts; `counters` is the standard. */
export const FLOW_FILES: Readonly<Record<LocalFlow, readonly (readonly [file: string, unit: bigint])[]>> = {
  xmitBytes: [["port_xmit_data", 4n], ["tx_bytes", 1n], ["sent_bytes", 1n], ["ip4OutOctets", 1n]],
  rcvBytes: [["port_rcv_data", 4n], ["rx_bytes", 1n], ["rcvd_bytes", 1n], ["ip4InOctets", 1n]],
  xmitPackets: [["port_xmit_packets", 1n], ["tx_pkts", 1n], ["sent_pkts", 1n], ["ip4OutPkts", 1n]],
  rcvPackets: [["port_rcv_packets", 1n], ["rx_pkts", 1n], ["rcvd_pkts", 1n], ["ip4InPkts", 1n]],
  xmitWait: [["port_xmit_wait", 1n]],
};

/** Each driver names its own counters, so errors are known by their words. `ack_deferred` is none. */
const ERROR_NAME =
  /(^|_)(err|oos)|errors|discard|drop|downed|out_of_|duplicate|dup_req|timeout|exceeded|retrans|nak|crc/i;

/** The standard error counters: our name, the file, and the bits after which the counter stops at all ones. */
const STANDARD_ERRORS: readonly (readonly [name: string, file: string, bits: number])[] = [
  ["symbolErrors", "symbol_error", 16],
  ["linkErrorRecoveries", "link_error_recovery", 8],
  ["linkDowned", "link_downed", 8],
  ["rcvErrors", "port_rcv_errors", 16],
  ["rcvRemotePhysicalErrors", "port_rcv_remote_physical_errors", 16],
  ["rcvSwitchRelayErrors", "port_rcv_switch_relay_errors", 16],
  ["xmitDiscards", "port_xmit_discards", 16],
  ["xmitConstraintErrors", "port_xmit_constraint_errors", 8],
  ["rcvConstraintErrors", "port_rcv_constraint_errors", 8],
  ["localLinkIntegrityErrors", "local_link_integrity_errors", 4],
  ["excessiveBufferOverruns", "excessive_buffer_overrun_errors", 4],
  ["vl15Dropped", "VL15_dropped", 16],
];

/** The file of each standard error counter. */
export const SYSFS_ERROR_FILES: Readonly<Record<string, string | undefined>> = Object.fromEntries(
  STANDARD_ERRORS,
);
const NARROW_BITS = Object.fromEntries(STANDARD_ERRORS.map(([, file, bits]) => [file, bits]));

export function isSaturated(name: string, count: bigint): boolean {
  const widths = name in NARROW_BITS ? [NARROW_BITS[name]] : [32, 64];
  return widths.some((bits) => count === (1n << BigInt(bits)) - 1n);
}

const FLOW_NAMES = Object.values(FLOW_FILES).flat().map(([file]) => file);

/** Each file is a call to the firmware, so only the wanted ones are read. `N/A (no PMA)` is no number. */
export function readCounts(
  { path }: HostPort,
  isWanted: (file: string) => boolean,
  root: string,
): Map<string, bigint> {
  const counts = new Map<string, bigint>();
  for (const folder of [`${path}/hw_counters`, `${path}/counters`]) {
    for (const name of listSysfs(folder, root)?.filter(isWanted) ?? []) {
      const text = readSysfs(`${folder}/${name}`, root) ?? "";
      if (/^\d+$/.test(text)) counts.set(name, BigInt(text));
    }
  }
  return counts;
}

/** The counters of RoCE's congestion control: packets that came marked, and the notifications that follow. */
export const CONGESTION_FILES = {
  ecnMarked: "np_ecn_marked_roce_packets",
  cnpSent: "np_cnp_sent",
  cnpHandled: "rp_cnp_handled",
  cnpIgnored: "rp_cnp_ignored",
} as const;
const ACTIVITY_NAMES = new Set([...FLOW_NAMES, ...Object.values(CONGESTION_FILES)]);

/** The counters that a bad link raises. Others, such as `out_of_buffer`, are raised by applications on healthy hosts. */
export const DAMAGE_FILES: ReadonlySet<string> = new Set([
  "symbol_error",
  "link_error_recovery",
  "link_downed",
  "port_rcv_errors",
  "local_link_integrity_errors",
  "excessive_buffer_overrun_errors",
  "rx_icrc_encapsulated",
  "rx_crc_errors",
  "carrier_down_count",
]);

/** The files that count the packets received. */
export const RECEIVED_FILES: readonly string[] = FLOW_FILES.rcvPackets.map(([file]) => file);

/** A port's flows, errors and congestion. */
export function readActivity(port: HostPort, root: string): Map<string, bigint> {
  return readCounts(port, (name) => ACTIVITY_NAMES.has(name) || isErrorFile(name), root);
}

export function isErrorFile(name: string): boolean {
  return ERROR_NAME.test(name);
}
