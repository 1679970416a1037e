import { InputError } from "../../base/errors.ts";
import { forEachSetting } from "../../base/files.ts";
import { unsignedOf } from "../../base/text.ts";
import { PortCounters } from "../../mad/attributes/counters.ts";
import { MANDATORY_ERROR_COUNTERS } from "./reading.ts";

export const DEFAULT_THRESHOLDS_PATH = "/etc/infiniband-diags/error_thresholds";

/** The counters that can have a threshold, in the order in which they are reported. */
export const THRESHOLD_COUNTERS = [...MANDATORY_ERROR_COUNTERS, "xmitWait"] as const;
export type ThresholdCounter = typeof THRESHOLD_COUNTERS[number];

/** The counts up to which errors are tolerated. A counter that has none tolerates none. */
export class Thresholds {
  readonly #limits: ReadonlyMap<ThresholdCounter, bigint>;

  /** `settings` are in the order of the file. Of two for one counter, the later counts. */
  constructor(readonly settings: readonly (readonly [ThresholdCounter, bigint])[] = []) {
    this.#limits = new Map(settings);
  }

  limit(counter: ThresholdCounter): bigint {
    return this.#limits.get(counter) ?? 0n;
  }
}

function parseSetting(name: string, value: string | undefined): [ThresholdCounter, bigint] {
  if (value === undefined) throw new InputError("expected a counter, = and a number, as in VL15Dropped=100");
  const counter = THRESHOLD_COUNTERS.find((key) =>
    PortCounters.fields[key].label!.toLowerCase() === name.toLowerCase()
  );
  if (!counter) throw new InputError(`"${name.slice(0, 64)}" is not an error counter`);
  const limit = unsignedOf(value);
  if (limit === undefined || limit >> 64n) {
    throw new InputError(`${name} must be a whole number of at most 64 bits`);
  }
  return [counter, limit];
}

/** Lines of `SymbolErrorCounter=10`. */
export function parseThresholds(text: string, source: string, warn: (message: string) => void): Thresholds {
  const settings: [ThresholdCounter, bigint][] = [];
  forEachSetting(text, source, warn, (name, value) => settings.push(parseSetting(name, value)));
  return new Thresholds(settings);
}
