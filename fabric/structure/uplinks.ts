/** Switches with fewer uplinks than their like, told from those that are meant to have fewer. */
import { commonest, memoized, tally } from "../../base/collections.ts";
import { majority, most } from "../cabling/likeness.ts";
import { type Block, type Level, QUORUM } from "./blocks.ts";
import type { Box } from "../cabling/boxes.ts";
import type { Cabling } from "../cabling/cabling.ts";
import { stemOf } from "./naming.ts";
import { portsSkipped } from "./port_patterns.ts";

/** How one thing differs from its like. */
export interface Comparison {
  readonly count: number;
  readonly due: number;
  /** So many, of so many that were compared, have what is due. */
  readonly agreeing: number;
  readonly compared: number;
}

/** The uplinks of a switch, where they are too few or go to the wrong switches of its block. */
export interface Shortfall extends Comparison {
  readonly lower: Box;
  readonly block: Block;
  /** For each cable that it lacks: the switch that the cable should lead to, or all that it may. */
  readonly lacking: readonly (readonly Box[])[];
  /** For each cable too many: the switch that it leads to. */
  readonly surplus: readonly Box[];
  /** Of the switches that have the uplinks that are due, so many spread them evenly. */
  readonly evenness: Pick<Comparison, "agreeing" | "compared">;
}

function repeated<T>(item: T, times: number): T[] {
  return Array.from({ length: Math.max(0, times) }, () => item);
}

/** Its cables to each upper switch of the block. */
function rowOf(box: Box, { uppers }: Block): number[] {
  return uppers.map((upper) => box.countTo(upper));
}

function isEven(row: readonly number[]): boolean {
  return row.every((count) => count === row[0]);
}

/** Its hosts, or its cables to the tier below. */
export function loadOf(box: Box): number {
  return box.tier === 0 ? box.hostPorts.length : box.portsToTier(box.tier - 1).length;
}

/** Tells a storage leaf from a compute leaf: by its model, and by its hosts' names where those follow a rule. */
export function kindsOf(lowers: readonly Box[], cabling: Cabling): Map<Box, string> {
  const stems = lowers.map(({ hostPorts, tier }) => {
    const hosts = hostPorts.flatMap((port) => cabling.hostAt(port)?.host ?? []);
    return tier === 0 && hosts.length > 1 ? majority(hosts.map(stemOf)) : undefined;
  });
  const known = stems.filter((stem) => stem !== undefined);
  const usual = commonest(known);
  const isRule = usual !== undefined && usual.count > 1 && 3 * usual.count >= known.length;
  return new Map(lowers.map((box, index) => {
    const [{ model, portCount }] = box.chips;
    return [box, `${model} ${portCount} ${isRule ? stems[index] ?? usual.value : ""}`];
  }));
}

class LevelJudge {
  readonly #loads: ReadonlyMap<Box, number>;
  readonly #inTier: ReadonlyMap<number, number>;
  readonly #evenInTier: ReadonlyMap<number, number>;
  readonly #byUplinks = memoized(({ lowers }: Block) => Map.groupBy(lowers, (box) => this.#count(box)));
  readonly #templates = memoized((block: Block) =>
    new Map(Array.from(this.#byUplinks(block), ([count, boxes]) => [count, templateOf(boxes, block)]))
  );

  constructor(readonly level: Level, readonly kinds: ReadonlyMap<Box, string>) {
    this.#loads = new Map(level.lowers.map((box) => [box, loadOf(box)]));
    this.#inTier = tally(level.uplinks.values());
    const even = level.lowers.filter((box) => isEven(rowOf(box, level.blockOf.get(box)!)));
    this.#evenInTier = tally(even.map((box) => this.#count(box)));
  }

  shortfallOf(lower: Box): Shortfall | undefined {
    const block = this.level.blockOf.get(lower)!;
    const count = this.#count(lower);
    const due = this.#dueAbove(lower, block) ?? count;
    if (due > count && this.#isByDesign(lower, block, due)) return undefined;
    const row = rowOf(lower, block);
    const template = this.#templates(block).get(due);
    const differences = (sign: number): Box[] =>
      block.uppers.flatMap((upper, index) => repeated(upper, sign * (row[index] - template![index])));
    const surplus = template ? differences(1) : [];
    const isMisplaced = surplus.length > 0 && surplus.length <= Math.max(1, due / 4) && isEven(template!) &&
      this.#inTier.get(due)! > QUORUM;
    if (due === count && !isMisplaced) return undefined;
    const isPlain = template && (surplus.length === 0 || isMisplaced);
    return {
      lower,
      block,
      count,
      due,
      agreeing: this.#inTier.get(due)! - Number(due === count),
      compared: this.level.lowers.length,
      lacking: isPlain ? differences(-1).map((upper) => [upper]) : this.#suspects(lower, block, due),
      surplus: isMisplaced ? surplus : [],
      evenness: { agreeing: this.#evenInTier.get(due) ?? 0, compared: this.#inTier.get(due)! },
    };
  }

  #count(box: Box): number {
    return this.level.uplinks.get(box)!;
  }

  /** The greater number of uplinks that the block shows to be due, if there is one. */
  #dueAbove(lower: Box, block: Block): number | undefined {
    const count = this.#count(lower);
    const groups = this.#byUplinks(block);
    const holders = (uplinks: number): number => groups.get(uplinks)!.length;
    const [due] = [...groups.keys()].filter((uplinks) => uplinks > count && uplinks <= 2 * count)
      .sort((a, b) => holders(b) - holders(a) || a - b);
    if (due === undefined) return undefined;
    const lead = holders(due) - holders(count) || this.#inTier.get(due)! - this.#inTier.get(count)!;
    const hasQuorum = this.#inTier.get(due)! >= QUORUM;
    return (lead > 0 && hasQuorum) || this.#breaksEvenBlock(lower, block, due) ? due : undefined;
  }

  /** Where whole switches give no majority, cables may: the block is even, but for a few. */
  #breaksEvenBlock(lower: Box, block: Block, due: number): boolean {
    const template = this.#templates(block).get(due);
    if (!template || !isEven(template) || !isSlight(this.#count(lower), due)) return false;
    const near = block.lowers.filter((box) => 4 * this.#count(box) >= 3 * due);
    const cables = near.length * due;
    const lacking = near.reduce((sum, box) => sum + Math.max(0, due - this.#count(box)), 0);
    const isUsual = (upper: Box): boolean => !most(near, (box) => box.countTo(upper) !== template[0]);
    const isCommon = 4 * this.#byUplinks(block).get(due)!.length > near.length;
    return cables >= 12 && 12 * lacking <= cables && isCommon && block.uppers.length > 1 &&
      block.uppers.every(isUsual);
  }

  /** Storage leaves, and the switches of a pod that is half built, have fewer uplinks on purpose. */
  #isByDesign(lower: Box, block: Block, due: number): boolean {
    const count = this.#count(lower);
    const load = this.#loads.get(lower)!;
    const isThinned = block.uppers.length > 1 && isEven(rowOf(lower, block));
    const kin = this.level.lowers.filter((box) => this.kinds.get(box) === this.kinds.get(lower));
    const asShort = kin.filter((box) =>
      this.#count(box) === count && 4 * Math.abs(this.#loads.get(box)! - load) <= load
    );
    const full = kin.filter((box) => this.#count(box) === due);
    if (isThinned && (2 * count <= due || due - count > 2 || asShort.length > 1 || full.length === 0)) {
      return true;
    }
    const noBusier = full.filter((box) => 3 * this.#loads.get(box)! <= 4 * load);
    if (isSlight(count, due)) return asShort.length > 1 && full.length === 0;
    if (due - count === 1 && asShort.length === 1) {
      return !full.some((box) => count > 1 || this.#loads.get(box)! < 2 * load || this.#loads.get(box) === 0);
    }
    // The more that is lacking, the more the switch must be like those that have it all.
    const isHalved = 3 * count <= 2 * due;
    if (isHalved && due - count > 1 && (asShort.length > 1 || 2 * noBusier.length <= full.length)) {
      return true;
    }
    return noBusier.length < asShort.length;
  }

  /** Where uplinks do not divide evenly, each switch has its own share of each upper one. */
  #suspects(lower: Box, block: Block, due: number): Box[][] {
    const { tier } = this.level;
    const { uppers, lowers } = block;
    const share = due / uppers.length;
    const missing = due - this.#count(lower);
    const certain = uppers.flatMap((upper) => repeated([upper], Math.floor(share) - lower.countTo(upper)));
    if (certain.length > missing) {
      return repeated(uppers.filter((upper) => lower.countTo(upper) < share), missing);
    }
    const possible = uppers.filter((upper) => lower.countTo(upper) < share && upper.emptyPorts.length > 0);
    const short = lowers.reduce((sum, box) => sum + Math.max(0, due - this.#count(box)), 0);
    const gapped = uppers.flatMap((upper) => portsSkipped(upper, tier).map(() => upper));
    const fullest = Math.max(...uppers.map(loadOf));
    const light = uppers.flatMap((upper) => repeated(upper, fullest - loadOf(upper)));
    // A clue counts only if the missing cables account for all of it.
    const narrowed = [gapped, light].filter((clue) => clue.length <= short)
      .map((clue) => possible.filter((upper) => clue.includes(upper)))
      .find(({ length }) => length >= missing - certain.length) ?? possible;
    const rest = missing - certain.length;
    return [
      ...certain,
      ...narrowed.length === rest ? narrowed.map((upper) => [upper]) : repeated(narrowed, rest),
    ];
  }
}

/** Too few cables are lacking for anyone to have planned it. */
function isSlight(count: number, due: number): boolean {
  return due >= 4 && due - count <= Math.max(1, due / 8);
}

/** The row that these switches share. An uneven one counts only if all have it, since it may rotate. */
function templateOf(boxes: readonly Box[], block: Block): number[] | undefined {
  const rows = boxes.map((box) => rowOf(box, block));
  const even = rows.filter(isEven);
  if (2 * even.length >= rows.length) return even[0];
  return rows.length >= QUORUM && new Set(rows.map(String)).size === 1 ? rows[0] : undefined;
}

export function shortfallsIn(level: Level, kinds: ReadonlyMap<Box, string>): Shortfall[] {
  const judge = new LevelJudge(level, kinds);
  return level.lowers.flatMap((lower) => judge.shortfallOf(lower) ?? []);
}
