/** What someone asks about, if not the whole fabric: a job, a path, or a few hosts, switches and ports. */
import { type Target, TargetResolver } from "../naming/targets.ts";
import type { CheckSettings, Evidence } from "./evidence.ts";
import type { Subject } from "./finding.ts";
import type { Focus } from "./focus.ts";
import { jobOf } from "./job.ts";

export interface Question {
  /** It is asked right after discovery. */
  targets(evidence: Evidence): readonly Target[];
  /** Whether the routes between the targets are a part of it. */
  readonly hasRoutes: boolean;
  /** The links and the findings that concern it. It is asked once those routes have been read. */
  focus(evidence: Evidence): Pick<Focus, "ports" | "narrow">;
  /** Links and switches whose registers are read, as if they had a finding. */
  closeLook?(evidence: Evidence): readonly Subject[];
}

const ABOUT_JOB: Question = {
  targets: ({ topology, names, hosts }) => new TargetResolver(topology, names).hostList(hosts!).found,
  hasRoutes: true,
  focus: (evidence) => jobOf(evidence)!,
};

export function questionOf({ question, hosts }: CheckSettings): Question | undefined {
  return question ?? (hosts === undefined ? undefined : ABOUT_JOB);
}
