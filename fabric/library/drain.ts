import { InputError } from "../../base/errors.ts";
import { isFault } from "../../diagnosis/severity.ts";
import { type Finding, type FindingJson, findingJson } from "../check/finding.ts";
import { Focus } from "../check/focus.ts";
import type { SweepSettings } from "../check/live.ts";
import { disablePorts } from "../drain/disable.ts";
import { enablePorts, type Enabling, TRAINING_SECONDS, type Workbench } from "../drain/enable.ts";
import { disablingJson, type DrainJson, drainPlanJson } from "../drain/json.ts";
import { awaitPort } from "../drain/port_state.ts";
import { portIn, wantedPorts } from "../drain/wanted.ts";
import { type DrainPlan, planDrain } from "../impact/drain_plan.ts";
import { WhatIf } from "../impact/what_if.ts";
import { endJson, type JsonObject, portJson } from "../naming/describe.ts";
import { NameMap } from "../naming/name_map.ts";
import { countersOf } from "../sources/port_counters.ts";
import type { FabricPort } from "../topology/topology.ts";
import { diagnoseFabric } from "./check.ts";
import type { FabricConnection } from "./connection.ts";
import { captureForImpact, outageOfWords } from "./impact.ts";
import { scanFabric } from "./scan.ts";
import type { Session } from "./session.ts";

/** How long `undrain` watches for errors. */
export const WATCH_SECONDS = 5;

export function drainOfWords(whatIf: WhatIf, words: readonly string[]): DrainPlan {
  const plan = planDrain(whatIf, outageOfWords(whatIf, words));
  if (plan.ends.length === 0) throw new InputError("that has no link to drain");
  return plan;
}

/** A model's links come up at once, or never. */
export function workbenchOf(
  connection: FabricConnection,
  names: NameMap,
  options: { waitSeconds?: number; signal?: AbortSignal; mlnxExtPortInfo?: boolean } = {},
): Workbench {
  const { waitSeconds = TRAINING_SECONDS, signal, mlnxExtPortInfo } = options;
  return {
    mad: connection.mad,
    names,
    signal,
    waitSeconds: connection.capture ? 0 : waitSeconds,
    scan: async () => (await scanFabric(connection, { mlnxExtPortInfo })).topology,
  };
}

/** The enabled ports as a new scan sees them, with what is wrong there. */
export interface Recheck {
  readonly ports: readonly FabricPort[];
  readonly findings: readonly Finding[];
  /** Whether their counters could be read. */
  readonly areCounted: boolean;
  readonly isHealthy: boolean;
}

/** The enabled ports once they are active, or the wait is over. */
export function awaitLinks(
  { mad, waitSeconds, signal }: Workbench,
  { enabled }: Enabling,
): Promise<FabricPort[]> {
  const isOver = (port: FabricPort): boolean => port.isActive || signal?.aborted === true;
  return Promise.all(enabled.map((port) => awaitPort(mad, port, waitSeconds, isOver)));
}

/** Checks the links that were waited for. */
export async function recheck(
  connection: FabricConnection,
  { names }: Workbench,
  { left }: Enabling,
  waited: readonly FabricPort[],
  settings: SweepSettings,
): Promise<Recheck> {
  if (!waited.some((port) => port.isLinkUp)) {
    return { ports: waited, findings: [], areCounted: false, isHealthy: false };
  }
  const { evidence, findings: all } = await diagnoseFabric(connection, {
    ...settings,
    names,
    only: ["silent", "links", "speed", "settings", "flapping", "errors"],
    intervalSeconds: settings.intervalSeconds ?? WATCH_SECONDS,
    risingOnly: true,
  });
  const ports = waited.map((port) => portIn(evidence.topology, port) ?? port);
  const findings = new Focus(evidence, ports, []).narrow(all);
  return {
    ports,
    findings,
    areCounted: evidence.live !== undefined && ports.every((port) => countersOf(evidence.capture).has(port)),
    isHealthy: left.length === 0 && ports.every((port) => port.isActive) && !findings.some(isFault),
  };
}

export type UndrainJson = {
  ports: JsonObject[];
  enabled: boolean;
  /** The ports that stayed out of reach, or did not take the Set. */
  left: string[];
  sound: boolean;
  findings: FindingJson[];
};

export function undrainJson(
  { enabled, left }: Enabling,
  { ports, findings, isHealthy }: Recheck,
  names: NameMap,
): UndrainJson {
  return {
    ports: ports.map((port) => ({ ...portJson(port, names), ...endJson(port, names) })),
    enabled: enabled.length > 0,
    left: left.map(({ name }) => name),
    sound: isHealthy,
    findings: findings.map((finding) => findingJson(finding, names)),
  };
}

export interface DrainOptions {
  /** Without it, nothing is changed. The session must have been opened with `write` too. */
  readonly write?: boolean;
  readonly force?: boolean;
  /** Stops it between two Sets. */
  readonly signal?: AbortSignal;
  readonly names?: NameMap;
}

/**
 * Does what `ibtool drain` does, and gives what its `--json` prints.
 *
 * ```ts
 * import { drain, Session, undrain } from "@ibtool/ibtool";
 *
 * using session = await Session.open({ fabric: "sample", write: true });
 * const { refused, disabled } = await drain(session, ["spine-2"], { write: true });
 * if (!refused) await undrain(session, disabled.map(({ guid, port }) => `${guid}/${port}`));
 * ```
 */
export async function drain(
  { connection }: Session,
  targets: readonly string[],
  { write, force, signal, names = new NameMap() }: DrainOptions = {},
): Promise<DrainJson> {
  const bench = workbenchOf(connection, names, { signal });
  const whatIf = new WhatIf(await captureForImpact(connection, await bench.scan()), names);
  const plan = drainOfWords(whatIf, targets);
  const planned = drainPlanJson(plan, whatIf, connection.mad.port);
  const refused = force ? undefined : plan.reason;
  const done = write && !refused ? await disablePorts(bench, whatIf, plan) : undefined;
  return { ...planned, refused, ...disablingJson(done, whatIf) };
}

/** Does what `ibtool undrain --write` does, and gives what its `--json` prints. */
export async function undrain(
  { connection }: Session,
  ports: readonly string[],
  { waitSeconds, names = new NameMap() }: { readonly waitSeconds?: number; readonly names?: NameMap } = {},
): Promise<UndrainJson> {
  const bench = workbenchOf(connection, names, { waitSeconds });
  const topology = await bench.scan();
  const enabling = await enablePorts(bench, topology, wantedPorts(ports, topology, names));
  const waited = await awaitLinks(bench, enabling);
  return undrainJson(enabling, await recheck(connection, bench, enabling, waited, {}), names);
}
