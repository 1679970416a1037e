/** Multicast trees that miss members, or loop. A member is an end port to which its switch forwards the group. */
import { distinct, memoized } from "../../../base/collections.ts";
import { shortList } from "../../../base/lists.ts";
import { counted, hex } from "../../../base/text.ts";
import { findingKind } from "../../../diagnosis/kind.ts";
import { FIRST_MULTICAST_LID, MulticastForwardingTable } from "../../../mad/attributes/tables.ts";
import type { Capture } from "../../capture/capture.ts";
import { isNarrow } from "../../capture/extent.ts";
import { carriesData } from "../../routing/channels.ts";
import { Forwarding } from "../../routing/forwarding.ts";
import { examineTree, type TreeFaults } from "../../routing/multicast_tree.ts";
import { LIDS_PER_MULTICAST_BLOCK, type MulticastTable } from "../../routing/tables.ts";
import { multicast } from "../../sources/multicast.ts";
import { joinedGroups } from "../../topology/islands.ts";
import type { FabricNode } from "../../topology/topology.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import type { Findings } from "../findings.ts";
import { RESWEEP } from "../remedies.ts";

const MULTICAST_UNREACHED = findingKind("multicast-unreached");
const MULTICAST_LOOP = findingKind("multicast-loop", { isCycle: true });

interface Group extends TreeFaults {
  readonly mlid: number;
}

function groupsText(groups: readonly Group[]): string {
  const mlids = distinct(groups.map(({ mlid }) => "0x" + hex(mlid)));
  return mlids.length > 1
    ? `${mlids.length} multicast groups (${shortList(mlids)})`
    : `multicast group ${mlids[0]}`;
}

/**
 * The groups whose entries were read from all these switches, and the switches that lack some. A routine check does
 * not read all of a block that no member uses.
 */
function groupsIn(
  tables: ReadonlyMap<FabricNode, MulticastTable>,
): { groups: Group[]; unread: Set<FabricNode> } {
  const groups: Group[] = [];
  const unread = new Set<FabricNode>();
  const last = Math.max(...Array.from(tables.values(), (table) => table.last));
  for (let start = FIRST_MULTICAST_LID; start <= last; start += LIDS_PER_MULTICAST_BLOCK) {
    const inUse = new Map([...tables].filter(([, table]) => table.usesBlockOf(start)));
    if (inUse.size === 0) continue;
    const lacking = [...tables].filter(([, table]) => start <= table.last && !table.has(start));
    for (const [node] of lacking) unread.add(node);
    if (lacking.length) continue;
    for (let mlid = start; mlid < start + LIDS_PER_MULTICAST_BLOCK; mlid++) {
      groups.push({ mlid, ...examineTree(inUse, mlid) });
    }
  }
  return { groups, unread };
}

function reportLoops(findings: Findings, looping: readonly Group[]): void {
  if (looping.length === 0) return;
  const [{ loop, mlid }] = looping;
  findings.report({
    kind: MULTICAST_LOOP,
    severity: "critical",
    title: `The tree of ${groupsText(looping)} has a loop`,
    links: loop.map((port) => ({ port, note: `forwards 0x${hex(mlid)} around the loop` })),
    evidence: ["Each packet of the group goes round for ever, and is copied to the members each time."],
    measurements: [{ name: "groups", value: looping.length, limit: 0 }],
    action: `${RESWEEP}, and look for a second subnet manager.`,
  });
}

function reportCutOff({ names }: Evidence, findings: Findings, broken: readonly Group[]): void {
  if (broken.length === 0) return;
  const members = distinct(broken.flatMap(({ cutOff }) => cutOff));
  const deadExits = distinct(broken.flatMap((group) => group.deadExits));
  const who = members.length > 1 ? `${members.length} members are` : `${names.port(members[0])} is`;
  const [{ mlid, cutOff, members: all }] = broken;
  const title = `${who} not reached in ${groupsText(broken)}`;
  const cause = deadExits.map((port) => findings.causeAt(port)).find((finding) =>
    finding?.traits.upsetsRoutes
  );
  if (cause) {
    return findings.absorb(cause, {
      severity: "critical",
      evidence: [`${title}: its tree still leads there.`],
    });
  }
  findings.report({
    kind: MULTICAST_UNREACHED,
    severity: "critical",
    title,
    links: [
      ...deadExits.map((port) => ({ port, note: "in the tree, but carries no data" })),
      ...members.map((port) => ({ port })),
    ],
    evidence: [
      `The tree of 0x${hex(mlid)} joins ${all.length - cutOff.length} of its ${
        counted(all.length, "member")
      }. ` +
      "IP over InfiniBand cannot resolve addresses without its groups.",
    ],
    measurements: [{ name: "members", value: all.length - cutOff.length, limit: all.length }],
    action: `${RESWEEP}.`,
    // The break lies on a switch between the parts, or on one next to them.
    restsOn: distinct(
      members.flatMap((port) => port.peer?.node.externalPorts ?? []).flatMap(({ peer }) =>
        peer?.node.isSwitch ? peer.node : []
      ),
    ),
  });
}

/** After a narrow sweep, these are the parts of the trees that lie in the switches that were read. */
const treesOf = memoized((capture: Capture): { groups: Group[]; unread: FabricNode[] } => {
  const forwarding = new Forwarding(capture);
  const active = capture.topology.switches.filter((node) => node.externalPorts.some(carriesData));
  const isDue = (node: FabricNode): boolean =>
    !isNarrow(capture, multicast) || capture.attributes.get(node, MulticastForwardingTable) !== undefined;
  const regions = joinedGroups(active, carriesData).map((switches) =>
    groupsIn(new Map(switches.filter(isDue).map((node) => [node, forwarding.multicastTable(node)])))
  );
  const unread = distinct([
    ...regions.flatMap((region) => [...region.unread]),
    ...active.filter((node) => forwarding.hasMulticastFailure(node)),
  ]);
  return { groups: regions.flatMap((region) => region.groups), unread };
});

function seemsBroken({ cutOff, loop, deadExits }: Group): boolean {
  return cutOff.length + loop.length + deadExits.length > 0;
}

export default check({
  name: "multicast",
  kinds: [MULTICAST_UNREACHED, MULTICAST_LOOP],
  needs: [multicast],
  // The parts may be joined in a switch that was not read, and only the whole tree tells which is cut off.
  widens: ({ evidence }) => ({
    whole: treesOf(evidence.capture).groups.some(seemsBroken) ? [multicast] : [],
  }),
  run(evidence, findings): void {
    const { capture, names } = evidence;
    const { groups, unread } = treesOf(capture);
    if (isNarrow(capture, multicast)) {
      findings.notLookedAt(`multicast loops, and groups beyond the first ${LIDS_PER_MULTICAST_BLOCK}`);
    }
    const leftOut = capture.obstacles?.get(multicast.name);
    if (leftOut) findings.notLookedAt(leftOut);
    if (unread.length) {
      findings.missed(
        `the MFT of ${shortList(unread.map((node) => names.node(node)))} was not read in full`,
      );
    }
    // A tree may go on through a switch that did not answer.
    const isHidden = ({ deadExits }: Group): boolean => deadExits.some((port) => port.isLinkUp && !port.peer);
    reportLoops(findings, groups.filter(({ loop }) => loop.length));
    reportCutOff(evidence, findings, groups.filter((group) => group.cutOff.length && !isHidden(group)));
  },
});
