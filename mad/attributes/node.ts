import { SUBNET_MANAGEMENT } from "../wire/classes.ts";
import { text, uint, uint64 } from "../wire/field.ts";
import { attribute, type ValueOf } from "../wire/layout.ts";
import * as formats from "./formats.ts";

export const NodeType = { Adapter: 1, Switch: 2, Router: 3 } as const;
export const SmState = { NotActive: 0, Discovering: 1, Standby: 2, Master: 3 } as const;

/** IBA 14.2.5.2. */
export const NodeDescription = attribute({
  name: "NodeDescription",
  class: SUBNET_MANAGEMENT,
  id: 0x10,
  bytes: 64,
}, {
  description: text({ at: 0, bytes: 64, label: "NodeDesc", component: 0 }),
});
export type NodeDescription = ValueOf<typeof NodeDescription>;

/** IBA 14.2.5.3. The port fields describe the port by which the request came in. */
export const NodeInfo = attribute({ name: "NodeInfo", class: SUBNET_MANAGEMENT, id: 0x11, bytes: 40 }, {
  baseVersion: uint({ at: 0, bits: 8, label: "BaseVers", component: 0 }),
  classVersion: uint({ at: 8, bits: 8, label: "ClassVers", component: 1 }),
  nodeType: uint({ at: 16, bits: 8, label: "NodeType", component: 2, format: formats.nodeTypeText }),
  numPorts: uint({ at: 24, bits: 8, label: "NumPorts", component: 3 }),
  systemGuid: uint64({ at: 32, label: "SystemGuid", component: 4 }),
  nodeGuid: uint64({ at: 96, label: "Guid", component: 5 }),
  portGuid: uint64({ at: 160, label: "PortGuid", component: 6 }),
  partitionCap: uint({ at: 224, bits: 16, label: "PartCap", component: 7 }),
  deviceId: uint({ at: 240, bits: 16, label: "DevId", component: 8, format: "hex" }),
  revision: uint({ at: 256, bits: 32, label: "Revision", component: 9, format: "hex" }),
  localPort: uint({ at: 288, bits: 8, label: "LocalPort", component: 10 }),
  vendorId: uint({ at: 296, bits: 24, label: "VendorId", component: 11, format: "hex" }),
});
export type NodeInfo = ValueOf<typeof NodeInfo>;

/** IBA 14.2.5.4. */
export const SwitchInfo = attribute({ name: "SwitchInfo", class: SUBNET_MANAGEMENT, id: 0x12, bytes: 20 }, {
  linearFdbCap: uint({ at: 0, bits: 16, label: "LinearFdbCap", component: 0 }),
  randomFdbCap: uint({ at: 16, bits: 16, label: "RandomFdbCap", component: 1 }),
  multicastFdbCap: uint({ at: 32, bits: 16, label: "McastFdbCap", component: 2 }),
  linearFdbTop: uint({ at: 48, bits: 16, label: "LinearFdbTop", component: 3 }),
  defaultPort: uint({ at: 64, bits: 8, label: "DefPort", component: 4 }),
  defaultMulticastPrimaryPort: uint({ at: 72, bits: 8, label: "DefMcastPrimPort", component: 5 }),
  defaultMulticastNotPrimaryPort: uint({ at: 80, bits: 8, label: "DefMcastNotPrimPort", component: 6 }),
  lifeTime: uint({ at: 88, bits: 5, label: "LifeTime", component: 7 }),
  portStateChange: uint({ at: 93, bits: 1, label: "StateChange", component: 8 }),
  optimizedSlToVl: uint({ at: 94, bits: 2, label: "OptSLtoVLMapping", component: 9 }),
  lidsPerPort: uint({ at: 96, bits: 16, label: "LidsPerPort", component: 10 }),
  partitionEnforcementCap: uint({ at: 112, bits: 16, label: "PartEnforceCap", component: 11 }),
  inboundEnforcementCap: uint({ at: 128, bits: 1, label: "InboundPartEnf", component: 12 }),
  outboundEnforcementCap: uint({ at: 129, bits: 1, label: "OutboundPartEnf", component: 13 }),
  filterRawInboundCap: uint({ at: 130, bits: 1, label: "FilterRawInbound", component: 14 }),
  filterRawOutboundCap: uint({ at: 131, bits: 1, label: "FilterRawOutbound", component: 15 }),
  enhancedPort0: uint({ at: 132, bits: 1, label: "EnhancedPort0", component: 16 }),
  multicastFdbTop: uint({ at: 144, bits: 16, label: "MulticastFDBTop", format: "hex" }),
});
export type SwitchInfo = ValueOf<typeof SwitchInfo>;

/** IBA 14.2.5.13. */
export const SmInfo = attribute({ name: "SmInfo", class: SUBNET_MANAGEMENT, id: 0x20, bytes: 21 }, {
  guid: uint64({ at: 0, label: "SmInfoGuid", component: 0 }),
  smKey: uint64({ at: 64, label: "SmInfoKey", component: 1, secret: true }),
  activityCount: uint({ at: 128, bits: 32, label: "SmActivity", component: 2 }),
  priority: uint({ at: 160, bits: 4, label: "SmPriority", component: 3 }),
  state: uint({ at: 164, bits: 4, label: "SmState", component: 4 }),
});
export type SmInfo = ValueOf<typeof SmInfo>;
