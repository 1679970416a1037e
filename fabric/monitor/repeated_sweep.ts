/**
 * While the sums of a switch's error counters stand still, so does each port's, and PortCounters need not be
 * read again. Where only errors are wanted, nothing else need be either.
 */
import type { MadClient } from "../../mad/engine/client.ts";
import { type CounterReading, ERROR_COUNTERS } from "../counters/reading.ts";
import {
  CounterReader,
  type CounterSweep,
  type ReaderOptions,
  type Readings,
  sumsBy,
} from "../counters/sweep.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";

export interface RepeatedOptions extends ReaderOptions {
  readonly onlyErrors?: boolean;
}

/** PortXmitWait moves on any busy switch. An old PortCounters will do only if the 64-bit counters cover it. */
function isWaitCovered(sum: CounterReading, earlierSum: CounterReading, last: CounterReading): boolean {
  if (!sum.support.wide.xmitWait) return sum.standsStill(earlierSum, "xmitWait");
  return sum.isCountedWide("xmitWait") && last.isCountedWide("xmitWait");
}

/** Reads the same ports again and again. */
export class RepeatedSweep {
  /** The latest. */
  readings: Readings = new Map();
  #sums: Readings = new Map();
  readonly #sumPorts = new Set<FabricPort>();

  constructor(
    readonly mad: MadClient,
    readonly ports: readonly FabricPort[],
    readonly options: RepeatedOptions,
  ) {}

  async next(signal?: AbortSignal): Promise<CounterSweep> {
    const { onlyErrors } = this.options;
    const reader = new CounterReader(this.mad, { ...this.options, signal });
    await reader.scout(new Set(this.ports.map(({ node }) => node)));
    // Sums come first, so that an error that the ports' readings miss shows in the next sums.
    const { readings: sums } = await reader.sweep([...this.#sumPorts], { only: "errors" });
    const still = new Set<FabricNode>();
    for (const [port, sum] of sums) {
      const earlier = this.#sums.get(port);
      if (earlier && ERROR_COUNTERS.every((name) => sum.standsStill(earlier, name))) still.add(port.node);
    }
    const kept = (port: FabricPort): CounterReading | undefined =>
      still.has(port.node) ? this.readings.get(port) : undefined;
    const unchangedErrors = (port: FabricPort): Uint8Array | undefined => {
      const last = kept(port);
      if (!last) return undefined;
      const sumPort = sumsBy(port.node.ports[0]!);
      return isWaitCovered(sums.get(sumPort)!, this.#sums.get(sumPort)!, last) ? last.basic : undefined;
    };
    const sweep = onlyErrors
      ? await this.#sweepChanged(reader, kept)
      : await reader.sweep(this.ports, { unchangedErrors });
    for (const [{ node }, { support, extended }] of sweep.readings) {
      const savesMads = onlyErrors || extended !== undefined;
      if (node.isSwitch && support.canSum && savesMads) this.#sumPorts.add(sumsBy(node.ports[0]!));
    }
    this.#sums = sums;
    this.readings = sweep.readings;
    return sweep;
  }

  async #sweepChanged(
    reader: CounterReader,
    kept: (port: FabricPort) => CounterReading | undefined,
  ): Promise<CounterSweep> {
    const { readings: fresh, gaps } = await reader.sweep(this.ports.filter((port) => !kept(port)), {
      only: "errors",
    });
    const readings = new Map(fresh);
    for (const port of this.ports) if (kept(port)) readings.set(port, kept(port)!);
    return { readings, gaps };
  }
}
