/** The limits across the fabric: how many SMPs, and how many MADs of the other classes, may be in flight. */
import type { WindowStatus } from "./transaction.ts";

/** What ibdiagnet keeps in flight. Every directed route passes the local adapter and the first switch. */
const DEFAULT_SMP_WINDOW = 8;
/** General services (GMPs) travel on data VLs, which have flow control. */
export const GMP_WINDOW = 128;
/** SMPs in the window, together with the overdue ones that have left it. */
const MAX_UNANSWERED_SMPS = 32;
/** A sweep that asks so many nodes at once keeps the SMP window full, even while some of them are silent. */
export const NODES_AT_ONCE = MAX_UNANSWERED_SMPS + DEFAULT_SMP_WINDOW;
/** What libibnetdisc keeps in flight. */
const NARROWEST = 2;
/** A sweep lasts as long as its SMPs, and is about twice as many. Spread over them, the other MADs delay them least. */
const GMPS_PER_SMP = 1 / 2;
/** The window grows by one after this many answers without a loss. */
const ANSWERS_PER_STEP = 1000;

export class Windows {
  /** The SMP window that was asked for, the one now in force, and the narrowest that it has been. */
  limit = DEFAULT_SMP_WINDOW;
  size = DEFAULT_SMP_WINDOW;
  narrowest = DEFAULT_SMP_WINDOW;
  #smps = 0;
  #overdueSmps = 0;
  #gmps = 0;
  /** While the SMP window is full, other MADs wait for their turns, or its answers would wait behind them all. */
  #gmpTurns = GMP_WINDOW;
  #answersSinceChange = 0;
  #narrowedAt = -Infinity;

  setLimit(asked: number | undefined): void {
    const limit = asked || DEFAULT_SMP_WINDOW;
    if (limit === this.limit) return;
    this.limit = limit;
    this.size = limit;
    this.narrowest = limit;
  }

  count(isSmp: boolean, place: WindowStatus, change: number): void {
    if (place === "none") return;
    if (place === "window" && change > 0) this.#countTurn(isSmp);
    if (!isSmp) this.#gmps += change;
    else if (place === "window") this.#smps += change;
    else this.#overdueSmps += change;
  }

  hasRoom(isSmp: boolean): boolean {
    const { limit } = this;
    const unansweredSmps = this.#smps + this.#overdueSmps;
    // A limit below the default asks for quiet, so it caps all classes together.
    if (limit < DEFAULT_SMP_WINDOW && unansweredSmps + this.#gmps >= limit) return false;
    if (!isSmp) return this.#gmps < GMP_WINDOW && (this.#gmpTurns >= 1 || this.#smps < this.size);
    return this.#smps < this.size && unansweredSmps < Math.max(limit, MAX_UNANSWERED_SMPS);
  }

  /**
   * Halves the SMP window for the loss of a packet that went out at `sentAt`, and returns by how much. Packets
   * that were sent before the last narrowing were lost to the same burst, and do not count again.
   */
  narrow(sentAt: number, now: number): number {
    if (sentAt <= this.#narrowedAt) return 0;
    const before = this.size;
    this.size = Math.max(Math.min(NARROWEST, this.limit), before >> 1);
    this.narrowest = Math.min(this.narrowest, this.size);
    this.#narrowedAt = now;
    this.#answersSinceChange = 0;
    return before - this.size;
  }

  widen(places: number): void {
    this.size = Math.min(this.limit, this.size + places);
  }

  countSmpAnswer(): void {
    this.#answersSinceChange++;
    if (this.#answersSinceChange < ANSWERS_PER_STEP) return;
    this.#answersSinceChange = 0;
    this.widen(1);
  }

  #countTurn(isSmp: boolean): void {
    this.#gmpTurns = isSmp
      ? Math.min(GMP_WINDOW, this.#gmpTurns + GMPS_PER_SMP)
      : Math.max(0, this.#gmpTurns - 1);
  }
}
