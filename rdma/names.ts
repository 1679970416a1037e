/** What iproute2 calls the kernel's codes. Scripts match these words, so its misspellings stay. */

export type Namer = (code: number) => string;

/** `words` are the names from 0 up; `-` marks a code that has none. */
function namer(words: string, others: Readonly<Record<number, string>> = {}, unknown = "UNKNOWN"): Namer {
  const names = words.split(/\s+/).map((word) => word === "-" ? undefined : word);
  return (code) => names[code] ?? others[code] ?? unknown;
}

export const nodeTypeName: Namer = namer(
  "- ca switch router rnic usnic usnic_udp unspecified",
  {},
  "unknown",
);
export const portStateName: Namer = namer("NOP DOWN INIT ARMED ACTIVE ACTIVE_DEFER");
export const physicalStateName: Namer = namer(
  "NOP SLEEP POLLING DISABLED ARMED LINK_UP LINK_ERROR_RECOVER PHY_TEST - OPA_OFFLINE - OPA_TEST",
);
export const qpTypeName: Namer = namer(
  "SMI GSI RC UC UD RAW_IPV6 RAW_ETHERTYPE - RAW_PACKET XRC_INI XRC_TGT",
  { 0xff: "DRIVER" },
);
export const qpStateName: Namer = namer("RESET INIT RTR RTS SQD SQE ERR");
export const migrationStateName: Namer = namer("MIGRATED REARM ARMED");
export const pollContextName: Namer = namer("DIRECT SOFTIRQ WORKQUEUE UNBOUND_WORKQUEUE");
export const srqTypeName: Namer = namer("BASIC XRC TM");
export const portSpaceName: Namer = namer(
  "-",
  { 0x2: "IPoIB", 0x106: "TCP", 0x111: "UDP", 0x13f: "IPoIB" },
  "---",
);
export const cmStateName: Namer = namer(
  `IDLE ADDR_QUERY ADDR_RESOLVED ROUTE_QUERY ROUTE_RESOLVED CONNECT DISCONNECT ADDR_BOUND LISTEN DEVICE_REMOVAL
  DESTROYING`,
);

/** By bit number. */
export const deviceCapabilityName: Namer = namer(
  `RESIZE_MAX_WR BAD_PKEY_CNTR BAD_QKEY_CNTR RAW_MULTI AUTO_PATH_MIG CHANGE_PHY_PORT
  UD_AV_PORT_ENFORCE_PORT_ENFORCE CURR_QP_STATE_MOD SHUTDOWN_PORT INIT_TYPE PORT_ACTIVE_EVENT SYS_IMAGE_GUID
  RC_RNR_NAK_GEN SRQ_RESIZE N_NOTIFY_CQ LOCAL_DMA_LKEY - MEM_WINDOW UD_IP_CSUM UD_TSO XRC MEM_MGT_EXTENSIONS
  BLOCK_MULTICAST_LOOPBACK MEM_WINDOW_TYPE_2A MEM_WINDOW_TYPE_2B RC_IP_CSUM RAW_IP_CSUM CROSS_CHANNEL -
  MANAGED_FLOW_STEERING SIGNATURE_HANDOVER ON_DEMAND_PAGING SG_GAPS_REG VIRTUAL_FUNCTION RAW_SCATTER_FCS
  RDMA_NETDEV_OPA_VNIC PCI_WRITE_END_PADDING`,
);

/** By bit number. */
export const portCapabilityName: Namer = namer(
  `RESERVED SM NOTICE TRAP OPT_IPD AUTO_MIGR SL_MAP MKEY_NVRAM PKEY_NVRAM LED_INFO SM_DISABLED SYS_IMAGE_GUID
  PKEY_SW_EXT_PORT_TRAP CABLE_INFO EXTENDED_SPEEDS CAP_MASK2 CM SNMP_TUNNEL REINIT DEVICE_MGMT VENDOR_CLASS
  DR_NOTICE CAP_MASK_NOTICE BOOT_MGMT LINK_LATENCY CLIENT_REG OTHER_LOCAL_CHANGES LINK_SPPED_WIDTH
  VENDOR_SPECIFIC_MADS MULT_PKER_TRAP MULT_FDB HIERARCHY_INFO SET_NODE_DESC EXT_INFO VIRT SWITCH_POR_STATE_TABLE
  LINK_WIDTH_2X LINK_SPEED_HDR`,
);
