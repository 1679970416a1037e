/** What one port's counters say, worked out from the attribute bytes that it answered with. */
import { growth } from "../../base/growth.ts";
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

/**
 * No port counts to 2^63: words of data at 800 Gb/s would take eleven years. A 64-bit counter beyond it is at all ones,
 * or has gone below zero, as some adapters' counters do.
 */
function isAbsurd({ at }: Field<bigint>, extended: Uint8Array): boolean {
  return extended[at >> 3] >= 0x80;
}

/** Without the cost of a bigint. */
function wideCount({ at }: Field<bigint>, extended: Uint8Array): number {
  let count = 0;
  const start = at >> 3;
  for (let index = start; index < start + 8; index++) {
    count = count * 256 + extended[index];
  }
  return count;
}

/** Where each counter of PortCounters stops. Those that it lacks are taken to be as wide as its packet counts. */
export const CEILINGS = Object.fromEntries(COUNTERS.map((name) => {
  const fields: FieldsByCounter<number> = PortCounters.fields;
  return [name, 2 ** (fields[name] ?? PortCounters.fields.xmitPackets).bits - 1];
})) as Record<CounterName, number>;

const IS_TRAFFIC: ReadonlySet<CounterName> = new Set(TRAFFIC_COUNTERS);

/**
 * An error counter, or PortXmitWait, is the larger of its values in PortCounters and PortCountersExtended, because
 * adapters that announce 64-bit error counters may leave them at 0. Traffic comes from PortCountersExtended where the
 * port has it, since the 32-bit counts fill up within seconds.
 */
export class CounterReading {
  readonly support: CounterSupport;
  /** When the last reply came, on the clock of `monotonicMs()`. */
  at = 0;
  /** PortCounters is kept from an earlier sweep, so that only its error counts still hold. */
  isBasicOld = false;

  /** The raw bytes of ClassPortInfo, PortCounters and PortCountersExtended. What was not needed is absent. */
  constructor(
    readonly classPortInfo: Uint8Array,
    public basic: Uint8Array | undefined = undefined,
    public extended: Uint8Array | undefined = undefined,
  ) {
    this.support = CounterSupport.of(classPortInfo);
  }

  /**
   * As the port counts it: data is in units of four bytes. Undefined if the port lacks the counter. A saturated counter
   * has the value at which PortCounters stops.
   */
  value(name: CounterName): bigint | undefined {
    const count = this.count(name);
    if (count === undefined) return undefined;
    return Number.isSafeInteger(count) ? BigInt(count) : this.#wide(name);
  }

  /** {@link value} without the cost of a bigint. It is exact below 2^53. */
  count(name: CounterName): number | undefined {
    const field = this.#wideField(name);
    if (!field) return this.#narrow(name);
    if (isAbsurd(field, this.extended!)) return CEILINGS[name];
    return Math.max(wideCount(field, this.extended!), this.#narrow(name) ?? 0);
  }

  /** Exact. */
  bytes(name: "xmitData" | "rcvData"): bigint | undefined {
    const words = this.value(name);
    return words === undefined ? undefined : words * 4n;
  }

  /** Whether the counter has stopped, or shows an absurd value, so that its true count is unknown. */
  isSaturated(name: CounterName): boolean {
    if (this.count(name) !== CEILINGS[name]) return false;
    return this.#narrow(name) === CEILINGS[name] || this.#wide(name) === undefined;
  }

  /**
   * The least that a counter has gained since an earlier reading, even if it has saturated meanwhile. The two
   * attributes are reset separately, so each is compared with itself, and the larger gain counts.
   */
  gain(earlier: CounterReading, name: CounterName): bigint {
    const narrow = gainOf(this.#narrow(name), earlier.#narrow(name));
    const wide = gainOf(this.#wide(name), earlier.#wide(name));
    return narrow > wide ? narrow : wide;
  }

  /** The {@link gain}, where it is the whole of it. Undefined if the counter is absent, or has stopped counting. */
  since(earlier: CounterReading, name: CounterName): bigint | undefined {
    const hasNarrow = this.#narrow(name) !== undefined && earlier.#narrow(name) !== undefined;
    const hasWide = this.#wide(name) !== undefined && earlier.#wide(name) !== undefined;
    // Beside a saturated counter, a 64-bit one that is not at 0 still counts.
    const isCounting = this.isSaturated(name) ? hasWide && this.#wide(name)! > 0n : hasNarrow || hasWide;
    return isCounting ? this.gain(earlier, name) : undefined;
  }

  /** Whether neither attribute has moved, nor could have unseen. If so of a switch's sums, then so of each port. */
  standsStill(earlier: CounterReading, name: CounterName): boolean {
    const narrow = this.#narrow(name);
    if (narrow === CEILINGS[name] || this.isSaturated(name)) return false;
    return narrow === earlier.#narrow(name) && this.#wide(name) === earlier.#wide(name);
  }

  /** Whether the 64-bit counter holds all that PortCounters has counted. */
  isCountedWide(name: CounterName): boolean {
    const wide = this.#wide(name);
    return wide !== undefined && wide >= (this.#narrow(name) ?? 0);
  }

  #wideField(name: CounterName): Field<bigint> | undefined {
    return this.extended && this.support.wide[name];
  }

  /** Undefined if it is absurd. */
  #wide(name: CounterName): bigint | undefined {
    const field = this.#wideField(name);
    return field && !isAbsurd(field, this.extended!) ? field.get(this.extended!) : undefined;
  }

  #narrow(name: CounterName): number | undefined {
    const yieldsToWide = IS_TRAFFIC.has(name) || (this.isBasicOld && name === "xmitWait");
    if (!this.basic || (yieldsToWide && this.#wideField(name))) return undefined;
    return this.support.narrow[name]?.get(this.basic);
  }
}

function gainOf(now: number | bigint | undefined, then: number | bigint | undefined): bigint {
  return now === undefined || then === undefined ? 0n : growth(BigInt(now), BigInt(then));
}

/** `SymbolErrorCounter 4817`, or `SymbolErrorCounter saturated`. */
export function counterText(reading: CounterReading, name: CounterName): string {
  return `${counterLabel(name)} ${reading.isSaturated(name) ? "saturated" : reading.value(name)}`;
}

/** `SymbolErrorCounter 4817, PortRcvErrors 312`; nothing if there are none. */
export function errorsText(reading: CounterReading | undefined): string {
  const counting = ERROR_COUNTERS.filter((name) => reading?.count(name));
  return counting.map((name) => counterText(reading!, name)).join(", ");
}
