/** The drivers' counters: those of a port, the optional ones, and sets that are bound to queue pairs. */
import { InputError } from "../base/errors.ts";
import { linkAddress, linkName, type RdmaLink } from "./devices.ts";
import { type Attributes, type Encoded, put } from "./messages.ts";
import type { Netlink, NetlinkRequest } from "./netlink.ts";
import { Attr, Cmd, NETLINK_CONSTANTS as C } from "./protocol.ts";

/** What the kernel can group new queue pairs by, giving each group a set of counters. */
const CRITERIA: Readonly<Record<string, number>> = {
  type: C.RDMA_COUNTER_MASK_QP_TYPE,
  pid: C.RDMA_COUNTER_MASK_PID,
};
const OF_QPS = put.u32(Attr.STAT_RES, Attr.RES_QP);
const MANUAL = put.u32(Attr.STAT_MODE, C.RDMA_COUNTER_MODE_MANUAL);

export interface OptionalCounter {
  readonly name: string;
  readonly index: number;
  readonly isEnabled: boolean;
}

function request(action: string, link: RdmaLink, command: number, ...attributes: Encoded[]): NetlinkRequest {
  return {
    action: `${action} ${linkName(link)}`,
    command,
    attributes: [...linkAddress(link), ...attributes],
  };
}

/** The counters that a port, a set or a memory region holds. */
export function namedCounts(attributes: Attributes): [name: string, value: bigint][] {
  return attributes.table(Attr.STAT_HWCOUNTERS).map((row) => [
    row.need(Attr.STAT_HWCOUNTER_ENTRY_NAME).text,
    row.need(Attr.STAT_HWCOUNTER_ENTRY_VALUE).big,
  ]);
}

/** The queue pairs that are bound to a set. */
export function boundQps(set: Attributes): number[] {
  return set.table(Attr.RES_QP).map((row) => row.need(Attr.RES_LQPN).number);
}

export function readPortCounters(netlink: Netlink, link: RdmaLink): Attributes {
  const reasons = { EINVAL: "its driver keeps none" };
  return netlink.get({ ...request("read the counters of", link, Cmd.STAT_GET), reasons });
}

export function listOptionalCounters(netlink: Netlink, link: RdmaLink): OptionalCounter[] {
  return netlink.get(request("list the optional counters of", link, Cmd.STAT_GET_STATUS))
    .table(Attr.STAT_HWCOUNTERS).filter((row) => row.get(Attr.STAT_HWCOUNTER_DYNAMIC)).map((row) => ({
      name: row.need(Attr.STAT_HWCOUNTER_ENTRY_NAME).text,
      index: row.need(Attr.STAT_HWCOUNTER_INDEX).number,
      isEnabled: row.need(Attr.STAT_HWCOUNTER_DYNAMIC).number !== 0,
    }));
}

/** Enables these, and disables the rest. */
export function setOptionalCounters(netlink: Netlink, link: RdmaLink, names: readonly string[]): void {
  const known = names.length ? listOptionalCounters(netlink, link) : [];
  const indexes = names.map((name) => {
    const counter = known.find((counter) => counter.name === name);
    if (counter) return put.u32(Attr.STAT_HWCOUNTER_INDEX, counter.index);
    const choices = known.map((counter) => counter.name).join(", ") || "none";
    throw new InputError(`${linkName(link)} has no optional counter "${name}"; it has ${choices}`);
  });
  netlink.change(
    request("set the optional counters of", link, Cmd.STAT_SET, put.nested(Attr.STAT_HWCOUNTERS, indexes)),
  );
}

export function listCounterSets(netlink: Netlink, link: RdmaLink): Attributes[] {
  return netlink.dump(request("list the counter sets of", link, Cmd.STAT_GET, OF_QPS))
    .flatMap((reply) => reply.table(Attr.STAT_COUNTER));
}

/** The criteria by which queue pairs are bound automatically; none if they are not. */
export function readAutoMode(netlink: Netlink, link: RdmaLink): string[] {
  const reply = netlink.get(request("read the counter mode of", link, Cmd.STAT_GET, MANUAL, OF_QPS));
  if (reply.get(Attr.STAT_MODE)?.number !== C.RDMA_COUNTER_MODE_AUTO) return [];
  const mask = reply.need(Attr.STAT_AUTO_MODE_MASK).number;
  return Object.keys(CRITERIA).filter((name) => mask & CRITERIA[name]);
}

export function setAutoMode(netlink: Netlink, link: RdmaLink, criteria: readonly string[]): void {
  let mask = 0;
  for (const name of criteria) {
    if (!Object.hasOwn(CRITERIA, name)) {
      throw new InputError(
        `queue pairs are grouped by ${Object.keys(CRITERIA).join(" or ")}, not by "${name}"`,
      );
    }
    mask |= CRITERIA[name];
  }
  const mode = [put.u32(Attr.STAT_MODE, C.RDMA_COUNTER_MODE_AUTO), put.u32(Attr.STAT_AUTO_MODE_MASK, mask)];
  netlink.change(request("set the counter mode of", link, Cmd.STAT_SET, OF_QPS, ...mode));
}

/** Binds a queue pair to a set, or to a new one. */
export function bindQp(netlink: Netlink, link: RdmaLink, qp: number, set?: number): void {
  const which = [put.u32(Attr.RES_LQPN, qp), set === undefined ? [] : put.u32(Attr.STAT_COUNTER_ID, set)];
  netlink.change(request(`bind queue pair ${qp} on`, link, Cmd.STAT_SET, MANUAL, OF_QPS, ...which));
}

/** Unbinds one queue pair from a set, or all of them. */
export function unbindQps(netlink: Netlink, link: RdmaLink, set: number, only?: number): void {
  const id = put.u32(Attr.STAT_COUNTER_ID, set);
  const qps = only !== undefined
    ? [only]
    : boundQps(netlink.get(request(`read counter set ${set} of`, link, Cmd.STAT_GET, OF_QPS, id)));
  for (const qp of qps) {
    const which = [id, put.u32(Attr.RES_LQPN, qp)];
    netlink.change(request(`unbind queue pair ${qp} on`, link, Cmd.STAT_DEL, MANUAL, OF_QPS, ...which));
  }
}
