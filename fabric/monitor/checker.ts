/** Runs the checks beside a monitor: the cheap ones on what each sweep has read, and the costly ones now and then. */
import { IbtoolError } from "../../base/errors.ts";
import { monotonicMs } from "../../base/time.ts";
import { byReason } from "../../diagnosis/verdict.ts";
import type { Capture } from "../capture/capture.ts";
import { isSource } from "../capture/source.ts";
import type { Check } from "../check/check.ts";
import { diagnose, type Diagnosis } from "../check/diagnose.ts";
import { type CheckSettings, isLocalPortDown } from "../check/evidence.ts";
import links from "../check/links/links.ts";
import { CHECKS } from "../check/list.ts";
import { diagnoseLive, type SweepSettings } from "../check/live.ts";
import { ERROR_COUNTERS } from "../counters/reading.ts";
import { AT_REST } from "../discovery/steady.ts";
import { managers, masterPorts } from "../sources/managers.ts";
import { portCounters } from "../sources/port_counters.ts";
import type { Topology } from "../topology/topology.ts";
import type { FabricMemory } from "./memory.ts";
import type { FabricMonitor, Observation } from "./monitor.ts";
import { StandingFindings } from "./standing.ts";

export interface CheckerOptions {
  readonly settings: CheckSettings & SweepSettings;
  /** Stands in for a baseline, where none is given. */
  readonly memory: FabricMemory;
  /** Hears of each change in what is remembered. */
  remember(memory: Capture): Promise<void>;
  readonly costlySeconds: number;
  /** What a fabric file holds, where the monitor reads one. */
  readonly saved?: Capture;
  warn(message: string): void;
}

/** After a change in the cabling, the costly checks come no sooner than this. */
const MIN_COSTLY_SECONDS = 60;

/** What needs an interval is judged between two costly passes, since between scrapes it would come and go. */
function isCostly({ isCostly, needsInterval, needs = [], onDemand }: Check): boolean {
  return isCostly === true || needsInterval === true || onDemand?.essential !== undefined ||
    needs.some((need) => isSource(need) && need !== managers && need !== portCounters);
}

/** Changes whenever the cheap checks could say something new of the same topology. */
function fingerprintOf({ capture, readings }: Observation): string {
  let errors = 0;
  for (const reading of readings.values()) {
    for (const name of ERROR_COUNTERS) errors += reading.count(name) ?? 0;
  }
  return [readings.size, errors, ...masterPorts(capture!).map(({ lid }) => lid)].join();
}

export class FabricChecker {
  readonly findings: StandingFindings = new StandingFindings();
  /** The faults that the site has accepted. */
  readonly accepted: StandingFindings = new StandingFindings();
  /** For each check that has been tried: whether it saw all that it looks at. */
  readonly completeness: Map<string, boolean> = new Map();
  /** The checks that have yet to run. */
  readonly pending: Set<string>;
  /** What the latest costly pass read. */
  costlyCapture: Capture | undefined;
  readonly #cheap: readonly string[];
  readonly #costly: readonly string[];
  #topology: Topology | undefined;
  #fingerprint = "";
  #costlyAt = -Infinity;
  #nextCostlyAt = -Infinity;
  #running: Promise<void> | undefined;

  constructor(readonly monitor: FabricMonitor, readonly options: CheckerOptions) {
    const checks = Map.groupBy(
      CHECKS.chosen(options.settings).filter(({ isImplicit }) => !isImplicit),
      isCostly,
    );
    this.#cheap = checks.get(false)?.map(({ name }) => name) ?? [];
    this.#costly = checks.get(true)?.map(({ name }) => name) ?? [];
    this.pending = new Set([...this.#cheap, ...this.#costly]);
  }

  /** Waits for the costly checks only the first time; later they run meanwhile, and show in a later sweep. */
  async update(seen: Observation): Promise<void> {
    const { capture } = seen;
    if (!capture || isLocalPortDown(capture.topology)) return this.#goBlind(capture);
    await this.#runCheap(seen);
    if (this.#costly.length === 0 || this.#running || monotonicMs() < this.#nextCostlyAt) return;
    const isFirst = this.#costlyAt === -Infinity;
    this.#running = this.#runCostly().finally(() => {
      this.#running = undefined;
    });
    if (isFirst) await this.#running;
  }

  get #settings(): CheckSettings & SweepSettings {
    const { settings, memory } = this.options;
    return { ...settings, baseline: settings.baseline ?? memory.capture };
  }

  /** No finding may come or go while nothing can be seen, but for the one that says so. */
  #goBlind(capture: Capture | undefined): void {
    for (const check of this.completeness.keys()) this.completeness.set(check, false);
    this.#topology = undefined;
    if (!capture) return;
    const only = [links.name];
    this.findings.update(diagnose(capture, { names: this.options.settings.names, only }), only);
  }

  async #runCheap(seen: Observation): Promise<void> {
    const { settings, memory, saved } = this.options;
    const capture = saved ?? seen.capture!;
    const { topology } = seen.capture!;
    const isNew = topology !== this.#topology || memory.isDue;
    const fingerprint = fingerprintOf(seen);
    if (!isNew && fingerprint === this.#fingerprint) return;
    if (isNew) this.#nextCostlyAt = Math.min(this.#nextCostlyAt, this.#costlyAt + 1000 * MIN_COSTLY_SECONDS);
    if (isNew && !settings.baseline && memory.absorb(topology)) await this.options.remember(memory.capture!);
    this.#topology = topology;
    this.#fingerprint = fingerprint;
    const live = saved ? undefined : { localPort: this.monitor.mad.port, unrest: AT_REST };
    this.#take(
      diagnose(capture, { ...this.#settings, skip: [...settings.skip ?? [], ...this.#costly] }, live),
      this.#cheap,
    );
  }

  /** The cheap checks run here too, so that what they explain is not found again under another name. */
  async #runCostly(): Promise<void> {
    const { saved, costlySeconds } = this.options;
    const start = monotonicMs();
    const seconds = Math.max(1, Math.round((start - this.#costlyAt) / 1000));
    this.#costlyAt = start;
    this.#nextCostlyAt = start + 1000 * costlySeconds;
    try {
      const diagnosis = saved
        ? diagnose(saved, this.#settings)
        : await diagnoseLive(this.monitor.mad, this.#settings);
      const { capture, live } = diagnosis.evidence;
      const earlier = this.costlyCapture;
      this.costlyCapture = capture;
      this.#warnOfNewGaps(diagnosis);
      const overTime = live ? this.#costly.filter((name) => CHECKS.named(name)!.needsInterval) : [];
      this.#take(diagnosis, this.#costly.filter((name) => !overTime.includes(name)));
      if (!earlier || !live || overTime.length === 0) return;
      const skip = [...this.#settings.skip ?? [], ...this.#costly.filter((name) => !overTime.includes(name))];
      const settings = { ...this.#settings, skip };
      this.#take(diagnose(capture, settings, { ...live, interval: { start: earlier, seconds } }), overTime);
    } catch (error) {
      if (!(error instanceof IbtoolError)) throw error;
      this.options.warn(`the checks that read tables and registers could not run: ${error.message}`);
    }
  }

  /** The metric says that a check is incomplete, and only the log can say why. */
  #warnOfNewGaps({ unchecked }: Diagnosis): void {
    const gaps = unchecked.filter(({ check, isPartial }) =>
      isPartial && this.#costly.includes(check) && this.completeness.get(check) !== false
    );
    for (const { checks, reason } of byReason(gaps)) {
      this.options.warn(`checked in part: ${checks.join(", ")}: ${reason}`);
    }
  }

  #take(diagnosis: Diagnosis, checks: readonly string[]): void {
    const { checked, unchecked } = diagnosis;
    this.findings.update(diagnosis, checks);
    this.accepted.update(
      { ...diagnosis, findings: diagnosis.accepted.map(({ finding }) => finding) },
      checks,
    );
    for (const name of checks) {
      this.pending.delete(name);
      const isIncomplete = unchecked.some(({ check }) => check === name);
      if (isIncomplete || checked.includes(name)) this.completeness.set(name, !isIncomplete);
    }
  }
}
