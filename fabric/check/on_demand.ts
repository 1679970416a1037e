/** Reads what costs too much for a routine check: everywhere on request, and otherwise where the findings point. */
import { distinct } from "../../base/collections.ts";
import { type Capture, has } from "../capture/capture.ts";
import type { Depth, Source } from "../capture/source.ts";
import type { Round } from "../discovery/steady.ts";
import { SOURCES } from "../sources/table.ts";
import { gatherPaths } from "../sources/sweep/paths.ts";
import { gatherPhysical, type PhysicalChoice } from "../sources/sweep/physical.ts";
import type { FabricNode } from "../topology/topology.ts";
import type { Check } from "./check.ts";
import type { Diagnosis } from "./diagnose.ts";
import type { CheckSettings } from "./evidence.ts";
import { isPort } from "./finding.ts";
import { CHECKS } from "./list.ts";

/** Whether the operator wants a check's costly sources read for the whole fabric. */
function isWantedWhole({ name, onDemand }: Check, { physical, only }: CheckSettings): boolean {
  return physical === true || (onDemand?.essential !== undefined && only?.includes(name) === true);
}

/** The result shares the store of the diagnosed capture. */
export async function gatherOnDemand(
  round: Round,
  routine: Diagnosis,
  depth: Depth,
  sl: number | undefined,
): Promise<Capture> {
  const { evidence } = routine;
  // An accepted fault may have another beneath it.
  const findings = [...routine.findings, ...routine.accepted.map(({ finding }) => finding)];
  const { vendorKeys } = evidence;
  const asked = evidence.question?.closeLook?.(evidence) ?? [];
  const options: PhysicalChoice = { depth, sl, vendorKeys, signal: round.signal };
  const checks = CHECKS.chosen(evidence).filter(({ onDemand }) => onDemand);
  const sourcesOf = ({ onDemand }: Check): readonly Source[] => onDemand!.sources(evidence);
  const whole = checks.filter((check) => isWantedWhole(check, evidence)).flatMap(sourcesOf)
    .filter((source) => !has(evidence.capture, source));
  const capture = whole.length
    ? await gatherPhysical(round.mad, evidence.capture, { ...options, sources: distinct(whole) })
    : evidence.capture;
  for (const source of SOURCES.filter((source) => !has(capture, source))) {
    const suspects = checks.filter((check) => sourcesOf(check).includes(source))
      .flatMap(({ onDemand }) => [...onDemand!.suspects?.(findings) ?? [], ...asked]);
    if (suspects.length === 0) continue;
    const switches = suspects.filter((subject) => !isPort(subject)) as FabricNode[];
    await gatherPhysical(round.mad, capture, {
      ...options,
      sources: [source],
      links: suspects.filter(isPort),
      switches,
    });
  }
  for (const choice of CHECKS.chosen(evidence).flatMap((check) => check.looksCloselyAt?.(evidence) ?? [])) {
    await gatherPaths(round.mad, capture, choice, round.signal);
  }
  return capture;
}
