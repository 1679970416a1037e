/**
 * Older switches keep a port's errors and its traffic in separate attributes. While the sums of such a
 * switch's error counters stand still, so does each port's, and one MAD takes the place of one a port.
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

const SUMMED = [...ERROR_COUNTERS, "xmitWait"] as const;

function gainsFromSums({ support, extended }: CounterReading): boolean {
  return support.canSum && extended !== undefined && !support.wide.symbolErrors;
}

function standsStill(now: CounterReading, earlier: CounterReading | undefined): boolean {
  return SUMMED.every((name) => now.count(name) === earlier?.count(name) && !now.isSaturated(name));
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
    readonly options: ReaderOptions,
  ) {}

  async next(signal?: AbortSignal): Promise<CounterSweep> {
    const reader = new CounterReader(this.mad, { ...this.options, signal });
    await reader.scout(new Set(this.ports.map(({ node }) => node)));
    // Sums come first, so that an error that the ports' readings miss shows in the next sums.
    const { readings: sums } = await reader.sweep([...this.#sumPorts], { only: "errors" });
    const still = new Set<FabricNode>();
    for (const [port, sum] of sums) if (standsStill(sum, this.#sums.get(port))) still.add(port.node);
    const unchangedErrors = (port: FabricPort): Uint8Array | undefined =>
      still.has(port.node) ? this.readings.get(port)?.basic : undefined;
    const sweep = await reader.sweep(this.ports, { unchangedErrors });
    for (const [{ node }, reading] of sweep.readings) {
      if (node.isSwitch && gainsFromSums(reading)) this.#sumPorts.add(sumsBy(node.ports[0]!));
    }
    this.#sums = sums;
    this.readings = sweep.readings;
    return sweep;
  }
}
