/** Arranges things in a tree so that the hops between them are as near as can be to given distances. */

/** The distances between the things, by their indexes. `Infinity` where no path joins two. */
export type Distances = readonly (readonly number[])[];

export interface Branch {
  /** Each branch is one level above its children. */
  readonly level: number;
  /** The indexes of the things below it. A branch without children is one thing. */
  readonly things: readonly number[];
  readonly children: readonly Branch[];
}

/** How much two things have in common, to settle where one goes that is as near to two groups. */
export type Affinity = (a: number, b: number) => number;

function thingsOf(branches: readonly Branch[]): number[] {
  return branches.flatMap(({ things }) => things);
}

type Meets = (a: number, b: number) => boolean;

function shareMet(things: readonly number[], others: readonly number[], meets: Meets): number {
  const met = things.reduce((sum, thing) => sum + others.filter((other) => meets(thing, other)).length, 0);
  return met / (things.length * others.length);
}

/** Each part joins a group if most of their things should have met by now. */
function joined(parts: readonly Branch[][], meets: Meets, affinity: Affinity): Branch[][] {
  const all = thingsOf(parts.flat());
  const ranked = parts.map((members) => {
    const things = thingsOf(members);
    return { members: [...members], things, reach: shareMet(things, all, meets) };
  });
  const groups: typeof ranked = [];
  // A part that is near to two groups comes last, or it would join them into one.
  for (const part of ranked.sort((a, b) => a.reach - b.reach)) {
    const liking = (things: readonly number[]): number => affinity(part.things[0], things[0]);
    const [best] = groups.map((group) => ({ group, share: shareMet(part.things, group.things, meets) }))
      .filter(({ share }) => share > 0.5)
      .sort((a, b) => b.share - a.share || liking(b.group.things) - liking(a.group.things));
    if (best) {
      best.group.members.push(...part.members);
      best.group.things.push(...part.things);
    } else groups.push(part);
  }
  const members = groups.map((group) => group.members);
  return groups.length < parts.length ? joined(members, meets, affinity) : members;
}

function groupsOf(branches: readonly Branch[], meets: Meets, affinity: Affinity): Branch[][] {
  const byFirstThing = (a: Branch, b: Branch): number => a.things[0] - b.things[0];
  return joined(branches.map((branch) => [branch]), meets, affinity)
    .map((members) => members.sort(byFirstThing)).sort(([a], [b]) => byFirstThing(a, b));
}

/** `levels` says at which level each thing hangs. */
function treeWith(distances: Distances, levels: readonly number[], affinity: Affinity): Branch {
  const meetingLevel = (a: number, b: number): number => (distances[a][b] + levels[a] + levels[b]) / 2;
  const top = Math.max(
    ...distances.map((row, a) => Math.max(...row.map((_, b) => meetingLevel(a, b)).filter(Number.isFinite))),
  );
  let branches: Branch[] = levels.map((level, thing) => ({ level, things: [thing], children: [] }));
  for (let level = 1; branches.length > 1; level++) {
    const below = branches.filter((branch) => branch.level < level);
    const isLast = level > Math.ceil(top);
    const groups = isLast ? [branches] : groupsOf(below, (a, b) => meetingLevel(a, b) <= level, affinity);
    branches = [
      ...groups.map((children) => ({ level, things: thingsOf(children), children })),
      ...isLast ? [] : branches.filter((branch) => branch.level >= level),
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
  readonly root: Branch;
  /** The pairs whose distance in the tree is not the given one. If there are any, no tree has the given distances. */
  readonly wrong: number;
  readonly worst?: WrongDistance;
}

function judged(root: Branch, distances: Distances): DistanceGrouping {
  const error = ({ inTree, real }: WrongDistance): number => Math.abs(inTree - real);
  let wrong = 0;
  let worst: WrongDistance | undefined;
  const depthsBelow = ({ things, children }: Branch): [thing: number, depth: number][] => {
    if (children.length === 0) return [[things[0], 0]];
    const earlier: [number, number][] = [];
    for (const child of children) {
      const own = depthsBelow(child).map(([thing, depth]): [number, number] => [thing, depth + 1]);
      for (const [a, depthOfA] of earlier) {
        for (const [b, depthOfB] of own) {
          if (depthOfA + depthOfB === distances[a][b]) continue;
          const pair: WrongDistance = { things: [a, b], inTree: depthOfA + depthOfB, real: distances[a][b] };
          wrong++;
          if (!worst || error(pair) > error(worst)) worst = pair;
        }
      }
      earlier.push(...own);
    }
    return earlier;
  };
  depthsBelow(root);
  return { root, wrong, worst };
}

/** There must be at least one thing. */
export function groupByDistance(distances: Distances, affinity: Affinity): DistanceGrouping {
  const level = judged(treeWith(distances, distances.map(() => 0), affinity), distances);
  if (level.wrong === 0 || distances[0].includes(Infinity)) return level;
  // A leaf that is cabled to the cores, for one, hangs higher than the others.
  const centred = judged(treeWith(distances, levelsFromCentre(distances), affinity), distances);
  return centred.wrong === 0 ? centred : level;
}
