/** The broadcast groups, without which IP over InfiniBand (IPoIB) and connections by IP address do not work. */
import { distinct } from "../../../base/collections.ts";
import { findingKind } from "../../../diagnosis/kind.ts";
import { BYTES_BY_MTU_CODE, GBPS_BY_RATE_CODE } from "../../../mad/attributes/sa_codes.ts";
import type { McMemberRecord } from "../../../mad/attributes/service_records.ts";
import type { Capture } from "../../capture/capture.ts";
import { isDueAt } from "../../capture/extent.ts";
import { groups, storedBroadcastGroup } from "../../sources/groups.ts";
import { managers } from "../../sources/managers.ts";
import { DEFAULT_PARTITION, localPartitions, partitions } from "../../sources/partitions.ts";
import { mtuBytes, shortfallsOf } from "../../subnet/joins.ts";
import { activeTerminals, membersOf, type Partition, partitionsOf } from "../../subnet/membership.ts";
import { pkeysText, pkeyText } from "../../subnet/wording.ts";
import { rateGbps } from "../../topology/link.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import type { Findings } from "../findings.ts";

const CANNOT_JOIN = findingKind("cannot-join-group");
const SLOW_GROUP = findingKind("slow-group", { isNamedBy: "fabric" });
const NO_BROADCAST_GROUP = findingKind("no-broadcast-group", { isNamedBy: "fabric" });

/** A group is far slower than its ports from this factor: OpenSM's 10 Gb/s is so on FDR, and not on QDR. */
const FAR_SLOWER = 5;
const RESTART = "The SM must be restarted to change a group that has members.";

function least(ports: readonly FabricPort[], amountOf: (port: FabricPort) => number | undefined): number {
  return ports.reduce((lowest, port) => Math.min(lowest, amountOf(port) ?? lowest), Infinity);
}

/** The flags of partitions.conf for the best group that all these ports can join. */
function flagsFor(ports: readonly FabricPort[]): string {
  const rate = GBPS_BY_RATE_CODE.indexOf(least(ports, rateGbps));
  const mtu = BYTES_BY_MTU_CODE.indexOf(least(ports, mtuBytes));
  return ["ipoib", ...rate > 0 ? [`rate=${rate}`] : [], ...mtu > 0 ? [`mtu=${mtu}`] : []].join(", ");
}

function groupName({ pkey }: Partition): string {
  return `the broadcast group of partition ${pkeyText(pkey)}`;
}

/** Gives whether any port is refused. */
function reportRefused(
  { names }: Evidence,
  findings: Findings,
  partition: Partition,
  group: McMemberRecord,
): boolean {
  const members = membersOf(partition);
  const short = members.filter((port) => shortfallsOf(port, group).length > 0);
  const refused = short.filter((port) => {
    const cause = findings.causeAt(port);
    // A link that has come up slow is the cause, unless the others are refused too.
    if (!cause || short.length === members.length) return true;
    findings.absorb(cause, {
      severity: "critical",
      evidence: [`${names.port(port)} cannot join ${groupName(partition)}, so it has no IPoIB.`],
    });
    return false;
  });
  if (refused.length === 0) return short.length > 0;
  const shortfalls = refused.flatMap((port) => shortfallsOf(port, group));
  const excesses = distinct(shortfalls.map(({ name, ofGroup, unit }) => `${name} (${ofGroup} ${unit})`));
  findings.report({
    kind: CANNOT_JOIN,
    severity: "critical",
    title: `${refused.length > 1 ? `${refused.length} ports` : names.port(refused[0])} cannot join ${
      groupName(partition)
    }`,
    links: refused.map((port) => ({
      port,
      note: shortfallsOf(port, group).map(({ name, ofPort, unit }) => `${name} ${ofPort} ${unit}`).join(", "),
    })),
    evidence: [
      `The group's ${excesses.join(" and ")} ${
        excesses.length > 1 ? "exceed" : "exceeds"
      } what these ports have.`,
      "The SA refuses their joins (OpenSM logs ERR 1B12), so their IPoIB interfaces get no carrier.",
    ],
    measurements: [{ name: "refusedPorts", value: refused.length, limit: 0 }],
    action: `Give the partition \`${
      flagsFor(members)
    }\` in partitions.conf, or bring the ports up to the group. ${RESTART}`,
  });
  return true;
}

/** A port whose table a narrow sweep did not read may be a member too, and advice must not shut it out. */
function possibleMembers(capture: Capture, partition: Partition): FabricPort[] {
  return [
    ...membersOf(partition),
    ...activeTerminals(capture).filter((port) => !isDueAt(capture, partitions, port)),
  ];
}

function reportSlow(
  { capture }: Evidence,
  findings: Findings,
  partition: Partition,
  group: McMemberRecord,
): void {
  const members = possibleMembers(capture, partition);
  const gbps = GBPS_BY_RATE_CODE[group.rate];
  const slowest = least(members, rateGbps);
  if (!gbps || slowest === Infinity || slowest < FAR_SLOWER * gbps) return;
  findings.report({
    kind: SLOW_GROUP,
    severity: "advice",
    title: `The broadcast group of partition ${pkeyText(partition.pkey)} is far slower than its ports`,
    evidence: [
      `It has ${gbps} Gb/s, and its slowest port ${slowest}. That limits IPoIB's broadcasts and multicast, and not RDMA.`,
    ],
    measurements: [{ name: "rate", value: gbps, limit: slowest, unit: "Gb/s" }],
    action: `If multicast matters, give the partition \`${flagsFor(members)}\` in partitions.conf. ` +
      "A port that comes up slower can then not join.",
  });
}

function reportMissing({ capture }: Evidence, findings: Findings, partition: Partition): void {
  findings.report({
    kind: NO_BROADCAST_GROUP,
    severity: "advice",
    title: `Partition ${pkeyText(partition.pkey)} has no broadcast group`,
    evidence: ["IPoIB does not come up in it, and so no RDMA connection can be made by IP address."],
    action: `If its hosts need IPoIB, give the partition \`${
      flagsFor(possibleMembers(capture, partition))
    }\` in partitions.conf.`,
  });
}

export default check({
  name: "ipoib",
  kinds: [CANNOT_JOIN, SLOW_GROUP, NO_BROADCAST_GROUP],
  needs: [groups, partitions],
  uses: () => [managers],
  // What to advise for a group that refuses a port depends on all its members.
  widens: ({ findings }) => ({
    whole: findings.some(({ kind }) => kind === CANNOT_JOIN.name) ? [partitions] : [],
  }),
  run(evidence, findings): void {
    const { capture } = evidence;
    const all = partitionsOf(capture);
    const local = localPartitions(capture);
    if (local.every((pkey) => !storedBroadcastGroup(capture, pkey))) {
      return findings.cannotRun("the SA did not give the broadcast groups");
    }
    for (const partition of all) {
      const group = storedBroadcastGroup(capture, partition.pkey);
      // Where tenants are kept apart, the default partition serves only to reach the SM.
      const isForSmOnly = partition.pkey === DEFAULT_PARTITION &&
        partition.full.length < partition.limited.length;
      if (group === "none" && !isForSmOnly) reportMissing(evidence, findings, partition);
      if (typeof group !== "object" || reportRefused(evidence, findings, partition, group)) continue;
      if (!isForSmOnly) reportSlow(evidence, findings, partition, group);
    }
    const unread = all.map(({ pkey }) => pkey).filter((pkey) => !storedBroadcastGroup(capture, pkey));
    const hidden = unread.filter((pkey) => !local.includes(pkey));
    if (hidden.length < unread.length) findings.missed("the SA did not give every broadcast group");
    if (hidden.length) {
      findings.notLookedAt(`the groups of P_Key ${pkeysText(hidden)}, which the SA tells only to members`);
    }
  },
});
