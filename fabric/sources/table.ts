/** Every source. The parts of a snapshot, its reader, the model's answers and the anonymizer all follow from here. */
import { NodeDescription, SwitchInfo } from "../../mad/attributes/node.ts";
import { MlnxExtPortInfo, PortInfo } from "../../mad/attributes/port_info.ts";
import {
  byModifier,
  NOTHING_TO_SCRUB,
  type Source,
  type Stored,
  type StoredRecord,
} from "../capture/source.ts";
import { type AttributeKind, codeOf } from "../capture/store.ts";
import { adaptiveRouting } from "./adaptive_routing.ts";
import { fecCounters } from "./fec_counters.ts";
import { firmware } from "./firmware.ts";
import { groups } from "./groups.ts";
import { linkQuality } from "./link_quality.ts";
import { managers } from "./managers.ts";
import { modules } from "./modules.ts";
import { multicast } from "./multicast.ts";
import { partitions } from "./partitions.ts";
import { portCounters } from "./port_counters.ts";
import { qos } from "./qos.ts";
import { serviceLevels } from "./service_levels.ts";
import { switchHealth } from "./switch_health.ts";
import { ticks } from "./ticks.ts";
import { unicast } from "./unicast.ts";

export const SOURCES: readonly Source[] = [
  managers,
  unicast,
  portCounters,
  ticks,
  partitions,
  firmware,
  multicast,
  qos,
  groups,
  serviceLevels,
  adaptiveRouting,
  modules,
  linkQuality,
  fecCounters,
  switchHealth,
];

/** Discovery keeps these in the topology, so that the store holds only their failures. */
export const DISCOVERED: readonly Stored[] = [NodeDescription, SwitchInfo, PortInfo, MlnxExtPortInfo]
  .map((attribute) => ({ attribute, keyOf: byModifier, scrub: NOTHING_TO_SCRUB }));

const BY_CODE = new Map(
  [...DISCOVERED, ...SOURCES.flatMap((source) => source.stored)].map((
    stored,
  ) => [codeOf(stored.attribute), stored]),
);

const RECORDS_BY_CODE = new Map(
  SOURCES.flatMap(({ records = [] }) => records).map((kept) => [codeOf(kept.attribute), kept]),
);

/** Undefined for an SA record that no source keeps. */
export function recordStoredAs(attribute: AttributeKind): StoredRecord | undefined {
  return RECORDS_BY_CODE.get(codeOf(attribute));
}

/** Undefined for an attribute that no source keeps, such as one that only a later ibtool saves. */
export function storedAs(attribute: AttributeKind): Stored | undefined {
  return BY_CODE.get(codeOf(attribute));
}
