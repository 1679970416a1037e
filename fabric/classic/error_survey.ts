/**
 * Finds the ports whose counters pass their thresholds. A switch that can sum its ports is asked for the sums
 * first, and for each port only if those pass.
 */
import {
  ALL_PORTS,
  PerformanceCapability,
  PerformanceClassPortInfo,
  PortCounters,
  PortCountersExtended,
} from "../../mad/attributes/counters.ts";
import { PortRcvErrorDetails, PortXmitDiscardDetails } from "../../mad/attributes/optional_counters.ts";
import { PathRecord } from "../../mad/attributes/service_records.ts";
import { readCounters, Reset, resetCounters } from "../../mad/clients/counter_access.ts";
import { isCutTable, recordsOf, type SaClient } from "../../mad/clients/sa_client.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import { Method } from "../../mad/wire/classes.ts";
import type { Outcome } from "../../mad/wire/errors.ts";
import type { Attribute, AttributeSpec } from "../../mad/wire/layout.ts";
import { isUnicastLid, type LidRoute } from "../../mad/wire/route.ts";
import { CounterReading, CounterSupport } from "../counters/reading.ts";
import type { ThresholdCounter, Thresholds } from "../counters/thresholds.ts";
import { type FabricNode, FabricPort, type Gap } from "../topology/topology.ts";

export interface ErrorSurveyOptions {
  /** The counters to hold against their thresholds. */
  readonly watched: readonly ThresholdCounter[];
  readonly thresholds: Thresholds;
  /** Whose traffic counters to read. With `only`, every port is listed and no error is looked for. */
  readonly traffic: "none" | "with-errors" | "only";
  readonly details: boolean;
  readonly clearErrors: boolean;
  readonly clearTraffic: boolean;
  /** By LID; 0 where absent. */
  readonly serviceLevels: ReadonlyMap<number, number>;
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

/** The attributes that break a counter down by cause. */
export const DETAILS: Partial<Record<ThresholdCounter, Attribute>> = {
  rcvErrors: PortRcvErrorDetails,
  xmitDiscards: PortXmitDiscardDetails,
};

const NO_CAPABILITIES = new Uint8Array(PerformanceClassPortInfo.bytes);
/** A table of paths to every port takes the subnet manager longer than other queries. */
const PATHS_TIMEOUT_MS = 3000;

/** The service level for each LID, or for those of one port. Using another can deadlock a fabric. */
export async function readServiceLevels(
  sa: SaClient,
  portGuid: bigint | undefined,
  warn: (message: string) => void,
): Promise<Map<number, number>> {
  const dgid = portGuid === undefined ? undefined : sa.gidOf(portGuid);
  const { dlid, sl } = PathRecord.fields;
  const match = PathRecord.match({ sgid: sa.gidOf(sa.mad.port.guid), dgid, numPaths: 1, reversible: 1 });
  const timeoutMs = Math.max(PATHS_TIMEOUT_MS, sa.mad.settings.timeoutMs);
  const reply = await sa.mad.request(sa.request(Method.GetTable, match, { timeoutMs }));
  if (isCutTable(reply)) {
    warn("the table of paths came cut short; using service level 0 for the LIDs that it lacks");
  }
  return new Map(recordsOf(reply).map((record) => [dlid.get(record), sl.get(record)]));
}

export function surveyErrors(
  mad: MadClient,
  nodes: readonly FabricNode[],
  options: ErrorSurveyOptions,
): Promise<NodeFindings[]> {
  return Promise.all(nodes.map((node) => new NodeSurvey(mad, node, options).run()));
}

/** Stands for all the ports of a node, reached by the LID of this one. */
function sumsBy({ node, guid, info }: FabricPort): FabricPort {
  return Object.assign(new FabricPort(node, ALL_PORTS, guid), { info });
}

class NodeSurvey {
  readonly #gaps: Gap[] = [];
  readonly #uncleared: Gap[] = [];
  #classPortInfo: Uint8Array = NO_CAPABILITIES;

  constructor(readonly mad: MadClient, readonly node: FabricNode, readonly options: ErrorSurveyOptions) {}

  async run(): Promise<NodeFindings> {
    const { node, options } = this;
    const own = node.externalPorts;
    const ports = node.isSwitch && node.hasEnhancedPort0 && node.ports[0] ? [node.ports[0], ...own] : own;
    const first = node.isSwitch ? node.ports[0] : own[0];
    if (first) this.#classPortInfo = await this.#read(PerformanceClassPortInfo, first) ?? NO_CAPABILITIES;
    const canSum = CounterSupport.of(this.#classPortInfo).capabilityMask &
      PerformanceCapability.AllPortSelect;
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
    if (traffic === "only" ? wide.xmitData : wide.symbolErrors) {
      reading.extended = await this.#read(PortCountersExtended, port);
    } else reading.basic = await this.#read(PortCounters, port);
    if (!reading.basic && !reading.extended) return undefined;
    if (traffic === "only") return { port, reading, exceeded: [], details };
    const exceeded = watched.filter((name) =>
      reading.count(name) && reading.value(name)! > thresholds.limit(name)
    );
    if (exceeded.length === 0) return undefined;
    if (traffic === "with-errors" && wide.xmitData) {
      reading.extended ??= await this.#read(PortCountersExtended, port);
    }
    for (const name of this.options.details ? exceeded : []) {
      if (DETAILS[name]) details[name] = await this.#read(DETAILS[name]!, port);
    }
    return { port, reading, exceeded, details };
  }

  async #clear(port: FabricPort): Promise<void> {
    const { clearErrors, clearTraffic, details } = this.options;
    const { narrow, wide } = CounterSupport.of(this.#classPortInfo);
    const bits = (condition: unknown, mask: number): number => condition ? mask : 0;
    const reset = async (attribute: AttributeSpec, mask: number, gaps: Gap[]): Promise<void> => {
      if (mask) {
        await this.#ask(
          attribute,
          port,
          gaps,
          (route) => resetCounters(this.mad, attribute, route, port.number, BigInt(mask)),
        );
      }
    };
    await reset(
      PortCounters,
      bits(clearErrors, Reset.Errors | bits(narrow.xmitWait, Reset.XmitWait)) |
        bits(clearTraffic, Reset.Traffic),
      this.#uncleared,
    );
    // Many agents lack the details, so a failure to reset them is no news.
    await reset(PortXmitDiscardDetails, bits(clearErrors && details, 0x0f), []);
    await reset(PortRcvErrorDetails, bits(clearErrors && details, 0x3f), []);
    await reset(
      PortCountersExtended,
      bits(
        clearErrors && wide.symbolErrors,
        Reset.ExtendedErrors | bits(wide.xmitWait, Reset.ExtendedXmitWait),
      ) |
        bits(
          clearTraffic && wide.xmitData,
          Reset.ExtendedTotals | bits(wide.unicastXmitPackets, Reset.ExtendedByCast),
        ),
      this.#uncleared,
    );
  }

  #read(attribute: AttributeSpec, port: FabricPort): Promise<Uint8Array | undefined> {
    return this.#ask(
      attribute,
      port,
      this.#gaps,
      (route) => readCounters(this.mad, attribute, route, port.number),
    );
  }

  async #ask<T>(
    attribute: AttributeSpec,
    port: FabricPort,
    gaps: Gap[],
    send: (route: LidRoute) => Promise<Outcome<T>>,
  ): Promise<T | undefined> {
    const { lid } = port;
    const outcome = isUnicastLid(lid)
      ? await send({ kind: "lid", lid, sl: this.options.serviceLevels.get(lid) })
      : undefined;
    if (outcome?.ok) return outcome.value;
    const { kind, reason } = outcome?.error ?? { kind: "not-sent" as const, reason: "it has no LID" };
    gaps.push({ kind, reason, attribute: attribute.name, node: this.node, port: port.number });
    return undefined;
  }
}
