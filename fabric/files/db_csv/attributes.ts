/** The attributes that the rows of a db_csv hold. Keys are not read. */
import { type NodeInfo, SwitchInfo } from "../../../mad/attributes/node.ts";
import { Capability, Capability2, MlnxExtPortInfo, PortInfo } from "../../../mad/attributes/port_info.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { blank } from "../assembly.ts";
import type { Row } from "./sections.ts";

type Columns<Values> = Readonly<Partial<Record<keyof Values, string>>>;

const QDR_CODE = 4;

// deno-fmt-ignore
const NODE_COLUMNS: Columns<NodeInfo> = {
  numPorts: "NumPorts", nodeType: "NodeType", classVersion: "ClassVersion", baseVersion: "BaseVersion",
  deviceId: "DeviceID", partitionCap: "PartitionCap", revision: "revision", vendorId: "VendorID",
};

// deno-fmt-ignore
const SWITCH_COLUMNS: Columns<SwitchInfo> = {
  linearFdbCap: "LinearFDBCap", randomFdbCap: "RandomFDBCap", multicastFdbCap: "MCastFDBCap",
  linearFdbTop: "LinearFDBTop", defaultPort: "DefPort", defaultMulticastPrimaryPort: "DefMCastPriPort",
  defaultMulticastNotPrimaryPort: "DefMCastNotPriPort", lifeTime: "LifeTimeValue", portStateChange: "PortStateChange",
  optimizedSlToVl: "OptimizedSLVLMapping", lidsPerPort: "LidsPerPort", partitionEnforcementCap: "PartEnfCap",
  inboundEnforcementCap: "InbEnfCap", outboundEnforcementCap: "OutbEnfCap", filterRawInboundCap: "FilterRawInbCap",
  filterRawOutboundCap: "FilterRawOutbCap", enhancedPort0: "ENP0", multicastFdbTop: "MCastFDBTop",
};

// deno-fmt-ignore
const PORT_COLUMNS: Columns<PortInfo> = {
  smLid: "MSMLID", lid: "LID", capabilityMask: "CapMsk", mKeyLeasePeriod: "M_KeyLeasePeriod", diagCode: "DiagCode",
  widthActive: "LinkWidthActv", widthSupported: "LinkWidthSup", widthEnabled: "LinkWidthEn", localPort: "LocalPortNum",
  lmc: "LMC", mKeyProtectBits: "MKeyProtBits", downDefaultState: "LinkDownDefState", physicalState: "PortPhyState",
  state: "PortState", vlArbHighCap: "VLArbHighCap", vlHighLimit: "VLHighLimit", initType: "InitType", vlCap: "VLCap",
  smSl: "MSMSL", neighborMtu: "NMTU", filterRawOutbound: "FilterRawOutb", filterRawInbound: "FilterRawInb",
  enforceOutbound: "PartEnfOutb", enforceInbound: "PartEnfInb", operationalVls: "OpVLs", hoqLife: "HoQLife",
  vlStallCount: "VLStallCnt", mtuCap: "MTUCap", initReply: "InitTypeReply", vlArbLowCap: "VLArbLowCap",
  pKeyViolations: "PKeyViolations", mKeyViolations: "MKeyViolations", subnetTimeout: "SubnTmo",
  trapSuppression: "MulticastPKeyTrapSuppressionEnabled", clientReregister: "ClientReregister", guidCap: "GUIDCap",
  qKeyViolations: "QKeyViolations", maxCreditHint: "MaxCreditHint", overrunErrors: "OverrunErrs",
  localPhysicalErrors: "LocalPhyError", responseTime: "RespTimeValue", roundTripLatency: "LinkRoundTripLatency",
  capabilityMask2: "CapMsk2",
};

/** The columns without which the checks may not take a PortInfo for whole. */
const SUPPORT_COLUMNS = [
  "LinkWidthSup",
  "LinkWidthEn",
  "LinkSpeedSup",
  "LinkSpeedEn",
  "CapMsk",
  "NMTU",
  "OpVLs",
];

function valuesOf(row: Row, columns: Readonly<Record<string, string>>): Record<string, number> {
  const values: Record<string, number> = {};
  for (const key in columns) {
    const value = row.number(columns[key]);
    if (value !== undefined) values[key] = value;
  }
  return values;
}

export function nodeInfoOf(row: Row): Partial<NodeInfo> {
  return {
    ...valuesOf(row, NODE_COLUMNS),
    nodeType: Number(row.required("NodeType")),
    nodeGuid: row.required("NodeGUID"),
    portGuid: row.bigint("PortGUID"),
    systemGuid: row.bigint("SystemImageGUID"),
  };
}

export function switchInfoOf(row: Row): Uint8Array {
  return SwitchInfo.encode(valuesOf(row, SWITCH_COLUMNS), blank());
}

/** A speed column packs the four fields that can state a speed. */
function speedsOf(row: Row, column: string): { base: number; extended: number; fdr10: number; xdr: number } {
  const packed = row.number(column) ?? 0;
  return { base: packed & 0xf, extended: packed >> 8 & 0xf, fdr10: packed >> 16 & 1, xdr: packed >> 24 & 3 };
}

export function readPortInfo(row: Row, port: FabricPort): void {
  const active = speedsOf(row, "LinkSpeedActv");
  const supported = speedsOf(row, "LinkSpeedSup");
  const enabled = speedsOf(row, "LinkSpeedEn");
  port.info = PortInfo.encode(valuesOf(row, PORT_COLUMNS), blank());
  PortInfo.encode({
    gidPrefix: row.bigint("GIDPrfx"),
    // FDR10 shows as QDR in PortInfo.
    speedActive: active.fdr10 ? QDR_CODE : active.base,
    speedSupported: supported.base,
    speedEnabled: enabled.base,
    extendedSpeedActive: active.extended,
    extendedSpeedSupported: supported.extended,
    extendedSpeedEnabled: enabled.extended,
    extendedSpeed2Active: active.xdr,
    extendedSpeed2Supported: supported.xdr,
    extendedSpeed2Enabled: enabled.xdr,
  }, port.info);
  if (!active.fdr10 && !supported.fdr10) return;
  const fdr10 = { speedActive: active.fdr10, speedSupported: supported.fdr10, speedEnabled: enabled.fdr10 };
  port.mlnxInfo = MlnxExtPortInfo.encode(fdr10, blank());
}

/** ibdiagnet writes an extended speed only where it is valid, which the capabilities must then say too. */
export function allowSpeeds({ info, endPortInfo, node }: FabricPort): void {
  const { extendedSpeedActive, extendedSpeed2Active, capabilityMask, capabilityMask2 } = PortInfo.fields;
  const isXdr = extendedSpeed2Active.get(info) !== 0;
  if (!node.ports[0]?.isRead && node.isSwitch) return;
  if (!isXdr && !extendedSpeedActive.get(info)) return;
  const bits = Capability.ExtendedSpeeds | (isXdr ? Capability.Mask2 : 0);
  capabilityMask.set(endPortInfo, (capabilityMask.get(endPortInfo) | bits) >>> 0);
  if (isXdr) capabilityMask2.set(endPortInfo, capabilityMask2.get(endPortInfo) | Capability2.ExtendedSpeeds2);
}

export function holdsWholePortInfo(row: Row): boolean {
  return SUPPORT_COLUMNS.every((column) => row.text(column) !== undefined);
}
