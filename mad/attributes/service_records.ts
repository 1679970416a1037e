import { SUBNET_ADMINISTRATION } from "../wire/classes.ts";
import { gid, list, octets, text, uint, uint64, uints } from "../wire/field.ts";
import { attribute, embedded, type ValueOf } from "../wire/layout.ts";
import { classPortInfoOf } from "./class_port_info.ts";

export const SaClassPortInfo = classPortInfoOf(SUBNET_ADMINISTRATION);

/** IBA 15.2.5.16. */
export const PathRecord = attribute(
  { name: "PathRecord", class: SUBNET_ADMINISTRATION, id: 0x35, bytes: 64 },
  {
    serviceId: uint64({ at: 0, label: "ServiceID", component: [0, 1] }),
    dgid: gid({ at: 64, label: "DGID", component: 2 }),
    sgid: gid({ at: 192, label: "SGID", component: 3 }),
    dlid: uint({ at: 320, bits: 16, label: "DLID", component: 4 }),
    slid: uint({ at: 336, bits: 16, label: "SLID", component: 5 }),
    rawTraffic: uint({ at: 352, bits: 1, label: "RawTraffic", component: 6 }),
    flowLabel: uint({ at: 356, bits: 20, label: "FlowLabel", component: 8, format: "hex" }),
    hopLimit: uint({ at: 376, bits: 8, label: "HopLimit", component: 9 }),
    trafficClass: uint({ at: 384, bits: 8, label: "TClass", component: 10 }),
    reversible: uint({ at: 392, bits: 1, label: "Reversible", component: 11 }),
    numPaths: uint({ at: 393, bits: 7, label: "NumbPath", component: 12 }),
    pkey: uint({ at: 400, bits: 16, label: "PKey", component: 13, format: "hex" }),
    qosClass: uint({ at: 416, bits: 12, label: "QoSClass", component: 14 }),
    sl: uint({ at: 428, bits: 4, label: "SL", component: 15 }),
    mtuSelector: uint({ at: 432, bits: 2, label: "MtuSelector", component: 16 }),
    mtu: uint({ at: 434, bits: 6, label: "MTU", component: 17 }),
    rateSelector: uint({ at: 440, bits: 2, label: "RateSelector", component: 18 }),
    rate: uint({ at: 442, bits: 6, label: "Rate", component: 19 }),
    packetLifeSelector: uint({ at: 448, bits: 2, label: "PacketLifeTimeSelector", component: 20 }),
    packetLife: uint({ at: 450, bits: 6, label: "PacketLifeTime", component: 21 }),
    preference: uint({ at: 456, bits: 8, label: "Preference", component: 22 }),
  },
);
export type PathRecord = ValueOf<typeof PathRecord>;

/** A multicast group, or one member of it (IBA 15.2.5.17). */
export const McMemberRecord = attribute({
  name: "McMemberRecord",
  class: SUBNET_ADMINISTRATION,
  id: 0x38,
  bytes: 52,
}, {
  mgid: gid({ at: 0, label: "MGID", component: 0 }),
  portGid: gid({ at: 128, label: "PortGID", component: 1 }),
  qkey: uint({ at: 256, bits: 32, label: "QKey", component: 2, format: "hex" }),
  mlid: uint({ at: 288, bits: 16, label: "MLID", component: 3, format: "hex" }),
  mtuSelector: uint({ at: 304, bits: 2, label: "MtuSelector", component: 4 }),
  mtu: uint({ at: 306, bits: 6, label: "MTU", component: 5 }),
  trafficClass: uint({ at: 312, bits: 8, label: "TClass", component: 6 }),
  pkey: uint({ at: 320, bits: 16, label: "PKey", component: 7, format: "hex" }),
  rateSelector: uint({ at: 336, bits: 2, label: "RateSelector", component: 8 }),
  rate: uint({ at: 338, bits: 6, label: "Rate", component: 9 }),
  packetLifeSelector: uint({ at: 344, bits: 2, label: "PacketLifeTimeSelector", component: 10 }),
  packetLife: uint({ at: 346, bits: 6, label: "PacketLifeTime", component: 11 }),
  sl: uint({ at: 352, bits: 4, label: "SL", component: 12 }),
  flowLabel: uint({ at: 356, bits: 20, label: "FlowLabel", component: 13, format: "hex" }),
  hopLimit: uint({ at: 376, bits: 8, label: "HopLimit", component: 14 }),
  scope: uint({ at: 384, bits: 4, label: "Scope", component: 15 }),
  joinState: uint({ at: 388, bits: 4, label: "JoinState", component: 16 }),
  proxyJoin: uint({ at: 392, bits: 1, label: "ProxyJoin", component: 17 }),
});
export type McMemberRecord = ValueOf<typeof McMemberRecord>;

function maskBits(first: number, count: number): number[] {
  return Array.from({ length: count }, (_, index) => first + index);
}

/** IBA 15.2.5.14. */
export const ServiceRecord = attribute({
  name: "ServiceRecord",
  class: SUBNET_ADMINISTRATION,
  id: 0x31,
  bytes: 176,
}, {
  serviceId: uint64({ at: 0, label: "ServiceID", component: 0 }),
  gid: gid({ at: 64, label: "ServiceGID", component: 1 }),
  pkey: uint({ at: 192, bits: 16, label: "ServiceP_Key", component: 2, format: "hex" }),
  lease: uint({ at: 224, bits: 32, label: "ServiceLease", component: 4 }),
  key: octets({ at: 256, bytes: 16, label: "ServiceKey", component: 5, secret: true }),
  name: text({ at: 384, bytes: 64, label: "ServiceName", component: 6 }),
  data8: uints({ at: 896, count: 16, bits: 8, label: "ServiceData8", component: maskBits(7, 16) }),
  data16: uints({ at: 1024, count: 8, bits: 16, label: "ServiceData16", component: maskBits(23, 8) }),
  data32: uints({ at: 1152, count: 4, bits: 32, label: "ServiceData32", component: maskBits(31, 4) }),
  data64: list(
    { at: 1280, count: 2, stride: 64, label: "ServiceData64", component: [35, 36] },
    (at) => uint64({ at }),
  ),
});
export type ServiceRecord = ValueOf<typeof ServiceRecord>;

/** A subscription to traps (IBA 13.4.8.3). For vendor traps, the number is a device id and the type a vendor id. */
export const InformInfo = attribute(
  { name: "InformInfo", class: SUBNET_ADMINISTRATION, id: 0x03, bytes: 36 },
  {
    gid: gid({ at: 0, label: "GID", component: 0 }),
    lidRangeBegin: uint({ at: 128, bits: 16, label: "LIDRangeBegin", component: 1 }),
    lidRangeEnd: uint({ at: 144, bits: 16, label: "LIDRangeEnd", component: 2 }),
    isGeneric: uint({ at: 176, bits: 8, label: "IsGeneric", component: 4 }),
    subscribe: uint({ at: 184, bits: 8, label: "Subscribe", component: 5 }),
    type: uint({ at: 192, bits: 16, label: "Type", component: 6, format: "hex" }),
    trapNumber: uint({ at: 208, bits: 16, label: "TrapNumber", component: 7 }),
    qp: uint({ at: 224, bits: 24, label: "QPN", component: 8, format: "hex" }),
    responseTime: uint({ at: 251, bits: 5, label: "RespTimeValue", component: 10 }),
    producerType: uint({ at: 264, bits: 24, label: "ProducerType", component: 12, format: "hex" }),
  },
);
export type InformInfo = ValueOf<typeof InformInfo>;

/** IBA 15.2.5.12. */
export const InformInfoRecord = attribute({
  name: "InformInfoRecord",
  class: SUBNET_ADMINISTRATION,
  id: 0xf3,
  bytes: 60,
}, {
  subscriberGid: gid({ at: 0, label: "SubscriberGID", component: 0 }),
  subscriberEnum: uint({ at: 128, bits: 16, label: "SubscriberEnum", component: 1 }),
  ...embedded(InformInfo.fields, { at: 192, component: 3 }),
});
export type InformInfoRecord = ValueOf<typeof InformInfoRecord>;
