import { reasonOf } from "../../base/errors.ts";
import { monotonicMs, nextTurn } from "../../base/time.ts";
import { type Incoming, PortGoneError, type Transport } from "../transport/transport.ts";
import { MadError } from "../wire/errors.ts";
import { isResponse, MadHeader } from "../wire/packet.ts";
import type { Engine } from "./engine.ts";
import type { Outbox } from "./outbox.ts";

/** The longest that signals, timers and sockets wait for their turn. */
const TURN_MS = 50;
/** The most packets that are read before a passed deadline is judged. */
const MAX_DRAINED = 1024;
/** Steps of a promise chain that are allowed for between a reply and the request that it leads to. */
const SETTLING_STEPS = 12;
/** With this many requests waiting, promise callbacks can wait too: the windows will not run dry. */
const AMPLE_BACKLOG = 32;
const STEPS_PER_SETTLING = 32;

/**
 * Moves packets between an engine and a transport. It waits in blocking calls, which cost far less for
 * each MAD than the event loop does, and lets the event loop turn between them.
 */
export class Pump {
  /** Takes the requests of other nodes. While it is set, the pump keeps running. */
  onRequest: ((packet: Incoming) => void) | undefined;
  /** Set once the port is known to be gone for good. */
  failure: PortGoneError | undefined;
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

  /** One short wait, whether or not there is anything to wait for. */
  runOnce(): void {
    this.#step(TURN_MS, () => false);
  }

  async #run(): Promise<void> {
    this.#running = true;
    const finished = (): boolean => this.engine.idle && !this.onRequest;
    let turnedAt = monotonicMs();
    let wasQuiet = false;
    try {
      while (true) {
        for (let step = 0; step < SETTLING_STEPS; step++) await undefined;
        if (finished()) return;
        // The first wait is short, in case a longer chain of promises is still on its way to a request.
        const isQuiet: boolean = !this.#steps(wasQuiet ? TURN_MS : 1, finished);
        if ((isQuiet && !wasQuiet) || monotonicMs() - turnedAt >= TURN_MS) {
          await nextTurn();
          turnedAt = monotonicMs();
        }
        wasQuiet = isQuiet;
      }
    } finally {
      this.#running = false;
    }
  }

  /** One step, and more while there is ample work. Returns whether the last one received a packet. */
  #steps(firstWaitMs: number, finished: () => boolean): boolean {
    let hasReceived = this.#step(firstWaitMs, finished);
    for (let step = 1; hasReceived && step < STEPS_PER_SETTLING; step++) {
      if (this.engine.backlog < AMPLE_BACKLOG) break;
      hasReceived = this.#step(1, finished);
    }
    return hasReceived;
  }

  /**
   * Sends what is due, then waits for one packet, and returns whether it came. Each reply thus releases one
   * request, which paces the requests as the fabric paces the replies: a burst would overflow a VL15 queue.
   */
  #step(maxWaitMs: number, finished: () => boolean): boolean {
    const { engine, transport } = this;
    const now = transport.now();
    if (now >= engine.deadline) {
      // A deadline is judged only after all that has arrived, within reason, has been read.
      for (let left = MAX_DRAINED; left > 0 && this.#take(0);) left--;
      engine.expire(now);
    }
    this.#send(engine.transmit(now));
    return finished() || this.#take(Math.max(0, Math.min(maxWaitMs, engine.deadline - now)));
  }

  #send({ packets, length }: Outbox): void {
    for (let index = 0; index < length; index++) {
      const { managementClass, mad, to, timeoutMs } = packets[index];
      try {
        this.transport.send(managementClass, mad, to, timeoutMs);
      } catch (error) {
        this.engine.refuse(mad, reasonOf(error));
        if (error instanceof PortGoneError) this.#giveUp(error);
      }
    }
  }

  #take(waitMs: number): boolean {
    let packet: Incoming | undefined;
    try {
      packet = this.transport.receive(waitMs);
    } catch (error) {
      this.#giveUp(error);
    }
    if (packet === undefined) return false;
    const { mad, status } = packet;
    const isRequest = status === 0 && mad.length >= MadHeader.bytes && !isResponse(mad);
    if (isRequest && this.onRequest) this.onRequest(packet);
    else this.engine.receive(mad, status, this.transport.now());
    return true;
  }

  #giveUp(error: unknown): void {
    if (error instanceof PortGoneError) this.failure = error;
    this.onRequest = undefined;
    this.engine.cancel(() => true, (request) => new MadError("not-sent", request, reasonOf(error)));
  }
}
