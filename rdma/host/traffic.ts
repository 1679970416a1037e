/** What a port has counted, with what its network interface has. */
import { listSysfs } from "../../ffi/sysfs.ts";
import { DAMAGE_FILES, readActivity, readCounts, RECEIVED_FILES } from "./counters.ts";
import { devicesFolder, type Machine } from "./machine.ts";
import { cabledNames, type Netdev, readNet, readNetdev } from "./netdevs.ts";
import { type HostPort, isEthernet } from "./ports.ts";

export interface PortTraffic {
  readonly netdev?: Netdev;
  /** By the kernel's names. Undefined in a network namespace other than the device's, where it shows none. */
  readonly counts?: ReadonlyMap<string, bigint>;
  /** Only in a thorough reading: the statistics of `ethtool -S` on pause and loss, by interface. */
  readonly statistics?: ReadonlyMap<string, ReadonlyMap<string, bigint>>;
}

/** Pause frames, discards, errors on the wire, and the traffic of each priority. The rest are mostly by queue. */
const STATISTICS = /prio|pause|pfc|xon|xoff|_phy$|fec|crc/;
/** A RoCE port's own counters know nothing of its cable, so its interface's stand in. */
const NETDEV_COUNTERS = {
  rx_crc_errors: "statistics/rx_crc_errors",
  carrier_down_count: "carrier_down_count",
};

function netdevCounts(machine: Machine, names: readonly string[]): [string, bigint][] {
  return Object.entries(NETDEV_COUNTERS).flatMap(([counter, file]): [string, bigint][] => {
    const texts = names.map((name) => readNet(machine, name, file) ?? "").filter((text) =>
      /^\d+$/.test(text)
    );
    return texts.length ? [[counter, texts.reduce((sum, text) => sum + BigInt(text), 0n)]] : [];
  });
}

/** Unless `isThorough`, only the counters that the checks need. */
export function readTraffic(machine: Machine, port: HostPort, isThorough: boolean): PortTraffic {
  const root = devicesFolder(machine);
  const hasCounters = listSysfs(port.path, root)?.some((name) => name.endsWith("counters"));
  const netdev = readNetdev(machine, port, !hasCounters);
  const names = netdev && isEthernet(port) ? cabledNames(netdev) : [];
  const own = isThorough
    ? readActivity(port, root)
    : readCounts(port, (file) => DAMAGE_FILES.has(file) || RECEIVED_FILES.includes(file), root);
  return {
    netdev,
    counts: hasCounters ? new Map([...own, ...netdevCounts(machine, names)]) : undefined,
    statistics: isThorough
      ? new Map(names.map((name) => [name, machine.statistics(name, STATISTICS)]))
      : undefined,
  };
}
