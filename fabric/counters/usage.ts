/** How a port has spent its time: sending, or waiting with data to send. */
import { dataGbps, nominalByteRate } from "../topology/link.ts";
import type { FabricPort } from "../topology/topology.ts";
import type { CounterReading } from "./reading.ts";
import { leastTickSeconds, SOME_DATA_RATE } from "./ticks.ts";

/** An earlier reading of a port, and how long ago it was taken, if that is known. */
export interface Earlier {
  readonly reading: CounterReading;
  readonly seconds?: number;
}

/** Since an earlier reading, or else since the counters were last cleared, which may have been at any time. */
export class Usage {
  /** The count of PortXmitWait. Undefined if the port lacks it, or if it had stopped before the time began. */
  readonly ticks: bigint | undefined;
  /** PortXmitWait is saturated, so the port has waited longer than it shows. */
  readonly isAtLeast: boolean;
  readonly sentBytes: number | undefined;
  readonly seconds: number | undefined;
  readonly isGain: boolean;
  /** In bytes a second. */
  readonly dataRate: number;
  readonly #hasRate: boolean;
  readonly #isSentWhole: boolean;

  constructor(port: FabricPort, now: CounterReading, readonly tickSeconds?: number, earlier?: Earlier) {
    const gbps = dataGbps(port);
    this.#hasRate = gbps !== undefined;
    this.dataRate = gbps === undefined ? SOME_DATA_RATE : nominalByteRate(gbps);
    this.seconds = earlier?.seconds;
    this.isGain = earlier !== undefined;
    const words = earlier ? now.since(earlier.reading, "xmitData") : now.value("xmitData");
    this.sentBytes = words === undefined ? undefined : 4 * Number(words);
    this.#isSentWhole = words !== undefined && !now.isSaturated("xmitData");
    const whole = earlier && now.since(earlier.reading, "xmitWait");
    this.ticks = earlier
      ? whole ?? (now.gain(earlier.reading, "xmitWait") || undefined)
      : now.value("xmitWait");
    this.isAtLeast = whole === undefined && now.isSaturated("xmitWait");
  }

  /** The time that it takes to send what the port has sent. */
  get sentSeconds(): number {
    return (this.sentBytes ?? 0) / this.dataRate;
  }

  /** Where the tick is not known, the shortest stands in for it. */
  get waitedSeconds(): number {
    return Number(this.ticks ?? 0) * (this.tickSeconds ?? leastTickSeconds(this.dataRate));
  }

  /** The share of the time in which it sent. */
  get utilization(): number | undefined {
    return this.#isSentWhole && this.#hasRate ? shareOf(this.sentSeconds, this.seconds) : undefined;
  }

  /** The share of the time in which it waited. */
  get waitShare(): number | undefined {
    return this.#isWaitWhole ? shareOf(this.waitedSeconds, this.seconds) : undefined;
  }

  /** Of the time in which it had data to send, the share in which it waited. Totals can tell this much. */
  get waitShareOfBusy(): number | undefined {
    return this.#isWaitWhole && this.#isSentWhole ? this.leastWaitShareOfBusy : undefined;
  }

  /** The same from whatever is known, for comparing ports. */
  get leastWaitShareOfBusy(): number {
    return shareOf(this.waitedSeconds, this.waitedSeconds + this.sentSeconds) ?? 0;
  }

  /** A count of 0 needs no tick. */
  get #isWaitWhole(): boolean {
    return this.ticks === 0n ||
      (this.ticks !== undefined && this.tickSeconds !== undefined && !this.isAtLeast);
  }
}

/** Two readings are never timed exactly, so a share could come out a little over 1. */
function shareOf(part: number, whole: number | undefined): number | undefined {
  return whole ? Math.min(1, part / whole) : undefined;
}

/** `62%`. Only nothing at all is `0%`. */
export function percentText(share: number): string {
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`;
}
