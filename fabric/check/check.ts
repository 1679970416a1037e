/** What a check declares. `list.ts` puts the checks in order. */
import type { BaseCheck } from "../../diagnosis/check.ts";
import type { Need } from "../capture/capture.ts";
import type { Source } from "../capture/source.ts";
import type { PathChoice } from "../sources/sweep/paths.ts";
import type { FabricNode, FabricPort, Topology } from "../topology/topology.ts";
import type { Diagnosis } from "./diagnose.ts";
import type { CheckSettings, Evidence } from "./evidence.ts";
import type { Finding, Subject } from "./finding.ts";
import type { Findings } from "./findings.ts";

/** Sources that a routine check reads only where there is already a finding, and `--physical` everywhere. */
export interface OnDemand {
  sources(settings: CheckSettings): readonly Source[];
  /** Where to read them in a routine check: links, each by either end, and switches. */
  suspects?(findings: readonly Finding[]): readonly Subject[];
  /**
   * The source without which the check has nothing to go by, and what it tells, as in "bit error rates". Naming such
   * a check reads its sources everywhere too.
   */
  readonly essential?: { readonly source: Source; readonly topic: string };
}

/** What a narrow sweep must read besides. */
export interface Widening {
  /** Of the switches among these: the whole LFT, and the counters at both ends of every link. */
  readonly around?: readonly FabricNode[];
  /** Sources to read everywhere. */
  readonly whole?: readonly Source[];
}

export interface Check extends BaseCheck<Evidence, Findings> {
  /** Without these it cannot run. The sources among them are gathered for it, and read again to confirm it. */
  readonly needs?: readonly Need[];
  /** Sources that are gathered for it on a live fabric, though it can do without them. */
  uses?(topology: Topology, settings: CheckSettings): readonly Source[];
  readonly onDemand?: OnDemand;
  /** On a live fabric there is no all-clear unless it has run. */
  readonly isMain?: boolean;
  /** It judges what counters gain over time, so a monitor gives it two readings that lie well apart. */
  readonly needsInterval?: boolean;
  /** It uses tables that a monitor does not read in every poll. */
  readonly isCostly?: boolean;
  /** What it judges, if that takes the whole fabric, as in "credit loops". A narrow sweep leaves such a check out. */
  readonly ofWholeFabric?: string;
  /** What else it needs to judge what a narrow sweep has seen at the ports in focus. */
  widens?(diagnosis: Diagnosis, focus: ReadonlySet<FabricPort>): Widening | readonly Widening[];
  /** Where a live check reads more than its sample of QoS tables and PathRecords. */
  looksCloselyAt?(evidence: Evidence): PathChoice | undefined;
}

export function check(definition: Check): Check {
  return definition;
}
