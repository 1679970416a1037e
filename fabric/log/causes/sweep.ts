/** What the log says of links between the end of one of the SM's sweeps and the end of the next. */
import { tally } from "../../../base/collections.ts";
import type { FabricNode, FabricPort } from "../../topology/topology.ts";

/** Trap 128: some port of a switch has gone down or come up. */
export interface LinkTrap {
  readonly time: number;
  readonly lid: number;
  readonly transaction?: number;
  /** The switch's end port. */
  sender: FabricPort;
}

/** An end port that the SM has removed or found. */
export interface PortChange {
  readonly time: number;
  readonly port: FabricPort;
  readonly isReturn: boolean;
}

/** Only NVIDIA's SM tells the port. `bounced` is for one that is no longer active, but has a link again. */
export interface StateChange {
  readonly time: number;
  readonly port: FabricPort;
  readonly state: "down" | "up" | "bounced";
}

/** The SMPs that were lost beyond one port. */
export interface Timeouts {
  readonly time: number;
  until: number;
  /** 0 if the SM has only said that the port is silent. */
  count: number;
  route?: string;
  /** The port by which the route's last hop leaves, if it is known. */
  readonly exit?: FabricPort;
}

/** Each explanation takes out what it explains. */
export class Sweep {
  readonly traps: LinkTrap[] = [];
  /** What the sweep before left unexplained. A trap that comes in the middle of a sweep has its effect in the next. */
  earlierTraps: LinkTrap[] = [];
  readonly changes: Map<FabricPort, PortChange> = new Map();
  readonly states: StateChange[] = [];
  /** By the key of the exit, or else by the route. */
  readonly timeouts: Map<string, Timeouts> = new Map();
  /** The time of the first line that told of more than a timeout. */
  changedAt = Infinity;
  /** Whether the SM was seen to finish it. */
  isDone = false;
  #sent: ReadonlyMap<FabricNode, number> = new Map();

  constructor(readonly startedAt: number) {}

  /** Call it before anything is taken out. */
  startExplaining(earlierTraps: LinkTrap[]): void {
    this.#sent = tally(this.traps.map(({ sender }) => sender.node));
    this.earlierTraps = earlierTraps;
  }

  /** Whether a trap of this switch is still to be explained. */
  hasTrapOf(node: FabricNode): boolean {
    return this.traps.some(({ sender }) => sender.node === node);
  }

  /** Takes out one trap of a switch, if there is any. */
  takeTrap(node: FabricNode, mayBeEarlier = true): LinkTrap[] {
    const traps = mayBeEarlier && !this.#sent.has(node) ? this.earlierTraps : this.traps;
    const at = traps.findLastIndex(({ sender }) => sender.node === node);
    return at < 0 ? [] : traps.splice(at, 1);
  }

  /** Whether a trap of this switch has been taken out. */
  isExplained(node: FabricNode): boolean {
    return this.traps.filter(({ sender }) => sender.node === node).length < this.#sent.get(node)!;
  }

  get size(): number {
    return this.traps.length + this.states.length + this.timeouts.size;
  }
}

/** Something happened when it was first reported, and not when the SM came to look. */
export function earliest(reports: readonly { readonly time: number }[]): number {
  return reports.reduce((first, { time }) => Math.min(first, time), Infinity);
}

/** Takes out of a list all the items that fit. */
export function takeAll<T>(items: T[], fits: (item: T) => boolean): T[] {
  const taken: T[] = [];
  let kept = 0;
  for (const item of items) {
    if (fits(item)) taken.push(item);
    else items[kept++] = item;
  }
  items.length = kept;
  return taken;
}
