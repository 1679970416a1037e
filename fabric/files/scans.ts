/** Tells apart the scans that one log holds, so that a fabric which was listed twice is read once. */
import { tally } from "../../base/collections.ts";

/** A link as one end tells of it. The far end's own mention has `near` and `far` the other way round. */
export interface Mention {
  readonly port: number | string;
  readonly near: string;
  readonly far: string;
}

/** What a text says of one node, in one place. */
export interface Passage {
  readonly id: string;
  readonly mentions: readonly Mention[];
  /** A tool's banner stands before it. */
  readonly startsScan?: boolean;
}

class Scan<P extends Passage> {
  readonly passages: P[] = [];
  /** The node and port of each mention. */
  readonly places = new Set<string>();
  readonly #told = new Set<string>();
  /** How many times each link still has to be mentioned by its far end. */
  readonly #awaited = new Map<string, number>();

  /** A tool lists every link from both ends, so this is first true at the end of its output. */
  get isWhole(): boolean {
    return this.passages.length > 0 && this.#awaited.size === 0;
  }

  /** Nodes that really share a GUID are on different cables. */
  hasTold({ id, mentions }: P): boolean {
    return mentions.some(({ near, far }) => this.#told.has(`${id}\n${near}\n${far}`));
  }

  /** Where a scan breaks off, the first nodes of the next may have been taken for its last. */
  reclaimFrom(earlier: Scan<P>): void {
    const isAwaited = ({ near, far }: Mention): boolean => this.#awaited.has(`${near}\n${far}`);
    const ids = new Set(this.passages.map(({ id }) => id));
    for (const passage of earlier.passages.toReversed()) {
      if (!ids.has(passage.id) && passage.mentions.some(isAwaited)) this.add(passage);
    }
  }

  add(passage: P): void {
    this.passages.push(passage);
    for (const { port, near, far } of passage.mentions) {
      this.places.add(`${passage.id}\n${port}`);
      this.#told.add(`${passage.id}\n${near}\n${far}`);
      const own = `${near}\n${far}`;
      const reverse = `${far}\n${near}`;
      const waiting = this.#awaited.get(own);
      if (waiting === undefined) this.#awaited.set(reverse, (this.#awaited.get(reverse) ?? 0) + 1);
      else if (waiting > 1) this.#awaited.set(own, waiting - 1);
      else this.#awaited.delete(own);
    }
  }
}

function split<P extends Passage>(passages: readonly P[]): Scan<P>[] {
  const scans: Scan<P>[] = [];
  for (const passage of passages) {
    const last = scans.at(-1);
    if (!last || last.isWhole || passage.startsScan || last.hasTold(passage)) scans.push(new Scan());
    scans.at(-1)!.add(passage);
  }
  return scans;
}

/**
 * The scans that count, in order. Of those that show the same ports, that is the last, unless it is only a part and
 * an earlier one is whole. Scans of different fabrics all count. So do parts that overlap a little, in which case
 * the caller lets the later word on a port stand.
 */
export function latestScans<P extends Passage>(passages: readonly P[]): P[][] {
  if (new Set(passages.map(({ id }) => id)).size === passages.length) return [[...passages]];
  const kept = new Set<Scan<P>>();
  const tellers = new Map<string, Scan<P>>();
  for (const scan of split(passages)) {
    const earlier = Array.from(scan.places).flatMap((place) => tellers.get(place) ?? []);
    const overlaps = [...tally(earlier)].filter(([other]) => kept.has(other));
    if (!scan.isWhole && overlaps.some(([other]) => other.isWhole)) continue;
    for (const [other, shared] of overlaps) {
      if (!scan.isWhole && 2 * shared <= other.places.size) continue;
      if (!scan.isWhole) scan.reclaimFrom(other);
      kept.delete(other);
    }
    kept.add(scan);
    for (const place of scan.places) tellers.set(place, scan);
  }
  return Array.from(kept, (scan) => scan.passages);
}
