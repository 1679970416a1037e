/** The settings of the RDMA subsystem as a whole. */
import { put } from "./messages.ts";
import type { Netlink } from "./netlink.ts";
import { Cmd, NETLINK_CONSTANTS as C, RECENT_CONSTANTS as RECENT } from "./protocol.ts";

const NAMESPACE_MODES = ["exclusive", "shared"] as const;

export interface SystemSettings {
  readonly namespaceMode?: string;
  readonly privilegedQkey?: boolean;
  readonly sendsEvents: boolean;
  readonly copyOnFork: boolean;
}

export function readSystem(netlink: Netlink): SystemSettings {
  const reply = netlink.get({
    action: "read the RDMA settings",
    command: Cmd.SYS_GET,
    reasons: { EINVAL: "this kernel is too old to report them" },
  });
  const mode = reply.get(C.RDMA_NLDEV_SYS_ATTR_NETNS_MODE);
  const qkey = reply.get(RECENT.RDMA_NLDEV_SYS_ATTR_PRIVILEGED_QKEY_MODE);
  return {
    namespaceMode: mode && (NAMESPACE_MODES[mode.number] ?? "unknown"),
    privilegedQkey: qkey && qkey.number !== 0,
    sendsEvents: Boolean(reply.get(RECENT.RDMA_NLDEV_SYS_ATTR_MONITOR_MODE)?.number),
    copyOnFork: Boolean(reply.get(C.RDMA_NLDEV_SYS_ATTR_COPY_ON_FORK)?.number),
  };
}

export function setNamespaceMode(netlink: Netlink, mode: typeof NAMESPACE_MODES[number]): void {
  netlink.change({
    action: `set the namespace mode to ${mode}`,
    command: Cmd.SYS_SET,
    attributes: [put.u8(C.RDMA_NLDEV_SYS_ATTR_NETNS_MODE, NAMESPACE_MODES.indexOf(mode))],
    reasons: { EBUSY: "it can change only while there is no other network namespace" },
  });
}

export function setPrivilegedQkey(netlink: Netlink, on: boolean): void {
  netlink.change({
    action: "set privileged-qkey",
    command: Cmd.SYS_SET,
    attributes: [put.u8(RECENT.RDMA_NLDEV_SYS_ATTR_PRIVILEGED_QKEY_MODE, Number(on))],
    reasons: { EINVAL: "this kernel has no such setting" },
  });
}
