import { InputError } from "../../base/errors.ts";
import type { Capture } from "../capture/capture.ts";
import { diagnose, type Diagnosis } from "../check/diagnose.ts";
import type { CheckSettings } from "../check/evidence.ts";
import { type DiagnosisJson, diagnosisJson } from "../check/json.ts";
import { diagnoseLive, type SweepSettings } from "../check/live.ts";
import { THRESHOLD_COUNTERS, type ThresholdCounter, Thresholds } from "../counters/thresholds.ts";
import type { Plan } from "../plan/plan.ts";
import { NameMap } from "../naming/name_map.ts";
import { readFabricFile } from "./files.ts";
import type { FabricConnection } from "./connection.ts";
import type { Session } from "./session.ts";
import type { Snapshot } from "./snapshot.ts";
import {
  parseFirmware,
  parseHostExpectation,
  parseMinRate,
  type SignoffSettings,
} from "../check/signoff/expectations.ts";
import { acceptanceIn } from "../check/signoff/site.ts";

export interface CheckOptions {
  /** The names of the checks to run; all by default. */
  readonly only?: readonly string[];
  readonly skip?: readonly string[];
  /** A snapshot, or the path of any fabric file, to compare with. */
  readonly baseline?: Snapshot | string;
  /** Cabling plans, from `readPlan`. */
  readonly plans?: readonly Plan[];
  /** The paths of the SM's log and its rotated files. */
  readonly logs?: readonly string[];
  /** A host list, as in `gpu[001-016]`. Only what concerns these hosts, and the links between them, is reported. */
  readonly hosts?: string;
  /** The least that every cable must carry, in Gb/s. */
  readonly minRate?: number;
  /** The ports that hosts must have, each as in `8x400 on gpu[001-128]`. */
  readonly expect?: readonly string[];
  /** The version that each PSID must run, as in `{ MT_0000000838: "28.39.1002" }`. */
  readonly firmware?: Readonly<Record<string, string>>;
  /** Known faults, each as the configuration's `accept` takes it. */
  readonly accept?: readonly string[];
  /** The counts to tolerate, as in `{ symbolErrors: 10 }`. */
  readonly thresholds?: Readonly<Partial<Record<ThresholdCounter, number | bigint>>>;
  /** Read the counters twice, so many seconds apart. With `physical`, this is a soak. */
  readonly intervalSeconds?: number;
  /** Ends a soak early. The time so far is then judged. */
  readonly stopSoak?: AbortSignal;
  /** Judge counters only by what they gain during the interval. */
  readonly risingOnly?: boolean;
  /** Read the bit error rates, optics and switch hardware everywhere, and not only where there is a finding. */
  readonly physical?: boolean;
  /** The service level for the requests that travel by LID. */
  readonly sl?: number;
  readonly names?: NameMap;
}

function thresholdsOf(limits: NonNullable<CheckOptions["thresholds"]>): Thresholds {
  const settings = Object.entries(limits).map(([name, limit]): [ThresholdCounter, bigint] => {
    const counter = THRESHOLD_COUNTERS.find((known) => known === name);
    if (!counter) {
      throw new InputError(`"${name}" is none of the error counters ${THRESHOLD_COUNTERS.join(", ")}`);
    }
    return [counter, BigInt(limit)];
  });
  return new Thresholds(settings);
}

function signoffSettingsOf(
  { minRate, expect = [], firmware = {}, accept = [] }: CheckOptions,
): SignoffSettings {
  return {
    minRateGbps: minRate === undefined ? undefined : parseMinRate(String(minRate)),
    expectedHosts: expect.map(parseHostExpectation),
    expectedFirmware: Object.entries(firmware).map((pair) => parseFirmware(pair.join("="))),
    acceptances: accept.map((text, index) => acceptanceIn(text, `accept[${index}]`)),
  };
}

/** Checks a fabric file as it was saved, or a live fabric as it is. */
export async function diagnoseFabric(
  { mad, capture }: FabricConnection,
  settings: CheckSettings & SweepSettings & Pick<CheckOptions, "logs">,
): Promise<Diagnosis> {
  const { logs = [], names, hosts } = settings;
  const sweep = (): Promise<Diagnosis> => diagnoseLive(mad, { mayNarrow: true, ...settings });
  if (logs.length === 0) return capture ? diagnose(capture, settings) : await sweep();
  // The log takes its names from the fabric, so a live one is swept first and judged again.
  const { capture: seen, live } = capture ? { capture, live: undefined } : (await sweep()).evidence;
  const { readTimeline } = await import("../log/read_timeline.ts");
  const timeline = await readTimeline(logs, {
    topology: seen.topology,
    names,
    targets: hosts ? [hosts] : [],
  });
  return diagnose(seen, { ...settings, timeline }, live);
}

/**
 * Does what `ibtool check` does, with Gets only, and gives what its `--json` prints.
 *
 * ```ts
 * import { check, Session } from "@ibtool/ibtool";
 *
 * using session = await Session.open({ fabric: "sample" });
 * const { verdict, findings } = await check(session, { skip: ["firmware"] });
 * for (const { severity, title, measurements } of findings) console.log(severity, title, measurements.length);
 * console.log(verdict);
 * ```
 */
export async function check(session: Session, options: CheckOptions = {}): Promise<DiagnosisJson> {
  const { only, skip, baseline, plans, hosts, thresholds, intervalSeconds, risingOnly, physical, sl } =
    options;
  if (risingOnly && !intervalSeconds) throw new InputError("risingOnly needs intervalSeconds");
  const diagnosis = await diagnoseFabric(session.connection, {
    only,
    skip,
    baseline: typeof baseline === "string" ? await readFabricFile(baseline) : baseline as Capture | undefined,
    plans,
    logs: options.logs,
    hosts,
    ...signoffSettingsOf(options),
    thresholds: thresholds && thresholdsOf(thresholds),
    intervalSeconds,
    stopSoak: options.stopSoak,
    risingOnly,
    physical,
    sl,
    names: options.names ?? new NameMap(),
  });
  return diagnosisJson(diagnosis);
}
