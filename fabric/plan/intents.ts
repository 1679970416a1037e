/** The cables of the plans, each once, with their ends found in the fabric. */
import { tally } from "../../base/collections.ts";
import { foldName, parseDescription } from "../topology/description.ts";
import { isInternal } from "../topology/internal_links.ts";
import { portNumberOf } from "../naming/port_labels.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";
import type { PlannedCable, PlannedEnd } from "./plan.ts";
import type { Spot, SpotFinder } from "./spots.ts";

/** One end of an {@link Intent}. */
export interface Side {
  readonly written: PlannedEnd;
  spot: Spot;
}

/** A cable that is meant to be there. */
export interface Intent {
  readonly cable: PlannedCable;
  readonly sides: readonly [Side, Side];
}

/** A switch that is cabled as the plan has one of another name. */
export interface StandIn {
  readonly planned: string;
  readonly node: FabricNode;
  /** The first row that has the name. */
  readonly row: string;
  /** So many of its cables show it. */
  readonly count: number;
}

/** A director's fabric board, and what a switch has built in. */
function isInnerPart(name: string): boolean {
  const { slot, isAggregation } = parseDescription(name);
  return slot?.[0] === "S" || isAggregation;
}

export function socketAt({ spot }: Side): FabricPort | undefined {
  return spot.kind === "exact" ? spot.socket : undefined;
}

/** The ports of a host, if the end is any of them. */
export function hostSocketsAt({ spot }: Side): FabricPort[] {
  return spot.kind === "loose" && spot.isOneDevice
    ? [...spot.sockets].filter(({ node }) => !node.isSwitch)
    : [];
}

/** The end as an adapter that its host lacks. */
export function absentAdapter({ written }: Side): Spot {
  return { kind: "absent", device: written.device, port: written.port, isAdapter: true };
}

export function socketsOf({ sides }: Intent): FabricPort[] {
  return sides.flatMap((side) => socketAt(side) ?? []);
}

/** The sides in both orders. */
export function bothWays({ sides: [a, b] }: Intent): [near: Side, far: Side][] {
  return [[a, b], [b, a]];
}

export function accepts({ spot }: Side, socket: FabricPort | undefined): boolean {
  if (!socket) return false;
  return spot.kind === "exact" ? spot.socket === socket : spot.kind === "loose" && spot.sockets.has(socket);
}

/** A list that a tool made of a fabric has its inner links too. */
function isInnerLink(intent: Intent): boolean {
  return bothWays(intent).some(([near, far]) => {
    const socket = socketAt(near);
    return isInnerPart(near.written.device) ||
      (socket && isInternal(socket) && accepts(far, socket.peer));
  });
}

function intentsOf(cables: readonly PlannedCable[], finder: SpotFinder): Intent[] {
  const ids = new Map<unknown, number>();
  const idOf = ({ spot, written }: Side): number => {
    const thing = spot.kind === "exact"
      ? spot.socket
      : foldName(`${finder.nameOf(written)}\0${written.port}`);
    if (!ids.has(thing)) ids.set(thing, ids.size);
    return ids.get(thing)!;
  };
  const byEnds = new Map<string, Intent>();
  for (const cable of cables) {
    const [a, b] = cable.ends.map((written) => ({ written, spot: finder.find(written) }));
    const intent: Intent = { cable, sides: [a, b] };
    const key = intent.sides.map(idOf).sort().join();
    if (!byEnds.has(key) && !isInnerLink(intent)) byEnds.set(key, intent);
  }
  return [...byEnds.values()];
}

/** For each name that the fabric lacks, what is at the far end of the cables that should lead to it. */
function votesOf(intents: readonly Intent[], { cabling }: SpotFinder): Map<string, (StandIn | undefined)[]> {
  const votes = intents.flatMap((intent) =>
    bothWays(intent).flatMap(([near, { spot }]) => {
      const socket = socketAt(near);
      const far = socket && cabling.farEnd(socket);
      if (!far || spot.kind !== "absent" || spot.isAdapter) return [];
      const fits = far.node.isSwitch && portNumberOf(far.node, spot.port) === far.number;
      const standIn = { planned: spot.device, node: far.node, row: intent.cable.row, count: 1 };
      return { name: foldName(spot.device), standIn: fits ? standIn : undefined };
    })
  );
  const byName = Map.groupBy(votes, ({ name }) => name);
  return new Map(Array.from(byName, ([name, own]) => [name, own.map(({ standIn }) => standIn)]));
}

/** A switch that the plan does not name stands in for an absent one if most of the cables for that lead to it. */
function standInsOf(intents: readonly Intent[], finder: SpotFinder): StandIn[] {
  const named = new Set(intents.flatMap(socketsOf).map(({ node }) => node));
  const winners = Array.from(votesOf(intents, finder).values()).flatMap((votes) => {
    const counts = tally(votes.map((vote) => vote?.node));
    const winner = votes.find((vote) =>
      vote && !named.has(vote.node) && 2 * counts.get(vote.node)! > votes.length
    );
    return winner ? { ...winner, count: counts.get(winner.node)! } : [];
  });
  // A name that is misspelt in one row loses to the one that the other rows have.
  const byNode = Map.groupBy(winners.sort((a, b) => b.count - a.count), ({ node }) => node);
  return Array.from(byNode.values(), ([best]) => best);
}

/** Unmanaged switches have no names of their own, so they are found tier by tier, from the hosts up. */
export function resolveCables(
  cables: readonly PlannedCable[],
  finder: SpotFinder,
): { intents: Intent[]; standIns: StandIn[] } {
  const standIns = new Map<FabricNode, StandIn>();
  while (true) {
    const intents = intentsOf(cables, finder);
    const found = standInsOf(intents, finder).filter(({ node }) => !standIns.has(node));
    if (found.length === 0) return { intents, standIns: [...standIns.values()] };
    for (const standIn of found) {
      standIns.set(standIn.node, standIn);
      finder.addStandIn(standIn.planned, standIn.node);
    }
  }
}
