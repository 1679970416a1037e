/** How well a port receives: its bit error rates (BER), and what its forward error correction (FEC) has to do. */
import { PortExtendedSpeedsCountersRsFec } from "../../mad/attributes/optional_counters.ts";
import {
  ChipInfo,
  FecHistogram,
  HistogramBins,
  OperationPage,
  PhysicalStatistics,
} from "../../mad/vendor/mellanox/registers.ts";
import type { AttributeStore } from "../capture/store.ts";
import { activeSpeed, activeWidth, SPEEDS } from "../topology/link.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";
import { bitsOf, storedRegister } from "./stored_registers.ts";

/** Before FEC, after FEC, and after FEC and retransmission. */
export const BER_KINDS = ["raw", "effective", "symbol"] as const;
export type BerKind = typeof BER_KINDS[number];

/** A link makes errors while it trains, and for a while those outweigh all that it has carried. */
export const MIN_SECONDS = 120;

/** Each rate is an average since the counters were cleared. 0 is no error at all; one that is not told is left out. */
export interface Ber extends Readonly<Partial<Record<BerKind, number>>> {
  /** By lane of the port. Empty where the device does not tell. */
  readonly rawByLane: readonly number[];
  /** A device tells these three, and ibdiagnet's files may not. */
  readonly seconds?: number;
  readonly receivedBits?: bigint;
  readonly effectiveErrors?: bigint;
  readonly symbolErrors?: bigint;
  readonly rawErrorsByLane?: readonly bigint[];
  /** The rates and counts are those of a soak alone, in which the link did not train. */
  readonly isOfSoak?: boolean;
}

/** So many FEC blocks had from `least` to `most` wrong symbols. */
export interface Bin {
  readonly least: number;
  readonly most: number;
  readonly blocks: bigint;
}

export interface LinkQuality {
  /** The process of the chip, by which NVIDIA sets its limits. */
  readonly chipNanometres?: number;
  readonly speed?: string;
  /** The code is PDDR's. */
  readonly fec?: { readonly code: number; readonly name: string };
  readonly ber?: Ber;
  readonly histogram?: readonly Bin[];
}

/** The counters of PortExtendedSpeedsCounters, which any vendor may have. Each stops at 2^32 - 1. */
export type FecCounters = {
  readonly correctedBlocks: number;
  readonly uncorrectableBlocks: number;
  readonly correctedSymbols: number;
  readonly correctedSymbolsByLane: readonly number[];
};

const NANOMETRES = [undefined, 40, 28, 16, 7, 5, 3];
const NO_ERRORS_EXPONENT = 255;

/** PLR is the retransmission of blocks that FEC could not correct. */
const FEC_NAMES = [
  "none",
  "Firecode",
  "RS(528,514)",
  "RS(271,257)",
  "quad interleaved RS(544,514)",
  "quad interleaved RS(546,516) with PLR",
  "interleaved RS(544,514)",
  "RS(544,514)",
  "octet interleaved RS(546,516) with PLR",
  "RS(272,258)",
  "interleaved RS(272,258)",
  "interleaved RS(544,514) with PLR",
  "RS(544,514) with PLR",
  "RS(271,257) with PLR",
  "RS(272,258) with PLR",
  "interleaved RS(272,258) with PLR",
];

export function fecOf(code: number): LinkQuality["fec"] {
  return { code, name: FEC_NAMES[code] ?? `code ${code}` };
}

export function chipNanometresOf(store: AttributeStore, node: FabricNode): number | undefined {
  return NANOMETRES[storedRegister(store, node, ChipInfo)?.technology ?? 0];
}

/** Undefined for a field of zeros, which is what firmware gives that lacks it. */
function rateOf(field: number): number | undefined {
  const exponent = field >> 8;
  if (exponent === 0) return undefined;
  return exponent === NO_ERRORS_EXPONENT ? 0 : Number(`${field & 0xf}e-${exponent}`);
}

function berOf(statistics: PhysicalStatistics, lanes: number, chipNanometres = 0): Ber {
  const { millisecondsSinceClear, receivedBits, symbolErrors, effectiveErrors } = statistics;
  // These chips have no retransmission, and count effective errors where later ones count symbol errors.
  const isEarly = chipNanometres >= 28;
  const byLane = statistics.laneRawBer.slice(0, lanes).map(rateOf).filter((rate) => rate !== undefined);
  return {
    raw: rateOf(statistics.rawBer),
    effective: rateOf(statistics.effectiveBer),
    symbol: isEarly ? undefined : rateOf(statistics.symbolBer),
    rawByLane: byLane.length === lanes ? byLane : [],
    seconds: Math.floor(Number(millisecondsSinceClear) / 1000),
    receivedBits,
    effectiveErrors: isEarly ? symbolErrors : effectiveErrors,
    symbolErrors: isEarly ? undefined : symbolErrors,
    rawErrorsByLane: statistics.laneRawErrors,
  };
}

function storedHistogram(store: AttributeStore, { node }: FabricPort, local: number): Bin[] | undefined {
  const bins = storedRegister(store, node, HistogramBins, local);
  const histogram = storedRegister(store, node, FecHistogram, local);
  if (!bins?.count || !histogram) return undefined;
  return histogram.blocks.slice(0, bins.count)
    .map((blocks, bin) => ({ least: bins.least[bin], most: bins.most[bin], blocks }));
}

/** Undefined for a port without a link, whose figures are stale, and for one that told nothing. */
export function storedQuality(
  store: AttributeStore,
  port: FabricPort,
  local: number,
): LinkQuality | undefined {
  const { node } = port;
  const operation = storedRegister(store, node, OperationPage, local);
  const statistics = storedRegister(store, node, PhysicalStatistics, local);
  if (!port.isLinkUp || !(operation || statistics)) return undefined;
  const chipNanometres = chipNanometresOf(store, node);
  const ber = statistics && berOf(statistics, activeWidth(port).lanes, chipNanometres);
  const speed = SPEEDS[bitsOf(operation?.speed ?? 0).at(-1) ?? -1] ?? activeSpeed(port);
  return {
    chipNanometres,
    speed: speed.name,
    fec: operation && fecOf(operation.fec),
    ber: BER_KINDS.some((kind) => ber?.[kind] !== undefined) ? ber : undefined,
    histogram: storedHistogram(store, port, local),
  };
}

export function storedFecCounters(store: AttributeStore, port: FabricPort): FecCounters | undefined {
  const bytes = store.get(port.node, PortExtendedSpeedsCountersRsFec, { port: port.number });
  if (!bytes) return undefined;
  const count = (name: string): number => Number(PortExtendedSpeedsCountersRsFec.field(name).get(bytes));
  return {
    correctedBlocks: count("correctableBlocks"),
    uncorrectableBlocks: count("uncorrectableBlocks"),
    correctedSymbols: count("correctedSymbols"),
    correctedSymbolsByLane: Array.from(
      { length: activeWidth(port).lanes },
      (_, lane) => count(`correctableSymbolsLane${lane}`),
    ),
  };
}
