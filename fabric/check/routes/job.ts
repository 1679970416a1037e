/** What only the hosts of one job have to fear: a host that is absent, and links that their own routes overload. */
import { sortedHostlist } from "../../../base/lists.ts";
import { counted, printable } from "../../../base/text.ts";
import { findingKind, type Kind } from "../../../diagnosis/kind.ts";
import { ROUNDING } from "../../routing/load.ts";
import { adaptiveRouting } from "../../sources/adaptive_routing.ts";
import { unicast } from "../../sources/unicast.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import type { Findings } from "../findings.ts";
import { type Job, jobOf } from "../job.ts";

export const ABSENT_HOST: Kind = findingKind("absent-host");
const OVERLOADED_LINK = findingKind("overloaded-link");

/** From so many times the load of a host's own link. */
const OVERLOAD = 1.5;

function reportOverloads({ names }: Evidence, findings: Findings, { load: all }: Job): void {
  const overloads = [...all.used].filter((link) =>
    !all.isOwnLink(link) && all.demandOn(link) >= OVERLOAD - ROUNDING
  )
    .map((link) => ({
      port: all.exitOf(link),
      routes: all.flows[link],
      load: Number(all.demandOn(link).toFixed(2)),
    }))
    .sort((a, b) => b.load - a.load);
  if (overloads.length === 0) return;
  const [worst] = overloads;
  const which = overloads.length > 1 ? `${overloads.length} links` : `the link ${names.between(worst.port)}`;
  findings.report({
    kind: OVERLOADED_LINK,
    severity: "advice",
    title: `The routes between these hosts overload ${which}`,
    links: overloads.map(({ port, routes, load }) => ({
      port,
      note: `${counted(routes, "route")} leave by the first port, with ${load} times what it can carry`,
    })),
    evidence: [
      `When all send to all, the routes over the worst link get 1/${worst.load} of what the hosts could send.`,
    ],
    measurements: overloads.map(({ port, load }) => ({ name: "load", value: load, limit: 1, where: port })),
    action:
      "Run `ibtool traffic alltoall` with the same hosts: it tells bad routes from missing cables and from " +
      "oversubscription. Placing the job on fewer leaves helps against all three.",
  });
}

export default check({
  name: "job",
  kinds: [ABSENT_HOST, OVERLOADED_LINK],
  uses: (_topology, { hosts }) => hosts === undefined ? [] : [unicast, adaptiveRouting],
  applies: ({ hosts }) => hosts !== undefined,
  run(evidence, findings): void {
    const job = jobOf(evidence);
    if (!job) return findings.cannotRun("no hosts were given");
    const { absent, whyAllPaths } = job;
    if (absent.length) {
      findings.report({
        kind: ABSENT_HOST,
        severity: "critical",
        title: `${printable(sortedHostlist(absent))} ${absent.length > 1 ? "are" : "is"} not in the fabric`,
        evidence: ["No adapter that answers has such a name."],
        measurements: [{ name: "absentHosts", value: absent.length, limit: 0 }],
        action:
          "Run `ibtool check --local` there. If its ports are up, it is on another subnet, or rdma-ndd has not named them.",
      });
    }
    if (whyAllPaths) findings.notLookedAt(`links that the routes overload, since ${whyAllPaths}`);
    else reportOverloads(evidence, findings, job);
  },
});
