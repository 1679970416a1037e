/** Where the facts of a host come from: the kernel's files, and what it tells only when asked. Tests give their own. */
import { IbtoolError } from "../../base/errors.ts";
import { type GlobalPause, readFec, readPause, readStatistics } from "../../ffi/ethtool.ts";
import { CmId } from "../../ffi/rdma_cm.ts";
import { encodeSocketAddress } from "../../ffi/socket_address.ts";
import { type Dcb, openDcb, readDcb } from "./dcb.ts";
import type { HostPort } from "./ports.ts";

/** What the connection manager gives a connection that asks for no type of service. */
export interface DefaultPath {
  readonly trafficClass: number;
  /** On RoCE, the priority of the VLAN tag. */
  readonly sl: number;
}

/** Each question has no answer where the driver, or this process, cannot give one. */
export interface Machine {
  /** Where sysfs and procfs are. */
  readonly sys: string;
  readonly proc: string;
  dcb(netdev: string): Dcb | undefined;
  pause(netdev: string): GlobalPause | undefined;
  fec(netdev: string): string | undefined;
  statistics(netdev: string, wanted: RegExp): ReadonlyMap<string, bigint>;
  /** `address` is one of the port's own. */
  defaultPath(port: HostPort, address: string): DefaultPath | undefined;
}

/** The kernel resolves its own address without sending anything, so this only bounds a mishap. */
const RESOLVE_TIMEOUT_MS = 200;

function unlessRefused<T>(ask: () => T): T | undefined {
  try {
    return ask();
  } catch (error) {
    if (error instanceof IbtoolError) return undefined;
    throw error;
  }
}

/** Unlike configfs, where a folder must be made to read the default ToS, this changes nothing and needs no root. */
function pathToItself({ device, number }: HostPort, address: string): DefaultPath | undefined {
  const own = encodeSocketAddress(address);
  const step = { action: `resolve ${address}`, timeoutMs: RESOLVE_TIMEOUT_MS, reasons: {} };
  using id = new CmId();
  id.resolveAddress(own, own, step);
  id.resolveRoute(step);
  const { nodeGuid, port, path } = id.route();
  return nodeGuid === (device.guid ?? 0n) && port === number ? path : undefined;
}

export const THIS_MACHINE: Machine = {
  sys: "/sys",
  proc: "/proc",
  dcb(netdev): Dcb | undefined {
    using netlink = openDcb();
    return unlessRefused(() => readDcb(netlink, netdev));
  },
  pause: readPause,
  fec: readFec,
  statistics: readStatistics,
  defaultPath: (port, address) => unlessRefused(() => pathToItself(port, address)),
};

export function devicesFolder({ sys }: Machine): string {
  return `${sys}/class/infiniband`;
}
