/** P_Key tables that keep a host from using the fabric as the subnet manager meant it to. */
import { counted, hex } from "../../../base/text.ts";
import { PortState } from "../../../mad/attributes/port_info.ts";
import { masterPorts } from "../../sources/managers.ts";
import { enforcesPartitions, pkeyBlocks, storedPKeys } from "../../sources/partitions.ts";
import { terminalPorts } from "../../sweep/gather.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { fewOrAll, some } from "../grouping.ts";
import type { Inquiry } from "../inquiry.ts";

const FULL_MEMBER = 0x8000;
const PARTITION = 0x7fff;

function keysText(keys: readonly number[]): string {
  return some(keys.map((key) => "0x" + hex(key, 4)), 6) || "none";
}

/** Two limited members of a partition cannot talk to each other. */
function canTalk(ours: readonly number[], theirs: readonly number[]): boolean {
  return ours.some((key) =>
    theirs.some((other) => !((key ^ other) & PARTITION) && (key | other) & FULL_MEMBER)
  );
}

export function checkPartitions(inquiry: Inquiry): void {
  const { capture } = inquiry.evidence;
  const unread: FabricPort[] = [];
  const keysOf = (port: FabricPort): number[] | undefined => {
    const keys = storedPKeys(capture.attributes, port);
    if (!keys && pkeyBlocks(port).length && !inquiry.causeIn(port.node)) unread.push(port);
    return keys;
  };
  const hosts = terminalPorts(inquiry.topology).filter(({ state }) => state === PortState.Active).flatMap(
    (port) => {
      const keys = keysOf(port);
      const { peer } = port;
      return keys ? { port, keys, allowed: peer && enforcesPartitions(peer) ? keysOf(peer) : undefined } : [];
    },
  );
  if (unread.length) {
    inquiry.missed(`no P_Key table came from ${some(unread.map((port) => inquiry.end(port)))}`);
  }
  if (hosts.length === 0) return inquiry.cannotRun("no active host's P_Key table could be read");

  const blocked = hosts.filter(({ keys, allowed }) =>
    allowed && keys.some((key) => !allowed.some((other) => !((key ^ other) & PARTITION)))
  );
  for (const group of fewOrAll(blocked)) {
    inquiry.report({
      kind: "partition-mismatch",
      severity: "warning",
      title: `The partitions differ ${
        group.length > 1 ? `at the two ends of ${group.length} links` : inquiry.between(group[0].port)
      }`,
      links: group.map(({ port, keys, allowed }) => ({
        port,
        note: `the adapter has P_Keys ${keysText(keys)}; the switch port allows ${keysText(allowed!)}`,
      })),
      evidence: [
        "The switch port enforces its table, and drops the packets of the partitions that it lacks.",
      ],
      action: "Make the subnet manager sweep again, and see that its partitions fit the switch's table.",
    });
  }

  const [masterPort] = masterPorts(capture);
  const master = hosts.find(({ port }) => port === masterPort);
  const isBlocked = new Set(blocked);
  const cutOff = hosts.filter((host) =>
    host !== master && !isBlocked.has(host) && !canTalk(host.keys, master?.keys ?? [FULL_MEMBER | PARTITION])
  );
  for (const group of fewOrAll(cutOff)) {
    inquiry.report({
      kind: "no-management-partition",
      severity: "warning",
      title: `${
        group.length > 1 ? `${group.length} ports share` : `${inquiry.end(group[0].port)} shares`
      } no partition with the subnet manager`,
      links: group.map(({ port, keys }) => ({ port, note: `P_Keys ${keysText(keys)}` })),
      evidence: ["Without one, a host cannot resolve paths or join multicast groups."],
      action: "Make the port a member, if only a limited one, of the default partition 0x7fff.",
    });
  }

  const memberships = hosts.flatMap(({ port, keys }) => keys.map((key) => ({ port, key })));
  for (const [partition, members] of Map.groupBy(memberships, ({ key }) => key & PARTITION)) {
    // The full member of the default partition is the subnet manager, which may run on a switch.
    if (partition === PARTITION || unread.length || members.some(({ key }) => key & FULL_MEMBER)) continue;
    inquiry.report({
      kind: "no-full-member",
      severity: "advice",
      title: `Partition ${keysText([partition])} has no full member`,
      links: members.map(({ port }) => ({ port })),
      evidence: [
        `It has ${counted(members.length, "limited member")}, and those can talk only to a full one.`,
      ],
      action: "Make its servers full members, unless they are only switched off.",
    });
  }
}
