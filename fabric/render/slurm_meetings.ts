/** How many pairs of things have met, between any two groups of them, as a tree is built from its leaves up. */

/** The distances between the things, by their indexes. `Infinity` where no path joins two. */
export type Distances = readonly Float32Array[];

/**
 * Each pair is counted once, at its level, and the counts are added up as groups merge. So all levels together take
 * time in proportion to the pairs, though a chain has thousands of levels. A group is known by any of its things.
 */
export class Meetings {
  /** The highest level at which two things meet, or one hangs. */
  readonly top: number;
  readonly #size: number;
  /** By level: the pairs that meet there, as `a * size + b`. */
  readonly #pairs: Uint32Array[];
  /** By thing: the thing that stands for its group. */
  readonly #leaders: Int32Array;
  /** By leader. */
  readonly #members: Map<number, number[]>;
  /** By two leaders. */
  readonly #counts: Uint32Array[];
  #level = -1;

  /** `levels` says at which level each thing hangs. */
  constructor(distances: Distances, levels: readonly number[]) {
    this.#size = levels.length;
    this.#pairs = pairsByLevel(distances, levels);
    this.top = levels.reduce((a, b) => Math.max(a, b), this.#pairs.length - 1);
    this.#leaders = Int32Array.from(levels.keys());
    this.#members = new Map(levels.map((_, thing) => [thing, [thing]]));
    this.#counts = levels.map(() => new Uint32Array(this.#size));
    for (const [thing, row] of this.#counts.entries()) row[thing] = 1;
  }

  riseTo(level: number): void {
    const size = this.#size;
    const leaders = this.#leaders;
    const counts = this.#counts;
    while (this.#level < Math.min(level, this.#pairs.length - 1)) {
      const pairs = this.#pairs[++this.#level];
      for (let index = 0; index < pairs.length; index++) {
        const a = leaders[Math.floor(pairs[index] / size)];
        const b = leaders[pairs[index] % size];
        counts[a][b]++;
        counts[b][a]++;
      }
    }
  }

  /** The pairs of a thing of one group and a thing of the other that have met. Each thing has met itself. */
  between(a: number, b: number): number {
    return this.#counts[this.#leaders[a]][this.#leaders[b]];
  }

  merge(into: number, other: number): void {
    const kept = this.#leaders[into];
    const gone = this.#leaders[other];
    const counts = this.#counts;
    const members = this.#members.get(kept)!;
    for (const thing of this.#members.get(gone)!) {
      this.#leaders[thing] = kept;
      members.push(thing);
    }
    this.#members.delete(gone);
    const within = counts[kept][kept] + counts[gone][gone] + 2 * counts[kept][gone];
    for (const leader of this.#members.keys()) {
      counts[kept][leader] += counts[gone][leader];
      counts[leader][kept] = counts[kept][leader];
    }
    counts[kept][kept] = within;
  }
}

/** A counting sort, since there are millions of pairs. */
function pairsByLevel(distances: Distances, levels: readonly number[]): Uint32Array[] {
  const size = levels.length;
  const forEachPair = (take: (level: number, pair: number) => void): void => {
    for (const [a, row] of distances.entries()) {
      for (let b = 0; b < a; b++) {
        if (row[b] !== Infinity) take(Math.max(0, (row[b] + levels[a] + levels[b] + 1) >> 1), a * size + b);
      }
    }
  };
  const counts: number[] = [];
  forEachPair((level) => {
    while (counts.length <= level) counts.push(0);
    counts[level]++;
  });
  const pairs = counts.map((count) => new Uint32Array(count));
  forEachPair((level, pair) => {
    pairs[level][--counts[level]] = pair;
  });
  return pairs;
}
