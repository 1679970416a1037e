/** The cables that a shortfall stands for: their likely ports, and the stray cables that may be they. */
import { append, tally } from "../../base/collections.ts";
import type { FabricPort } from "../topology/topology.ts";
import { dividesEvenly } from "./blocks.ts";
import type { Box } from "../cabling/boxes.ts";
import type { Cabling } from "../cabling/cabling.ts";
import { expectedPorts, unusedPorts } from "./port_patterns.ts";
import type { Stray } from "./strays.ts";
import type { Shortfall } from "./uplinks.ts";

/** Where a cable should be plugged in. */
export interface ExpectedEnd {
  readonly box: Box;
  /** Undefined where no pattern gives it. */
  readonly port?: FabricPort;
}

export interface MissingCable {
  readonly shortfall: Shortfall;
  readonly lower: ExpectedEnd;
  /** Several where the pattern does not tell which. */
  readonly uppers: readonly ExpectedEnd[];
  /** The stray cables that have an end where this one should. */
  readonly strays: Stray[];
}

/** One end of a missing cable. */
interface Opening {
  readonly cable: MissingCable;
  readonly end: ExpectedEnd;
}

type IsFree = (port: FabricPort) => boolean;

/** The ports of `box` for the `count` cables to `other` that it lacks, of `total` that it lacks to that tier. */
function likelyPorts(
  box: Box,
  peers: readonly Box[],
  other: Box,
  { count, total, isEven }: { count: number; total: number; isEven: boolean },
  isFree: IsFree,
): FabricPort[] {
  // Where uplinks do not divide evenly, a cable too many shifts all the later ones.
  const expected = isEven ? expectedPorts(box, peers, other.tier).get(other) ?? [] : [];
  const free = expected.filter((port) => isFree(port) && !box.cables.get(other)?.includes(port));
  if (free.length === count) return free;
  if (count < total) return [];
  const unused = unusedPorts(box, peers, other.tier).filter(isFree);
  return [unused, box.emptyPorts].find(({ length }) => length === count) ?? [];
}

function cablesOf(shortfall: Shortfall, lackedBy: ReadonlyMap<Box, number>, isFree: IsFree): MissingCable[] {
  const { lower, block, lacking } = shortfall;
  const total = lacking.length;
  const isEven = dividesEvenly(block);
  const certain = tally(lacking.filter(({ length }) => length === 1).flat());
  const located = [...certain].flatMap(([upper, count]) => {
    const near = likelyPorts(lower, block.lowers, upper, { count, total, isEven }, isFree);
    const far = likelyPorts(
      upper,
      block.uppers,
      lower,
      { count, total: lackedBy.get(upper)!, isEven },
      isFree,
    );
    return Array.from({ length: count }, (_, index) => ({
      lower: { box: lower, port: near[index] },
      uppers: [{ box: upper, port: far[index] }],
    }));
  });
  const unused = total === 1 ? unusedPorts(lower, block.lowers, lower.tier + 1).filter(isFree) : [];
  const unlocated = lacking.filter(({ length }) => length > 1).map((uppers) => ({
    lower: { box: lower, port: unused.length === 1 ? unused[0] : undefined },
    uppers: uppers.map((box) => ({ box })),
  }));
  return [...located, ...unlocated].map((ends) => ({ ...ends, shortfall, strays: [] }));
}

export function expectedEnds({ lower, uppers }: MissingCable): ExpectedEnd[] {
  return [lower, ...uppers];
}

/** Each end of a stray cable stands for at most one missing cable. */
function matchStrays(cables: readonly MissingCable[], strays: readonly Stray[], cabling: Cabling): void {
  const byBox = new Map<Box, Opening[]>();
  for (const cable of cables) {
    const ends = cable.uppers.length > 1 ? [cable.lower] : expectedEnds(cable);
    for (const end of ends) append(byBox, end.box, { cable, end });
  }
  const taken = new Set<ExpectedEnd>();
  const match = (
    stray: Stray,
    plug: FabricPort,
    mayFit: (opening: Opening) => boolean,
  ): Opening | undefined => {
    const open = byBox.get(cabling.boxOf(plug))?.filter(({ end }) => !taken.has(end)) ?? [];
    const found = open.find(({ end }) => end.port === plug) ?? open.find(mayFit);
    if (found) taken.add(found.end);
    found?.cable.strays.push(stray);
    return found;
  };
  const destinations = new Map<Stray, Box[]>();
  for (const stray of strays) {
    if (stray.way === "loop" || stray.way === "sideways") {
      for (const plug of stray.port.ends) match(stray, plug, ({ end }) => !end.port);
    } else {
      const own = match(stray, stray.port, ({ end, cable }) => end === cable.lower);
      destinations.set(stray, own?.cable.uppers.map(({ box }) => box) ?? []);
    }
  }
  // Where no port shows it, two uplinks are swapped only if each has the other's goal.
  for (const [stray, meant] of destinations) {
    const isPartner = (other: Stray): boolean => meant.includes(cabling.boxOf(other.port.peer!));
    const isSwap = ({ end, cable }: Opening): boolean => !end.port && cable.strays.some(isPartner);
    match(stray, stray.port.peer!, isSwap);
  }
}

/** The last leaf of a pod gets fewer uplinks if the spines are full, as does a leaf that needs its ports for hosts. */
function hasRoom({ lower, uppers }: MissingCable): boolean {
  const hasEmptyPort = ({ box }: ExpectedEnd): boolean => box.emptyPorts.length > 0;
  return hasEmptyPort(lower) && uppers.some(hasEmptyPort);
}

/** A switch may be meant to spend some of its uplinks on a neighbour. */
function isSpentElsewhere(
  { lower: { box, port }, shortfall: { count, expected } }: MissingCable,
  strayPorts: ReadonlySet<FabricPort>,
): boolean {
  const notBelow = [...box.cables.keys()].filter(({ tier, cables }) => tier >= box.tier && cables.size > 1);
  const spent = box.portsTo(notBelow).filter((own) => !strayPorts.has(own));
  return !port && count < expected && spent.length >= expected;
}

export function findMissingCables(
  shortfalls: readonly Shortfall[],
  strays: readonly Stray[],
  cabling: Cabling,
): MissingCable[] {
  const strayPorts = new Set(
    strays.flatMap(({ port, alternatives = [] }) => [port, ...alternatives].flatMap(({ ends }) => ends)),
  );
  const isFree = (port: FabricPort): boolean => !port.peer || strayPorts.has(port);
  const lackedBy = tally(shortfalls.flatMap(({ lacking }) => lacking.flat()));
  const cables = shortfalls.flatMap((shortfall) => cablesOf(shortfall, lackedBy, isFree));
  matchStrays(cables, strays, cabling);

  const isMissing = (cable: MissingCable): boolean => hasRoom(cable) && !isSpentElsewhere(cable, strayPorts);
  return cables.filter((cable) => cable.strays.length > 0 || isMissing(cable));
}
