/** Whether a port's bit error rates are too high: by a limit, or else by the ports that are like it. */
import { append } from "../../base/collections.ts";
import { rateGbps } from "../topology/link.ts";
import { type BerLimit, berLimitOf, mediumOf } from "./ber_limits.ts";
import type { PortPhysical } from "./layer.ts";
import { BER_KINDS, type BerKind } from "./link_quality.ts";

/** A link makes errors while it trains, and for a while those outweigh all that it has carried. */
export const MIN_SECONDS = 120;
/** One block that FEC cannot correct holds dozens of wrong bits, and must not condemn a link. */
const MIN_ERRORS = 100;
/** NVIDIA warns from this share of a limit on. */
const WARNING_SHARE = 0.5;
const MIN_LIKES = 5;
/** On a real fabric of 30,000 ports, 99 in 100 had a raw BER within 25 times the median. */
const OUTLIER_FACTOR = 1000;
/** However clean its likes are, a link below these does no harm. */
const HARMLESS: Readonly<Record<BerKind, number>> = { raw: 1e-8, effective: 1e-11, symbol: 1e-12 };

export interface Rating {
  readonly kind: BerKind;
  readonly value: number;
  /** Undefined where there is no limit, and there are too few like ports to make one. */
  readonly limit?: number;
  /** Where the limit comes from like ports. */
  readonly likes?: { readonly count: number; readonly median: number };
  /** `early` means that too little has been counted to tell. */
  readonly verdict: "fine" | "near" | "over" | "early" | "no limit";
}

function likenessOf(end: PortPhysical, kind: BerKind): string {
  return `${kind} ${end.chipNanometres} ${end.speed} ${end.fec?.code} ${mediumOf(end)}`;
}

export class BerJudge {
  /** In rising order. */
  readonly #ratesOfLikes = new Map<string, number[]>();

  /** `ends` are all the ports with which one may be compared. */
  constructor(ends: readonly PortPhysical[], readonly limits?: readonly BerLimit[]) {
    for (const end of ends.filter(({ ber }) => ber && ber.seconds >= MIN_SECONDS)) {
      for (const kind of BER_KINDS) {
        const value = end.ber![kind];
        if (value !== undefined) append(this.#ratesOfLikes, likenessOf(end, kind), value);
      }
    }
    for (const rates of this.#ratesOfLikes.values()) rates.sort((a, b) => a - b);
  }

  /** One for each rate that the port tells. */
  ratings(end: PortPhysical): Rating[] {
    return BER_KINDS.filter((kind) => end.ber?.[kind] !== undefined).map((kind) => this.#rate(end, kind));
  }

  #rate(end: PortPhysical, kind: BerKind): Rating {
    const { seconds, receivedBits, [kind]: value = 0 } = end.ber!;
    const { limit, likes } = this.#limitOf(end, kind);
    const rating = { kind, value, limit, likes };
    if (seconds < MIN_SECONDS) return { ...rating, verdict: "early" };
    if (limit === undefined) return { ...rating, verdict: value > HARMLESS[kind] ? "no limit" : "fine" };
    if (value <= (likes ? limit : WARNING_SHARE * limit)) return { ...rating, verdict: "fine" };
    const bits = Number(receivedBits) || seconds * (rateGbps(end.port) ?? 0) * 1e9;
    if (value * bits < MIN_ERRORS) return { ...rating, verdict: value > limit ? "early" : "fine" };
    return { ...rating, verdict: value > limit ? "over" : "near" };
  }

  #limitOf(end: PortPhysical, kind: BerKind): Pick<Rating, "limit" | "likes"> {
    const limit = berLimitOf(end, kind, this.limits);
    const rates = this.#ratesOfLikes.get(likenessOf(end, kind)) ?? [];
    if (limit !== undefined || rates.length < MIN_LIKES) return { limit };
    const median = rates[(rates.length - 1) >> 1];
    const fromLikes = Number((OUTLIER_FACTOR * median).toPrecision(2));
    return { limit: Math.max(fromLikes, HARMLESS[kind]), likes: { count: rates.length, median } };
  }
}
