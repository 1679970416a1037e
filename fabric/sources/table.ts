import {
  PerformanceClassPortInfo,
  PortCounters,
  PortCountersExtended,
} from "../../mad/attributes/counters.ts";
import { NodeDescription, SmInfo, SwitchInfo } from "../../mad/attributes/node.ts";
import { PortRcvErrorDetails, PortXmitDiscardDetails } from "../../mad/attributes/optional_counters.ts";
import { MlnxExtPortInfo, PortInfo } from "../../mad/attributes/port_info.ts";
import { PathRecord } from "../../mad/attributes/service_records.ts";
import { LinearForwardingTable, MulticastForwardingTable, PKeyTable } from "../../mad/attributes/tables.ts";
import { GeneralInfo, MellanoxClassPortInfo } from "../../mad/vendor/mellanox/attributes.ts";
import type { AttributeSpec } from "../../mad/wire/layout.ts";

/** Discovery keeps these in the topology, so only their failures are in the store. */
export const DISCOVERED: readonly AttributeSpec[] = [NodeDescription, SwitchInfo, PortInfo, MlnxExtPortInfo];

/** All that a sweep puts in the store. One that holds a GUID or a key needs care in snapshots, and in `anonymize`. */
export const GATHERED: readonly AttributeSpec[] = [
  ...DISCOVERED,
  SmInfo,
  PKeyTable,
  LinearForwardingTable,
  MulticastForwardingTable,
  PerformanceClassPortInfo,
  PortCounters,
  PortCountersExtended,
  PortRcvErrorDetails,
  PortXmitDiscardDetails,
  GeneralInfo,
  MellanoxClassPortInfo,
  PathRecord,
];
