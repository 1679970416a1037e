import { SUBNET_ADMINISTRATION } from "../wire/classes.ts";
import { uint } from "../wire/field.ts";
import { attribute, embedded, type ValueOf } from "../wire/layout.ts";
import { NodeDescription, NodeInfo, SmInfo, SwitchInfo } from "./node.ts";
import { PortInfo } from "./port_info.ts";
import {
  GuidInfo,
  LinearForwardingTable,
  MulticastForwardingTable,
  PKeyTable,
  SlToVlTable,
  VlArbitrationTable,
} from "./tables.ts";

/** IBA 15.2.5.2. */
export const NodeRecord = attribute({
  name: "NodeRecord",
  class: SUBNET_ADMINISTRATION,
  id: 0x11,
  bytes: 108,
}, {
  lid: uint({ at: 0, bits: 16, label: "LID", component: 0 }),
  ...embedded(NodeInfo.fields, { at: 32, component: 2 }),
  ...embedded(NodeDescription.fields, { at: 352, component: 14 }),
});
export type NodeRecord = ValueOf<typeof NodeRecord>;

/** IBA 15.2.5.3. */
export const PortInfoRecord = attribute({
  name: "PortInfoRecord",
  class: SUBNET_ADMINISTRATION,
  id: 0x12,
  bytes: 68,
}, {
  endPortLid: uint({ at: 0, bits: 16, label: "EndPortLid", component: 0 }),
  port: uint({ at: 16, bits: 8, label: "PortNum", component: 1 }),
  options: uint({ at: 24, bits: 8, label: "Options", component: 2, format: "hex" }),
  ...embedded(PortInfo.fields, { at: 32, component: 3 }),
});
export type PortInfoRecord = ValueOf<typeof PortInfoRecord>;

/** IBA 15.2.5.4. */
export const SlToVlTableRecord = attribute({
  name: "SlToVlTableRecord",
  class: SUBNET_ADMINISTRATION,
  id: 0x13,
  bytes: 16,
}, {
  lid: uint({ at: 0, bits: 16, label: "LID", component: 0 }),
  inputPort: uint({ at: 16, bits: 8, label: "InPort", component: 1 }),
  outputPort: uint({ at: 24, bits: 8, label: "OutPort", component: 2 }),
  ...embedded(SlToVlTable.fields, { at: 64, component: 4 }),
});
export type SlToVlTableRecord = ValueOf<typeof SlToVlTableRecord>;

/** IBA 15.2.5.5. */
export const SwitchInfoRecord = attribute({
  name: "SwitchInfoRecord",
  class: SUBNET_ADMINISTRATION,
  id: 0x14,
  bytes: 24,
}, {
  lid: uint({ at: 0, bits: 16, label: "LID", component: 0 }),
  ...embedded(SwitchInfo.fields, { at: 32, component: 2 }),
});
export type SwitchInfoRecord = ValueOf<typeof SwitchInfoRecord>;

/** IBA 15.2.5.6. */
export const LinearForwardingTableRecord = attribute({
  name: "LinearForwardingTableRecord",
  class: SUBNET_ADMINISTRATION,
  id: 0x15,
  bytes: 72,
}, {
  lid: uint({ at: 0, bits: 16, label: "LID", component: 0 }),
  block: uint({ at: 16, bits: 16, label: "Block", component: 1 }),
  ...embedded(LinearForwardingTable.fields, { at: 64, component: 3 }),
});
export type LinearForwardingTableRecord = ValueOf<typeof LinearForwardingTableRecord>;

/** IBA 15.2.5.8. */
export const MulticastForwardingTableRecord = attribute({
  name: "MulticastForwardingTableRecord",
  class: SUBNET_ADMINISTRATION,
  id: 0x17,
  bytes: 72,
}, {
  lid: uint({ at: 0, bits: 16, label: "LID", component: 0 }),
  position: uint({ at: 16, bits: 4, label: "Position", component: 1 }),
  block: uint({ at: 23, bits: 9, label: "Block", component: 3 }),
  ...embedded(MulticastForwardingTable.fields, { at: 64, component: 5 }),
});
export type MulticastForwardingTableRecord = ValueOf<typeof MulticastForwardingTableRecord>;

/** IBA 15.2.5.10. */
export const SmInfoRecord = attribute({
  name: "SmInfoRecord",
  class: SUBNET_ADMINISTRATION,
  id: 0x18,
  bytes: 25,
}, {
  lid: uint({ at: 0, bits: 16, label: "LID", component: 0 }),
  ...embedded(SmInfo.fields, { at: 32, component: 2 }),
});
export type SmInfoRecord = ValueOf<typeof SmInfoRecord>;

/** One direction of a cable (IBA 15.2.5.13). */
export const LinkRecord = attribute(
  { name: "LinkRecord", class: SUBNET_ADMINISTRATION, id: 0x20, bytes: 6 },
  {
    fromLid: uint({ at: 0, bits: 16, label: "FromLID", component: 0 }),
    fromPort: uint({ at: 16, bits: 8, label: "FromPort", component: 1 }),
    toPort: uint({ at: 24, bits: 8, label: "ToPort", component: 2 }),
    toLid: uint({ at: 32, bits: 16, label: "ToLID", component: 3 }),
  },
);
export type LinkRecord = ValueOf<typeof LinkRecord>;

/** IBA 15.2.5.18. */
export const GuidInfoRecord = attribute({
  name: "GuidInfoRecord",
  class: SUBNET_ADMINISTRATION,
  id: 0x30,
  bytes: 72,
}, {
  lid: uint({ at: 0, bits: 16, label: "LID", component: 0 }),
  block: uint({ at: 16, bits: 8, label: "Block", component: 1 }),
  ...embedded(GuidInfo.fields, { at: 64, component: 4 }),
});
export type GuidInfoRecord = ValueOf<typeof GuidInfoRecord>;

/** IBA 15.2.5.11. OpenSM demands its SM_Key for it, and answers with `block` in host byte order. */
export const PKeyTableRecord = attribute({
  name: "PKeyTableRecord",
  class: SUBNET_ADMINISTRATION,
  id: 0x33,
  bytes: 72,
}, {
  lid: uint({ at: 0, bits: 16, label: "LID", component: 0 }),
  block: uint({ at: 16, bits: 16, label: "Block", component: 1 }),
  port: uint({ at: 32, bits: 8, label: "Port", component: 2 }),
  ...embedded(PKeyTable.fields, { at: 64, component: 4 }),
});
export type PKeyTableRecord = ValueOf<typeof PKeyTableRecord>;

/** IBA 15.2.5.9. */
export const VlArbitrationTableRecord = attribute({
  name: "VlArbitrationTableRecord",
  class: SUBNET_ADMINISTRATION,
  id: 0x36,
  bytes: 72,
}, {
  lid: uint({ at: 0, bits: 16, label: "LID", component: 0 }),
  port: uint({ at: 16, bits: 8, label: "Port", component: 1 }),
  block: uint({ at: 24, bits: 8, label: "Block", component: 2 }),
  ...embedded(VlArbitrationTable.fields, { at: 64, component: 4 }),
});
export type VlArbitrationTableRecord = ValueOf<typeof VlArbitrationTableRecord>;
