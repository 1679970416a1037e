/** The highest bit error rates that a link may have: NVIDIA's, and those of a site's own file. */
import { InputError } from "../../base/errors.ts";
import { forEachSetting } from "../../base/files.ts";
import { SPEEDS } from "../topology/link.ts";
import type { PortPhysical } from "./layer.ts";
import { BER_KINDS, type BerKind } from "./link_quality.ts";
import { isCopper } from "./module.ts";

export const DEFAULT_BER_LIMITS_PATH = "/etc/infiniband-diags/ber_limits";

type Medium = "copper" | "optical";

/** What it leaves out, it applies to whatever that is. */
export interface BerLimit {
  readonly kind: BerKind;
  readonly limit: number;
  readonly chipNanometres?: number;
  readonly speed?: string;
  /** PDDR's code. */
  readonly fec?: number;
  readonly medium?: Medium;
}

type Row = [chip: number, speed: string, fecs: number[], limits: Record<BerKind, number>, medium?: Medium];

/** The error levels of NVIDIA's field BER thresholds, version V06. It has none for XDR, or for chips of 28 nm. */
// deno-fmt-ignore
const NVIDIA_ROWS: readonly Row[] = [
  [7, "NDR", [12, 14], { raw: 1e-6, effective: 1e-11, symbol: 1e-14 }, "copper"],
  [7, "NDR", [12, 14], { raw: 1e-5, effective: 1e-11, symbol: 1e-14 }, "optical"],
  [7, "NDR", [7], { raw: 1e-7, effective: 1e-13, symbol: 1e-13 }, "copper"],
  [7, "NDR", [7], { raw: 1e-5, effective: 1e-13, symbol: 1e-13 }, "optical"],
  [7, "HDR", [12, 13], { raw: 1e-7, effective: 1e-13, symbol: 1e-14 }],
  [7, "HDR", [7], { raw: 1e-7, effective: 1e-13, symbol: 1e-13 }],
  [16, "HDR", [3, 7, 12, 13], { raw: 1e-5, effective: 1e-13, symbol: 1e-13 }],
  [7, "EDR", [2, 3], { raw: 1e-12, effective: 1e-13, symbol: 1e-13 }],
  [16, "EDR", [2], { raw: 1e-9, effective: 1e-13, symbol: 1e-13 }],
  [16, "EDR", [3], { raw: 1e-12, effective: 1e-13, symbol: 1e-13 }],
  [7, "EDR", [0], { raw: 1e-13, effective: 1e-13, symbol: 1e-13 }],
  [16, "EDR", [0], { raw: 1e-13, effective: 1e-13, symbol: 1e-13 }],
];

/**
 * For a port that no row fits, such as one of XDR. The raw and the effective rate are the most that NVIDIA allows any
 * link, and the symbol rate is the most that the InfiniBand specification does.
 */
export const BER_CEILINGS: Readonly<Record<BerKind, number>> = { raw: 1e-5, effective: 1e-11, symbol: 1e-12 };

/** A port whose module is unknown gets the limits of optics, which are never the stricter. */
export function mediumOf({ module }: PortPhysical): Medium {
  return module && isCopper(module) ? "copper" : "optical";
}

/** Undefined where neither the site nor NVIDIA gives one. */
export function berLimitOf(
  end: PortPhysical,
  kind: BerKind,
  own: readonly BerLimit[] = [],
): number | undefined {
  const fits = <T>(wanted: T | undefined, actual: T): boolean => wanted === undefined || wanted === actual;
  const given = own.findLast((limit) =>
    limit.kind === kind && fits(limit.chipNanometres, end.chipNanometres) && fits(limit.speed, end.speed) &&
    fits(limit.fec, end.fec?.code) && fits(limit.medium, mediumOf(end))
  );
  if (given) return given.limit;
  const [, , , limits] =
    NVIDIA_ROWS.find(([chip, speed, fecs, , medium]) =>
      chip === end.chipNanometres && speed === end.speed && fecs.includes(end.fec?.code ?? -1) &&
      fits(medium, mediumOf(end))
    ) ?? [];
  return limits?.[kind];
}

function conditionOf(word: string): Partial<BerLimit> {
  const kind = BER_KINDS.find((known) => known === word);
  const speed = SPEEDS.find(({ name }) => name!.toLowerCase() === word)?.name;
  if (kind) return { kind };
  if (speed) return { speed };
  if (word === "copper" || word === "optical") return { medium: word };
  if (/^\d+nm$/.test(word)) return { chipNanometres: parseInt(word) };
  if (/^fec\d+$/.test(word)) return { fec: Number(word.slice("fec".length)) };
  throw new InputError(
    `"${
      word.slice(0, 64)
    }" is none of raw, effective, symbol, copper and optical, nor like NDR, 7nm or fec14`,
  );
}

function parseLimit(name: string, value: string | undefined): BerLimit {
  if (value === undefined) {
    throw new InputError("expected a rate, = and its limit, as in raw NDR optical = 2e-5");
  }
  const words = name.toLowerCase().replace(/\s+nm\b/g, "nm").replace(/\bfec\s+/g, "fec").split(/[\s,]+/)
    .filter(Boolean);
  const conditions = words.map(conditionOf);
  const { kind, ...rest }: Partial<BerLimit> = Object.assign({}, ...conditions);
  if (!kind) throw new InputError("it does not say whether the rate is raw, effective or symbol");
  if (Object.keys(rest).length + 1 < conditions.length) {
    throw new InputError("it names two values for one property, such as two speeds; write a line for each");
  }
  const limit = Number(value.replace(",", "."));
  if (!(limit > 0 && limit <= 1)) {
    throw new InputError("the limit must be above 0 and at most 1, such as 1e-12");
  }
  return { kind, limit, ...rest };
}

/** Lines of `raw NDR optical = 2e-5`. */
export function parseBerLimits(text: string, source: string, warn: (message: string) => void): BerLimit[] {
  const limits: BerLimit[] = [];
  forEachSetting(text, source, warn, (name, value) => limits.push(parseLimit(name, value)));
  return limits;
}
