/** The `IB_..._COMPMASK_` constants. The names are ibis's; the values come from the record tables. */
import * as records from "../../mad/attributes/records.ts";
import { McMemberRecord, PathRecord, ServiceRecord } from "../../mad/attributes/service_records.ts";
import type { Attribute, Fields } from "../../mad/wire/layout.ts";

/** A field, several fields, or the number of a bit that belongs to a reserved field. */
type Components<F> = keyof F | readonly (keyof F)[] | number;

function bitsOf({ component = [] }: Fields[string]): number[] {
  return [component].flat();
}

function masks<F extends Fields>(
  prefix: string,
  { fields }: Attribute<F>,
  names: Record<string, Components<F>>,
): [string, bigint][] {
  return Object.entries(names).map(([name, components]) => {
    const bits = [components].flat().flatMap((key) =>
      typeof key === "number" ? key : bitsOf(fields[key as keyof F])
    );
    return [`IB_${prefix}_COMPMASK_${name}`, bits.reduce((mask, bit) => mask | 1n << BigInt(bit), 0n)];
  });
}

/** A name for each element of a list. */
function numbered(stem: string, bits: readonly number[]): Record<string, number> {
  return Object.fromEntries(bits.map((bit, index) => [stem + index, bit]));
}

const service = ServiceRecord.fields;
/** GUIDInfoRecord has a bit for each of its eight GUIDs. */
const FIRST_GUID_BIT = 4;

export const MASKS: readonly (readonly [string, bigint])[] = [
  ...masks("NR", records.NodeRecord, {
    LID: "lid",
    RESERVED1: 1,
    BASEVERSION: "baseVersion",
    CLASSVERSION: "classVersion",
    NODETYPE: "nodeType",
    NUMPORTS: "numPorts",
    SYSIMAGEGUID: "systemGuid",
    NODEGUID: "nodeGuid",
    PORTGUID: "portGuid",
    PARTCAP: "partitionCap",
    DEVID: "deviceId",
    REV: "revision",
    PORTNUM: "localPort",
    VENDID: "vendorId",
    NODEDESC: "description",
  }),
  ...masks("PIR", records.PortInfoRecord, {
    LID: "endPortLid",
    PORTNUM: "port",
    RESV1: "options",
    OPTIONS: "options",
    MKEY: "mKey",
    GIDPRE: "gidPrefix",
    BASELID: "lid",
    SMLID: "smLid",
    CAPMASK: "capabilityMask",
    DIAGCODE: "diagCode",
    MKEYLEASEPRD: "mKeyLeasePeriod",
    LOCALPORTNUM: "localPort",
    LINKWIDTHENABLED: "widthEnabled",
    LNKWIDTHSUPPORT: "widthSupported",
    LNKWIDTHACTIVE: "widthActive",
    LNKSPEEDSUPPORT: "speedSupported",
    PORTSTATE: "state",
    PORTPHYSTATE: "physicalState",
    LINKDWNDFLTSTATE: "downDefaultState",
    MKEYPROTBITS: "mKeyProtectBits",
    RESV2: 19,
    LMC: "lmc",
    LINKSPEEDACTIVE: "speedActive",
    LINKSPEEDENABLE: "speedEnabled",
    NEIGHBORMTU: "neighborMtu",
    MASTERSMSL: "smSl",
    VLCAP: "vlCap",
    INITTYPE: "initType",
    VLHIGHLIMIT: "vlHighLimit",
    VLARBHIGHCAP: "vlArbHighCap",
    VLARBLOWCAP: "vlArbLowCap",
    INITTYPEREPLY: "initReply",
    MTUCAP: "mtuCap",
    VLSTALLCNT: "vlStallCount",
    HOQLIFE: "hoqLife",
    OPVLS: "operationalVls",
    PARENFIN: "enforceInbound",
    PARENFOUT: "enforceOutbound",
    FILTERRAWIN: "filterRawInbound",
    FILTERRAWOUT: "filterRawOutbound",
    MKEYVIO: "mKeyViolations",
    PKEYVIO: "pKeyViolations",
    QKEYVIO: "qKeyViolations",
    GUIDCAP: "guidCap",
    CLIENTREREG: "clientReregister",
    RESV3: "trapSuppression",
    SUBNTO: "subnetTimeout",
    RESPTIME: "responseTime",
    LOCALPHYERR: "localPhysicalErrors",
    OVERRUNERR: "overrunErrors",
    MAXCREDHINT: "maxCreditHint",
    LINKRTLAT: "roundTripLatency",
    CAPMASK2: "capabilityMask2",
    LINKSPDEXTACT: "extendedSpeedActive",
    LINKSPDEXTSUPP: "extendedSpeedSupported",
    LINKSPDEXTENAB: "extendedSpeedEnabled",
  }),
  ...masks("SMR", records.SmInfoRecord, {
    LID: "lid",
    GUID: "guid",
    SM_KEY: "smKey",
    ACT_COUNT: "activityCount",
    PRI: "priority",
    STATE: "state",
  }),
  ...masks("SWR", records.SwitchInfoRecord, {
    LID: "lid",
    LIN_CAP: "linearFdbCap",
    RAND_CAP: "randomFdbCap",
    MCAST_CAP: "multicastFdbCap",
    LIN_TOP: "linearFdbTop",
    DEF_PORT: "defaultPort",
    DEF_MCAST_PRI: "defaultMulticastPrimaryPort",
    DEF_MCAST_NOT: "defaultMulticastNotPrimaryPort",
    LIFE: "lifeTime",
    STATE: "portStateChange",
    LMC: "lidsPerPort",
    ENFORCE_CAP: "partitionEnforcementCap",
    FLAGS: [
      "inboundEnforcementCap",
      "outboundEnforcementCap",
      "filterRawInboundCap",
      "filterRawOutboundCap",
      "enhancedPort0",
    ],
  }),
  ...masks("LR", records.LinkRecord, {
    FROM_LID: "fromLid",
    FROM_PORT: "fromPort",
    TO_PORT: "toPort",
    TO_LID: "toLid",
  }),
  ...masks("PR", PathRecord, {
    SERVICEID: "serviceId",
    DGID: "dgid",
    SGID: "sgid",
    DLID: "dlid",
    SLID: "slid",
    RAWTRAFIC: "rawTraffic",
    RESV0: 7,
    FLOWLABEL: "flowLabel",
    HOPLIMIT: "hopLimit",
    TCLASS: "trafficClass",
    REVERSIBLE: "reversible",
    NUMBPATH: "numPaths",
    PKEY: "pkey",
    RESV1: "qosClass",
    QOS_CLASS: "qosClass",
    SL: "sl",
    MTUSELEC: "mtuSelector",
    MTU: "mtu",
    RATESELEC: "rateSelector",
    RATE: "rate",
    PKTLIFETIMESELEC: "packetLifeSelector",
    PFTLIFETIME: "packetLife",
  }),
  ...masks("LFT", records.LinearForwardingTableRecord, { LID: "lid", BLOCK: "block" }),
  ...masks("MCR", McMemberRecord, {
    GID: "mgid",
    MGID: "mgid",
    PORT_GID: "portGid",
    QKEY: "qkey",
    MLID: "mlid",
    MTU_SEL: "mtuSelector",
    MTU: "mtu",
    TCLASS: "trafficClass",
    PKEY: "pkey",
    RATE_SEL: "rateSelector",
    RATE: "rate",
    LIFE_SEL: "packetLifeSelector",
    LIFE: "packetLife",
    SL: "sl",
    FLOW: "flowLabel",
    HOP: "hopLimit",
    SCOPE: "scope",
    JOIN_STATE: "joinState",
    PROXY: "proxyJoin",
  }),
  ...masks("SR", ServiceRecord, {
    SID: "serviceId",
    SGID: "gid",
    SPKEY: "pkey",
    RES1: 3,
    SLEASE: "lease",
    SKEY: "key",
    SNAME: "name",
    ...numbered("SDATA8_", bitsOf(service.data8)),
    ...numbered("SDATA16_", bitsOf(service.data16)),
    ...numbered("SDATA32_", bitsOf(service.data32)),
    ...numbered("SDATA64_", bitsOf(service.data64)),
  }),
  ...masks("SLVL", records.SlToVlTableRecord, { LID: "lid", IN_PORT: "inputPort", OUT_PORT: "outputPort" }),
  ...masks("VLA", records.VlArbitrationTableRecord, { LID: "lid", OUT_PORT: "port", BLOCK: "block" }),
  ...masks("PKEY", records.PKeyTableRecord, { LID: "lid", BLOCK: "block", PORT: "port" }),
  ...masks("GIR", records.GuidInfoRecord, {
    LID: "lid",
    BLOCKNUM: "block",
    ...numbered("GID", Array.from({ length: 8 }, (_, index) => FIRST_GUID_BIT + index)),
  }),
];

/** Whether ibis holds the constant as an integer, which prints in decimal. It holds the others as hex text. */
export function printsInDecimal(name: string, mask: bigint): boolean {
  if (name.startsWith("IB_PIR_")) return mask >= 0x10 && mask < 2 ** 32 && !name.endsWith("RESV2");
  return /^IB_(NR|LR|PR)_|^IB_SMR_COMPMASK_(PRI|STATE)$/.test(name);
}
