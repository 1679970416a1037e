/** Sweeps a live fabric, checks it, and confirms each finding before it is believed. */
import { distinct } from "../../base/collections.ts";
import { isFault } from "../../diagnosis/severity.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import { type Depth, isSource, type Source } from "../capture/source.ts";
import { rereadAll } from "../discovery/changes.ts";
import type { DiscoverOptions } from "../discovery/discover.ts";
import { type Round, untilSteady } from "../discovery/steady.ts";
import { countersOf, portCounters } from "../sources/port_counters.ts";
import { SOURCES } from "../sources/table.ts";
import { confirm, type Grounds } from "../sources/sweep/confirm.ts";
import { captureOf, gather, type Wanted } from "../sources/sweep/gather.ts";
import { confirmLids } from "../sources/sweep/physical.ts";
import { rereadViolations } from "../sources/sweep/violations.ts";
import type { FabricNode, Topology } from "../topology/topology.ts";
import { diagnose, type Diagnosis, narrowChoice } from "./diagnose.ts";
import { type CheckSettings, evidenceOf, type LiveFacts } from "./evidence.ts";
import { type Finding, isPort } from "./finding.ts";
import { CHECKS } from "./list.ts";
import { diagnoseNarrowly, isNarrowQuestion } from "./narrow.ts";
import { gatherOnDemand } from "./on_demand.ts";
import { soak, type SoakControl } from "./signoff/soak.ts";

export interface SweepSettings extends SoakControl, Pick<DiscoverOptions, "mlnxExtPortInfo" | "onProgress"> {
  /** The service level for the requests that travel by LID. */
  readonly sl?: number;
  /** Read the counters twice, so many seconds apart. With `physical`, this is a soak. */
  readonly intervalSeconds?: number;
  /** Gather all that a snapshot holds, and not only what the checks need. */
  readonly forSnapshot?: boolean;
  /** Read only what the question or the hosts need, where that saves work. */
  readonly mayNarrow?: boolean;
}

/** Advice may list thousands of ports, of which only so many are read again. */
const SUBJECTS_OF_ADVICE = 16;

/**
 * The sources that the chosen checks want. One that was asked for by name is read thoroughly, and so are the counters
 * of an interval, whose traffic and waiting must cover the same time.
 */
function sourcesFor(settings: CheckSettings & SweepSettings, topology: Topology): Wanted {
  const depth: Depth = settings.only?.length ? "thorough" : "routine";
  const sources = CHECKS.chosen(settings).flatMap((
    check,
  ) => [...check.needs?.filter(isSource) ?? [], ...check.uses?.(topology, settings) ?? []]);
  const depthOf = (source: Source): Depth =>
    settings.intervalSeconds && source === portCounters ? "thorough" : depth;
  return new Map(sources.map((source): [Source, Depth] => [source, depthOf(source)]));
}

function groundsOf(finding: Finding): Grounds {
  const subjects = isFault(finding) ? finding.subjects : finding.subjects.slice(0, SUBJECTS_OF_ADVICE);
  const nodes = subjects.filter((subject) => !isPort(subject)) as FabricNode[];
  const ports = subjects.filter(isPort);
  return {
    // The LID of a switch's port is that of its port 0.
    ports: [...ports, ...[...nodes, ...ports.map(({ node }) => node)].flatMap((node) => node.endPorts)],
    nodes: distinct([...nodes, ...ports.map(({ node }) => node)]),
    sources: CHECKS.named(finding.check)?.needs?.filter(isSource) ?? [],
  };
}

/** Reads again what the findings rest on. Whatever has changed is noted in the round. */
export function confirmDiagnosis(
  round: Round,
  { evidence, findings }: Diagnosis,
  wanted: Wanted,
): Promise<void> {
  return confirm(round, evidence.capture, wanted, findings.map(groundsOf));
}

/** The first of the two readings of `--interval`, and the wait after it. Undefined if no counter can be read. */
async function startInterval(
  round: Round,
  topology: Topology,
  seconds: number,
  sl?: number,
): Promise<LiveFacts["interval"]> {
  const { mad, signal } = round;
  const start = await gather(mad, captureOf(topology), new Map([[portCounters, "thorough"]]), { sl, signal });
  if (countersOf(start).size === 0) return undefined;
  const ports = topology.copy();
  await mad.pause(1000 * seconds);
  await rereadViolations(round, topology);
  return { start, seconds, ports };
}

/**
 * Reads the sources that wait for a finding or for `--physical`, and checks again with them. That takes a while, so
 * what the findings then rest on is read once more.
 */
async function deepen(
  round: Round,
  routine: Diagnosis,
  settings: CheckSettings & SweepSettings,
): Promise<Diagnosis> {
  const { mad, signal } = round;
  const sentBefore = mad.statistics.sent;
  const capture = await gatherOnDemand(
    round,
    routine,
    settings.forSnapshot ? "snapshot" : "thorough",
    settings.sl,
  );
  const isWhole = capture !== routine.evidence.capture;
  if (!isWhole && mad.statistics.sent === sentBefore) return routine;
  const diagnosis = diagnose(capture, settings, routine.evidence.live);
  const ports = new Set(diagnosis.findings.flatMap((finding) => groundsOf(finding).ports));
  await Promise.all([
    rereadAll(mad, ports, { signal }, (change) => round.note(change)),
    isWhole && confirmLids(round, capture.topology.nodes),
  ]);
  return diagnosis;
}

export async function diagnoseLive(
  mad: MadClient,
  settings: CheckSettings & SweepSettings,
): Promise<Diagnosis> {
  const { mlnxExtPortInfo, onProgress, sl, intervalSeconds, forSnapshot, vendorKeys } = settings;
  const needsInterval = CHECKS.chosen(settings).some((check) => check.needsInterval);
  const soaked = intervalSeconds && settings.physical
    ? await soak(mad, intervalSeconds, settings)
    : undefined;
  let interval: LiveFacts["interval"];
  const { result, unrest } = await untilSteady(mad, async (round) => {
    const { topology } = await round.discover({ mlnxExtPortInfo, onProgress });
    const known = captureOf(topology);
    const isNarrow = settings.mayNarrow && isNarrowQuestion(evidenceOf(known, settings));
    const wanted = forSnapshot
      ? new Map(
        SOURCES.filter(({ isOnDemand }) => !isOnDemand).map((
          source,
        ): [Source, Depth] => [source, "snapshot"]),
      )
      : sourcesFor(isNarrow ? { ...settings, ...narrowChoice(settings) } : settings, topology);
    if (intervalSeconds && !soaked && (needsInterval || wanted.has(portCounters))) {
      interval ??= await startInterval(round, topology, intervalSeconds, sl);
    }
    const live = { localPort: mad.port, unrest: round.unrest, interval, ...soaked?.() };
    const options = { sl, vendorKeys, signal: round.signal };
    const diagnosis = isNarrow
      ? await diagnoseNarrowly(round, known, wanted, settings, live, options)
      : diagnose(await gather(mad, known, wanted, options), settings, live);
    await confirmDiagnosis(round, diagnosis, wanted);
    return await deepen(round, diagnosis, settings);
  });
  if (unrest.unsettled.length === 0) return result;
  return diagnose(result.evidence.capture, settings, { ...result.evidence.live!, unrest });
}
