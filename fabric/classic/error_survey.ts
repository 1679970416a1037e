/**
 * Finds the ports whose counters pass their thresholds. A switch that can sum its ports is asked for the sums
 * first, and for each port only if those pass.
 */
import {
  PerformanceClassPortInfo,
  PortCounters,
  PortCountersExtended,
} from "../../mad/attributes/counters.ts";
import { PortRcvErrorDetails, PortXmitDiscardDetails } from "../../mad/attributes/optional_counters.ts";
import { PathRecord } from "../../mad/attributes/service_records.ts";
import { localGidOf } from "../../mad/clients/administration.ts";
import { Reset, resetCounters } from "../../mad/clients/performance.ts";
import { isCutTable, recordsOf } from "../../mad/clients/sa_tables.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import { Method } from "../../mad/wire/classes.ts";
import type { AttributeSpec } from "../../mad/wire/layout.ts";
import type { LidRoute } from "../../mad/wire/route.ts";
import { CounterReading, CounterSupport, NO_CAPABILITIES } from "../counters/reading.ts";
import { DETAILS } from "../counters/stored.ts";
import { type CounterReader, gapOf, sumsBy } from "../counters/sweep.ts";
import type { ThresholdCounter, Thresholds } from "../counters/thresholds.ts";
import type { FabricNode, FabricPort, Gap } from "../topology/topology.ts";

export interface ErrorSurveyOptions {
  /** The counters to hold against their thresholds. */
  readonly watched: readonly ThresholdCounter[];
  readonly thresholds: Thresholds;
  /** Whose traffic counters to read. With `only`, every port is listed and no error is looked for. */
  readonly traffic: "none" | "with-errors" | "only";
  readonly details: boolean;
  readonly clearErrors: boolean;
  readonly clearTraffic: boolean;
}

export interface PortFinding {
  /** Its number is `ALL_PORTS` for a node's sums. */
  readonly port: FabricPort;
  readonly reading: CounterReading;
  readonly exceeded: readonly ThresholdCounter[];
  /** The bytes of each counter's attribute in {@link DETAILS}. */
  readonly details: Partial<Record<ThresholdCounter, Uint8Array>>;
}

export interface NodeFindings {
  readonly node: FabricNode;
  readonly ports: readonly PortFinding[];
  readonly portsChecked: number;
  /** One for each query that failed. */
  readonly gaps: readonly Gap[];
  /** One for each reset that failed. */
  readonly uncleared: readonly Gap[];
}

/** The service level for each LID, or for those of one port. Using another can deadlock a fabric. */
export async function readServiceLevels(
  mad: MadClient,
  saRoute: LidRoute,
  portGuid: bigint | undefined,
  warn: (message: string) => void,
): Promise<Map<number, number>> {
  const dgid = portGuid === undefined ? undefined : localGidOf(mad, portGuid);
  const { dlid, sl } = PathRecord.fields;
  const match = PathRecord.match({ sgid: localGidOf(mad), dgid, numPaths: 1, reversible: 1 });
  const reply = await mad.request({ ...match, method: Method.GetTable, route: saRoute });
  if (isCutTable(reply)) {
    warn("the table of path records was truncated; using SL 0 for the LIDs that it lacks");
  }
  return new Map(recordsOf(reply).map((record) => [dlid.get(record), sl.get(record)]));
}

export async function surveyErrors(
  reader: CounterReader,
  nodes: readonly FabricNode[],
  options: ErrorSurveyOptions,
): Promise<NodeFindings[]> {
  await reader.scout(nodes);
  return await Promise.all(nodes.map((node) => new NodeSurvey(reader, node, options).run()));
}

/** A threshold beyond the reach of PortCounters must not hide a 64-bit counter that has failed to count on. */
function isExceeded(reading: CounterReading, name: ThresholdCounter, thresholds: Thresholds): boolean {
  if (!reading.count(name)) return false;
  const hasFailed = reading.support.wide[name] !== undefined && reading.isSaturated(name);
  return hasFailed || reading.value(name)! > thresholds.limit(name);
}

class NodeSurvey {
  readonly #gaps: Gap[] = [];
  readonly #uncleared: Gap[] = [];
  #classPortInfo: Uint8Array = NO_CAPABILITIES;

  constructor(
    readonly reader: CounterReader,
    readonly node: FabricNode,
    readonly options: ErrorSurveyOptions,
  ) {}

  async run(): Promise<NodeFindings> {
    const { node, options } = this;
    const own = node.externalPorts;
    const ports = node.isSwitch && node.hasEnhancedPort0 && node.ports[0] ? [node.ports[0], ...own] : own;
    const first = node.isSwitch ? node.ports[0] : own[0];
    if (first) this.#classPortInfo = await this.#read(PerformanceClassPortInfo, first) ?? NO_CAPABILITIES;
    const { canSum } = CounterSupport.of(this.#classPortInfo);
    const findings: (PortFinding | undefined)[] = [];
    if (canSum && options.traffic !== "only") findings.push(await this.#examine(sumsBy(first!)));
    // A node that refuses to sum its ports may still answer for each; a silent one will not.
    const isSettled = findings.length > 0 && !findings[0] &&
      this.#gaps.every(({ kind }) => kind === "timeout");
    if (!isSettled) findings.push(...await Promise.all(ports.map((port) => this.#examine(port))));
    if (options.clearErrors || options.clearTraffic) {
      const lastAsked = isSettled ? first : ports.at(-1) ?? first;
      await Promise.all((canSum ? [sumsBy(lastAsked!)] : ports).map((port) => this.#clear(port)));
    }
    const inOrder = (gaps: Gap[]): Gap[] =>
      gaps.sort((a, b) => a.attribute.localeCompare(b.attribute) || a.port! - b.port!);
    return {
      node,
      ports: findings.filter((finding): finding is PortFinding => finding !== undefined),
      portsChecked: isSettled ? node.portCount : ports.length,
      gaps: inOrder(this.#gaps),
      uncleared: inOrder(this.#uncleared),
    };
  }

  /** Undefined if there is nothing to report, or no answer. */
  async #examine(port: FabricPort): Promise<PortFinding | undefined> {
    const { watched, thresholds, traffic } = this.options;
    const details: PortFinding["details"] = {};
    const reading = new CounterReading(this.#classPortInfo);
    const { wide } = reading.support;
    const asksExtended = traffic === "only" ? wide.xmitData : wide.symbolErrors;
    if (asksExtended) reading.extended = await this.#read(PortCountersExtended, port);
    // Either attribute may hold errors that the other lacks. A silent port is not waited for twice.
    const asksBasic = !asksExtended || (traffic !== "only" && !this.#isSilent(port));
    if (asksBasic) reading.basic = await this.#read(PortCounters, port);
    if (!reading.basic && !reading.extended) return undefined;
    if (traffic === "only") return { port, reading, exceeded: [], details };
    const exceeded = watched.filter((name) => isExceeded(reading, name, thresholds));
    if (exceeded.length === 0) return undefined;
    if (traffic === "with-errors" && wide.xmitData) {
      reading.extended ??= await this.#read(PortCountersExtended, port);
    }
    for (const name of this.options.details ? exceeded : []) {
      if (DETAILS[name]) details[name] = await this.#read(DETAILS[name]!, port);
    }
    return { port, reading, exceeded, details };
  }

  #isSilent({ number }: FabricPort): boolean {
    return this.#gaps.some(({ attribute, port, kind }) =>
      attribute === PortCountersExtended.name && port === number && kind !== "status"
    );
  }

  async #clear(port: FabricPort): Promise<void> {
    const { clearErrors, clearTraffic, details } = this.options;
    const { narrow, wide } = CounterSupport.of(this.#classPortInfo);
    let basic = 0;
    let extended = 0;
    if (clearErrors) basic |= Reset.Errors | (narrow.xmitWait ? Reset.XmitWait : 0);
    if (clearTraffic) basic |= Reset.Traffic;
    if (clearErrors && wide.symbolErrors) {
      extended |= Reset.ExtendedErrors | (wide.xmitWait ? Reset.ExtendedXmitWait : 0);
    }
    if (clearTraffic && wide.xmitData) {
      extended |= Reset.ExtendedTotals | (wide.unicastXmitPackets ? Reset.ExtendedByCast : 0);
    }
    this.#uncleared.push(...await this.#reset(PortCounters, port, basic));
    // Many agents lack the details, so a failure to reset them is no news.
    if (clearErrors && details) {
      await this.#reset(PortXmitDiscardDetails, port, 0x0f);
      await this.#reset(PortRcvErrorDetails, port, 0x3f);
    }
    if (extended) this.#uncleared.push(...await this.#reset(PortCountersExtended, port, extended));
  }

  /** Gives the failure, if there is one. */
  async #reset(attribute: AttributeSpec, port: FabricPort, mask: number): Promise<Gap[]> {
    const { reader } = this;
    const miss = reader.whyNot(port);
    if (miss) return [gapOf(attribute, port, miss)];
    const outcome = await resetCounters(
      reader.mad,
      attribute,
      reader.routeTo(port),
      port.number,
      BigInt(mask),
    );
    return outcome.ok ? [] : [gapOf(attribute, port, outcome.error)];
  }

  async #read(attribute: AttributeSpec, port: FabricPort): Promise<Uint8Array | undefined> {
    const result = await this.reader.read(attribute, port);
    if (result instanceof Uint8Array) return result;
    this.#gaps.push(result);
    return undefined;
  }
}
