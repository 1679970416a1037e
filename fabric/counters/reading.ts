/** What one port's counters say, worked out from the attribute bytes that it answered with. */
import {
  PerformanceCapability,
  PerformanceCapability2,
  PerformanceClassPortInfo,
  PortCounters,
  PortCountersExtended,
} from "../../mad/attributes/counters.ts";
import type { Field } from "../../mad/wire/field.ts";

/** The error counters that every port has. */
export const MANDATORY_ERROR_COUNTERS = [
  "symbolErrors",
  "linkErrorRecoveries",
  "linkDowned",
  "rcvErrors",
  "rcvRemotePhysicalErrors",
  "rcvSwitchRelayErrors",
  "xmitDiscards",
  "xmitConstraintErrors",
  "rcvConstraintErrors",
  "localLinkIntegrityErrors",
  "excessiveBufferOverruns",
  "vl15Dropped",
] as const;
export const ERROR_COUNTERS = [...MANDATORY_ERROR_COUNTERS, "qp1Dropped"] as const;
const TOTALS = ["xmitData", "rcvData", "xmitPackets", "rcvPackets"] as const;
const BY_CAST = [
  "unicastXmitPackets",
  "unicastRcvPackets",
  "multicastXmitPackets",
  "multicastRcvPackets",
] as const;
export const TRAFFIC_COUNTERS = [...TOTALS, ...BY_CAST] as const;
/** `xmitWait` is no error, but it travels with them. */
export const COUNTERS = [...ERROR_COUNTERS, "xmitWait", ...TRAFFIC_COUNTERS] as const;
export type CounterName = typeof COUNTERS[number];

/** The specification's name, such as `SymbolErrorCounter`. */
export function counterLabel(name: CounterName): string {
  return PortCountersExtended.fields[name].label!;
}

/** Stands for a ClassPortInfo that a node refuses: such a node has only the mandatory counters. */
export const NO_CAPABILITIES: Uint8Array = new Uint8Array(PerformanceClassPortInfo.bytes);

/** A counter that has fallen was reset in between, and has grown by at least what it now shows. */
export function growth(now: bigint, then: bigint): bigint {
  return now >= then ? now - then : now;
}

type FieldsByCounter<T> = Partial<Record<CounterName, Field<T>>>;

function fieldsOf<T>(fields: FieldsByCounter<T>, names: readonly CounterName[]): FieldsByCounter<T> {
  return Object.fromEntries(names.map((name) => [name, fields[name]]));
}

/** Which fields of the two attributes mean anything on a node. */
export class CounterSupport {
  static readonly #byMasks = new Map<number, CounterSupport>();
  readonly narrow: FieldsByCounter<number>;
  readonly wide: FieldsByCounter<bigint>;

  private constructor(readonly capabilityMask: number, readonly capabilityMask2: number) {
    const has = (bit: number): boolean => (capabilityMask & bit) !== 0;
    const { ExtendedWidth, ExtendedWidthNoIetf, XmitWait, Qp1Dropped } = PerformanceCapability;
    const isWide = has(ExtendedWidth | ExtendedWidthNoIetf);
    const hasWideErrors = isWide && capabilityMask2 & PerformanceCapability2.AdditionalExtendedCounters;
    const errors = [...ERROR_COUNTERS, "xmitWait" as const].filter((name) =>
      name === "xmitWait" ? has(XmitWait) : name !== "qp1Dropped" || has(Qp1Dropped)
    );
    this.narrow = fieldsOf(PortCounters.fields, [...errors, ...TOTALS]);
    this.wide = fieldsOf(PortCountersExtended.fields, [
      ...hasWideErrors ? errors : [],
      ...isWide ? TOTALS : [],
      ...has(ExtendedWidth) ? BY_CAST : [],
    ]);
  }

  /** Whether the node can sum the counters of all its ports. */
  get canSum(): boolean {
    return (this.capabilityMask & PerformanceCapability.AllPortSelect) !== 0;
  }

  /** From the bytes of a ClassPortInfo. */
  static of(classPortInfo: Uint8Array): CounterSupport {
    const mask = PerformanceClassPortInfo.fields.capabilityMask.get(classPortInfo);
    const mask2 = PerformanceClassPortInfo.fields.capabilityMask2.get(classPortInfo);
    const key = mask2 * 0x10000 + mask;
    const known = CounterSupport.#byMasks;
    if (!known.has(key)) known.set(key, new CounterSupport(mask, mask2));
    return known.get(key)!;
  }
}

const WIDE_ONES = 2n ** 64n - 1n;

/** A counter comes from PortCountersExtended where that holds it, and otherwise from PortCounters. */
export class CounterReading {
  readonly support: CounterSupport;
  /** When the last reply came, on the clock of `monotonicMs()`. */
  at = 0;

  /** The raw bytes of ClassPortInfo, PortCounters and PortCountersExtended. What was not needed is absent. */
  constructor(
    readonly classPortInfo: Uint8Array,
    public basic: Uint8Array | undefined = undefined,
    public extended: Uint8Array | undefined = undefined,
  ) {
    this.support = CounterSupport.of(classPortInfo);
  }

  /** As the port counts it: data is in units of four bytes. Undefined if the port lacks the counter. */
  value(name: CounterName): bigint | undefined {
    const wide = this.extended && this.support.wide[name]?.get(this.extended);
    if (wide !== undefined) return wide;
    const narrow = this.basic && this.support.narrow[name]?.get(this.basic);
    return narrow === undefined ? undefined : BigInt(narrow);
  }

  /** {@link value} without the cost of a bigint. It is exact below 2^53. */
  count(name: CounterName): number | undefined {
    const { extended, basic } = this;
    const wide = this.support.wide[name];
    if (!extended || !wide) return basic && this.support.narrow[name]?.get(basic);
    let count = 0;
    const start = wide.at >> 3;
    for (let index = start; index < start + 8; index++) {
      count = count * 256 + extended[index];
    }
    return count;
  }

  /** Exact. */
  bytes(name: "xmitData" | "rcvData"): bigint | undefined {
    const words = this.value(name);
    return words === undefined ? undefined : words * 4n;
  }

  /** A counter stops at all ones, so its true value is higher and its rate unknown. */
  isSaturated(name: CounterName): boolean {
    const count = this.count(name);
    if (!count) return false;
    return this.extended && this.support.wide[name]
      ? count > 2 ** 63 && this.value(name) === WIDE_ONES
      : count === 2 ** this.support.narrow[name]!.bits - 1;
  }

  /** The growth since an earlier reading. Undefined if the counter is absent or saturated. */
  since(earlier: CounterReading, name: CounterName): bigint | undefined {
    const now = this.value(name);
    const then = earlier.value(name);
    if (now === undefined || then === undefined || this.isSaturated(name)) return undefined;
    return growth(now, then);
  }
}

/** `SymbolErrorCounter 4817, PortRcvErrors 312`; nothing if there are none. */
export function errorsText(reading: CounterReading | undefined): string {
  const counting = ERROR_COUNTERS.filter((name) => reading?.count(name));
  return counting.map((name) =>
    `${counterLabel(name)} ${reading!.isSaturated(name) ? "saturated" : reading!.value(name)}`
  ).join(", ");
}
