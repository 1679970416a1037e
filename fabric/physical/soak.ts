/** Bit error rates over one stretch of time, from the counts at its start and its end, and what they prove. */
import { rateGbps } from "../topology/link.ts";
import type { PortPhysical } from "./layer.ts";
import { type Ber, type FecCounters, MIN_SECONDS } from "./link_quality.ts";

/** That with which a rate is said to be proved. */
export const CONFIDENCE_PERCENT = 95;
/** The quantile of the normal distribution for that confidence. */
const Z = 1.6449;
/** With that confidence, fewer errors than this are to be expected of a link that showed none. */
const UNSEEN_ERRORS = -Math.log(1 - CONFIDENCE_PERCENT / 100);
/** Where each of the standard FEC counters stops. */
const SATURATED = 2 ** 32 - 1;
const CLEARED: Ber = { rawByLane: [], seconds: 0 };

/** The rate that a link is proved to stay below. This is Byar's approximation of the Poisson bound, good to 1%. */
export function provenRate(errors: number, bits: number): number {
  const next = errors + 1;
  const bound = next * (1 - 1 / (9 * next) + Z / (3 * Math.sqrt(next))) ** 3;
  return Math.max(bound, UNSEEN_ERRORS) / bits;
}

/** How long a link must run without an error to prove a rate. */
export function secondsToProve(rate: number, gbps: number): number {
  return UNSEEN_ERRORS / rate / (gbps * 1e9);
}

function sum(counts: readonly bigint[]): bigint {
  return counts.reduce((total, count) => total + count, 0n);
}

function countsOf({ receivedBits, effectiveErrors, symbolErrors, rawErrorsByLane = [] }: Ber): bigint[] {
  return [receivedBits ?? 0n, effectiveErrors ?? 0n, symbolErrors ?? 0n, ...rawErrorsByLane];
}

/** Undefined if the device has not counted meanwhile. */
function berBetween(then: Ber, now: Ber, gbps = 0): Ber | undefined {
  const earlier = countsOf(then);
  const [counted, effective, symbol, ...lanes] = countsOf(now).map((count, index) =>
    count - (earlier[index] ?? 0n)
  );
  const seconds = now.seconds! - then.seconds!;
  const bits = Number(counted) || seconds * gbps * 1e9;
  if (bits <= 0) return undefined;
  const rateOf = (errors: bigint, share = 1): number =>
    Number((Number(errors) / bits / share).toPrecision(2));
  // A device that tells a raw rate and has never counted a raw error does not keep those counts.
  const countsRaw = now.raw === 0 || (now.raw !== undefined && sum(now.rawErrorsByLane ?? []) > 0n);
  const laneCount = countsRaw ? now.rawByLane.length : 0;
  return {
    raw: countsRaw ? rateOf(sum(lanes)) : undefined,
    effective: now.effective === undefined ? undefined : rateOf(effective),
    symbol: now.symbol === undefined ? undefined : rateOf(symbol),
    rawByLane: lanes.slice(0, laneCount).map((errors) => rateOf(errors, 1 / laneCount)),
    seconds,
    receivedBits: BigInt(Math.round(bits)),
    effectiveErrors: effective,
    symbolErrors: symbol,
    isOfSoak: true,
  };
}

function berDuring(now: PortPhysical, then: Ber | undefined, soakSeconds: number): Ber | undefined {
  const { ber, port } = now;
  if (ber?.seconds === undefined) return undefined;
  const earlier = then ? countsOf(then) : [];
  const hasFallen = countsOf(ber).some((count, index) => count < earlier[index]);
  // The counters were cleared meanwhile, as when the link came up, so all that they hold is of the soak.
  const wasCleared = hasFallen || ber.seconds < (then?.seconds ?? 0) || ber.seconds + 1 < soakSeconds;
  if (!wasCleared) return then && berBetween(then, ber, rateGbps(port));
  // The link may have trained since, which makes errors.
  return ber.seconds < MIN_SECONDS ? ber : berBetween(CLEARED, ber, rateGbps(port));
}

function fecCountersDuring(now?: FecCounters, then?: FecCounters): FecCounters | undefined {
  if (!now || !then || then.uncorrectableBlocks === SATURATED) return undefined;
  const gain = (count: number, earlier = 0): number => count < earlier ? count : count - earlier;
  return {
    correctedBlocks: gain(now.correctedBlocks, then.correctedBlocks),
    uncorrectableBlocks: gain(now.uncorrectableBlocks, then.uncorrectableBlocks),
    correctedSymbols: gain(now.correctedSymbols, then.correctedSymbols),
    correctedSymbolsByLane: now.correctedSymbolsByLane.map((count, lane) =>
      gain(count, then.correctedSymbolsByLane[lane])
    ),
  };
}

/** `then` is the port as it was `soakSeconds` ago, if it was there. One that lacks the first reading has no rates. */
export function duringSoak(
  now: PortPhysical,
  then: PortPhysical | undefined,
  soakSeconds: number,
): PortPhysical {
  const ber = berDuring(now, then?.ber, soakSeconds);
  return {
    ...now,
    ber,
    berLack: now.berLack ?? (now.ber && !ber ? "not read" : undefined),
    fecCounters: fecCountersDuring(now.fecCounters, then?.fecCounters),
  };
}
