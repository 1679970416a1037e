import { reasonOf } from "../base/errors.ts";
import { nextTurn } from "../base/time.ts";
import { isResponse, MAD_BYTES, MadHeader } from "./packet.ts";
import type { Engine } from "./engine.ts";
import { MadError } from "./errors.ts";
import type { Outbox } from "./outbox.ts";
import type { Incoming, Transport } from "./transport.ts";

/** The longest that signals, timers and sockets wait for their turn. */
const TURN_MS = 50;
/** Replies taken before the window is filled again. */
const BATCH = 64;
const MAX_DRAINS = 16;
/** Steps of a promise chain that are allowed for between a reply and the request that it leads to. */
const SETTLING_STEPS = 12;

/**
 * Moves packets between an engine and a transport. It waits in blocking calls, which cost far less for
 * each MAD than the event loop does, and lets the event loop turn between them.
 */
export class Pump {
  /** Takes the requests of other nodes. While it is set, the pump keeps running. */
  onRequest: ((packet: Incoming) => void) | undefined;
  readonly #replies = Array.from({ length: BATCH }, () => new Uint8Array(MAD_BYTES));
  #running = false;

  constructor(readonly engine: Engine, readonly transport: Transport) {}

  /** Makes sure that the pump runs in the background until there is nothing left to do. */
  wake(): void {
    if (!this.#running) void this.#run();
  }

  /** Pumps without returning to the event loop. */
  runUntil(finished: () => boolean): void {
    while (!finished()) this.#step(TURN_MS, finished);
  }

  async #run(): Promise<void> {
    this.#running = true;
    const finished = (): boolean => this.engine.idle && !this.onRequest;
    try {
      for (let turnedAt = performance.now(), quiet = false;;) {
        for (let step = 0; step < SETTLING_STEPS; step++) await undefined;
        if (finished()) return;
        // The first wait is short, in case a longer chain of promises is still on its way to a request.
        const wasQuiet: boolean = quiet;
        quiet = !this.#step(wasQuiet ? TURN_MS : 1, finished);
        if ((quiet && !wasQuiet) || performance.now() - turnedAt >= TURN_MS) {
          await nextTurn();
          turnedAt = performance.now();
        }
      }
    } finally {
      this.#running = false;
    }
  }

  /** Sends what is due, then waits for packets. Returns whether any came. */
  #step(maxWaitMs: number, finished: () => boolean): boolean {
    const { engine, transport } = this, start = transport.now();
    this.#send(engine.transmit(start));
    if (finished()) return true;
    const count = this.#take(Math.max(0, Math.min(maxWaitMs, engine.deadline - start))),
      now = transport.now();
    if (now >= engine.deadline) {
      // A passed deadline is judged only after all that has arrived, within reason, has been read.
      for (let left = MAX_DRAINS; left > 0 && this.#take(0) === BATCH;) left--;
      engine.expire(now);
    }
    return count > 0;
  }

  #send({ packets, length }: Outbox): void {
    const refused: [Uint8Array, string][] = [];
    for (let index = 0; index < length; index++) {
      const { managementClass, mad, to, timeoutMs } = packets[index];
      try {
        this.transport.send(managementClass, mad, to, timeoutMs);
      } catch (error) {
        refused.push([mad.slice(), reasonOf(error)]);
      }
    }
    for (const [mad, reason] of refused) this.engine.refuse(mad, reason);
  }

  /** Reads a batch of packets back to back, then acts on the ordinary replies. Returns how many came. */
  #take(waitMs: number): number {
    let count = 0, kept = 0;
    for (; count < BATCH; count++) {
      const packet = this.#receive(count === 0 ? waitMs : 0);
      if (packet === undefined) break;
      const { mad, status } = packet,
        isRequest = status === 0 && mad.length >= MadHeader.bytes && !isResponse(mad);
      if (isRequest && this.onRequest) this.onRequest(packet);
      else if (status === 0 && mad.length === MAD_BYTES) this.#replies[kept++].set(mad);
      else this.engine.receive(mad, status, this.transport.now());
    }
    const now = this.transport.now();
    for (let index = 0; index < kept; index++) this.engine.receive(this.#replies[index], 0, now);
    return count;
  }

  #receive(timeoutMs: number): Incoming | undefined {
    try {
      return this.transport.receive(timeoutMs);
    } catch (error) {
      this.onRequest = undefined;
      this.engine.cancel(() => true, (request) => new MadError("not-sent", request, reasonOf(error)));
      return undefined;
    }
  }
}
