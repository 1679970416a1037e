/** Sweeps the counters again and again, and scans the topology only when it has changed. */
import { monotonicMs } from "../../base/time.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import { MadError } from "../../mad/wire/errors.ts";
import { countedPorts, type CounterSweep } from "../counters/sweep.ts";
import { discover, type DiscoverOptions } from "../discovery/discover.ts";
import type { FabricPort, Topology } from "../topology/topology.ts";
import { hasChanged } from "./link_check.ts";
import { RepeatedSweep } from "./repeated_sweep.ts";

export interface MonitorOptions extends Pick<DiscoverOptions, "mlnxExtPortInfo"> {
  /** The longest that a topology is kept. Only a scan shows a change of name. */
  readonly rescanSeconds: number;
  /** Ask for the state of the links in each sweep. Otherwise only the counters can show a change. */
  readonly checksLinks: boolean;
  /** The ports whose counters are read. */
  readonly includes: (port: FabricPort) => boolean;
}

export interface Observation extends CounterSweep {
  /** The same object as before, unless there was a scan. Undefined if even the local node did not answer. */
  readonly topology: Topology | undefined;
  readonly ports: readonly FabricPort[];
  readonly failure?: MadError;
  /** Of the latest scan, which may have been before this sweep. */
  readonly scanSeconds: number;
  /** Of this sweep, with any scan. */
  readonly seconds: number;
  /** Since the start. */
  readonly scans: number;
}

export class FabricMonitor {
  #counters!: RepeatedSweep;
  #last: Observation | undefined;
  #scannedAt = 0;

  constructor(readonly mad: MadClient, readonly options: MonitorOptions) {}

  /** One at a time. What does not answer is part of the result. */
  async observe(): Promise<Observation> {
    const start = monotonicMs();
    const last = this.#last;
    const isFresh = start - this.#scannedAt < 1000 * this.options.rescanSeconds;
    const seen = (last?.topology && isFresh && await this.#again(last, last.topology)) || await this.#scan();
    return this.#last = { ...seen, seconds: (monotonicMs() - start) / 1000 };
  }

  /** Undefined if the topology no longer holds. */
  async #again(last: Observation, topology: Topology): Promise<Observation | undefined> {
    const answers = (port: FabricPort): boolean => last.readings.has(port);
    if (this.options.checksLinks && await hasChanged(this.mad, topology, answers)) return undefined;
    const sweep = await this.#counters.next();
    for (const [port, earlier] of last.readings) {
      const now = sweep.readings.get(port);
      if (!now || now.count("linkDowned") !== earlier.count("linkDowned")) return undefined;
    }
    return { ...last, ...sweep };
  }

  async #scan(): Promise<Omit<Observation, "seconds">> {
    const start = this.#scannedAt = monotonicMs();
    const scans = (this.#last?.scans ?? 0) + 1;
    const { mlnxExtPortInfo, includes } = this.options;
    let topology: Topology | undefined;
    let failure: MadError | undefined;
    try {
      topology = await discover(this.mad, { mlnxExtPortInfo, switchInfo: false });
    } catch (error) {
      if (!(error instanceof MadError)) throw error;
      failure = error;
    }
    const scanSeconds = (monotonicMs() - start) / 1000;
    const ports = topology ? countedPorts(topology).filter(includes) : [];
    this.#counters = new RepeatedSweep(this.mad, ports);
    return { ...await this.#counters.next(), topology, ports, failure, scanSeconds, scans };
  }
}
