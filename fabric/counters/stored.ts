/** Where counters are kept in a store, and how they are read back. */
import {
  PerformanceClassPortInfo,
  PortCounters,
  PortCountersExtended,
} from "../../mad/attributes/counters.ts";
import { PortRcvErrorDetails, PortXmitDiscardDetails } from "../../mad/attributes/optional_counters.ts";
import { Status } from "../../mad/wire/classes.ts";
import type { Attribute } from "../../mad/wire/layout.ts";
import { NOTHING_TO_SCRUB, scrubClassPortInfo, type Stored } from "../capture/source.ts";
import type { AttributeStore, Failure, Key } from "../capture/store.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";
import { type CounterName, CounterReading, NO_CAPABILITIES } from "./reading.ts";

/** The attributes that break a counter down by cause. */
export const DETAILS: Partial<Record<CounterName, Attribute>> = {
  rcvErrors: PortRcvErrorDetails,
  xmitDiscards: PortXmitDiscardDetails,
};

function failureIfAbsent(store: AttributeStore, node: FabricNode, { port = 0 }: Key): Failure | undefined {
  const capabilities = store.answer(node, PerformanceClassPortInfo);
  // A node that did not say what it counts was asked no more.
  if (capabilities === "silent") return capabilities;
  const isNoPort = port > node.portCount || (port === 0 && !node.isSwitch);
  return capabilities !== undefined && isNoPort ? Status.BadValue : undefined;
}

function ofOnePort(attribute: Attribute): Stored {
  return {
    attribute,
    keyOf: ({ data }) => ({ port: PortCounters.fields.portSelect.get(data!) }),
    scrub: NOTHING_TO_SCRUB,
    failureIfAbsent,
  };
}

export const STORED_COUNTERS: readonly Stored[] = [
  { attribute: PerformanceClassPortInfo, keyOf: () => ({}), scrub: scrubClassPortInfo },
  ...[PortCounters, PortCountersExtended, ...Object.values(DETAILS)].map(ofOnePort),
];

/** Undefined unless the store holds the port's error counters. */
export function storedReading(
  store: AttributeStore,
  { node, number }: FabricPort,
): CounterReading | undefined {
  const key = { port: number };
  const reading = new CounterReading(
    store.get(node, PerformanceClassPortInfo) ?? NO_CAPABILITIES,
    store.get(node, PortCounters, key),
    store.get(node, PortCountersExtended, key),
  );
  return reading.count("symbolErrors") === undefined ? undefined : reading;
}
