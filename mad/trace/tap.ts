import { serialOf } from "../engine/transaction.ts";
import type { Incoming, LocalPort, OpenPort, Transport, UmadAddress } from "../transport/transport.ts";
import type { ManagementClass } from "../wire/classes.ts";
import { classIdOf, isResponse, MadHeader, tidOf } from "../wire/packet.ts";

/** One packet at the local port. `mad` is valid only during the call to the observer. */
export interface WireEvent {
  /** `unanswered` is our own request, which the kernel or the model has handed back. */
  readonly kind: "sent" | "received" | "unanswered";
  readonly mad: Uint8Array;
  /** The far end. */
  readonly address: UmadAddress;
  readonly localPort: LocalPort;
  /** Classes are numbered as they are first used, which is how the kernel numbers their agents. */
  readonly agent: number;
  /** The errno of an unanswered request; otherwise 0. */
  readonly status: number;
  readonly timeoutMs: number;
  /** Since the port was opened. */
  readonly atMs: number;
  /** For our requests and their replies: the same for every try, and counted from 1. */
  readonly transaction?: number;
  /** How often the request had been sent before. */
  readonly retry?: number;
  /** Since the latest try was sent. */
  readonly roundTripMs?: number;
}

export type WireObserver = (event: WireEvent) => void;

/** Far more than are ever in flight, so that late replies are still recognised. */
const REMEMBERED = 4096;

function remember<T>(recent: Map<number, T>, key: number, value: T): void {
  recent.set(key, value);
  if (recent.size <= REMEMBERED) return;
  const [oldest] = recent.keys();
  recent.delete(oldest);
}

/** Shows an observer every packet that passes, while `isWatching` says so. It changes none. */
export class Tap implements Transport {
  readonly port: OpenPort;
  readonly #start: number;
  readonly #agents: number[] = [];
  /** The latest try of each request, by its serial number. */
  readonly #sends = new Map<number, Pick<WireEvent, "transaction" | "retry" | "atMs" | "timeoutMs">>();
  #count = 0;

  constructor(
    readonly inner: Transport,
    readonly observe: WireObserver,
    readonly isWatching: () => boolean = () => true,
  ) {
    this.port = inner.port;
    this.#start = inner.now();
  }

  send(managementClass: ManagementClass, mad: Uint8Array, to: UmadAddress, timeoutMs: number): void {
    if (!this.isWatching()) return this.inner.send(managementClass, mad, to, timeoutMs);
    const common = this.#common(mad, to);
    this.inner.send(managementClass, mad, to, timeoutMs);
    if (timeoutMs === 0) return this.observe({ ...common, kind: "sent" });
    const serial = serialOf(tidOf(mad));
    const earlier = this.#sends.get(serial);
    if (!earlier) this.#count++;
    const send = {
      transaction: earlier?.transaction ?? this.#count,
      retry: earlier ? earlier.retry! + 1 : 0,
      atMs: common.atMs,
      timeoutMs,
    };
    remember(this.#sends, serial, send);
    this.observe({ ...common, ...send, kind: "sent" });
  }

  receive(timeoutMs: number): Incoming | undefined {
    const packet = this.inner.receive(timeoutMs);
    if (!packet || packet.mad.length < MadHeader.bytes || !this.isWatching()) return packet;
    const { mad, from, status } = packet;
    const common = this.#common(mad, from);
    const send = status || isResponse(mad) ? this.#sends.get(serialOf(tidOf(mad))) : undefined;
    this.observe({
      ...common,
      kind: status ? "unanswered" : "received",
      status,
      timeoutMs: status && send ? send.timeoutMs : 0,
      transaction: send?.transaction,
      retry: send?.retry,
      roundTripMs: send && common.atMs - send.atMs,
    });
    return packet;
  }

  listen(managementClass: ManagementClass, methods: readonly number[]): void {
    this.inner.listen(managementClass, methods);
  }

  now(): number {
    return this.inner.now();
  }

  [Symbol.dispose](): void {
    this.inner[Symbol.dispose]();
  }

  #common(mad: Uint8Array, address: UmadAddress): Omit<WireEvent, "kind"> {
    const classId = classIdOf(mad);
    if (!this.#agents.includes(classId)) this.#agents.push(classId);
    const agent = this.#agents.indexOf(classId);
    const atMs = this.now() - this.#start;
    return { mad, address, localPort: this.port, agent, status: 0, timeoutMs: 0, atMs };
  }
}
