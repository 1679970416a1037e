/**
 * While the sums of a switch's error counters stand still, so does each port's, and one MAD takes the place of one a
 * port. That helps where only errors are wanted, and on older switches, which keep errors and traffic apart.
 */
import type { MadClient } from "../../mad/engine/client.ts";
import { type CounterName, type CounterReading, ERROR_COUNTERS } from "../counters/reading.ts";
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

function standsStill(
  now: CounterReading,
  earlier: CounterReading | undefined,
  names: readonly CounterName[],
): boolean {
  return names.every((name) => now.count(name) === earlier?.count(name) && !now.isSaturated(name));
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
    const summed: readonly CounterName[] = onlyErrors ? ERROR_COUNTERS : [...ERROR_COUNTERS, "xmitWait"];
    const still = new Set<FabricNode>();
    for (const [port, sum] of sums) if (standsStill(sum, this.#sums.get(port), summed)) still.add(port.node);
    const kept = (port: FabricPort): CounterReading | undefined =>
      still.has(port.node) ? this.readings.get(port) : undefined;
    const sweep = onlyErrors
      ? await this.#sweepChanged(reader, kept)
      : await reader.sweep(this.ports, { unchangedErrors: (port) => kept(port)?.basic });
    for (const [{ node }, { support, extended }] of sweep.readings) {
      const gains = onlyErrors || (extended !== undefined && !support.wide.symbolErrors);
      if (node.isSwitch && support.canSum && gains) this.#sumPorts.add(sumsBy(node.ports[0]!));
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
