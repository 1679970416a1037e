/** Arranges things in a tree so that the hops between them are as near as can be to given distances. */
import { type Distances, Meetings } from "./slurm_meetings.ts";

export interface SlurmBranch {
  /** Each branch is one level above its children. */
  readonly level: number;
  /** The index of the first thing below it. A branch without children is that thing. */
  readonly first: number;
  /** How many things are below it. */
  readonly size: number;
  readonly children: readonly SlurmBranch[];
}

/** How much two things have in common, to settle where one goes that is as near to two groups. */
export type Affinity = (a: number, b: number) => number;

/** Branches that are to have one parent. */
interface Group {
  readonly first: number;
  size: number;
  readonly members: SlurmBranch[];
}

/** The group in which the greatest share of things should have met those of the part by now, if that is most. */
function nearestGroup(
  part: Group,
  groups: readonly Group[],
  meetings: Meetings,
  affinity: Affinity,
): Group | undefined {
  let best: Group | undefined;
  let bestShare = 0.5;
  for (const group of groups) {
    const share = meetings.between(part.first, group.first) / (part.size * group.size);
    if (share < bestShare) continue;
    if (share > bestShare || (best && affinity(part.first, group.first) > affinity(part.first, best.first))) {
      best = group;
      bestShare = share;
    }
  }
  return best;
}

/** Each part joins a group if most of their things should have met by now. */
function joined(parts: readonly Group[], meetings: Meetings, affinity: Affinity): Group[] {
  const ranked = parts.map((part) => {
    const met = parts.reduce((sum, other) => sum + meetings.between(part.first, other.first), 0);
    return { part, reach: met / part.size };
  });
  const groups: Group[] = [];
  // A part that is near to two groups comes last, or it would join them into one.
  for (const { part } of ranked.sort((a, b) => a.reach - b.reach)) {
    const group = nearestGroup(part, groups, meetings, affinity);
    if (group) {
      meetings.merge(group.first, part.first);
      group.members.push(...part.members);
      group.size += part.size;
    } else groups.push(part);
  }
  return groups.length < parts.length ? joined(groups, meetings, affinity) : groups;
}

function groupsOf(branches: readonly SlurmBranch[], meetings: Meetings, affinity: Affinity): SlurmBranch[][] {
  const byFirstThing = (a: SlurmBranch, b: SlurmBranch): number => a.first - b.first;
  const parts = branches.map((branch) => ({ first: branch.first, size: branch.size, members: [branch] }));
  return joined(parts, meetings, affinity)
    .map(({ members }) => members.sort(byFirstThing)).sort(([a], [b]) => byFirstThing(a, b));
}

function parentOf(children: readonly SlurmBranch[], level: number): SlurmBranch {
  return {
    level,
    first: children[0].first,
    size: children.reduce((sum, { size }) => sum + size, 0),
    children,
  };
}

/** `levels` says at which level each thing hangs. */
function treeWith(distances: Distances, levels: readonly number[], affinity: Affinity): SlurmBranch {
  const meetings = new Meetings(distances, levels);
  let branches: SlurmBranch[] = levels.map((level, first) => ({ level, first, size: 1, children: [] }));
  for (let level = 1; branches.length > 1; level++) {
    if (level > meetings.top) return parentOf(branches, level);
    meetings.riseTo(level);
    const below = branches.filter((branch) => branch.level < level);
    branches = [
      ...groupsOf(below, meetings, affinity).map((children) => parentOf(children, level)),
      ...branches.filter((branch) => branch.level >= level),
    ];
  }
  return branches[0];
}

/** If any tree has these distances, then in the one that hangs from its centre the things are at these levels. */
function levelsFromCentre(distances: Distances): number[] {
  const farthestFrom = (thing: number): number => distances[thing].indexOf(Math.max(...distances[thing]));
  const a = farthestFrom(0);
  const b = farthestFrom(a);
  const [toA, toB] = [Math.ceil(distances[a][b] / 2), Math.floor(distances[a][b] / 2)];
  return distances.map((row) => toA - Math.max(row[a] - toA, row[b] - toB));
}

export interface WrongDistance {
  readonly things: readonly [number, number];
  readonly inTree: number;
  readonly real: number;
}

export interface DistanceGrouping {
  readonly root: SlurmBranch;
  /** The pairs whose distance in the tree is not the given one. If there are any, no tree has the given distances. */
  readonly wrong: number;
  readonly worst?: WrongDistance;
}

function judged(root: SlurmBranch, distances: Distances): DistanceGrouping {
  let wrong = 0;
  let worst: WrongDistance | undefined;
  let worstError = 0;
  // The things so far, from left to right, and how deep each lies.
  const things: number[] = [];
  const depths: number[] = [];
  /** Each thing from `start` with each from `middle`, which meet at `depth`. */
  const compare = (start: number, middle: number, depth: number): void => {
    for (let a = start; a < middle; a++) {
      const row = distances[things[a]];
      for (let b = middle; b < things.length; b++) {
        const inTree = depths[a] + depths[b] - 2 * depth;
        const error = Math.abs(inTree - row[things[b]]);
        if (error > 0) wrong++;
        if (error <= worstError) continue;
        worstError = error;
        worst = { things: [things[a], things[b]], inTree, real: row[things[b]] };
      }
    }
  };
  const visit = ({ first, children }: SlurmBranch, depth: number): void => {
    const start = things.length;
    if (children.length === 0) {
      things.push(first);
      depths.push(depth);
    }
    for (const child of children) {
      const middle = things.length;
      visit(child, depth + 1);
      compare(start, middle, depth);
    }
  };
  visit(root, 0);
  return { root, wrong, worst };
}

/** There must be at least one thing. */
export function groupByDistance(distances: Distances, affinity: Affinity): DistanceGrouping {
  const level = judged(treeWith(distances, distances.map(() => 0), affinity), distances);
  if (level.wrong === 0 || distances[0].includes(Infinity)) return level;
  // No tree has two leaves that are neighbours.
  if (distances.some((row) => row.includes(1))) return level;
  // A leaf that is cabled to the cores, for one, hangs higher than the others.
  const centred = judged(treeWith(distances, levelsFromCentre(distances), affinity), distances);
  return centred.wrong === 0 ? centred : level;
}
