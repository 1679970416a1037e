/** Gathers a fabric, and runs the checks on it. */
import { sleep } from "../../base/time.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import { AttributeStore, type Capture, type Part } from "../capture/capture.ts";
import { Recorder } from "../capture/recorder.ts";
import { gatherErrorCounters, storedCounters } from "../sources/port_counters.ts";
import { gather } from "../sweep/gather.ts";
import type { Topology } from "../topology/topology.ts";
import { checkBalance } from "./checks/balance.ts";
import { checkBaseline } from "./checks/baseline.ts";
import { checkCongestion, checkErrors, checkFlapping } from "./checks/counters.ts";
import { checkCreditLoops, gatherServiceLevels } from "./checks/credit_loops.ts";
import { checkFirmware } from "./checks/firmware.ts";
import { checkGuids, checkNames } from "./checks/identity.ts";
import { checkLids } from "./checks/lids.ts";
import { checkLinks } from "./checks/links.ts";
import { checkPartitions } from "./checks/partitions.ts";
import { checkRoutes } from "./checks/routes.ts";
import { checkSilent } from "./checks/silent.ts";
import { checkManagers } from "./checks/sm.ts";
import { checkSpeed } from "./checks/speed.ts";
import { CHECK_NAMES, type CheckName, CHECKS, type Finding, SEVERITIES, type Unchecked } from "./finding.ts";
import { type Evidence, Inquiry, type Readings } from "./inquiry.ts";

const RUNNERS: Record<CheckName, (inquiry: Inquiry) => void> = {
  silent: checkSilent,
  sm: checkManagers,
  guids: checkGuids,
  links: checkLinks,
  baseline: checkBaseline,
  lids: checkLids,
  names: checkNames,
  speed: checkSpeed,
  flapping: checkFlapping,
  errors: checkErrors,
  congestion: checkCongestion,
  routes: checkRoutes,
  "credit-loops": checkCreditLoops,
  balance: checkBalance,
  partitions: checkPartitions,
  firmware: checkFirmware,
};

const PART_NAMES: Record<Part, string> = {
  managers: "subnet managers",
  routes: "forwarding tables",
  multicast: "multicast tables",
  counters: "counters",
  partitions: "partition tables",
  firmware: "firmware versions",
};

export interface CheckOptions extends Pick<Evidence, "names" | "baseline" | "thresholds"> {
  /** All by default. */
  readonly checks?: readonly CheckName[];
}

export interface Diagnosis {
  readonly capture: Capture;
  /** The latest reading of each port that gave one. */
  readonly counters: Readings;
  /** Worst first. */
  readonly findings: readonly Finding[];
  /** The checks that ran, if only in part. */
  readonly checked: readonly CheckName[];
  readonly unchecked: readonly Unchecked[];
}

/** Checks what a file or a sweep holds. */
export function diagnose(capture: Capture, options: CheckOptions, later?: Evidence["later"]): Diagnosis {
  const counters = storedCounters(capture.attributes, capture.topology);
  const inquiry = new Inquiry({ ...options, capture, counters, later });
  const wanted = CHECK_NAMES.filter((name) => options.checks?.includes(name) ?? true);
  for (const name of wanted) {
    const part = CHECKS[inquiry.check = name];
    if (part && !capture.parts?.includes(part)) {
      inquiry.cannotRun(`${PART_NAMES[part]} are not captured in the file`);
    } else RUNNERS[name](inquiry);
  }
  const { findings, unchecked } = inquiry;
  return {
    capture,
    counters: later ? new Map([...counters, ...later.counters]) : counters,
    findings: findings.sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity)),
    checked: wanted.filter((name) => !unchecked.some(({ check, isPartial }) => check === name && !isPartial)),
    unchecked,
  };
}

/** Reads what the checks need of a discovered fabric, and checks it. After `seconds`, reads the counters again. */
export async function diagnoseLive(
  mad: MadClient,
  topology: Topology,
  options: CheckOptions & { readonly seconds?: number },
): Promise<Diagnosis> {
  const { checks = CHECK_NAMES, seconds } = options;
  const parts = new Set<Part>(checks.flatMap((name) => CHECKS[name] ?? []));
  // Routes and partitions are judged from where the master is, and the tables tell silent nodes apart.
  if (parts.has("routes") || parts.has("partitions")) parts.add("managers");
  if (checks.includes("silent") && topology.gaps.length > 1) parts.add("routes");
  const capture = await gather(mad, topology, [...parts]);
  if (checks.includes("credit-loops")) await gatherServiceLevels(mad, capture);
  if (!seconds || storedCounters(capture.attributes, topology).size === 0) return diagnose(capture, options);
  await sleep(seconds * 1000);
  const store = new AttributeStore();
  await gatherErrorCounters(new Recorder(mad, store), topology);
  return diagnose(capture, options, { counters: storedCounters(store, topology), seconds });
}
