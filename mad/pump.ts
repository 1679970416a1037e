import { reasonOf } from "../base/errors.ts";
import { nextTurn } from "../base/time.ts";
import { isResponse, MadHeader } from "./packet.ts";
import type { Engine, Send } from "./engine.ts";
import { MadError } from "./errors.ts";
import type { Incoming, Transport } from "./transport.ts";

/** The longest that signals, timers and sockets wait for their turn. */
const TURN_MS = 20;
/** Replies taken before the window is filled again. */
const BATCH = 16;
/** Steps of a promise chain that are allowed for between a reply and the request that it leads to. */
const SETTLING_STEPS = 12;

/**
 * Moves packets between an engine and a transport. It waits in blocking calls, which cost far less for
 * each MAD than the event loop does, and lets the event loop turn between them.
 */
export class Pump {
  /** Takes the requests of other nodes. While it is set, the pump keeps running. */
  onRequest: ((packet: Incoming) => void) | undefined;
  readonly #send: Send;
  #running = false;

  constructor(readonly engine: Engine, readonly transport: Transport) {
    this.#send = transport.send.bind(transport);
  }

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
        quiet = !this.#step(quiet ? TURN_MS : 1, finished);
        if (quiet || performance.now() - turnedAt > TURN_MS) {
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
    const { engine, transport } = this;
    const start = transport.now();
    engine.transmit(start, this.#send);
    if (finished()) return true;
    let packet = this.#receive(Math.max(0, Math.min(maxWaitMs, engine.deadline - start)));
    const received = packet !== undefined, now = transport.now();
    for (let count = 1; packet; packet = this.#receive(0), count++) {
      const { mad, status } = packet;
      if (this.onRequest && !status && mad.length >= MadHeader.bytes && !isResponse(mad)) {
        this.onRequest(packet);
      } else engine.receive(mad, status, now);
      // A passed deadline is judged only after all that has arrived, within reason, has been read.
      if (count >= (now < engine.deadline ? BATCH : 64 * BATCH)) break;
    }
    engine.expire(now);
    return received;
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
