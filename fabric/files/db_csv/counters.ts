/** The PM_INFO section of a db_csv, whose columns have the names that the specification gives the counters. */
import {
  PerformanceCapability,
  PerformanceCapability2,
  PerformanceClassPortInfo,
  PortCounters,
  PortCountersExtended,
} from "../../../mad/attributes/counters.ts";
import type { AttributeStore } from "../../capture/store.ts";
import {
  CEILINGS,
  counterLabel,
  type CounterName,
  COUNTERS,
  MANDATORY_ERROR_COUNTERS,
} from "../../counters/reading.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { Row } from "./sections.ts";

const TOTALS: readonly CounterName[] = ["xmitData", "rcvData", "xmitPackets", "rcvPackets"];

/** ibdiagnet writes this for a 64-bit counter that it did not read. */
const NOT_READ = 2n ** 64n - 2n;

/** A count that is too large for its field is saturated there. */
function narrowCounts(row: Row): Partial<Record<CounterName, number>> {
  const names = COUNTERS.filter((name) => name in PortCounters.fields);
  return Object.fromEntries(names.map((name) => {
    const count = row.number(counterLabel(name));
    return [name, count && Math.min(count, CEILINGS[name])];
  }));
}

/** The counters that PortCounters lacks have no suffix. */
function wideCounts(row: Row): Partial<Record<CounterName, bigint>> {
  return Object.fromEntries(COUNTERS.map((name) => {
    const label = counterLabel(name);
    const suffixed = row.bigint(label + "Ext") ?? row.bigint(label + "Extended");
    const count = suffixed ?? (name in PortCounters.fields ? undefined : row.bigint(label));
    return [name, count === NOT_READ ? undefined : count];
  }));
}

/** Stores a port's counters, and a ClassPortInfo that claims just those. False if the row lacks the error counters. */
export function storeCounters(row: Row, { node, number }: FabricPort, store: AttributeStore): boolean {
  const narrow = narrowCounts(row);
  const wide = wideCounts(row);
  const hasAll = (counts: Partial<Record<CounterName, unknown>>, names: readonly CounterName[]): boolean =>
    names.every((name) => counts[name] !== undefined);
  const hasNarrow = hasAll(narrow, MANDATORY_ERROR_COUNTERS);
  const hasWide = hasAll(wide, TOTALS);
  const hasWideErrors = hasWide && MANDATORY_ERROR_COUNTERS.some((name) => wide[name] !== undefined);
  if (!hasNarrow && !(hasWide && hasAll(wide, MANDATORY_ERROR_COUNTERS))) return false;
  const has = (name: CounterName): boolean =>
    (hasNarrow && narrow[name] !== undefined) || (hasWideErrors && wide[name] !== undefined);
  const { ExtendedWidth, ExtendedWidthNoIetf, XmitWait, Qp1Dropped } = PerformanceCapability;
  let capabilityMask = 0;
  if (hasWide) capabilityMask |= wide.unicastXmitPackets === undefined ? ExtendedWidthNoIetf : ExtendedWidth;
  if (has("xmitWait")) capabilityMask |= XmitWait;
  if (has("qp1Dropped")) capabilityMask |= Qp1Dropped;
  const capabilityMask2 = hasWideErrors ? PerformanceCapability2.AdditionalExtendedCounters : 0;
  const key = { port: number };
  store.set(
    node,
    PerformanceClassPortInfo,
    {},
    PerformanceClassPortInfo.encode({ capabilityMask, capabilityMask2 }),
  );
  if (hasNarrow) store.set(node, PortCounters, key, PortCounters.encode({ ...narrow, portSelect: number }));
  if (hasWide) {
    store.set(node, PortCountersExtended, key, PortCountersExtended.encode({ ...wide, portSelect: number }));
  }
  return true;
}
