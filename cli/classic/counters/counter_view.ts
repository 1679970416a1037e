/** How perfquery shows, sums and resets each attribute. */
import { hex } from "../../../base/text.ts";
import {
  type CounterName,
  CounterReading,
  COUNTERS,
  CounterSupport,
} from "../../../fabric/counters/reading.ts";
import type { JsonObject } from "../../../fabric/naming/describe.ts";
import {
  ALL_PORTS,
  PerformanceCapability,
  PerformanceCapability2,
  PortCounters,
  PortCountersExtended,
} from "../../../mad/attributes/counters.ts";
import { PortExtendedSpeedsCounters, PortSamplesControl } from "../../../mad/attributes/optional_counters.ts";
import { Reset } from "../../../mad/clients/performance.ts";
import type { Attribute, Layout } from "../../../mad/wire/layout.ts";
import { attributeJson, counterKeys, readingJson } from "../../core/counter_json.ts";

export interface CounterView {
  readonly attribute: Attribute;
  /** Whether PortCounters must be read too, as `basic`, since it may hold errors that the attribute lacks. */
  readonly needsBasic?: boolean;
  /** `place` is as in `Lid 4 port 1`. */
  text(place: string, data: Uint8Array, basic?: Uint8Array): string;
  json(data: Uint8Array, basic?: Uint8Array): JsonObject;
  /** The mask to send for the one that was typed, if any. Absent where there is nothing to reset. */
  resetMask?(typed: bigint | undefined): bigint;
  /** The classic words for a failure. */
  readonly cannotRead: string;
  readonly cannotReset?: string;
}

const FIRST_SELECTOR = 0xffffn;
const ALL_ONES = 2n ** 64n - 1n;

function capitalHex(value: number, digits: number): string {
  return "0x" + hex(value, digits).toUpperCase();
}

/** To the classic tool, a mask of 0 means every counter. */
function orAll(mask: bigint): bigint {
  return BigInt.asUintN(32, mask) || ALL_ONES;
}

export function basicView(classPortInfo: Uint8Array): CounterView {
  const { narrow, capabilityMask } = CounterSupport.of(classPortInfo);
  const later = (narrow.xmitWait ? Reset.XmitWait : 0) | (narrow.qp1Dropped ? Reset.Qp1Dropped : 0);
  return {
    attribute: PortCounters,
    text(place, data): string {
      const counts = PortCounters.decode(data);
      if (!narrow.xmitWait) counts.xmitWait = 0;
      if (!narrow.qp1Dropped) counts.qp1Dropped = 0;
      return `# Port counters: ${place} (CapMask: ${capitalHex(capabilityMask, 2)})\n${
        PortCounters.dump(counts)
      }`;
    },
    json: (data) => readingJson(new CounterReading(classPortInfo, data), COUNTERS),
    resetMask: (typed) => orAll(typed ?? FIRST_SELECTOR | BigInt(later)),
    cannotRead: "perfquery",
    cannotReset: "perf reset",
  };
}

/** The counters whose 64-bit value is absurd, or lower than that in PortCounters. */
export function misreported(reading: CounterReading): CounterName[] {
  const { support: { wide }, extended } = reading;
  return COUNTERS.filter((name) => wide[name] && wide[name]!.get(extended!) !== reading.value(name));
}

export function extendedView(classPortInfo: Uint8Array): CounterView {
  const { narrow, wide, capabilityMask, capabilityMask2 } = CounterSupport.of(classPortInfo);
  const keys = Object.keys(PortCountersExtended.fields);
  const errorsFrom = keys.indexOf("counterSelect2");
  const byCastFrom = keys.indexOf("unicastXmitPackets");
  const shown = keys.filter((_, index) =>
    index >= errorsFrom
      ? capabilityMask2 & PerformanceCapability2.AdditionalExtendedCounters
      : index < byCastFrom || capabilityMask & PerformanceCapability.ExtendedWidth
  );
  const masks = `CapMask: ${capitalHex(capabilityMask, 2)} CapMask2: ${capitalHex(capabilityMask2, 7)}`;
  const errors = Reset.ExtendedErrors | (narrow.xmitWait ? Reset.ExtendedXmitWait : 0) |
    (narrow.qp1Dropped ? Reset.ExtendedQp1Dropped : 0);
  return {
    attribute: PortCountersExtended,
    needsBasic: wide.symbolErrors !== undefined,
    text(place, data, basic): string {
      const counts = Object.fromEntries(shown.map((key) => [key, PortCountersExtended.field(key).get(data)]));
      const reading = new CounterReading(classPortInfo, basic, data);
      for (const name of misreported(reading)) counts[name] = reading.value(name);
      return `# Port extended counters: ${place} (${masks})\n${PortCountersExtended.dump(counts)}`;
    },
    json: (data, basic) => readingJson(new CounterReading(classPortInfo, basic, data), COUNTERS),
    resetMask: (typed) => (typed ?? FIRST_SELECTOR) | BigInt(errors),
    cannotRead: "perfextquery",
    cannotReset: "perf ext reset",
  };
}

export function optionalView(attribute: Attribute): CounterView {
  const { name, id } = attribute;
  const dump = (data: Uint8Array): string => attribute.dump(attribute.decode(data));
  if (id === PortSamplesControl.id) {
    return {
      attribute,
      text: (place, data) => `# ${name}: ${place}\n${dump(data)}`,
      json: (data) => ({ settings: attribute.json(attribute.decode(data)) }),
      cannotRead: "sampctlquery",
    };
  }
  const hasWideMask = id === PortExtendedSpeedsCounters.id;
  return {
    attribute,
    text: (place, data) => `# ${name} counters: ${place}\n${dump(data)}`,
    json: (data) => attributeJson(attribute, data),
    resetMask: (typed) => hasWideMask ? typed || ALL_ONES : orAll(typed ?? FIRST_SELECTOR),
    cannotRead: `cannot query ${name}`,
    cannotReset: `cannot reset ${hasWideMask ? PortExtendedSpeedsCounters.name : name}`,
  };
}

/** What an agent that could sum these ports would answer: each counter stops at all ones. */
export function sumOf(attribute: Layout, readings: readonly Uint8Array[]): Uint8Array {
  const sums = attribute.encode({ portSelect: ALL_PORTS }, readings.at(-1)!.slice());
  for (const field of counterKeys(attribute).map((key) => attribute.field(key))) {
    const total = readings.reduce((sum, data) => sum + BigInt(field.get(data) as number), 0n);
    const most = (1n << BigInt(field.bits)) - 1n;
    const capped = total < most ? total : most;
    field.set(sums, field.bits > 32 ? capped : Number(capped));
  }
  return sums;
}
