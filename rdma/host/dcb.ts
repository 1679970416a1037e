/** An Ethernet interface's PFC, ETS and priority maps, as iproute2's `dcb` reads them. It needs no privileges. */
import { MnlSocket } from "../../ffi/mnl.ts";
import { type Attributes, put } from "../messages.ts";
import { Netlink } from "../netlink.ts";

export const DCB_CONSTANTS = {
  NETLINK_ROUTE: 0,
  RTM_GETDCB: 78,
  DCB_CMD_IEEE_GET: 21,
  DCB_ATTR_IFNAME: 1,
  DCB_ATTR_IEEE: 13,
  DCB_ATTR_IEEE_ETS: 1,
  DCB_ATTR_IEEE_PFC: 2,
  DCB_ATTR_IEEE_APP_TABLE: 3,
  DCB_ATTR_IEEE_APP: 1,
  IEEE_8021QAZ_APP_SEL_DGRAM: 3,
  IEEE_8021QAZ_APP_SEL_ANY: 4,
  IEEE_8021QAZ_APP_SEL_DSCP: 5,
  IEEE_8021QAZ_TSA_STRICT: 0,
  IEEE_8021QAZ_TSA_CB_SHAPER: 1,
  IEEE_8021QAZ_TSA_ETS: 2,
} as const;

export const DCB_LAYOUTS = {
  "struct ieee_ets": { tc_tx_bw: 3, tc_tsa: 19, prio_tc: 27 },
  "struct ieee_pfc": { pfc_en: 1 },
  "struct dcb_app": { selector: 0, priority: 1, protocol: 2 },
} as const;

const C = DCB_CONSTANTS;
const { "struct ieee_ets": ETS, "struct ieee_pfc": PFC, "struct dcb_app": APP } = DCB_LAYOUTS;
const PRIORITIES = [0, 1, 2, 3, 4, 5, 6, 7];
const ROCE_UDP_PORT = 4791;
const ALGORITHMS: Readonly<Record<number, string | undefined>> = {
  [C.IEEE_8021QAZ_TSA_STRICT]: "strict",
  [C.IEEE_8021QAZ_TSA_CB_SHAPER]: "cbs",
  [C.IEEE_8021QAZ_TSA_ETS]: "ets",
};

/** How one priority is scheduled. `bandwidth` is its traffic class's share, in percent. */
export type Schedule = {
  readonly trafficClass: number;
  readonly algorithm: string;
  readonly bandwidth: number;
};

export interface Dcb {
  /** The priorities that have PFC. */
  readonly pfc?: readonly number[];
  /** By priority. */
  readonly ets?: readonly Schedule[];
  /** The priority of each DSCP that has an entry. An adapter trusts DSCP exactly if there are some. */
  readonly dscpPriorities: ReadonlyMap<number, number>;
  /** The priority of an entry for RoCE's own UDP port, by which Broadcom's adapters know RoCE. */
  readonly rocePriority?: number;
}

export function openDcb(): Netlink {
  return new Netlink(
    (groups) => new MnlSocket(C.NETLINK_ROUTE, groups, {}),
    (command) => ({ type: C.RTM_GETDCB, header: [0, command, 0, 0] }),
  );
}

function schedulesOf(bytes: Uint8Array): Schedule[] {
  return PRIORITIES.map((priority) => {
    const trafficClass = bytes[ETS.prio_tc + priority];
    return {
      trafficClass,
      algorithm: ALGORITHMS[bytes[ETS.tc_tsa + trafficClass]] ?? "vendor",
      bandwidth: bytes[ETS.tc_tx_bw + trafficClass],
    };
  });
}

function dcbOf(ieee: Attributes): Dcb {
  const enabled = ieee.get(C.DCB_ATTR_IEEE_PFC)?.bytes[PFC.pfc_en];
  const ets = ieee.get(C.DCB_ATTR_IEEE_ETS)?.bytes;
  const entries = ieee.get(C.DCB_ATTR_IEEE_APP_TABLE)?.nested.list ?? [];
  const mapOf = (...selectors: number[]): Map<number, number> =>
    new Map(
      entries
        .filter(({ type, bytes }) => type === C.DCB_ATTR_IEEE_APP && selectors.includes(bytes[APP.selector]))
        .map(({ bytes }): [number, number] => [
          bytes[APP.protocol] | bytes[APP.protocol + 1] << 8,
          bytes[APP.priority],
        ])
        // Of several entries for one value, drivers take the highest priority.
        .sort(([, a], [, b]) => a - b),
    );
  return {
    pfc: enabled === undefined ? undefined : PRIORITIES.filter((priority) => enabled >> priority & 1),
    ets: ets && schedulesOf(ets),
    dscpPriorities: mapOf(C.IEEE_8021QAZ_APP_SEL_DSCP),
    rocePriority: mapOf(C.IEEE_8021QAZ_APP_SEL_DGRAM, C.IEEE_8021QAZ_APP_SEL_ANY).get(ROCE_UDP_PORT),
  };
}

/** Throws if the driver has no DCB. */
export function readDcb(netlink: Netlink, name: string): Dcb {
  const reply = netlink.get({
    action: `read the DCB settings of ${name}`,
    command: C.DCB_CMD_IEEE_GET,
    attributes: [put.text(C.DCB_ATTR_IFNAME, name)],
  });
  return dcbOf(reply.need(C.DCB_ATTR_IEEE).nested);
}
