/** Links with too many bit errors, which forward error correction hides from the counters until the link drops. */
import { distinct, memoized } from "../../../base/collections.ts";
import { shortList } from "../../../base/lists.ts";
import { counted } from "../../../base/text.ts";
import { findingKind } from "../../../diagnosis/kind.ts";
import type { Severity } from "../../../diagnosis/severity.ts";
import { has } from "../../capture/capture.ts";
import { BerJudge, type Rating } from "../../physical/ber_judge.ts";
import type { PortPhysical } from "../../physical/layer.ts";
import { excursionsOf } from "../../physical/optical_faults.ts";
import { errorSuspicion, opticalSuspicion } from "../../physical/suspects.ts";
import { berText, fecCountersText, historyTexts, identityLines, ratesText } from "../../physical/text.ts";
import { linkQuality } from "../../sources/link_quality.ts";
import { LINK_SOURCES } from "../../sources/sweep/physical.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { annotate, type PhysicalFault, reportFaults, suspectLinks, type Wording } from "./cable_findings.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import type { Measurement } from "../finding.ts";
import type { Effect, Findings } from "../findings.ts";
import { isCovered, layerOf, linksRead, physicalLinks } from "../physical_scope.ts";

const HIGH_BER = findingKind("high-ber");
const BER_NEAR_LIMIT = findingKind("ber-near-limit");
const UNCORRECTABLE_BLOCKS = findingKind("uncorrectable-blocks");

/** The standard counters do not say how old they are, so it takes many blocks, and many more than other ports have. */
const MIN_UNCORRECTABLE = 1000;
const TIMES_THE_MEDIAN = 100;
/** So many count however many the other ports have. */
const MAX_UNCORRECTABLE = 1_000_000;
/** A lane with this many times the errors of any other is the one at fault. */
const LANE_DOMINANCE = 10;

const SWITCH_ACTION = "Look at the switch's temperature, power and firmware.";

interface BerRule extends Wording {
  readonly severity: Severity;
  affects(end: PortPhysical, judgement: Judgement): boolean;
}

/** Worst first. */
const BER_RULES: readonly BerRule[] = [{
  kind: HIGH_BER,
  severity: "warning",
  singular: "has a high bit error rate",
  plural: "have high bit error rates",
  switchAction: SWITCH_ACTION,
  affects: (end, judgement) => judgement.has(end, "over"),
}, {
  kind: BER_NEAR_LIMIT,
  severity: "advice",
  singular: "has a raised bit error rate",
  plural: "have raised bit error rates",
  switchAction: SWITCH_ACTION,
  affects: (end, judgement) => judgement.has(end, "near"),
}, {
  kind: UNCORRECTABLE_BLOCKS,
  severity: "advice",
  singular: "has many blocks that FEC could not correct",
  plural: "have many blocks that FEC could not correct",
  switchAction: SWITCH_ACTION,
  affects: (end, judgement) => judgement.hasUncorrectables(end),
}];

function dominantLane({ ber }: PortPhysical): string {
  const lanes = ber?.rawByLane ?? [];
  const [worst, next] = lanes.toSorted((a, b) => b - a);
  return worst > LANE_DOMINANCE * next
    ? `; mostly on lane ${lanes.indexOf(worst)} (raw ${berText(worst)})`
    : "";
}

class Judgement {
  readonly #ratings: (end: PortPhysical) => Rating[];
  readonly #uncorrectableLimit: number;

  constructor(readonly evidence: Evidence, ends: readonly PortPhysical[]) {
    const counts = ends.flatMap(({ fecCounters }) => fecCounters?.uncorrectableBlocks ?? []).sort((a, b) =>
      a - b
    );
    const judge = new BerJudge(ends, evidence.berLimits);
    this.#ratings = memoized((end: PortPhysical) => judge.ratings(end));
    const median = counts[(counts.length - 1) >> 1] ?? 0;
    this.#uncorrectableLimit = Math.min(
      Math.max(MIN_UNCORRECTABLE, TIMES_THE_MEDIAN * median),
      MAX_UNCORRECTABLE,
    );
  }

  has(end: PortPhysical, verdict: Rating["verdict"]): boolean {
    return this.#ratings(end).some((rating) => rating.verdict === verdict);
  }

  /** Only a port that tells no rates is judged by its standard counters. */
  hasUncorrectables({ ber, fecCounters }: PortPhysical): boolean {
    return !ber && (fecCounters?.uncorrectableBlocks ?? 0) > this.#uncorrectableLimit;
  }

  readingsOf(link: FabricPort): Required<Omit<Effect, "severity">> {
    const { names } = this.evidence;
    const ends = layerOf(this.evidence).link(link);
    const history = ends.flatMap((end) =>
      historyTexts(end).map((text) => `${names.port(end.port)}: ${text}`)
    );
    return {
      evidence: [...identityLines(ends, names), ...ends.flatMap((end) => this.#line(end)), ...history],
      measurements: ends.flatMap((end) => this.#measurements(end)),
    };
  }

  /** The worst that either end of a link has. Whatever bad optics bear out is a fault. */
  faultOf(port: FabricPort): PhysicalFault[] {
    const { names } = this.evidence;
    const ends = layerOf(this.evidence).link(port);
    const rule = BER_RULES.find(({ affects }) => ends.some((end) => affects(end, this)));
    if (!rule) return [];
    const receivers = ends.filter((end) => rule.affects(end, this));
    const optical = opticalSuspicion(ends, excursionsOf(ends), names);
    return [{
      port,
      wording: rule,
      severity: optical ? "warning" : rule.severity,
      ...this.readingsOf(port),
      symptoms: receivers.flatMap((end) => this.#line(end)),
      suspicion: optical ?? errorSuspicion(ends, receivers, names),
    }];
  }

  #line(end: PortPhysical): string[] {
    const lane = this.has(end, "over") || this.has(end, "near") ? dominantLane(end) : "";
    const text = ratesText(end, this.#ratings(end)) ??
      (end.fecCounters && fecCountersText(end.fecCounters));
    return text ? [`${this.evidence.names.port(end.port)}: ${text}${lane}`] : [];
  }

  #measurements(end: PortPhysical): Measurement[] {
    const { port: where, ber, fecCounters } = end;
    if (ber) {
      const { seconds } = ber;
      return this.#ratings(end).map(({ kind, value, limit }) => ({
        name: `${kind}Ber`,
        value,
        limit,
        isCeiling: true,
        seconds,
        where,
      }));
    }
    if (!fecCounters) return [];
    const limit = BigInt(this.#uncorrectableLimit);
    return [{ name: "uncorrectableBlocks", value: BigInt(fecCounters.uncorrectableBlocks), limit, where }];
  }
}

function sayWhatWasNotJudged(judgement: Judgement, ends: readonly PortPhysical[], findings: Findings): void {
  const early = ends.filter((end) => judgement.has(end, "early") && !judgement.has(end, "over"));
  if (early.length === 0) return;
  const which = shortList(early.map(({ port }) => judgement.evidence.names.port(port)));
  findings.missed(
    judgement.evidence.live?.soak
      ? `the soak was too short to prove the limits of ${counted(early.length, "port")} (${which})`
      : `${
        counted(early.length, "port has", "ports have")
      } counted for too short a time since the last clear (${which})`,
  );
}

export default check({
  name: "ber",
  kinds: [HIGH_BER, BER_NEAR_LIMIT, UNCORRECTABLE_BLOCKS],
  onDemand: {
    sources: () => LINK_SOURCES,
    suspects: suspectLinks,
    essential: { source: linkQuality, topic: "bit error rates" },
  },
  applies: (evidence) =>
    evidence.physical || has(evidence.capture, linkQuality) || linksRead(evidence).length > 0,
  run(evidence, findings): void {
    const layer = layerOf(evidence);
    const isWhole = has(evidence.capture, linkQuality);
    const links = isWhole ? physicalLinks(evidence) : linksRead(evidence);
    const ends = distinct(links.flatMap((link) => layer.link(link))).filter(({ port }) => port.isLinkUp);
    const coverage = ends.map(({ port, berLack, fecCounters }) => ({
      node: port.node,
      lack: fecCounters ? undefined : berLack,
    }));
    const judgement = new Judgement(evidence, ends);
    annotate(findings, (link) => judgement.readingsOf(link));
    if (!isCovered(evidence, findings, linkQuality, coverage)) return;
    if (isWhole) sayWhatWasNotJudged(judgement, ends, findings);
    reportFaults(evidence, findings, links.flatMap((link) => judgement.faultOf(link)));
  },
});
