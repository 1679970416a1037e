/** The share of the line rate that some traffic gets. */
import type { Flows, Stage } from "../routing/flows.ts";
import type { Traffic } from "./patterns.ts";

/** What stages can be laid on: the routes of the fabric, or its design. Each member is as in `Load`. */
export interface Carrier {
  lay(stage: Stage): unknown;
  readonly slowdown: number;
  readonly losesFlows: boolean;
  sharesOf(flows: Flows): Float64Array;
}

/** Figures that only serve for comparison come from about so many flows, in stages taken at even steps. */
const SAMPLED_FLOWS = 150_000;
const LEAST_SAMPLED_STAGES = 16;

export function senderCount(stage: Stage): number {
  return stage.reduce((sum, { senders }) => sum + senders.length, 0);
}

export function sampled(traffic: Traffic): Traffic {
  const stageCount = Math.max(LEAST_SAMPLED_STAGES, Math.ceil(SAMPLED_FLOWS / senderCount(traffic.stage(0))));
  if (stageCount >= traffic.stageCount) return traffic;
  const step = traffic.stageCount / stageCount;
  return { ...traffic, stageCount, stage: (index) => traffic.stage(Math.floor((index + 0.5) * step)) };
}

/**
 * A collective's stage lasts as long as its busiest link needs, and the stages follow each other. Independent flows
 * give their mean rate. One flow that does not arrive makes it 0, since the job would never finish.
 * `inspect` is called while each stage lies on the carrier.
 */
export function efficiencyOf(carrier: Carrier, traffic: Traffic, inspect?: (stage: number) => void): number {
  let got = 0;
  let wanted = 0;
  let losesFlows = false;
  for (let index = 0; index < traffic.stageCount; index++) {
    const stage = traffic.stage(index);
    carrier.lay(stage);
    inspect?.(index);
    losesFlows ||= carrier.losesFlows;
    if (traffic.isIndependent) {
      for (const flows of stage) got += carrier.sharesOf(flows).reduce((sum, share) => sum + share, 0);
      wanted += senderCount(stage);
    } else {
      got++;
      wanted += carrier.slowdown;
    }
  }
  return losesFlows ? 0 : got / wanted;
}
