/** Whether a port's bit error rates are too high: by a limit, so that no number of bad links can excuse each other. */
import { append } from "../../base/collections.ts";
import { rateGbps } from "../topology/link.ts";
import { BER_CEILINGS, type BerLimit, berLimitOf, mediumOf } from "./ber_limits.ts";
import type { PortPhysical } from "./layer.ts";
import { type Ber, BER_KINDS, type BerKind, MIN_SECONDS } from "./link_quality.ts";
import { provenRate } from "./soak.ts";

/** One block that FEC cannot correct holds dozens of wrong bits, and must not condemn a link. */
const MIN_ERRORS = 100;
/** NVIDIA warns from this share of a limit on. */
const WARNING_SHARE = 0.5;
const MIN_PEERS = 5;
/** On a real fabric of 30,000 ports, 99 in 100 had a raw BER within 25 times the median. */
const OUTLIER_FACTOR = 1000;
/** However clean its peers are, a raw BER below this is not worth a word. */
const HARMLESS_RAW_BER = 1e-8;

export interface Rating {
  readonly kind: BerKind;
  readonly value: number;
  readonly limit: number;
  /** For a raw BER that has only the ceiling as its limit, and stands far above that of the port's peers. */
  readonly peers?: { readonly count: number; readonly median: number };
  /** `near` also holds wherever there are `peers`. `early` means that too little has been counted to tell. */
  readonly verdict: "fine" | "near" | "over" | "early";
}

/** A file that does not say for how long a port has counted is taken at its word. */
function hasJustTrained({ seconds = Infinity, isOfSoak }: Ber): boolean {
  return !isOfSoak && seconds < MIN_SECONDS;
}

/** Equal for peers. */
function hardwareOf(end: PortPhysical): string {
  return `${end.chipNanometres} ${end.speed} ${end.fec?.code} ${mediumOf(end)}`;
}

export class BerJudge {
  /** By {@link hardwareOf}, in rising order. */
  readonly #rawRates = new Map<string, number[]>();

  /** `ends` are all the ports with which one may be compared. */
  constructor(ends: readonly PortPhysical[], readonly limits?: readonly BerLimit[]) {
    for (const end of ends) {
      const { ber } = end;
      if (ber?.raw !== undefined && !hasJustTrained(ber)) append(this.#rawRates, hardwareOf(end), ber.raw);
    }
    for (const rates of this.#rawRates.values()) rates.sort((a, b) => a - b);
  }

  /** One for each rate that the port tells. */
  ratings(end: PortPhysical): Rating[] {
    return BER_KINDS.filter((kind) => end.ber?.[kind] !== undefined).map((kind) => this.#rate(end, kind));
  }

  #rate(end: PortPhysical, kind: BerKind): Rating {
    const { seconds = Infinity, receivedBits, isOfSoak, [kind]: value = 0 } = end.ber!;
    const ownLimit = berLimitOf(end, kind, this.limits);
    const limit = ownLimit ?? BER_CEILINGS[kind];
    const peers = kind === "raw" && ownLimit === undefined ? this.#cleanerPeers(end, value) : undefined;
    const rating = { kind, value, limit, peers };
    if (hasJustTrained(end.ber!)) return { ...rating, verdict: "early" };
    const bits = Number(receivedBits) || seconds * (rateGbps(end.port) || 1) * 1e9;
    const isClean = value <= WARNING_SHARE * limit && !peers;
    if (isClean || value * bits < MIN_ERRORS) {
      const highest = isOfSoak ? provenRate(value * bits, bits) : value;
      return { ...rating, verdict: highest > limit ? "early" : "fine" };
    }
    return { ...rating, verdict: value > limit ? "over" : "near" };
  }

  #cleanerPeers(end: PortPhysical, raw: number): Rating["peers"] {
    const rates = this.#rawRates.get(hardwareOf(end)) ?? [];
    if (rates.length < MIN_PEERS) return undefined;
    const median = rates[(rates.length - 1) >> 1];
    const standsOut = raw > Math.max(OUTLIER_FACTOR * median, HARMLESS_RAW_BER);
    return standsOut ? { count: rates.length, median } : undefined;
  }
}
