/** Whether the SA resolves paths, and whether the hosts of a job can talk to each other. */
import { distinct, memoized } from "../../../base/collections.ts";
import { shortList } from "../../../base/lists.ts";
import { findingKind } from "../../../diagnosis/kind.ts";
import { has } from "../../capture/capture.ts";
import { FULL_MEMBER, PARTITION_BITS } from "../../counters/membership.ts";
import { PortLists } from "../../naming/port_lists.ts";
import { Forwarding } from "../../routing/forwarding.ts";
import { railsOf } from "../../routing/rails.ts";
import { groups } from "../../sources/groups.ts";
import { managers, masterPorts } from "../../sources/managers.ts";
import { firstPKey, isActiveTerminal, isVisibleToSa, partitions } from "../../sources/partitions.ts";
import { serviceLevels } from "../../sources/service_levels.ts";
import { DISCARDING_VL, storedSl2vl } from "../../sources/stored_qos.ts";
import type { PathChoice, PortPair } from "../../sources/sweep/paths.ts";
import { unicast } from "../../sources/unicast.ts";
import { membersOf, partitionsOf, strangersAmong } from "../../subnet/membership.ts";
import { PathResolver } from "../../subnet/resolver.ts";
import { membershipsText, membershipText, pkeyText } from "../../subnet/wording.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { hostsAt } from "../../traffic/job_hosts.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import type { Findings } from "../findings.ts";
import { jobOf } from "../job.ts";

const SILENT_SA = findingKind("silent-sa", { concernsAll: true, isNamedBy: "fabric" });
const NO_PATH_RECORD = findingKind("no-path-record");
const NO_SHARED_PARTITION = findingKind("no-shared-partition");
const PKEY_INDEX = findingKind("pkey-index");

const INDEX_USERS = "NCCL, and many other programs that do not ask the SA, send with the P_Key at index 0.";
const SET_INDEX = "or tell the programs which to use (NCCL_IB_PKEY takes its index, UCX_IB_PKEY its value).";

/** The active ports of a job that talk to each other, rail by rail. */
const railsOfJob = memoized((evidence: Evidence): FabricPort[][] => {
  const { names } = evidence;
  const hosts = hostsAt(jobOf(evidence)?.hosts ?? [], names).map(({ ports }) => ports);
  return railsOf(hosts, names)
    .map((rail) => rail.filter((port) => port && isActiveTerminal(port)) as FabricPort[])
    .filter(({ length }) => length > 1);
});

const listsOf = memoized(({ topology, names }: Evidence) => new PortLists(topology, names));

/** Each port of a job with the next on its rail. The SA is asked about these, since all pairs would be too many. */
function neighboursInJob(evidence: Evidence): PortPair[] {
  return railsOfJob(evidence).flatMap((rail) =>
    rail.map((port, index): PortPair => [port, rail[(index + 1) % rail.length]])
  );
}

function reportSilentSa({ capture, topology: { localPort }, names }: Evidence, findings: Findings): void {
  const [master] = masterPorts(capture);
  if (!capture.attributes.subnet.hasMetSilence || !master || !localPort) return;
  const forwarding = new Forwarding(capture);
  const isCutOff = !isVisibleToSa(capture, master) ||
    [[localPort, master], [master, localPort]].some(([from, to]) =>
      forwarding.path(from, to).outcome === "broken"
    );
  if (isCutOff || findings.causeAt(master)) return findings.missed("the SA cannot be reached from this port");
  findings.report({
    kind: SILENT_SA,
    severity: "warning",
    title: `The subnet administrator on ${names.node(master.node)} does not answer`,
    links: [{ port: master, note: `LID ${master.lid}` }],
    evidence: ["Its SM answers as master. Without the SA, hosts can neither resolve paths nor join groups."],
    action:
      "Run the check again, since the SA may be busy with a sweep. If it stays silent, restart the subnet manager.",
  });
}

function reportRefusedPartitions({ capture }: Evidence, findings: Findings, resolver: PathResolver): void {
  for (const partition of partitionsOf(capture).filter(({ pkey }) => resolver.isRefusedPartition(pkey))) {
    const members = membersOf(partition);
    const sl = resolver.levelOf(partition.pkey) ?? 0;
    // The check of QoS tells of an SL that is known to be discarded.
    if (members.some((exit) => storedSl2vl(capture, { entry: exit, exit })?.[sl] === DISCARDING_VL)) continue;
    findings.report({
      kind: NO_PATH_RECORD,
      severity: "critical",
      title: `The SA gives no path in partition ${pkeyText(partition.pkey)}`,
      links: members.map((port) => ({ port })),
      evidence: [
        "It gives a full member none even to itself, as when the adapters discard the partition's SL.",
      ],
      action:
        "Compare the partition's sl= in partitions.conf, and the SM's QoS policy, with the SL2VL tables " +
        "that `ibtool subnet` shows.",
    });
  }
}

function reportRefusedPairs(evidence: Evidence, findings: Findings, resolver: PathResolver): void {
  const refused = neighboursInJob(evidence).map(([from, to]) => resolver.resolve(from, to)).filter((path) =>
    path.obstacles[0]?.kind === "no-path-record" && !resolver.isRefusedPartition(path.pkey ?? 0)
  );
  if (refused.length === 0) return;
  findings.report({
    kind: NO_PATH_RECORD,
    severity: "critical",
    title: `The SA gives no path from ${listsOf(evidence).brief(refused.map(({ source }) => source))}`,
    links: refused.map(({ source, target }) => ({
      port: source,
      note: `none to ${evidence.names.port(target)}`,
    })),
    evidence: [
      "The partitions and the routes allow one, so the SM's QoS policy or its view of the fabric forbids it.",
    ],
    action: "Look in the SM's log for the refused PathRecord query.",
  });
}

/** Gives whether all can talk. */
function reportStrangers(evidence: Evidence, findings: Findings, rails: readonly FabricPort[][]): boolean {
  const { capture } = evidence;
  const lists = listsOf(evidence);
  const clashes = rails.flatMap((rail) => strangersAmong(capture, rail));
  if (clashes.length === 0) return true;
  const sentences = clashes.map((sets) => sets.map(({ ports }) => lists.brief(ports)).join(" and "));
  findings.report({
    kind: NO_SHARED_PARTITION,
    severity: "critical",
    title: `${shortList(distinct(sentences), 1)} share no partition with a full member`,
    links: distinct(clashes.flat()).reverse().flatMap(({ keys, ports }) =>
      ports.map((port) => ({ port, note: `in ${membershipsText(keys)}` }))
    ),
    evidence: ["Two ports can talk only in a partition that both are in, and of which one is a full member."],
    action: "Run the job within one partition, or add its hosts to one in partitions.conf.",
  });
  return false;
}

function reportFirstKeys(evidence: Evidence, findings: Findings, rails: readonly FabricPort[][]): void {
  const { capture } = evidence;
  const lists = listsOf(evidence);
  const keyOf = (port: FabricPort): number => firstPKey(capture, port)!;
  const known = rails.map((rail) => rail.filter((port) => firstPKey(capture, port) !== undefined));
  const sides = known.map((rail) =>
    [...Map.groupBy(rail, (port) => keyOf(port) & PARTITION_BITS).values()].sort((a, b) =>
      b.length - a.length
    )
  ).filter(({ length }) => length > 1);
  const odd = sides.flatMap((rail) => rail.slice(1).flat());
  const limited = known.map((rail) => rail.filter((port) => !(keyOf(port) & FULL_MEMBER)))
    .filter(({ length }) => length > 1).flat();
  const linksOf = (ports: readonly FabricPort[]): { port: FabricPort; note: string }[] =>
    ports.map((port) => ({ port, note: `${membershipText(keyOf(port))} at index 0` }));
  if (odd.length) {
    const usual = sides.flatMap(([most]) => most);
    findings.report({
      kind: PKEY_INDEX,
      severity: "warning",
      title: `The P_Key at index 0 of ${lists.brief(odd)} is not that of ${lists.brief(usual)}`,
      links: linksOf(odd),
      evidence: [`The others have ${membershipsText(distinct(usual.map(keyOf)))} there.`, INDEX_USERS],
      action: `Give the job's partition the flag indx0 for all its members in partitions.conf, ${SET_INDEX}`,
    });
  } else if (limited.length) {
    findings.report({
      kind: PKEY_INDEX,
      severity: "advice",
      title: `${lists.brief(limited)} cannot talk with the P_Key at index 0`,
      links: linksOf(limited),
      evidence: ["They are limited members of that partition, and share another.", INDEX_USERS],
      action: `Give the job's partition the flag indx0 in partitions.conf, ${SET_INDEX}`,
    });
  }
}

export default check({
  name: "paths",
  kinds: [SILENT_SA, NO_PATH_RECORD, NO_SHARED_PARTITION, PKEY_INDEX],
  needs: [partitions],
  uses: () => [managers, unicast, groups, serviceLevels],
  looksCloselyAt(evidence): PathChoice | undefined {
    const load = jobOf(evidence)?.load;
    return load &&
      { pairs: neighboursInJob(evidence), links: Array.from(load.used, (link) => load.exitOf(link)) };
  },
  run(evidence, findings): void {
    const resolver = new PathResolver(evidence.capture);
    const rails = railsOfJob(evidence);
    if (has(evidence.capture, serviceLevels)) {
      reportSilentSa(evidence, findings);
      reportRefusedPartitions(evidence, findings, resolver);
      reportRefusedPairs(evidence, findings, resolver);
    }
    if (reportStrangers(evidence, findings, rails)) reportFirstKeys(evidence, findings, rails);
  },
});
