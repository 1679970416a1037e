/** P_Key tables that keep a host from using the fabric as the subnet manager meant it to. */
import { shortList } from "../../../base/lists.ts";
import { counted } from "../../../base/text.ts";
import { findingKind } from "../../../diagnosis/kind.ts";
import { isDueAt } from "../../capture/extent.ts";
import { FULL_MEMBER, PARTITION_BITS } from "../../counters/membership.ts";
import { managers, masterPorts } from "../../sources/managers.ts";
import {
  DEFAULT_PARTITION,
  enforcesPartitions,
  isActiveTerminal,
  isSamePartition,
  partitions,
  pkeyBlocks,
  storedPKeys,
} from "../../sources/partitions.ts";
import { canTalk, partitionsOf } from "../../subnet/membership.ts";
import { pkeysText } from "../../subnet/wording.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import type { Findings } from "../findings.ts";
import { fewOrAll } from "../grouping.ts";
import { RESWEEP } from "../remedies.ts";

const PARTITION_MISMATCH = findingKind("partition-mismatch");
const NO_MANAGEMENT_PARTITION = findingKind("no-management-partition");
const NO_FULL_MEMBER = findingKind("no-full-member");

interface Host {
  readonly port: FabricPort;
  readonly keys: readonly number[];
  /** The keys of its switch port, if that enforces them. */
  readonly allowed?: readonly number[];
}

function isBlocked({ keys, allowed }: Host): boolean {
  return allowed !== undefined && keys.some((key) => !allowed.some((other) => isSamePartition(key, other)));
}

function reportBlocked({ names }: Evidence, findings: Findings, blocked: readonly Host[]): void {
  for (const group of fewOrAll(blocked)) {
    const where = group.length > 1
      ? `at the two ends of ${group.length} links`
      : names.between(group[0].port);
    findings.report({
      kind: PARTITION_MISMATCH,
      severity: "warning",
      title: `The partitions differ ${where}`,
      links: group.map(({ port, keys, allowed }) => ({
        port,
        note: `the adapter has P_Keys ${pkeysText(keys)}; the switch port allows ${pkeysText(allowed!)}`,
      })),
      evidence: [
        "The switch port enforces its table, and drops the packets of the partitions that it lacks.",
      ],
      action: `${RESWEEP}, and make sure that the partitions fit in the switch's P_Key table.`,
    });
  }
}

function reportUnmanaged({ names, capture }: Evidence, findings: Findings, hosts: readonly Host[]): void {
  const [masterPort] = masterPorts(capture);
  const master = hosts.find(({ port }) => port === masterPort);
  const masterKeys = master?.keys ?? [FULL_MEMBER | DEFAULT_PARTITION];
  const cutOff = hosts.filter((host) =>
    host !== master && !isBlocked(host) && !canTalk(host.keys, masterKeys)
  );
  for (const group of fewOrAll(cutOff)) {
    const subject = group.length > 1 ? `${group.length} ports share` : `${names.port(group[0].port)} shares`;
    findings.report({
      kind: NO_MANAGEMENT_PARTITION,
      severity: "warning",
      title: `${subject} no partition with the subnet manager`,
      links: group.map(({ port, keys }) => ({ port, note: `P_Keys ${pkeysText(keys)}` })),
      evidence: ["Without one, a host cannot resolve paths or join multicast groups."],
      action: "Make the port a member, if only a limited one, of the default partition 0x7fff.",
    });
  }
}

function reportLeaderless(findings: Findings, hosts: readonly Host[]): void {
  const memberships = hosts.flatMap(({ port, keys }) => keys.map((key) => ({ port, key })));
  for (const [partition, members] of Map.groupBy(memberships, ({ key }) => key & PARTITION_BITS)) {
    // The full member of the default partition is the subnet manager, which may run on a switch.
    if (partition === DEFAULT_PARTITION || members.some(({ key }) => key & FULL_MEMBER)) continue;
    findings.report({
      kind: NO_FULL_MEMBER,
      severity: "advice",
      title: `Partition ${pkeysText([partition])} has no full member`,
      links: members.map(({ port }) => ({ port })),
      evidence: [
        `It has ${counted(members.length, "limited member")}, and those can talk only to a full member.`,
      ],
      action: "Make its servers full members, unless they are only switched off.",
    });
  }
}

export default check({
  name: "partitions",
  kinds: [PARTITION_MISMATCH, NO_MANAGEMENT_PARTITION, NO_FULL_MEMBER],
  needs: [partitions],
  uses: () => [managers],
  // The full members may be among the hosts that were not read.
  widens: ({ evidence }) => ({
    whole: partitionsOf(evidence.capture).some(({ pkey, full }) => pkey !== DEFAULT_PARTITION && !full.length)
      ? [partitions]
      : [],
  }),
  run(evidence, findings): void {
    const { capture, topology, names } = evidence;
    const unread: FabricPort[] = [];
    const keysOf = (port: FabricPort): number[] | undefined => {
      const keys = storedPKeys(capture, port);
      const isDue = pkeyBlocks(port).length > 0 && isDueAt(capture, partitions, port);
      if (!keys && isDue && !findings.causeIn(port.node)) unread.push(port);
      return keys;
    };
    const hosts = topology.endPorts.filter(isActiveTerminal).flatMap((port) => {
      const keys = keysOf(port);
      const { peer } = port;
      return keys ? { port, keys, allowed: peer && enforcesPartitions(peer) ? keysOf(peer) : undefined } : [];
    });
    if (unread.length) {
      findings.missed(`no P_Key table came from ${shortList(unread.map((port) => names.port(port)))}`);
    }
    if (hosts.length === 0) return findings.cannotRun("no active host's P_Key table could be read");
    reportBlocked(evidence, findings, hosts.filter(isBlocked));
    reportUnmanaged(evidence, findings, hosts);
    if (unread.length === 0) reportLeaderless(findings, hosts);
  },
});
