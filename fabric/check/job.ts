/** The hosts of a job, and the links that the traffic between them can take. */
import { memoized } from "../../base/collections.ts";
import { portsOf, type Target, TargetResolver } from "../naming/targets.ts";
import { Forwarding } from "../routing/forwarding.ts";
import { Load } from "../routing/load.ts";
import type { FabricPort } from "../topology/topology.ts";
import { hostsAt } from "../traffic/job_hosts.ts";
import { Participants, sharedRails } from "../traffic/participants.ts";
import { allToAll } from "../traffic/patterns.ts";
import type { Evidence } from "./evidence.ts";
import type { Finding } from "./finding.ts";
import { Focus } from "./focus.ts";

export interface Job {
  readonly hosts: readonly Target[];
  /** The names in the list that the fabric lacks. */
  readonly absent: readonly string[];
  readonly railCount: number;
  /** When all send to all, on each rail. Where flows spread, it tells only which links are used. */
  readonly load: Load;
  /** Why every shortest path was taken, in place of the routes. */
  readonly whyAllPaths?: string;
  /** Both ends of every link that concerns the job. */
  readonly ports: ReadonlySet<FabricPort>;
  /** How many links concern the job, and how many of those carry only its traffic between rails. */
  readonly linkCount: number;
  readonly crossRailLinkCount: number;
  /** The findings that concern the job. */
  narrow(findings: readonly Finding[]): Finding[];
}

const ONLY_BETWEEN_RAILS = "Among these hosts, only traffic between rails comes this way: that of MPI, of " +
  "storage, or of NCCL where it cannot change rails inside a host.";

/** Both ends of the links of the hosts, and of those that some traffic takes. */
function portsUnder(hosts: readonly Target[], loads: readonly Load[]): Set<FabricPort> {
  const ports = new Set<FabricPort>();
  const add = (port: FabricPort): unknown => ports.add(port).add(port.peer ?? port);
  for (const host of hosts) portsOf(host).forEach(add);
  for (const load of loads) load.used.forEach((link) => add(load.exitOf(link)));
  return ports;
}

function countLinks(ports: ReadonlySet<FabricPort>): number {
  return [...ports].filter(({ peer }) => peer).length / 2;
}

/** Undefined unless the settings name hosts. Throws an `InputError` if the fabric has none of them. */
export const jobOf: (evidence: Evidence) => Job | undefined = memoized((evidence: Evidence) => {
  const { hosts: list, topology, names, capture } = evidence;
  if (list === undefined) return undefined;
  const { found: hosts, unknown: absent } = new TargetResolver(topology, names).hostList(list);
  const forwarding = new Forwarding(capture);
  const participants = new Participants(forwarding, hostsAt(hosts, names), names);
  const loadOf = (crossRail: boolean): Load =>
    new Load(forwarding, participants.endpoints).cover(
      allToAll(participants.ranks(), { crossRail }).stage(0),
    );
  const focusOn = (ports: ReadonlySet<FabricPort>): Focus => {
    const switches = Array.from(ports, ({ node }) => node).filter(({ isSwitch }) => isSwitch);
    return new Focus(evidence, ports, [...hosts.flatMap(({ nodes }) => nodes), ...switches], {
      wholeHosts: true,
    });
  };
  const load = loadOf(false);
  const onRails = portsUnder(hosts, [load]);
  const all = participants.rails.length > 1 ? portsUnder(hosts, [load, loadOf(true)]) : onRails;
  return {
    hosts,
    absent,
    railCount: sharedRails(participants.ranks()).length,
    load,
    whyAllPaths: forwarding.whySpread,
    ports: all,
    linkCount: countLinks(all),
    crossRailLinkCount: countLinks(all) - countLinks(onRails),
    narrow(findings: readonly Finding[]): Finding[] {
      const kept = focusOn(all).narrow(findings);
      if (all.size === onRails.size) return kept;
      const rails = focusOn(onRails);
      return kept.map((finding) =>
        rails.narrow([finding]).length
          ? finding
          : { ...finding, evidence: [...finding.evidence, ONLY_BETWEEN_RAILS] }
      );
    },
  };
});
