/** How a RoCE port is set up: its GIDs and MTU, and the priority and flow control that its traffic gets. */
import type { GlobalPause } from "../../ffi/ethtool.ts";
import { readSysfs } from "../../ffi/sysfs.ts";
import { explainTos } from "../tos.ts";
import type { Dcb, Schedule } from "./dcb.ts";
import { bestGid, type Gid, readGids } from "./gids.ts";
import { devicesFolder, type Machine } from "./machine.ts";
import { cabledNames, type Netdev, readNet } from "./netdevs.ts";
import type { HostPort } from "./ports.ts";
import { dscpMapText } from "./wording.ts";

/** What one cable does with RoCE traffic. Whatever its driver does not report is left out. */
export type FlowControl = {
  readonly netdev: string;
  /** The priorities that have PFC. */
  readonly pfc?: readonly number[];
  /** What picks a packet's priority: its DSCP, or the PCP of its VLAN tag. */
  readonly trust?: "dscp" | "pcp";
  /** Under DSCP trust, as in `24-31:3 48:6`. */
  readonly dscpMap?: string;
  /** The priority that the port's default ToS lands in, and how that is scheduled. */
  readonly priority?: number;
  readonly ets?: Schedule;
  /** Whether that traffic is paused rather than dropped, by PFC or by global pause. */
  readonly lossless?: boolean;
  readonly pause?: GlobalPause;
  readonly fec?: string;
};

export interface Roce {
  /** Undefined for a port with no table: a representor, or one with RoCE turned off. */
  readonly gids?: readonly Gid[];
  /** The one to use. */
  readonly gid?: Gid;
  /** Of that GID's interface, which may be a VLAN. */
  readonly mtu?: number;
  /** The type of service of programs that set none. */
  readonly tos?: number;
  /** One for each cable, of which a bond has several. */
  readonly cables: readonly FlowControl[];
  /** The whole of their settings, in the same order. */
  readonly dcbs: readonly (Dcb | undefined)[];
}

/** How RoCE traffic is marked: with a type of service, and with the priority of its VLAN tag. */
interface Marks {
  readonly tos?: number;
  readonly pcp?: number;
}

function readMarks(machine: Machine, port: HostPort, gid: Gid | undefined): Marks {
  const { device, number } = port;
  const path = gid && machine.defaultPath(port, gid.address);
  // NVIDIA's own driver can put one value on all traffic, whatever programs ask for.
  const rules = readSysfs(`${device.name}/tc/${number}/traffic_class`, devicesFolder(machine));
  const forced = /^Global tclass=(\d+)/m.exec(rules ?? "")?.[1];
  const configured = readSysfs(
    `kernel/config/rdma_cm/${device.name}/ports/${number}/default_roce_tos`,
    machine.sys,
  );
  const tos = forced ?? configured ?? path?.trafficClass;
  const isTagged = /^DEVTYPE=vlan$/m.test(gid?.netdev && readNet(machine, gid.netdev, "uevent") || "");
  return { tos: tos === undefined ? undefined : Number(tos), pcp: isTagged ? path?.sl : 0 };
}

function priorityOf(dcb: Dcb, { tos, pcp }: Marks, driver: string | undefined): number | undefined {
  if (dcb.rocePriority !== undefined) return dcb.rocePriority;
  if (dcb.dscpPriorities.size === 0) return pcp;
  if (tos === undefined) return undefined;
  const { dscp } = explainTos(tos);
  // mlx5 keeps a DSCP that has no entry where its firmware had it: at 0 once deleted, and at first at DSCP / 8.
  const isUnsure = driver === "mlx5_core" && dscp >> 3 !== 0;
  return dcb.dscpPriorities.get(dscp) ?? (isUnsure ? undefined : 0);
}

function isLossless(
  pfc: readonly number[] | undefined,
  priority: number | undefined,
  pause: GlobalPause | undefined,
): boolean | undefined {
  if (pfc?.length) return priority === undefined ? undefined : pfc.includes(priority);
  // PFC, where it is on, takes the place of global pause.
  if (pause?.rx && pause.tx) return true;
  return pfc && false;
}

function flowControlOf(machine: Machine, netdev: string, dcb: Dcb | undefined, marks: Marks): FlowControl {
  const driver = /^DRIVER=(.*)/m.exec(readNet(machine, netdev, "device/uevent") ?? "")?.[1];
  const priority = dcb && priorityOf(dcb, marks, driver);
  const pause = machine.pause(netdev);
  return {
    netdev,
    pfc: dcb?.pfc,
    trust: dcb && (dcb.dscpPriorities.size ? "dscp" : "pcp"),
    dscpMap: dcb && dscpMapText(dcb) || undefined,
    priority,
    ets: priority === undefined ? undefined : dcb?.ets?.[priority],
    lossless: isLossless(dcb?.pfc, priority, pause),
    pause,
    fec: machine.fec(netdev),
  };
}

export function readRoce(
  machine: Machine,
  port: HostPort,
  netdev: Netdev | undefined,
  isThorough: boolean,
): Roce {
  const gids = readGids(port, devicesFolder(machine), isThorough);
  const gid = gids && bestGid(gids);
  const marks = readMarks(machine, port, gid);
  const names = netdev ? cabledNames(netdev) : [];
  const dcbs = names.map((name) => machine.dcb(name));
  const mtu = netdev?.isVisible ? readNet(machine, gid?.netdev ?? netdev.name, "mtu") : undefined;
  return {
    gids,
    gid,
    mtu: Number(mtu) || undefined,
    tos: marks.tos,
    cables: names.map((name, index) => flowControlOf(machine, name, dcbs[index], marks)),
    dcbs,
  };
}
