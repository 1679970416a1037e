/** The traffic of collective operations, as stages of flows. At full rate, each fills the busiest host's own link. */
import { memoized, tally } from "../../base/collections.ts";
import { SeededRandom } from "../../base/random.ts";
import type { Flows, Stage } from "../routing/flows.ts";
import { type Ranks, sharedRails } from "./participants.ts";

export interface PatternOptions {
  /** Include traffic between rails. */
  readonly crossRail?: boolean;
  /** Of the pairs of a bisection. */
  readonly seed?: number;
  /** In a bisection, both of a pair send. */
  readonly bothWays?: boolean;
}

export interface Traffic {
  readonly stageCount: number;
  stage(index: number): Stage;
  /** No flow waits for another, so their mean rate counts. In a collective, the slowest flow sets the pace. */
  readonly isIndependent?: boolean;
}

export type Pattern = (rails: readonly Ranks[], options: PatternOptions) => Traffic;

/** A bisection has enough pairings for so many flows, which settles its mean to a few thousandths. */
const BISECTION_FLOWS = 100_000;
const PAIRINGS = { least: 20, most: 2000 };

/** The flows between some pairs of ranks. Those within one host do not enter the fabric. */
function flowsBetween(ranks: Ranks, from: Int32Array, to: Int32Array, gbps: number = ranks.gbps): Flows {
  const { endpoints, hosts } = ranks;
  const senders = new Int32Array(from.length);
  const targets = new Int32Array(from.length);
  let count = 0;
  for (let pair = 0; pair < from.length; pair++) {
    if (hosts[from[pair]] === hosts[to[pair]]) continue;
    senders[count] = endpoints[from[pair]];
    targets[count] = endpoints[to[pair]];
    count++;
  }
  return { senders: senders.subarray(0, count), targets: targets.subarray(0, count), gbps };
}

const everyRank = memoized(({ hosts }: Ranks): Int32Array => hosts.map((_, rank) => rank));

function shifted(ranks: Ranks, distance: number): Flows {
  const all = everyRank(ranks);
  const partners = new Int32Array(all.length);
  partners.set(all.subarray(distance));
  partners.set(all.subarray(0, distance), all.length - distance);
  return flowsBetween(ranks, all, partners);
}

/** With `crossRail`, all ports form one group, host after host, as the ranks of an MPI job do. */
function groupsOf(rails: readonly Ranks[], { crossRail }: PatternOptions): readonly Ranks[] {
  if (!crossRail) return sharedRails(rails);
  const all = rails.toSorted((a, b) => b.hosts.length - a.hosts.length).flatMap(({ endpoints, hosts }) =>
    Array.from(hosts, (host, rank) => ({ host, endpoint: endpoints[rank] }))
  );
  const byHost = [...Map.groupBy(all, ({ host }) => host).values()].flat();
  return [{
    endpoints: Int32Array.from(byHost, ({ endpoint }) => endpoint),
    hosts: Int32Array.from(byHost, ({ host }) => host),
    gbps: Math.max(...rails.map(({ gbps }) => gbps)),
  }];
}

/** One stage, the same on each rail. With `crossRail`, each flow arrives on the next rail that has the same hosts. */
function onEachRail(
  rails: readonly Ranks[],
  { crossRail }: PatternOptions,
  flowsOf: (ranks: Ranks) => Flows,
): Traffic {
  const alike = Map.groupBy(sharedRails(rails), ({ hosts }) => crossRail ? hosts.join() : {});
  const stage = [...alike.values()].flatMap((group) =>
    group.map(flowsOf).map((own, index, all) => ({ ...own, targets: all[(index + 1) % all.length].targets }))
  );
  return { stageCount: 1, stage: () => stage };
}

const ring: Pattern = (rails, options) => onEachRail(rails, options, (ranks) => shifted(ranks, 1));

/** In the first of NCCL's two binary trees, whose root is 0 and whose leaves are the odd ranks. */
function parentOf(rank: number, count: number): number {
  const bit = rank & -rank;
  const parent = (rank - bit) | 2 * bit;
  return parent < count ? parent : rank - bit;
}

/** Both trees carry half of the data each, up and down at once, as when they are pipelined. */
function doubleTree(ranks: Ranks): Flows {
  const count = ranks.hosts.length;
  const first = [...everyRank(ranks)].slice(1).map((rank) => [rank, parentOf(rank, count)]);
  const inSecond = (rank: number): number => count % 2 ? (rank + 1) % count : count - 1 - rank;
  const edges = [...first, ...first.map((edge) => edge.map(inSecond))];
  const from = Int32Array.from(edges.flat());
  const to = Int32Array.from(edges.flatMap((edge) => edge.toReversed()));
  const busiest = [...tally(from).values()].reduce((a, b) => Math.max(a, b));
  return flowsBetween(ranks, from, to, ranks.gbps / busiest);
}

const tree: Pattern = (rails, options) => onEachRail(rails, options, doubleTree);

const shift: Pattern = (rails, options) => {
  const groups = groupsOf(rails, options);
  return {
    stageCount: Math.max(...groups.map(({ hosts }) => hosts.length - 1)),
    stage: (index) =>
      groups.filter(({ hosts }) => index + 1 < hosts.length).map((ranks) => shifted(ranks, index + 1)),
  };
};

export const allToAll: Pattern = (rails, options) => {
  const stage = groupsOf(rails, options).map(({ endpoints, hosts, gbps }) => {
    const fewestOfOneHost = [...tally(hosts).values()].reduce((a, b) => Math.min(a, b));
    return { senders: endpoints, gbps: gbps / (endpoints.length - fewestOfOneHost) };
  });
  return { stageCount: 1, stage: () => stage };
};

const bisection: Pattern = (rails, options) => {
  const groups = groupsOf(rails, options);
  const pairs = groups.reduce((sum, { hosts }) => sum + (hosts.length >> 1), 0);
  const stageCount = Math.min(PAIRINGS.most, Math.max(PAIRINGS.least, Math.ceil(BISECTION_FLOWS / pairs)));
  const random = new SeededRandom(options.seed ?? 1);
  const seeds = Array.from({ length: stageCount }, () => random.below(2 ** 31));
  // One seed serves all rails, so that the same hosts are paired on each.
  const pairing = (ranks: Ranks, seed: number): Flows[] => {
    const all = new SeededRandom(seed).shuffle(everyRank(ranks).slice());
    const half = all.length >> 1;
    const [ours, theirs] = [all.subarray(0, half), all.subarray(half, 2 * half)];
    const there = flowsBetween(ranks, ours, theirs);
    return options.bothWays ? [there, flowsBetween(ranks, theirs, ours)] : [there];
  };
  return {
    stageCount,
    stage: (index) => groups.flatMap((ranks) => pairing(ranks, seeds[index])),
    isIndependent: true,
  };
};

export const PATTERNS = { ring, tree, shift, alltoall: allToAll, bisection } as const;
export type PatternName = keyof typeof PATTERNS;

/** In the others, every host is as likely to talk to one host as to another. */
export const ORDERED_PATTERNS: readonly PatternName[] = ["ring", "tree", "shift"];
