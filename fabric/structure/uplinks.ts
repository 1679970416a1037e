/** Switches with fewer uplinks than their peers, told from those that are meant to have fewer. */
import { commonest, majority, memoized, most, tally } from "../../base/collections.ts";
import type { Block, Level } from "./blocks.ts";
import { type Deviation, expectedAbove, NEARLY_ALL, QUORUM, type Support } from "./norm.ts";
import type { Box } from "../cabling/boxes.ts";
import type { Cabling } from "../cabling/cabling.ts";
import { portsSkipped } from "./port_patterns.ts";

/** Host names tell the roles of leaves apart only if this share of the leaves have hosts with one stem. */
const LEAST_SHARE_OF_A_STEM = 1 / 3;
/** Nobody plans to leave out one uplink of so many, or this share of more. */
const SLIGHT = { ofAtLeast: 4, share: 1 / 8 };
/** Up to this share of a switch's uplinks can be on the wrong switch by mistake. With more, it has a layout of its own. */
const MOST_MISPLACED = 1 / 4;
/** A block needs so many cables, of which at most one may be out, for the cables alone to show that it is even. */
const CABLES_PER_GAP = 12;
/** The cables alone show nothing unless more than this share of the switches have them all. */
const LEAST_COMPLETE = 1 / 4;
/** Switches whose loads differ by no more than this share are equally busy. */
const LOAD_TOLERANCE = 1 / 4;
/** With up to so many spines, one cable to each of them may be out by chance. */
export const MOST_LOST_EVENLY = 2;
/** A switch with no more than this share of the expected uplinks may well be of a smaller build. */
const SMALLER_BUILD = 2 / 3;

/** The uplinks of a switch, where they are too few or go to the wrong switches of its block. */
export interface Shortfall extends Deviation {
  readonly lower: Box;
  readonly block: Block;
  /** For each cable that it lacks: the switch that the cable should lead to, or all that it may. */
  readonly lacking: readonly (readonly Box[])[];
  /** For each cable too many: the switch that it leads to. */
  readonly surplus: readonly Box[];
  /** Of the switches that have the uplinks that are expected, so many spread them evenly. */
  readonly evenness: Support;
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
export function downlinksOf(box: Box): number {
  return box.tier === 0 ? box.hostPorts.length : box.portsToTier(box.tier - 1).length;
}

/** Tells a storage leaf from a compute leaf: by its model, and by its hosts' names where those follow a rule. */
export function rolesOf(lowers: readonly Box[], cabling: Cabling): Map<Box, string> {
  const stems = lowers.map(({ hostPorts, tier }) => {
    const own = hostPorts.map((port) => cabling.hostAt(port)?.stem).filter((stem) => stem !== undefined);
    return own.length > 1 && tier === 0 ? majority(own) : undefined;
  });
  const known = stems.filter((stem) => stem !== undefined);
  const usual = commonest(known);
  const isRule = usual !== undefined && usual.count > 1 &&
    usual.count >= LEAST_SHARE_OF_A_STEM * known.length;
  return new Map(lowers.map((box, index) => {
    const [{ model, portCount }] = box.chips;
    return [box, `${model} ${portCount} ${isRule ? stems[index] ?? usual.value : ""}`];
  }));
}

/** Too few cables are lacking for anyone to have planned it. */
function isSlight({ count, expected }: Pick<Deviation, "count" | "expected">): boolean {
  return expected >= SLIGHT.ofAtLeast && expected - count <= Math.max(1, SLIGHT.share * expected);
}

/** A switch with fewer uplinks than expected, among the switches of its role. */
interface ShortSwitch extends Pick<Deviation, "count" | "expected"> {
  readonly load: number;
  /** It has as many cables to one upper switch as to the next. */
  readonly isEven: boolean;
  /** Whether another is as short, and about as busy. */
  readonly hasTwin: boolean;
  /** So many are, with itself. */
  readonly asShort: number;
  /** The loads of those that have all their uplinks. */
  readonly fullLoads: readonly number[];
}

/** Cables do not fail evenly across the spines, unless they are few and this switch alone lacks them. */
function isThinnedEvenly({ isEven, count, expected, hasTwin, fullLoads }: ShortSwitch): boolean {
  const mayBeChance = 2 * count > expected && expected - count <= MOST_LOST_EVENLY && !hasTwin &&
    fullLoads.length > 0;
  return isEven && !mayBeChance;
}

/** Storage leaves may all have an uplink fewer than compute leaves. */
function isNormOfItsRole({ hasTwin, fullLoads }: ShortSwitch): boolean {
  return hasTwin && fullLoads.length === 0;
}

/** Of two or three uplinks, one is missing if a peer has it. But one uplink may do for half of a peer's hosts. */
function needsNoMore({ count, load, fullLoads }: ShortSwitch): boolean {
  return fullLoads.every((full) => count === 1 && full > 0 && full >= 2 * load);
}

/** The leaves of a rack that is half filled have fewer uplinks too. The more they lack, the fewer peers may differ. */
function isSizedToItsLoad({ count, expected, load, hasTwin, asShort, fullLoads }: ShortSwitch): boolean {
  const noBusier = fullLoads.filter((full) => NEARLY_ALL * full <= load).length;
  const lacksMuch = count <= SMALLER_BUILD * expected && expected - count > 1;
  return noBusier < asShort || (lacksMuch && (hasTwin || 2 * noBusier <= fullLoads.length));
}

/** Whether a switch has fewer uplinks on purpose. */
function isByDesign(short: ShortSwitch): boolean {
  if (isThinnedEvenly(short)) return true;
  if (isSlight(short)) return isNormOfItsRole(short);
  const isLoneLoss = short.expected - short.count === 1 && !short.hasTwin;
  return isLoneLoss ? needsNoMore(short) : isSizedToItsLoad(short);
}

class LevelJudge {
  readonly #loads: ReadonlyMap<Box, number>;
  readonly #inTier: ReadonlyMap<number, number>;
  readonly #evenInTier: ReadonlyMap<number, number>;
  readonly #byUplinks = memoized(({ lowers }: Block) => Map.groupBy(lowers, (box) => this.#count(box)));
  readonly #templates = memoized((block: Block) =>
    new Map(Array.from(this.#byUplinks(block), ([count, boxes]) => [count, templateOf(boxes, block)]))
  );

  constructor(readonly level: Level, readonly roles: ReadonlyMap<Box, string>) {
    this.#loads = new Map(level.lowers.map((box) => [box, downlinksOf(box)]));
    this.#inTier = tally(level.uplinks.values());
    const even = level.lowers.filter((box) => isEven(rowOf(box, level.blockOf.get(box)!)));
    this.#evenInTier = tally(even.map((box) => this.#count(box)));
  }

  shortfallOf(lower: Box): Shortfall | undefined {
    const block = this.level.blockOf.get(lower)!;
    const count = this.#count(lower);
    const expected = this.#expectedAbove(lower, block) ?? count;
    if (expected > count && isByDesign(this.#amongPeers(lower, block, expected))) return undefined;
    const row = rowOf(lower, block);
    const template = this.#templates(block).get(expected);
    if (expected === count && isEven(row)) return undefined;
    const differences = (sign: number): Box[] =>
      block.uppers.flatMap((upper, index) => repeated(upper, sign * (row[index] - template![index])));
    const surplus = template ? differences(1) : [];
    const isMisplaced = surplus.length > 0 && surplus.length <= Math.max(1, MOST_MISPLACED * expected) &&
      isEven(template!) &&
      this.#inTier.get(expected)! > QUORUM;
    if (expected === count && !isMisplaced) return undefined;
    const isPlain = template && (surplus.length === 0 || isMisplaced);
    return {
      lower,
      block,
      count,
      expected,
      agreeing: this.#inTier.get(expected)! - Number(expected === count),
      compared: this.level.lowers.length,
      lacking: isPlain ? differences(-1).map((upper) => [upper]) : this.#suspects(lower, block, expected),
      surplus: isMisplaced ? surplus : [],
      evenness: { agreeing: this.#evenInTier.get(expected) ?? 0, compared: this.#inTier.get(expected)! },
    };
  }

  #count(box: Box): number {
    return this.level.uplinks.get(box)!;
  }

  /** The greater number of uplinks that the block shows to be expected, if there is one. */
  #expectedAbove(lower: Box, block: Block): number | undefined {
    const count = this.#count(lower);
    const groups = this.#byUplinks(block);
    const holders = (uplinks: number): number => groups.get(uplinks)!.length;
    const expected = expectedAbove(count, groups);
    if (expected === undefined) return undefined;
    const lead = holders(expected) - holders(count) || this.#inTier.get(expected)! - this.#inTier.get(count)!;
    const hasQuorum = this.#inTier.get(expected)! >= QUORUM;
    return (lead > 0 && hasQuorum) || this.#breaksEvenBlock(lower, block, expected) ? expected : undefined;
  }

  /** Where whole switches give no majority, cables may: the block is even, but for a few. */
  #breaksEvenBlock(lower: Box, block: Block, expected: number): boolean {
    const template = this.#templates(block).get(expected);
    if (!template || !isEven(template) || !isSlight({ count: this.#count(lower), expected })) return false;
    const near = block.lowers.filter((box) => this.#count(box) >= NEARLY_ALL * expected);
    const cables = near.length * expected;
    const lacking = near.reduce((sum, box) => sum + Math.max(0, expected - this.#count(box)), 0);
    const isUsual = (upper: Box): boolean => !most(near, (box) => box.countTo(upper) !== template[0]);
    const isCommon = this.#byUplinks(block).get(expected)!.length > LEAST_COMPLETE * near.length;
    return CABLES_PER_GAP * lacking <= cables && isCommon && block.uppers.length > 1 &&
      block.uppers.every(isUsual);
  }

  #amongPeers(lower: Box, block: Block, expected: number): ShortSwitch {
    const count = this.#count(lower);
    const load = this.#loads.get(lower)!;
    const peers = this.level.lowers.filter((box) => this.roles.get(box) === this.roles.get(lower));
    const loadsWith = (uplinks: number): number[] =>
      peers.filter((box) => this.#count(box) === uplinks).map((box) => this.#loads.get(box)!);
    const asShort =
      loadsWith(count).filter((other) => Math.abs(other - load) <= LOAD_TOLERANCE * load).length;
    return {
      count,
      expected,
      load,
      isEven: block.uppers.length > 1 && isEven(rowOf(lower, block)),
      hasTwin: asShort > 1,
      asShort,
      fullLoads: loadsWith(expected),
    };
  }

  /** Where uplinks do not divide evenly, each switch has its own share of each upper one. */
  #suspects(lower: Box, block: Block, expected: number): Box[][] {
    const { tier } = this.level;
    const { uppers, lowers } = block;
    const share = expected / uppers.length;
    const missing = expected - this.#count(lower);
    const certain = uppers.flatMap((upper) => repeated([upper], Math.floor(share) - lower.countTo(upper)));
    if (certain.length > missing) {
      return repeated(uppers.filter((upper) => lower.countTo(upper) < share), missing);
    }
    const possible = uppers.filter((upper) => lower.countTo(upper) < share && upper.emptyPorts.length > 0);
    const short = lowers.reduce((sum, box) => sum + Math.max(0, expected - this.#count(box)), 0);
    const gapped = uppers.flatMap((upper) => portsSkipped(upper, tier).map(() => upper));
    const fullest = Math.max(...uppers.map(downlinksOf));
    const light = uppers.flatMap((upper) => repeated(upper, fullest - downlinksOf(upper)));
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

/** The row that these switches share. An uneven one counts only if all have it, since it may rotate. */
function templateOf(boxes: readonly Box[], block: Block): number[] | undefined {
  const rows = boxes.map((box) => rowOf(box, block));
  const even = rows.filter(isEven);
  if (2 * even.length >= rows.length) return even[0];
  return rows.length >= QUORUM && new Set(rows.map(String)).size === 1 ? rows[0] : undefined;
}

export function shortfallsIn(level: Level, roles: ReadonlyMap<Box, string>): Shortfall[] {
  const judge = new LevelJudge(level, roles);
  return level.lowers.flatMap((lower) => judge.shortfallOf(lower) ?? []);
}
