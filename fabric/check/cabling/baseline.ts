/** What has been lost, moved, slowed or replaced since a baseline. */
import { has } from "../../capture/capture.ts";
import { modules } from "../../sources/modules.ts";
import { type Alteration, diffFabrics } from "../../topology/diff.ts";
import { activeMode, modeGbps, modeText } from "../../topology/link.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import type { Findings } from "../findings.ts";
import { bySuspect, clusters, fewOrAll, suspectTitle } from "../grouping.ts";
import {
  FOREIGN_BASELINE,
  LOST_LINK,
  LOST_NODE,
  MOVED_LINK,
  REPLACED_CABLE,
  REPLACED_NODE,
  SLOWED_LINK,
} from "./kinds.ts";
import { combined, type Discrepancy, draftOf } from "./discrepancy.ts";
import { type EarlierView, LOSSES, Losses } from "./losses.ts";
import { linkAction } from "../remedies.ts";
import { reportReplacedCables } from "./replaced_cables.ts";

const BASELINE: EarlierView = {
  ...LOSSES,
  since: "since the baseline",
  lostHost: "warning",
  ifMeant: "If the change is intended, take a new baseline.",
};

/** So many separate moves are still told one by one. */
const FEW_MOVES = 8;

/** Cables that were swapped with each other are one mistake. */
function reportMoves(
  { names }: Evidence,
  findings: Findings,
  losses: Losses,
  moved: readonly Alteration[],
): void {
  const touched = ({ before, after }: Alteration): FabricPort[] => [...losses.endsNow(before), ...after.ends];
  const discrepancyOf = (move: Alteration): Discrepancy => {
    const { before: { peer }, after } = move;
    const note = `in the baseline it leads to ${names.place(peer!.node, peer!.number)}`;
    return {
      form: "misplacedCable",
      subject: `The cable of ${names.port(after)}`,
      links: [{ from: after, to: after.peer, note }],
      evidence: ["The cabling differs from the baseline."],
      explains: touched(move),
    };
  };
  for (const mistakes of fewOrAll(clusters(moved, touched), FEW_MOVES)) {
    findings.report(draftOf(combined(mistakes.flat().map(discrepancyOf)), BASELINE));
  }
}

function reportSlowed({ names }: Evidence, findings: Findings, slowed: readonly Alteration[]): void {
  const places = slowed.filter(({ after }) => !findings.causeAt(after)).map(({ before, after }) => {
    const then = activeMode(before)!;
    const now = activeMode(after)!;
    return {
      port: after,
      note: `runs at ${modeText(now)}; in the baseline, ${modeText(then)}`,
      measurement: { name: "rate", value: modeGbps(now), limit: modeGbps(then), unit: "Gb/s", where: after },
    };
  });
  for (const suspects of bySuspect(places)) {
    const { items } = suspects;
    findings.report({
      kind: SLOWED_LINK,
      severity: "warning",
      title: suspectTitle(suspects, names, "has slowed", "have slowed"),
      links: items,
      evidence: ["It has run faster before."],
      measurements: items.map(({ measurement }) => measurement),
      action: linkAction(
        items[0].port,
        "Reseat the cable at both ends. If the link stays slow, replace the cable.",
      ),
      explains: items.map(({ port }) => port),
    });
  }
}

export default check({
  name: "baseline",
  kinds: [LOST_LINK, LOST_NODE, REPLACED_NODE, MOVED_LINK, SLOWED_LINK, REPLACED_CABLE, FOREIGN_BASELINE],
  onDemand: { sources: ({ baseline }) => baseline && has(baseline, modules) ? [modules] : [] },
  applies: ({ baseline }) => baseline !== undefined,
  run(evidence, findings): void {
    const baseline = evidence.baseline?.topology;
    if (!baseline) return findings.cannotRun("no baseline was given");
    const diff = diffFabrics(baseline, evidence.topology);
    if (diff.lostNodes.length === baseline.nodes.length) {
      findings.report({
        kind: FOREIGN_BASELINE,
        severity: "warning",
        title: "The baseline has no node in common with this fabric",
        evidence: ["It is from another fabric, or only one of the two is anonymized."],
        action: "Give a baseline of this fabric.",
      });
      return;
    }
    const losses = new Losses(evidence, findings, BASELINE);
    losses.report(diff);
    reportMoves(evidence, findings, losses, diff.moved);
    reportSlowed(evidence, findings, diff.slowed);
    reportReplacedCables(evidence, findings, evidence.baseline!);
  },
});
