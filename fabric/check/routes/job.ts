/** What only the hosts of one job have to fear: a host that is absent, and links that their own routes overload. */
import { hostlist, sortedByName } from "../../../base/lists.ts";
import { counted, printable } from "../../../base/text.ts";
import { findingKind } from "../../../diagnosis/kind.ts";
import { adaptiveRouting } from "../../sources/adaptive_routing.ts";
import { unicast } from "../../sources/unicast.ts";
import { activeGbps } from "../../topology/link.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import type { Findings } from "../findings.ts";
import { type Job, jobOf } from "../job.ts";

const ABSENT_HOST = findingKind("absent-host");
const OVERLOADED_LINK = findingKind("overloaded-link");

/** From so many times the load of a host's own link. */
const OVERLOAD = 1.5;

function gbpsOf(port: FabricPort): number {
  return activeGbps(port) || NaN;
}

/** When every host sends to every other as fast as it can: what each link is offered, as a multiple of its rate. */
function loadsOf({ rails }: Job): Map<FabricPort, { load: number; routes: number }> {
  const loads = new Map<FabricPort, { load: number; routes: number }>();
  for (const { ports, routes } of rails) {
    const gbpsOfRoute = Math.max(...ports.map(gbpsOf)) / (ports.length - 1);
    for (const [exit, count] of routes) {
      if (!exit.peer?.node.isSwitch) continue;
      const { load = 0, routes = 0 } = loads.get(exit) ?? {};
      loads.set(exit, { load: load + count * gbpsOfRoute / gbpsOf(exit), routes: routes + count });
    }
  }
  return loads;
}

function reportOverloads({ names }: Evidence, findings: Findings, job: Job): void {
  const overloads = Array.from(
    loadsOf(job),
    ([port, { load, routes }]) => ({ port, routes, load: Number(load.toFixed(2)) }),
  )
    .filter(({ load }) => load >= OVERLOAD).sort((a, b) => b.load - a.load);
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
      "Place the job on fewer leaves, or turn adaptive routing on. If other links of the same switch are idle, " +
      "see what the subnet manager's routing engine does with them.",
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
        title: `${printable(hostlist(sortedByName(absent, String)))} ${
          absent.length > 1 ? "are" : "is"
        } not in the fabric`,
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
