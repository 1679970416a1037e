/** Reads the counters of many ports at once. It sends only Gets, so it never resets one. */
import { memoized } from "../../base/collections.ts";
import { pooled } from "../../base/pool.ts";
import { monotonicMs } from "../../base/time.ts";
import {
  ALL_PORTS,
  PerformanceClassPortInfo,
  PortCounters,
  PortCountersExtended,
} from "../../mad/attributes/counters.ts";
import { PortState } from "../../mad/attributes/port_info.ts";
import { selectPort } from "../../mad/clients/performance.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import { GMP_WINDOW } from "../../mad/engine/window.ts";
import { MadError } from "../../mad/wire/errors.ts";
import type { AttributeSpec } from "../../mad/wire/layout.ts";
import { isUnicastLid, type LidRoute } from "../../mad/wire/route.ts";
import { Recorder } from "../capture/recorder.ts";
import type { Patience } from "../capture/scouts.ts";
import { AttributeStore } from "../capture/store.ts";
import { type FabricNode, FabricPort, type Gap } from "../topology/topology.ts";
import { type Barriers, findBarriers } from "./membership.ts";
import { CounterReading, NO_CAPABILITIES } from "./reading.ts";
import { STORED_COUNTERS } from "./stored.ts";

export interface ReaderOptions {
  /** Gets every answer. It also remembers what each node can report, so keep it for as long as the topology. */
  readonly store?: AttributeStore;
  readonly sl?: number;
  /** By LID, where they differ. */
  readonly serviceLevels?: ReadonlyMap<number, number>;
  readonly signal?: AbortSignal;
}

export interface SweepOptions {
  /** Asking for less can save a MAD a port. `errors` includes `xmitWait`. All by default. */
  readonly only?: "errors" | "traffic";
  /** An earlier PortCounters whose error counts are known to hold still, so that it is not read again. */
  readonly unchangedErrors?: (port: FabricPort) => Uint8Array | undefined;
  /** The ClassPortInfo to go by, in place of asking each node for its own. */
  readonly capabilities?: Uint8Array;
  readonly patience?: Patience;
}

export type Readings = ReadonlyMap<FabricPort, CounterReading>;

export interface CounterSweep {
  /** In the order asked. Each port is either here or in `gaps`. */
  readonly readings: Readings;
  readonly gaps: readonly Gap[];
}

/** Every port that can take a cable, whether up or down. A multi-plane port counts once, as its first plane. */
export function countedPorts(nodes: readonly FabricNode[]): FabricPort[] {
  const counted: FabricPort[] = [];
  for (const node of nodes) for (const port of node.externalPorts) if (port.isFirstPlane) counted.push(port);
  return counted;
}

/** Stands for the sums of all the ports of a node, reached by the LID of this one. */
export const sumsBy: (port: FabricPort) => FabricPort = memoized(({ node, guid, info }: FabricPort) => {
  const sums = new FabricPort(node, ALL_PORTS, guid);
  sums.info = info;
  return sums;
});

type Miss = Pick<Gap, "kind" | "reason" | "isShared">;

type Results = Map<FabricPort, CounterReading | Gap>;

/** Each has a request to send, so these fill the window. */
const AGENTS_AT_ONCE = GMP_WINDOW;

/** Why a request would only time out, if it would. */
function whyUnreachable({ lid, node, state }: FabricPort): string | undefined {
  if (!isUnicastLid(lid)) return lid ? `its LID of ${lid} is impossible` : "it has no LID";
  return node.isSwitch || state >= PortState.Armed ? undefined : "its link is not active";
}

/** What scouting has found, by store, so that the readers of one fabric scout once. */
const knownBarriers = new WeakMap<AttributeStore, Barriers>();

export class CounterReader {
  readonly #recorder: Recorder;

  constructor(readonly mad: MadClient, readonly options: ReaderOptions = {}) {
    this.#recorder = new Recorder(
      mad,
      options.store ?? new AttributeStore(),
      STORED_COUNTERS,
      options.signal,
    );
  }

  /** Why whole classes of nodes are not asked. */
  get barriers(): Barriers | undefined {
    return knownBarriers.get(this.#recorder.store);
  }

  /** Learns whether the local port's partition keeps these nodes from answering. {@link sweep} does so itself. */
  async scout(nodes: Iterable<FabricNode>): Promise<void> {
    if (this.barriers) return;
    const ports = [...nodes].flatMap((node) => node.endPorts).filter((port) => !whyUnreachable(port));
    knownBarriers.set(this.#recorder.store, await findBarriers(this.mad, ports, this.options.sl));
  }

  async sweep(ports: readonly FabricPort[], options: SweepOptions = {}): Promise<CounterSweep> {
    const byNode = Map.groupBy(ports, ({ node }) => node);
    if (!this.barriers) await this.scout(byNode.keys());
    const results: Results = new Map();
    await pooled(
      byNode.values(),
      AGENTS_AT_ONCE,
      (own, done) => new NodeSweep(this, options, results, done).start(own),
    );
    const readings = new Map<FabricPort, CounterReading>();
    const gaps: Gap[] = [];
    for (const port of new Set(ports)) {
      const result = results.get(port)!;
      if (result instanceof CounterReading) readings.set(port, result);
      else gaps.push(result);
    }
    return { readings, gaps };
  }

  /** A node's ClassPortInfo, if it has been read. */
  capabilitiesOf(node: FabricNode): Uint8Array | undefined {
    return this.#recorder.store.get(node, PerformanceClassPortInfo);
  }

  routeTo({ lid }: FabricPort): LidRoute {
    return { kind: "lid", lid, sl: this.options.sl ?? this.options.serviceLevels?.get(lid) };
  }

  /** Why a port is not worth asking, if it is not. */
  whyNot(port: FabricPort): Miss | undefined {
    const reason = whyUnreachable(port);
    if (reason) return { kind: "not-sent", reason };
    const barrier = this.barriers?.get(port.node.isSwitch);
    const isSpared = port.lid === this.mad.port.lid || port.lid === this.mad.port.smLid;
    return barrier && !isSpared ? { kind: "not-sent", reason: barrier, isShared: true } : undefined;
  }

  /** Reads one attribute of one port. */
  read(attribute: AttributeSpec, port: FabricPort): Promise<Uint8Array | Gap> {
    const miss = this.whyNot(port);
    if (miss) return Promise.resolve(gapOf(attribute, port, miss));
    return new Promise((resolve) =>
      this.submit(attribute, port, undefined, (result) => {
        resolve(result instanceof MadError ? gapOf(attribute, port, result) : result);
      })
    );
  }

  submit(
    attribute: AttributeSpec,
    port: FabricPort,
    patience: Patience | undefined,
    done: (result: Uint8Array | MadError) => void,
  ): void {
    const data = attribute === PerformanceClassPortInfo ? undefined : selectPort(port.number);
    const route = this.routeTo(port);
    const request = { attribute, route, data, tries: patience?.tries, timeoutMs: patience?.timeoutMs };
    this.#recorder.submit(port, request, done);
  }
}

export function gapOf({ name }: AttributeSpec, { node, number }: FabricPort, miss: Miss): Gap {
  return {
    kind: miss.kind,
    attribute: name,
    node,
    port: number,
    reason: miss.reason,
    isShared: miss.isShared,
  };
}

/** The reading of one node's ports. */
class NodeSweep {
  /** One for each request under way, and one while they are being made. */
  #pending = 1;

  constructor(
    readonly reader: CounterReader,
    readonly options: SweepOptions,
    readonly results: Results,
    readonly done: () => void,
  ) {}

  start(ports: readonly FabricPort[]): void {
    const capabilities = this.options.capabilities ?? this.reader.capabilitiesOf(ports[0].node);
    const unknown: FabricPort[] = [];
    for (const port of ports) {
      const miss = this.reader.whyNot(port);
      if (miss) this.#fail(PortCounters, port, miss);
      else if (capabilities) this.#read(port, capabilities);
      else unknown.push(port);
    }
    if (unknown.length) this.#learn(unknown);
    this.#settle();
  }

  /** Asks what a node can report, then reads these ports of it. */
  #learn(ports: readonly FabricPort[]): void {
    const [first] = ports;
    this.#ask(PerformanceClassPortInfo, first, (result) => {
      if (!(result instanceof MadError) || result.kind === "status") {
        for (const port of ports) this.#read(port, result instanceof MadError ? NO_CAPABILITIES : result);
        return;
      }
      for (const port of ports) if (port.lid === first.lid) this.#fail(PortCounters, port, result);
      const otherWays = ports.filter((port) => port.lid !== first.lid);
      if (otherWays.length) this.#learn(otherWays);
    });
  }

  #read(port: FabricPort, capabilities: Uint8Array): void {
    const { only, unchangedErrors } = this.options;
    const reading = new CounterReading(capabilities, unchangedErrors?.(port));
    reading.isBasicOld = reading.basic !== undefined;
    const { wide } = reading.support;
    const needsErrors = only !== "traffic" && !reading.basic;
    // Either attribute may hold errors that the other lacks, and neither shows whether it does.
    const asksBasic = needsErrors || !wide.xmitData;
    const asksExtended = only === "errors" ? wide.symbolErrors : wide.xmitData;
    this.results.set(port, reading);
    if (asksBasic) this.#readBasic(port, reading);
    if (!asksExtended) return;
    this.#ask(PortCountersExtended, port, (result) => {
      reading.at = monotonicMs();
      if (!(result instanceof MadError)) reading.extended = result;
      else if (result.kind !== "status") this.#fail(PortCountersExtended, port, result);
      // Some devices announce the attribute, and then refuse it.
      else if (!asksBasic) this.#readBasic(port, reading);
    });
  }

  #readBasic(port: FabricPort, reading: CounterReading): void {
    this.#ask(PortCounters, port, (result) => {
      if (result instanceof MadError) return this.#fail(PortCounters, port, result);
      reading.basic = result;
      reading.isBasicOld = false;
      reading.at = monotonicMs();
    });
  }

  #ask(attribute: AttributeSpec, port: FabricPort, take: (result: Uint8Array | MadError) => void): void {
    this.#pending++;
    this.reader.submit(attribute, port, this.options.patience, (result) => {
      take(result);
      this.#settle();
    });
  }

  /** A port keeps its first failure. */
  #fail(attribute: AttributeSpec, port: FabricPort, miss: Miss): void {
    const earlier = this.results.get(port);
    if (!earlier || earlier instanceof CounterReading) this.results.set(port, gapOf(attribute, port, miss));
  }

  #settle(): void {
    this.#pending--;
    if (this.#pending === 0) this.done();
  }
}
