/**
 * Two floors beneath the comparison with the majority. They rest on the best-cabled peer and on no pods or groups, so
 * they hold however many cables are out.
 */
import { commonest, distinct, majority, memoized, most, tally } from "../../base/collections.ts";
import type { Box } from "../cabling/boxes.ts";
import type { Cabling } from "../cabling/cabling.ts";
import { isFactoryName, stemOf } from "../topology/description.ts";
import type { Level } from "./blocks.ts";
import { mustBeAlike, namelessCounter, type ShortHost } from "./missing_adapters.ts";
import { type Deviation, NEARLY_ALL, QUORUM } from "./norm.ts";
import { type Host, isIn, leavesOf } from "./rails.ts";
import { downlinksOf, MOST_LOST_EVENLY } from "./uplinks.ts";

/** A switch with fewer uplinks for each downlink than its busiest peer would have with them all. */
export interface StarvedSwitch extends Deviation {
  readonly box: Box;
  /** The peers that have the expected uplinks. */
  readonly models: readonly Box[];
}

/** A spine that is left with one neighbour only hangs on it, and so has its tier. Its name still shows what it is. */
const uppersOf = memoized((box: Box): Box[] => {
  const higher = [...box.cables.keys()].filter(({ tier }) => tier > box.tier);
  const isNamedAsOne = ({ name }: Box): boolean =>
    !isFactoryName(name) &&
    higher.some((upper) => upper.name !== name && stemOf(upper.name) === stemOf(name));
  const hanging = box.neighboursIn(box.tier).filter(({ cables, hostPorts }) =>
    cables.size === 1 && hostPorts.length === 0
  );
  return [...higher, ...hanging.filter(isNamedAsOne)];
});
const uplinksOf = memoized((box: Box) => box.portsTo(uppersOf(box)).length);

/** Its uplinks, and those that it may have spent on a neighbour in the same tier. */
function waysOnOf(box: Box): number {
  return box.portsTo(distinct([...uppersOf(box), ...box.neighboursIn(box.tier)])).length;
}

function rowOf(box: Box): number[] {
  return uppersOf(box).map((upper) => box.countTo(upper));
}

const modelOf = memoized(({ chips: [{ model, portCount }] }: Box): string => `${model} ${portCount}`);

/** Its model, and what most of its hosts are called. A leaf of assorted management servers is no compute leaf. */
function roleOf(box: Box, cabling: Cabling): string {
  const stems = box.tier === 0 ? box.hostPorts.map((port) => cabling.hostAt(port)?.stem ?? "") : [];
  return `${modelOf(box)} ${majority(stems)}`;
}

/** Whether no uplink can be an extra one: all lead to spines of one model, and none has more than is usual. */
function hasNoExtra(box: Box): boolean {
  const uppers = uppersOf(box);
  const row = rowOf(box).sort((a, b) => b - a);
  const builds = distinct(uppers.map(modelOf));
  const areSpines = !most(uppers, ({ hostPorts }) => hostPorts.length > 0);
  return uppers.length > 1 && builds.length === 1 && areSpines && commonest(row)!.value === row[0];
}

/** Itself, and the peers that share an upper switch with it. */
function podOf(box: Box, peers: readonly Box[]): Box[] {
  return peers.filter((peer) => uppersOf(box).some((upper) => peer.countTo(upper) > 0));
}

/** A pod that is half built has fewer spines, and all its leaves alike. An absent spine is found by other means. */
function isInSmallerPod({ box, count, expected, models }: StarvedSwitch, peers: readonly Box[]): boolean {
  const spinesOf = (one: Box): number => distinct(podOf(one, peers).flatMap(uppersOf)).length;
  const areAlike = podOf(box, peers).every((peer) => uplinksOf(peer) === count);
  return 2 * count >= expected && areAlike && spinesOf(box) < spinesOf(models[0]);
}

/** The spines of a tree of two tiers that is joined to the fabric by other cables have no uplinks. */
function isTopOfOwnTree(box: Box): boolean {
  const beside = box.neighboursIn(box.tier - 1).flatMap((lower) => lower.neighboursIn(box.tier));
  return box.tier > 0 && beside.every((spine) => uplinksOf(spine) === 0);
}

/** Whether an upper switch to which a peer has more cables has a free port, as far as any such is known. */
function hasRoomAbove(box: Box, peers: readonly Box[]): boolean {
  const lacked = podOf(box, peers).flatMap((peer) =>
    uppersOf(peer).filter((upper) => peer.countTo(upper) > box.countTo(upper))
  );
  return lacked.length === 0 || distinct(lacked).some(({ emptyPorts }) => emptyPorts.length > 0);
}

/** Several switches that are spread evenly over all their pod's spines, or the same half of them, were built so. */
function isSmallerBuild(box: Box, peers: readonly Box[], expected: number): boolean {
  const own = uppersOf(box);
  const count = uplinksOf(box);
  const isAsShort = (peer: Box): boolean => uplinksOf(peer) === count && distinct(rowOf(peer)).length === 1;
  const twins = peers.filter((peer) => peer !== box && isAsShort(peer));
  if (own.length < 2 || !isAsShort(box) || twins.length === 0) return false;
  const pod = podOf(box, peers);
  const hasSameSpines = (peer: Box): boolean =>
    uppersOf(peer).length === own.length && own.every((upper) => peer.countTo(upper) > 0);
  const isBesideFull = pod.some((peer) => uplinksOf(peer) === expected);
  const isHalved = 2 * count <= expected;
  if (!pod.every(hasSameSpines)) return isBesideFull && isHalved && twins.some(hasSameSpines);
  const mayBeChance = isBesideFull && !isHalved && expected - count <= MOST_LOST_EVENLY &&
    twins.length < QUORUM;
  return !mayBeChance;
}

function starvedAmong(peers: readonly Box[], isIrregular: (box: Box) => boolean): StarvedSwitch[] {
  const busiest = Math.max(...peers.map(downlinksOf));
  const busy = peers.filter((box) => downlinksOf(box) >= NEARLY_ALL * busiest && !isIrregular(box));
  const holders = tally(busy.map(uplinksOf));
  const isWitness = (box: Box): boolean =>
    hasNoExtra(box) || (uppersOf(box).length > 1 && holders.get(uplinksOf(box))! >= QUORUM);
  const expected = Math.max(0, ...busy.filter(isWitness).map(uplinksOf));
  const models = peers.filter((box) => uplinksOf(box) === expected);
  // Of three switches, one may have more by chance.
  if (peers.length === QUORUM && models.length === 1) return [];
  const support = { models, expected, agreeing: models.length, compared: peers.length };
  const isByDesign = (short: StarvedSwitch): boolean =>
    isTopOfOwnTree(short.box) || isSmallerBuild(short.box, peers, expected) || isInSmallerPod(short, peers) ||
    !hasRoomAbove(short.box, peers);
  return peers.map((box) => ({ ...support, box, count: waysOnOf(box) }))
    .filter(({ box, count }) => downlinksOf(box) * expected > busiest * count && !isIrregular(box))
    .filter((short) => !isByDesign(short));
}

/** With so many cables out that no pods show, a tree still has its hosts on one side of every cable between switches. */
function isPlainTree(boxes: readonly Box[]): boolean {
  const leaves = boxes.filter(({ hostPorts }) => hostPorts.length > 0);
  const isApart = (leaf: Box): boolean =>
    [...leaf.cables.keys()].every(({ hostPorts }) => hostPorts.length === 0);
  return leaves.length > QUORUM && leaves.every(isApart);
}

/** A switch that `isIrregular` is neither judged nor a model. */
export function findStarvedSwitches(
  cabling: Cabling,
  levels: readonly Level[],
  isIrregular: (box: Box) => boolean,
): StarvedSwitch[] {
  if (levels.length === 0 && !isPlainTree(cabling.boxes)) return [];
  const isJudged = (box: Box): boolean => box.tier === 0 ? uplinksOf(box) > 0 : box.tier < levels.length;
  const judged = cabling.boxes.filter((box) => !box.isDirector && isJudged(box));
  return [...Map.groupBy(judged, ({ tier }) => tier).values()].flatMap((boxes) => {
    const groups = [...Map.groupBy(boxes, (box) => roleOf(box, cabling)).values()];
    return groups.filter(({ length }) => length >= QUORUM).flatMap((peers) =>
      starvedAmong(peers, isIrregular)
    );
  });
}

/** Hosts that have only some of the rails of a peer on the same leaves. A rail is a leaf that holds one device of them. */
export function findHostsLackingRails(hosts: readonly Host[], cabling: Cabling): ShortHost[] {
  const buildOf = ({ role, adapters }: Host): string => `${role} ${adapters[0].port.peer!.node.model}`;
  const builds = [...Map.groupBy(hosts, buildOf).values()].filter((peers) => mustBeAlike(peers, hosts));
  const namelessOn = namelessCounter(hosts, cabling);
  return builds.flatMap((peers) => {
    const byLeaf = Map.groupBy(peers.flatMap(({ adapters }) => adapters), ({ leaf }) => leaf);
    const isRail = memoized((leaf: Box) => {
      const own = byLeaf.get(leaf)!;
      return namelessOn(leaf) === 0 && 2 * own.length > leaf.hostPorts.length &&
        own.every(({ device }) => device === own[0].device);
    });
    const fullest = new Map<Box, Host>();
    for (const host of peers.toSorted((a, b) => a.adapters.length - b.adapters.length)) {
      const leaves = leavesOf(host.adapters);
      if (leaves.length === host.adapters.length) leaves.forEach((leaf) => fullest.set(leaf, host));
    }
    const holders = tally(peers.map(({ adapters }) => adapters.length));
    return peers.flatMap((host): ShortHost[] => {
      const pattern = fullest.get(host.adapters[0].leaf)?.adapters ?? [];
      const count = host.adapters.length;
      // Where names tell nothing, a host with up to half of the adapters may be a login node.
      const mayBeOtherBuild = !/\p{L}/u.test(host.role) && 2 * count <= pattern.length;
      const isPart = count < pattern.length && host.adapters.every((adapter) => isIn(pattern, adapter));
      if (!isPart || mayBeOtherBuild) return [];
      const lacking = pattern.filter((adapter) => !isIn(host.adapters, adapter));
      if (!lacking.every(({ leaf }) => isRail(leaf))) return [];
      return [{
        host,
        count,
        expected: pattern.length,
        agreeing: holders.get(pattern.length)!,
        compared: peers.length,
        lacking: lacking.map(({ device, leaf }) => ({ device, end: { box: leaf } })),
      }];
    });
  });
}
