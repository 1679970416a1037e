/**
 * Older switches keep a port's errors and its traffic in separate attributes. While the sums of such a
 * switch's error counters stand still, so does each port's, and one MAD takes the place of one a port.
 */
import { ALL_PORTS, PerformanceCapability } from "../../mad/attributes/counters.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import { CounterReader, type CounterReading, type CounterSweep, ERROR_COUNTERS } from "../counters/sweep.ts";
import { type FabricNode, FabricPort } from "../topology/topology.ts";

const SUMMED = [...ERROR_COUNTERS, "xmitWait"] as const;

function gainsFromSums({ support: { capabilityMask, wide }, extended }: CounterReading): boolean {
  return (capabilityMask & PerformanceCapability.AllPortSelect) !== 0 && extended !== undefined &&
    !wide.symbolErrors;
}

function standsStill(now: CounterReading, earlier: CounterReading | undefined): boolean {
  return SUMMED.every((name) => now.count(name) === earlier?.count(name) && !now.isSaturated(name));
}

/** Reads the same ports again and again. */
export class RepeatedSweep {
  readonly #reader: CounterReader;
  readonly #sumPorts = new Map<FabricNode, FabricPort>();
  #sums: CounterSweep["readings"] = new Map();
  #readings: CounterSweep["readings"] = new Map();

  constructor(mad: MadClient, readonly ports: readonly FabricPort[]) {
    this.#reader = new CounterReader(mad);
  }

  async next(): Promise<CounterSweep> {
    // Sums come first, so that an error that the ports' readings miss shows in the next sums.
    const { readings: sums } = await this.#reader.sweep([...this.#sumPorts.values()], { only: "errors" });
    const still = new Set<FabricNode>();
    for (const [port, sum] of sums) if (standsStill(sum, this.#sums.get(port))) still.add(port.node);
    const errorsOf = (port: FabricPort): Uint8Array | undefined =>
      still.has(port.node) ? this.#readings.get(port)?.basic : undefined;
    const sweep = await this.#reader.sweep(this.ports, { unchangedErrors: errorsOf });
    for (const [{ node, guid }, reading] of sweep.readings) {
      if (node.isSwitch && !this.#sumPorts.has(node) && gainsFromSums(reading)) {
        this.#sumPorts.set(node, new FabricPort(node, ALL_PORTS, guid));
      }
    }
    [this.#sums, this.#readings] = [sums, sweep.readings];
    return sweep;
  }
}
