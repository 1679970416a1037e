/** Sweeps the counters again and again, and scans the topology only when it has changed. */
import { monotonicMs } from "../../base/time.ts";
import { PortCounters } from "../../mad/attributes/counters.ts";
import { PortState } from "../../mad/attributes/port_info.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import { LocalPortError } from "../../mad/transport/local_ports.ts";
import { MadError } from "../../mad/wire/errors.ts";
import type { Capture } from "../capture/capture.ts";
import { Recorder } from "../capture/recorder.ts";
import { countedPorts, type CounterSweep, gapOf } from "../counters/sweep.ts";
import { askTicks } from "../counters/ticks.ts";
import type { Change } from "../discovery/changes.ts";
import type { DiscoverOptions } from "../discovery/discover.ts";
import { type Round, untilSteady } from "../discovery/steady.ts";
import { portKey } from "../history/port_key.ts";
import { managers } from "../sources/managers.ts";
import { portCounters } from "../sources/port_counters.ts";
import { captureOf, gather } from "../sources/sweep/gather.ts";
import { ticks } from "../sources/ticks.ts";
import type { FabricPort, Topology } from "../topology/topology.ts";
import { checkGaps, type Sentinels, sentinelsFor } from "./link_check.ts";
import { RepeatedSweep } from "./repeated_sweep.ts";

export interface FabricMonitorOptions extends Pick<DiscoverOptions, "mlnxExtPortInfo"> {
  /** The longest that a topology is kept. Only a scan shows a change of name. */
  readonly rescanSeconds: number;
  /** Of the ports of a new topology, those whose counters are read. All by default. */
  choose?(ports: readonly FabricPort[], topology: Topology): readonly FabricPort[];
  /** Leave out traffic and waiting, which spares all but one MAD for a switch whose errors stand still. */
  readonly onlyErrors?: boolean;
  readonly sl?: number;
}

export interface Observation extends CounterSweep {
  /** Its topology is the same object as before, unless there was a scan. Undefined if there is a `failure`. */
  readonly capture: Capture | undefined;
  readonly ports: readonly FabricPort[];
  /** Why not even the local node could be read. */
  readonly failure?: MadError | LocalPortError;
  /** When the poll ended, in Unix milliseconds. */
  readonly time: number;
  /** Of the latest scan, which may have been before this sweep. */
  readonly scanSeconds: number;
  /** Of this sweep, with any scan. */
  readonly seconds: number;
  /** Since the start. */
  readonly scans: number;
}

/** What is kept from one scan to the next. */
interface View {
  readonly capture: Capture;
  readonly counters: RepeatedSweep;
  readonly sentinels: Sentinels;
  readonly scannedAt: number;
}

/** A node that answers on and off causes a scan at most this often. */
const FLAKY_RESCAN_SECONDS = 60;

export class FabricMonitor implements Disposable {
  #mad: MadClient;
  #view: View | undefined;
  #scans = 0;
  #scanSeconds = 0;
  /** When each node or port last caused a scan by its silence, or by the end of it. */
  readonly #flakyAt = new Map<string, number>();

  /** `open` chooses a local port and opens it. It is called again whenever that port is gone or not active. */
  constructor(readonly open: () => MadClient, readonly options: FabricMonitorOptions) {
    this.#mad = open();
  }

  /** The client of the port that is open now. */
  get mad(): MadClient {
    return this.#mad;
  }

  /** One at a time. What does not answer is part of the result. */
  async observe(): Promise<Observation> {
    const start = monotonicMs();
    let seen = await this.#tryToPoll();
    if (this.#mad.portFailure) seen = await this.#tryToPoll();
    return {
      ...seen,
      time: Date.now(),
      scanSeconds: this.#scanSeconds,
      scans: this.#scans,
      seconds: (monotonicMs() - start) / 1000,
    };
  }

  [Symbol.dispose](): void {
    this.#mad[Symbol.dispose]();
  }

  async #tryToPoll(): Promise<Omit<Observation, "time" | "scanSeconds" | "seconds" | "scans">> {
    try {
      this.#choosePortAgain();
      const isNews = (change: Change): boolean => this.#isNews(change);
      const { result, unrest } = await untilSteady(this.#mad, (round) => this.#poll(round), { isNews });
      const { capture, counters } = this.#view!;
      return {
        ...withoutMovedLids(result, unrest.unsettled),
        capture: { ...capture },
        ports: counters.ports,
      };
    } catch (error) {
      if (!(error instanceof MadError || error instanceof LocalPortError)) throw error;
      this.#view = undefined;
      return { failure: error, capture: undefined, ports: [], readings: new Map(), gaps: [] };
    }
  }

  /** A driver reload leaves the descriptor dead for good, and a port that was down may not be the one that comes up. */
  #choosePortAgain(): void {
    const topology = this.#view?.capture.topology;
    const wasActive = this.#mad.port.state === PortState.Active;
    const isServing = topology?.origin.isSwitch ||
      (wasActive && topology?.localPort?.state === PortState.Active);
    if (this.#scans === 0 || (isServing && !this.#mad.portFailure)) return;
    const fresh = this.open();
    this.#mad[Symbol.dispose]();
    this.#mad = fresh;
    this.#view = undefined;
  }

  #isNews({ kind, port }: Change): boolean {
    if (kind !== "silent" && kind !== "heard") return true;
    const now = monotonicMs();
    const key = kind === "silent" ? `${port.node.guid}` : portKey(port);
    if (now - (this.#flakyAt.get(key) ?? -Infinity) < 1000 * FLAKY_RESCAN_SECONDS) return false;
    this.#flakyAt.set(key, now);
    return true;
  }

  async #poll(round: Round): Promise<CounterSweep> {
    const kept = this.#view;
    const isFresh = round.number === 1 && kept &&
      monotonicMs() - kept.scannedAt < 1000 * this.options.rescanSeconds;
    const { capture, counters, sentinels } = isFresh ? kept : await this.#scan(round);
    const { topology } = capture;
    round.follow(topology);
    const earlier = counters.readings;
    const [sweep] = await Promise.all([
      counters.next(round.signal),
      gather(round.mad, capture, new Map([[managers, "routine"]]), { signal: round.signal }),
      isFresh && round.reread(sentinels.links),
      isFresh && checkGaps(round, topology),
    ]);
    if (!this.options.onlyErrors) {
      const recorder = new Recorder(round.mad, capture.attributes, ticks.stored, round.signal);
      await askTicks(recorder, sweep.readings, this.options.sl);
    }
    // A cable may have been moved while its link was down.
    for (const [port, reading] of sweep.readings) {
      const before = earlier.get(port)?.count("linkDowned");
      if (before !== undefined && before < reading.count("linkDowned")!) {
        round.note({ kind: "state", port, text: "went down" });
      }
    }
    // Only now can it be known that the counters came from the ports that were meant.
    await round.reread(sentinels.lidOwners);
    return sweep;
  }

  async #scan(round: Round): Promise<View> {
    const { mlnxExtPortInfo, choose, onlyErrors, sl } = this.options;
    const scannedAt = monotonicMs();
    this.#scans++;
    const { topology } = await round.discover({ mlnxExtPortInfo, switchInfo: false });
    this.#scanSeconds = (monotonicMs() - scannedAt) / 1000;
    const capture = { ...captureOf(topology), parts: [managers.name, portCounters.name] };
    const all = countedPorts(topology.nodes);
    const ports = choose?.(all, topology) ?? all;
    const counters = new RepeatedSweep(round.mad, ports, { store: capture.attributes, sl, onlyErrors });
    this.#view = { capture, counters, sentinels: sentinelsFor(topology, ports), scannedAt };
    return this.#view;
  }
}

/** Counters belong to a GUID, so those that were read by a LID which has moved are dropped. */
function withoutMovedLids(sweep: CounterSweep, changes: readonly Change[]): CounterSweep {
  const moved = new Set(changes.filter(({ kind }) => kind === "lid").map(({ port }) => port.node));
  if (moved.size === 0) return sweep;
  const byDoubt = Map.groupBy(sweep.readings, ([port]) => moved.has(port.node));
  const miss = { kind: "invalid", reason: "its LID changed meanwhile" } as const;
  const gaps = byDoubt.get(true)?.map(([port]) => gapOf(PortCounters, port, miss)) ?? [];
  return { readings: new Map(byDoubt.get(false)), gaps: [...sweep.gaps, ...gaps] };
}
