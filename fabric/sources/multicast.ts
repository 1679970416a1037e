/** The multicast forwarding table (MFT) of each switch. */
import { distinct } from "../../base/collections.ts";
import { MulticastForwardingTable } from "../../mad/attributes/tables.ts";
import { scoutsOf } from "../capture/scouts.ts";
import { byModifier, type Gathering, NOTHING_TO_SCRUB, source } from "../capture/source.ts";
import { Forwarding } from "../routing/forwarding.ts";
import {
  blockOfMlid,
  hasMulticastTop,
  LIDS_PER_MULTICAST_BLOCK,
  multicastRange,
  multicastTableOf,
  PORTS_PER_MASK,
} from "../routing/tables.ts";
import { isHost } from "../topology/roles.ts";
import type { FabricNode } from "../topology/topology.ts";
import { askHighestMlid } from "./groups.ts";
import { gatherTables } from "./unicast.ts";

/** Whether to read the block with this attribute modifier. */
type Choice = (node: FabricNode) => (modifier: number) => boolean;

/** A modifier holds the number of a block of 32 groups, and above it the position of a mask of 16 ports. */
const POSITION_SHIFT = 28;

/** A search of all leaves' tables for groups that takes more MADs than this, or about 0.1 s, is left to the SA. */
const MAX_SEARCH_MADS = 2048;

function blockOf(modifier: number): number {
  return modifier & (1 << POSITION_SHIFT) - 1;
}

/**
 * A group that is in use has a member, so it shows in a mask of ports that lead to end ports. The first block, which
 * has the broadcast groups of IP over InfiniBand, is always in use.
 */
const showsGroupsInUse: Choice = (node) => {
  const toMembers = node.externalPorts.filter(({ peer }) => peer && !peer.node.isSwitch);
  const positions = new Set(toMembers.map(({ number }) => Math.floor(number / PORTS_PER_MASK)));
  if (node.hasEnhancedPort0) positions.add(0);
  return (modifier) => blockOf(modifier) === 0 || positions.has(modifier >>> POSITION_SHIFT);
};

/** Gives the numbers of the blocks in which it found a group. */
async function gatherChosen(gathering: Gathering, choice: Choice): Promise<Set<number>> {
  const inUse = new Set<number>();
  await gatherTables(gathering, multicastTableOf, (node, table) => {
    const isChosen = choice(node);
    for (const { modifier, data } of table.blocks()) {
      if (!isChosen(modifier)) continue;
      gathering.recorder.store.set(node, table.attribute, { modifier }, data.slice());
      if (data.some(Boolean)) inUse.add(blockOf(modifier));
    }
  }, choice);
  return inUse;
}

function hasHosts({ externalPorts }: FabricNode): boolean {
  return externalPorts.some(({ peer }) => peer && isHost(peer.node));
}

/** The first block of the leaves among the nodes, and of the switches above the leaves that its trees lead to. */
async function climbFirstTrees(gathering: Gathering): Promise<void> {
  const { capture } = gathering;
  const forwarding = new Forwarding(capture);
  const asked = new Set<FabricNode>();
  const isNew = (node: FabricNode): boolean =>
    node.isSwitch && !asked.has(node) && !capture.attributes.answer(node, MulticastForwardingTable);
  const nextOf = (node: FabricNode): FabricNode[] => {
    const table = forwarding.multicastTable(node);
    const exits = Array.from(
      { length: LIDS_PER_MULTICAST_BLOCK },
      (_, offset) => table.ports(table.first + offset),
    );
    return distinct(exits.flat()).flatMap((number) => node.ports[number]?.peer?.node ?? []);
  };
  let nodes = gathering.nodes.filter(isNew).filter(hasHosts);
  while (nodes.length) {
    for (const node of nodes) asked.add(node);
    await gatherChosen({ ...gathering, nodes }, () => (modifier) => blockOf(modifier) === 0);
    nodes = distinct(nodes.flatMap(nextOf)).filter((node) => isNew(node) && !hasHosts(node));
  }
}

/** Reads the blocks that are due wherever a member would show, and gives those in use. */
function gatherAtMembers(gathering: Gathering, isDue: (block: number) => boolean): Promise<Set<number>> {
  return gatherChosen(gathering, (node) => {
    const showsMembers = showsGroupsInUse(node);
    return (modifier) => isDue(blockOf(modifier)) && showsMembers(modifier);
  });
}

/**
 * Gives the blocks in use. The SM gives out the lowest free MLID, so a group that it has forgotten, as after a
 * restart, shows in the block after those that it knows. A few leaves are searched to the end all the same.
 */
async function findGroups(gathering: Gathering): Promise<Set<number>> {
  const leaves = gathering.nodes.filter((node) => node.isSwitch && hasHosts(node));
  const toSearch = leaves.filter(({ switchInfo }) => !hasMulticastTop(switchInfo));
  const cost = toSearch.reduce(
    (sum, { switchInfo }) => sum + blockOfMlid(multicastRange(switchInfo).last),
    0,
  );
  const highest = cost > MAX_SEARCH_MADS ? await askHighestMlid(gathering) : undefined;
  if (highest === undefined) return await gatherAtMembers(gathering, () => true);
  const margin = blockOfMlid(highest) + 1;
  const isLate = (block: number): boolean => block > margin;
  const [early, late] = await Promise.all([
    gatherAtMembers(gathering, (block) => !isLate(block)),
    gatherAtMembers({ ...gathering, nodes: scoutsOf(toSearch) }, isLate),
  ]);
  if (early.has(margin) || late.size > 0) {
    return new Set([...early, ...await gatherAtMembers(gathering, isLate)]);
  }
  gathering.reportObstacle(
    "MFT entries far above the MLIDs that the SM has given out (--only multicast reads all)",
  );
  return early;
}

/**
 * A table ends at the switch's MulticastFDBTop, which the SM keeps just above the groups in use. Where a switch has
 * none, its whole table takes more MADs than all else, so a routine check leaves out the blocks that no member uses.
 */
async function gather(gathering: Gathering): Promise<void> {
  const { depth, nodes, ports, capture } = gathering;
  if (ports) return await climbFirstTrees(gathering);
  // A few switches, read again to confirm a finding, may have no member to show what is in use.
  if (depth !== "routine" || nodes.length < capture.topology.nodes.length) {
    await gatherChosen(gathering, () => () => true);
    return;
  }
  const inUse = await findGroups(gathering);
  inUse.delete(0);
  if (inUse.size === 0) return;
  await gatherChosen(gathering, (node) => {
    const isRead = showsGroupsInUse(node);
    return (modifier) => inUse.has(blockOf(modifier)) && !isRead(modifier);
  });
}

export const multicast = source({
  name: "multicast",
  title: "multicast tables",
  // Coming last, it also shows that each switch outlived the sweep.
  stage: "last",
  isSteady: true,
  stored: [{ attribute: MulticastForwardingTable, keyOf: byModifier, scrub: NOTHING_TO_SCRUB }],
  gather,
});
