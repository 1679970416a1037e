/** Cables between switches that are where no cable belongs. */
import { connected, memoized, tally } from "../../base/collections.ts";
import type { FabricPort } from "../topology/topology.ts";
import type { Level } from "./blocks.ts";
import { QUORUM, type Support } from "./norm.ts";
import type { Box } from "../cabling/boxes.ts";
import type { Cabling } from "../cabling/cabling.ts";
import { expectedPorts } from "./port_patterns.ts";
import type { Shortfall } from "./uplinks.ts";

/** Two crossed pairs of uplinks join so many switches, which in a small tier is most of it. */
const MOST_JOINED_BY_MISTAKE = 4;

/** Its support is the switches of the tier that have no such cable. */
export interface Stray extends Support {
  /** Back to its own switch, within a tier, past a tier, into another block, or one too many to a switch of its own. */
  readonly way: "loop" | "sideways" | "skipping" | "crossing" | "surplus";
  /** The end at the lower switch. */
  readonly port: FabricPort;
  /** Parallel cables, any of which may be the one instead. */
  readonly alternatives?: readonly FabricPort[];
  /** For a surplus: the number of uplinks of the switches that were compared. */
  readonly uplinks?: number;
}

/** Counts the switches of a tier that have none of these cables. */
function straysOf(way: Stray["way"], tier: readonly Box[], portsOf: (box: Box) => FabricPort[]): Stray[] {
  const found = tier.map(portsOf);
  const agreeing = found.filter(({ length }) => length === 0).length;
  return found.flat().map((port) => ({ way, port, agreeing, compared: tier.length }));
}

/** Whether it has the uplinks of its peers, or is known to lack some. What others are cabled to is their own affair. */
function ordinarySwitches({ lowers, uplinks, blockOf }: Level, shortfalls: readonly Shortfall[]): Set<Box> {
  const inTier = tally(uplinks.values());
  const full = lowers.filter((box) => {
    const { usualUplinks, lowers: peers } = blockOf.get(box)!;
    return uplinks.get(box)! >= usualUplinks && peers.length > 1 && inTier.get(usualUplinks)! >= QUORUM;
  });
  return new Set([...full, ...shortfalls.map(({ lower }) => lower)]);
}

/** A mistake is one cable, or up to a third of a switch's. More are its design. */
function areFew(odd: number, plain: number): boolean {
  return odd === 1 || 2 * odd <= plain;
}

function verticalStrays(level: Level, ordinary: ReadonlySet<Box>): Stray[] {
  const { tier, lowers, blockOf, uplinks } = level;
  const isAtHome = (upper: Box): boolean => {
    const own = upper.portsTo(blockOf.get(upper)!.lowers).length;
    return areFew(upper.portsToTier(tier).length - own, own);
  };
  const oddPorts = (isOdd: (box: Box, other: Box) => boolean) => (box: Box): FabricPort[] => {
    const ports = box.portsTo([...box.cables.keys()].filter((other) => isOdd(box, other)));
    return ordinary.has(box) && areFew(ports.length, uplinks.get(box)!) ? ports : [];
  };
  const crosses = (box: Box, other: Box): boolean =>
    other.tier === tier + 1 && blockOf.get(other) !== blockOf.get(box) && isAtHome(other);
  return [
    ...straysOf("crossing", lowers, oddPorts(crosses)),
    ...straysOf("skipping", lowers, oddPorts((_, other) => other.tier > tier + 1)),
  ].filter(({ agreeing, compared }) => 2 * agreeing >= compared);
}

/** Of parallel cables, those are too many that are not in the ports where the pattern has them. */
function surplusStrays({ lower, block, surplus, expected, evenness }: Shortfall): Stray[] {
  return [...tally(surplus)].flatMap(([upper, count]) => {
    const ports = lower.cables.get(upper)!;
    const near = expectedPorts(lower, block.lowers, upper.tier).get(upper) ?? [];
    const far = expectedPorts(upper, block.uppers, lower.tier).get(lower) ?? [];
    const fit = (port: FabricPort): number => Number(near.includes(port)) + Number(far.includes(port.peer!));
    const ranked = ports.toSorted((a, b) => fit(a) - fit(b));
    return ranked.slice(0, count).map((port): Stray => {
      const alternatives = ranked.slice(count).filter((other) => fit(other) === fit(port));
      return { way: "surplus", port, alternatives, uplinks: expected, ...evenness };
    });
  });
}

/** `placed` are the switches of a tier that are part of the tree; a switch that only hangs on a leaf is not. */
function sidewaysStrays(
  boxes: readonly Box[],
  placed: readonly Box[],
  isOrdinary: (box: Box) => boolean,
  isShort: (box: Box) => boolean,
): Stray[] {
  const { tier } = placed[0];
  const members = new Set(placed);
  const besides = (box: Box): Box[] => box.neighboursIn(tier).filter((other) => members.has(other));
  const linked = placed.filter((box) => besides(box).length > 0);
  if (linked.length === 0) return [];
  // Cables that are the only way between two trees are meant.
  const trees = connected(
    boxes,
    (box) => [...box.cables.keys()].filter((other) => box.tier !== tier || other.tier !== tier),
  );
  const treeOf = new Map(trees.flatMap((tree) => tree.map((box) => [box, tree])));
  const hasFew = memoized((box: Box) => {
    const sideways = box.portsTo(besides(box)).length;
    return areFew(sideways, box.portsTo(box.cables.keys()).length - sideways);
  });
  const isRare = 2 * linked.length <= placed.length;
  const isStray = (a: Box, b: Box): boolean =>
    a.index < b.index && treeOf.get(a) === treeOf.get(b) && hasFew(a) && hasFew(b) &&
    (isOrdinary(a) || isOrdinary(b)) &&
    (isRare || (linked.length <= MOST_JOINED_BY_MISTAKE && isShort(a) && isShort(b)));
  return linked.flatMap((box) => box.portsTo(besides(box).filter((other) => isStray(box, other))))
    .map((port) => ({
      way: "sideways",
      port,
      agreeing: placed.length - linked.length,
      compared: placed.length,
    }));
}

/** With nearly all hosts off, a spine with a management server passes for a leaf, and upsets the tiers around it. */
function areTiersClear(boxes: readonly Box[]): boolean {
  const loads = boxes.filter(({ tier }) => tier === 0).map(({ hostPorts }) => hostPorts.length);
  return loads.every(Boolean) || loads.filter((load) => load > QUORUM).length > 1;
}

export function findStrays(
  cabling: Cabling,
  levels: readonly Level[],
  shortfalls: readonly Shortfall[],
): Stray[] {
  const { boxes } = cabling;
  const short = new Set(shortfalls.flatMap(({ lower, lacking }) => [lower, ...lacking.flat()]));
  const isShort = (box: Box): boolean => short.has(box);
  const hasClearTiers = areTiersClear(boxes);
  const isCredible = ({ way, port }: Stray): boolean =>
    hasClearTiers || way === "crossing" || isShort(cabling.boxOf(port));
  const inLevels = levels.flatMap((level) => {
    const ordinary = ordinarySwitches(level, shortfalls.filter(({ lower }) => lower.tier === level.tier));
    const isOrdinary = (box: Box): boolean => ordinary.has(box);
    const uppers = level.blocks.filter(({ lowers }) => lowers.some(isOrdinary)).flatMap((block) =>
      block.uppers
    );
    return [
      ...verticalStrays(level, ordinary),
      ...level.tier === 0 ? sidewaysStrays(boxes, level.lowers, isOrdinary, isShort) : [],
      ...uppers.length > 0 ? sidewaysStrays(boxes, uppers, () => true, isShort) : [],
    ];
  });
  return [
    ...straysOf("loop", boxes, ({ loops }) => loops),
    ...inLevels.filter(isCredible),
    ...shortfalls.flatMap(surplusStrays),
  ];
}
