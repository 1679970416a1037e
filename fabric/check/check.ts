/** What a check declares. `list.ts` puts the checks in order. */
import type { Need } from "../capture/capture.ts";
import type { Source } from "../capture/source.ts";
import type { Topology } from "../topology/topology.ts";
import type { CheckSettings, Evidence } from "./evidence.ts";
import type { Finding, Subject } from "./finding.ts";
import type { Findings } from "./findings.ts";

/** Sources that a routine check reads only where there is already a finding, and `--physical` everywhere. */
export interface OnDemand {
  sources(settings: CheckSettings): readonly Source[];
  /** Where to read them in a routine check: links, each by either end, and switches. */
  suspects?(findings: readonly Finding[]): readonly Subject[];
  /** The check has nothing else to go by, so that naming it reads them everywhere too. */
  readonly isEssential?: boolean;
}

export interface Check {
  /** As `--only` and `--skip` take it. */
  readonly name: string;
  /** Without these it cannot run. The sources among them are gathered for it, and read again to confirm it. */
  readonly needs?: readonly Need[];
  /** Sources that are gathered for it on a live fabric, though it can do without them. */
  uses?(topology: Topology, settings: CheckSettings): readonly Source[];
  readonly onDemand?: OnDemand;
  /** On a live fabric there is no all-clear unless it has run. */
  readonly isMain?: boolean;
  /** What it finds leaves the forwarding tables out of date, so that bad routes there are its effects. */
  readonly upsetsRoutes?: boolean;
  /** False where it has nothing to look at, and is not worth a word. It runs all the same if asked for by name. */
  applies?(evidence: Evidence): boolean;
  run(evidence: Evidence, findings: Findings): void;
}

export function check(definition: Check): Check {
  return definition;
}
