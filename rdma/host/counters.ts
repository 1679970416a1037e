/** The counters of this machine's own ports, from sysfs. RoCE has no others: it answers no MADs. */
import { guidText } from "../../base/text.ts";
import { monotonicMs } from "../../base/time.ts";
import { listSysfs, readSysfs, SYSFS_DEVICES } from "../../ffi/sysfs.ts";
import { type HostChoice, type HostPort, hostPorts } from "./ports.ts";

type Flow = "xmitBytes" | "rcvBytes" | "xmitPackets" | "rcvPackets" | "xmitWait";

/** One reading of a local port. */
export interface LocalSample {
  /** `mlx5_0/1`. */
  readonly key: string;
  /** The device's. */
  readonly name: string;
  readonly guid?: string;
  readonly port: number;
  readonly rateGbps?: number;
  /** On the clock of `monotonicMs()`. */
  readonly at: number;
  /** What the port lacks, or has saturated, is left out. */
  readonly flows: Readonly<Partial<Record<Flow, bigint>>>;
  /** Those that are not zero, by file name. */
  readonly errors: Readonly<Record<string, bigint>>;
  readonly saturated: readonly string[];
}

/** Where drivers put each flow, with its unit. The first that exists counts; `counters` is the standard. */
const FLOW_FILES: Readonly<Record<Flow, readonly (readonly [file: string, unit: bigint])[]>> = {
  xmitBytes: [["port_xmit_data", 4n], ["tx_bytes", 1n], ["sent_bytes", 1n], ["ip4OutOctets", 1n]],
  rcvBytes: [["port_rcv_data", 4n], ["rx_bytes", 1n], ["rcvd_bytes", 1n], ["ip4InOctets", 1n]],
  xmitPackets: [["port_xmit_packets", 1n], ["tx_pkts", 1n], ["sent_pkts", 1n], ["ip4OutPkts", 1n]],
  rcvPackets: [["port_rcv_packets", 1n], ["rx_pkts", 1n], ["rcvd_pkts", 1n], ["ip4InPkts", 1n]],
  xmitWait: [["port_xmit_wait", 1n]],
};

/** Each driver names its own counters, so errors are known by their words. `ack_deferred` is none. */
const ERROR_NAME =
  /(^|_)(err|oos)|errors|discard|drop|downed|out_of_|duplicate|dup_req|timeout|exceeded|retrans|nak/i;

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

function isSaturated(name: string, count: bigint): boolean {
  const widths = name in NARROW_BITS ? [NARROW_BITS[name]] : [32, 64];
  return widths.some((bits) => count === (1n << BigInt(bits)) - 1n);
}

const FLOW_NAMES = new Set(Object.values(FLOW_FILES).flat().map(([file]) => file));

/** Each file is a call to the firmware, so only the wanted ones are read. `N/A (no PMA)` is no number. */
export function readCounts(
  { path }: HostPort,
  isWanted: (file: string) => boolean,
  root = SYSFS_DEVICES,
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

/** A port's flows and errors. */
export function readActivity(port: HostPort, root = SYSFS_DEVICES): Map<string, bigint> {
  return readCounts(port, (name) => FLOW_NAMES.has(name) || isErrorFile(name), root);
}

export function isErrorFile(name: string): boolean {
  return ERROR_NAME.test(name);
}

export function sampleOf(
  { device, key, number, rateGbps }: HostPort,
  counts: ReadonlyMap<string, bigint>,
): LocalSample {
  const saturated = [...counts].filter(([name, count]) => isSaturated(name, count)).map(([name]) => name);
  const flows = Object.entries(FLOW_FILES).flatMap(([flow, files]) => {
    const [file, unit] = files.find(([file]) => counts.has(file)) ?? [];
    return file && !saturated.includes(file) ? [[flow, counts.get(file)! * unit!]] : [];
  });
  return {
    key,
    name: device.name,
    guid: device.guid ? guidText(device.guid) : undefined,
    port: number,
    rateGbps,
    at: monotonicMs(),
    flows: Object.fromEntries(flows),
    errors: Object.fromEntries([...counts].filter(([name, count]) => count && isErrorFile(name))),
    saturated,
  };
}

/** A port with no readable counter is a problem, and does not hide the others. */
export function localSamples(
  choice: HostChoice,
  root = SYSFS_DEVICES,
): { samples: LocalSample[]; problems: string[] } {
  const samples: LocalSample[] = [];
  const problems: string[] = [];
  for (const port of hostPorts(choice, root)) {
    const counts = readActivity(port, root);
    if (counts.size) samples.push(sampleOf(port, counts));
    else problems.push(`${port.device.name} port ${port.number} has no counters that can be read`);
  }
  return { samples, problems };
}
