/** Reads the counters of many ports at once. It sends only Gets, so it never resets one. */
import { monotonicMs } from "../../base/time.ts";
import {
  PerformanceClassPortInfo,
  PortCounters,
  PortCountersExtended,
} from "../../mad/attributes/counters.ts";
import { PortState } from "../../mad/attributes/port_info.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import { PERFORMANCE } from "../../mad/wire/classes.ts";
import { MadError } from "../../mad/wire/errors.ts";
import type { AttributeSpec } from "../../mad/wire/layout.ts";
import { isUnicastLid, type LidRoute } from "../../mad/wire/route.ts";
import type { FabricNode, FabricPort, Gap, Topology } from "../topology/topology.ts";
import { CounterReading } from "./reading.ts";

export * from "./reading.ts";

export interface SweepOptions {
  /** Asking for less saves a MAD a port on older devices. `errors` includes `xmitWait`. All by default. */
  readonly only?: "errors" | "traffic";
  /** Read PortCounters even where PortCountersExtended holds it all, as a snapshot must. */
  readonly bothAttributes?: boolean;
  /** An earlier PortCounters whose error counts are known to hold still, so that only traffic is read. */
  readonly unchangedErrors?: (port: FabricPort) => Uint8Array | undefined;
  readonly signal?: AbortSignal;
}

export interface CounterSweep {
  /** In the order asked. Each port is either here or in `gaps`. */
  readonly readings: ReadonlyMap<FabricPort, CounterReading>;
  readonly gaps: readonly Gap[];
}

/** Every port that can take a cable, whether up or down. */
export function countedPorts(topology: Topology): FabricPort[] {
  return topology.nodes.flatMap((node) => node.externalPorts);
}

/** Keep one for as long as the topology: it remembers what each node can report. */
export class CounterReader {
  readonly #classPortInfo = new WeakMap<FabricNode, Uint8Array>();

  constructor(readonly client: Pick<MadClient, "submit">) {}

  /** A port made with the number `ALL_PORTS` reads a switch's sums. */
  sweep(ports: readonly FabricPort[], options: SweepOptions = {}): Promise<CounterSweep> {
    return new Promise((resolve) => new Sweep(this.client, this.#classPortInfo, ports, options, resolve));
  }
}

/** Stands for a ClassPortInfo that a node refuses: such a node has only the mandatory counters. */
const NO_CAPABILITIES = new Uint8Array(PerformanceClassPortInfo.bytes);

const selections: Uint8Array[] = [];

/** The start of a request for one port, which is the same in both attributes. */
function selection(portSelect: number): Uint8Array {
  return selections[portSelect] ??= PortCounters.encode({ portSelect }).slice(0, 2);
}

function payload(mad: Uint8Array, attribute: AttributeSpec): Uint8Array {
  return mad.slice(PERFORMANCE.dataOffset, PERFORMANCE.dataOffset + attribute.bytes);
}

/** Why a request would only time out, if it would. */
function unreachable(port: FabricPort): string | undefined {
  if (!isUnicastLid(port.lid)) return port.lid ? `its LID of ${port.lid} is impossible` : "it has no LID";
  const carriesData = port.node.isSwitch || port.state >= PortState.Armed;
  return carriesData ? undefined : "its link is not active";
}

class Sweep {
  readonly #results = new Map<FabricPort, CounterReading | Gap | undefined>();
  /** One for each request under way, and one while they are being made. */
  #pending = 1;

  constructor(
    readonly client: Pick<MadClient, "submit">,
    readonly known: WeakMap<FabricNode, Uint8Array>,
    ports: readonly FabricPort[],
    readonly options: SweepOptions,
    readonly resolve: (sweep: CounterSweep) => void,
  ) {
    const unknown = new Map<FabricNode, FabricPort[]>();
    for (const port of ports) {
      const { node } = port;
      const reason = unreachable(port);
      const classPortInfo = known.get(node);
      this.#results.set(port, undefined);
      if (reason) this.#fail(port, { kind: "not-sent", reason });
      else if (classPortInfo) this.#read(port, classPortInfo);
      else if (!unknown.get(node)?.push(port)) unknown.set(node, [port]);
    }
    for (const siblings of unknown.values()) this.#learn(siblings);
    this.#settle();
  }

  /** Asks what a node can report, then reads these ports of it. */
  #learn(ports: readonly FabricPort[]): void {
    const [{ node, lid }] = ports;
    this.#ask(PerformanceClassPortInfo, ports[0], (result) => {
      if (result instanceof MadError && result.kind !== "status") {
        for (const port of ports) if (port.lid === lid) this.#fail(port, result);
        const otherWays = ports.filter((port) => port.lid !== lid);
        return otherWays.length ? this.#learn(otherWays) : undefined;
      }
      const info = result instanceof MadError ? NO_CAPABILITIES : payload(result, PerformanceClassPortInfo);
      // A refusal may only mean that the node was busy.
      if (info !== NO_CAPABILITIES) this.known.set(node, info);
      for (const port of ports) this.#read(port, info);
    });
  }

  #read(port: FabricPort, classPortInfo: Uint8Array): void {
    const { only, bothAttributes, unchangedErrors } = this.options;
    const reading = new CounterReading(classPortInfo, unchangedErrors?.(port));
    const { wide } = reading.support;
    const hasAll = Boolean(only === "traffic" || reading.basic ? wide.xmitData : wide.symbolErrors);
    const asksBasic = bothAttributes || !hasAll;
    this.#results.set(port, reading);
    if (asksBasic) this.#readBasic(port, reading);
    if (!(only === "errors" && !bothAttributes ? wide.symbolErrors : wide.xmitData)) return;
    this.#ask(PortCountersExtended, port, (result) => {
      reading.at = monotonicMs();
      if (!(result instanceof MadError)) reading.extended = payload(result, PortCountersExtended);
      else if (result.kind !== "status") this.#fail(port, result);
      // Some devices announce the attribute, and then refuse it.
      else if (!asksBasic) this.#readBasic(port, reading);
    });
  }

  #readBasic(port: FabricPort, reading: CounterReading): void {
    this.#ask(PortCounters, port, (result) => {
      if (result instanceof MadError) return this.#fail(port, result);
      reading.basic = payload(result, PortCounters);
      reading.at = monotonicMs();
    });
  }

  #ask(attribute: AttributeSpec, port: FabricPort, take: (result: Uint8Array | MadError) => void): void {
    const route: LidRoute = { kind: "lid", lid: port.lid };
    const { signal } = this.options;
    const data = attribute === PerformanceClassPortInfo ? undefined : selection(port.number);
    this.#pending++;
    this.client.submit({ attribute, route, data, signal }, (result) => {
      take(result);
      this.#settle();
    });
  }

  #fail(port: FabricPort, { kind, reason }: Pick<Gap, "kind" | "reason">): void {
    const earlier = this.#results.get(port);
    if (earlier && !(earlier instanceof CounterReading)) return;
    this.#results.set(port, {
      kind,
      attribute: PortCounters.name,
      node: port.node,
      port: port.number,
      reason,
    });
  }

  #settle(): void {
    if (--this.#pending > 0) return;
    const readings = new Map<FabricPort, CounterReading>();
    const gaps: Gap[] = [];
    for (const [port, result] of this.#results) {
      if (result instanceof CounterReading) readings.set(port, result);
      else gaps.push(result!);
    }
    this.resolve({ readings, gaps });
  }
}
