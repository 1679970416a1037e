/**
 * A seeded fault injector that wraps any transport. Its clock skips idle waits, so timeouts cost no time. It keeps
 * the kernel's rules: a transaction id is refused while a request holds it, and a reply reaches the program only
 * while one does.
 */
import { ClassPortInfo } from "../../mad/attributes/class_port_info.ts";
import {
  Echo,
  type Incoming,
  type LocalPort,
  type Transport,
  type UmadAddress,
} from "../../mad/transport/transport.ts";
import { isSubnetManagement, type ManagementClass, Status } from "../../mad/wire/classes.ts";
import { isResponse, MadHeader, responseTo, tidOf } from "../../mad/wire/packet.ts";
import { Random } from "./random.ts";

/** Numbers are chances for each packet. */
export interface Faults {
  readonly seed?: number;
  readonly loss?: number;
  /** Delivered twice, which the kernel would not do: only the engine's own guard stops the copy. */
  readonly duplicate?: number;
  /** Held back for a few milliseconds. */
  readonly reorder?: number;
  /** Held back until after the sender has given up. */
  readonly late?: number;
  readonly cut?: number;
  readonly busy?: number;
  /** Sent back to the same place, so that 1 is a loop. SMPs have no redirection. */
  readonly redirect?: number;
  /** Lost packets are not reported, as when the kernel's send fails. */
  readonly withoutEcho?: boolean;
  /** Loses the requests for which it is true. */
  readonly drop?: (sent: Sent, index: number) => boolean;
  /** How many milliseconds the answer to a request takes, where that is not at once. */
  readonly delay?: (sent: Sent) => number | undefined;
  /** May alter a reply in place. */
  readonly rewrite?: (reply: Uint8Array) => void;
  /** How long the wrapped transport may take to answer. The model needs no time. */
  readonly patienceMs?: number;
}

export interface Sent {
  readonly mad: Uint8Array;
  readonly to: UmadAddress;
  readonly at: number;
}

interface Held {
  readonly due: number;
  readonly packet: Incoming;
  /** For an echo: the try whose timeout it is. */
  readonly of?: Sent;
  readonly isCopy?: boolean;
}

const PROMPT_MS = 0.1;

export class FaultInjector implements Transport {
  readonly port: LocalPort;
  readonly sent: Sent[] = [];
  /** The most SMPs that were unanswered at once. */
  smpPeak = 0;
  readonly #random: Random;
  /** Soonest first. */
  readonly #held: Held[] = [];
  /** By transaction id: the tries that the kernel would be waiting for. */
  readonly #waiting = new Map<number, Sent>();
  #smps = 0;
  #clock = 0;

  constructor(readonly inner: Transport, readonly faults: Faults = {}) {
    this.port = inner.port;
    this.#random = new Random(faults.seed ?? 1);
  }

  send(managementClass: ManagementClass, request: Uint8Array, to: UmadAddress, timeoutMs: number): void {
    const mad = request.slice();
    const sent = { mad, to, at: this.#clock };
    const isDropped = this.faults.drop?.(sent, this.sent.length);
    this.sent.push(sent);
    if (timeoutMs === 0) return isDropped ? undefined : this.inner.send(managementClass, mad, to, 0);
    if (this.#waiting.has(tidOf(mad))) throw new Error("Invalid argument: the transaction id is in use");
    this.#waiting.set(tidOf(mad), sent);
    this.#smps += Number(isSubnetManagement(mad[1]));
    this.smpPeak = Math.max(this.smpPeak, this.#smps);
    const echo = { mad: mad.slice(0, MadHeader.bytes), from: to, status: Echo.Timeout };
    this.#hold(timeoutMs, { packet: echo, of: sent });
    if (!isDropped && !this.#happens(this.faults.loss)) this.#answer(managementClass, sent, timeoutMs);
  }

  receive(timeoutMs: number): Incoming | undefined {
    const end = this.#clock + timeoutMs;
    while ((this.#held[0]?.due ?? Infinity) <= end) {
      const held = this.#held.shift()!;
      this.#clock = Math.max(this.#clock, held.due);
      if (this.#passesKernel(held)) return held.packet;
    }
    this.#clock = end;
    return undefined;
  }

  listen(managementClass: ManagementClass, methods: readonly number[]): void {
    this.inner.listen(managementClass, methods);
  }

  now(): number {
    return this.#clock;
  }

  [Symbol.dispose](): void {
    this.inner[Symbol.dispose]();
  }

  #answer(managementClass: ManagementClass, sent: Sent, timeoutMs: number): void {
    const { faults } = this;
    const { mad, to } = sent;
    const { dataOffset, id } = managementClass;
    const reply = (delay: number, bytes: Uint8Array, status = 0, isCopy = false): void =>
      this.#hold(delay, { packet: { mad: bytes, from: to, status }, isCopy });
    if (this.#happens(faults.busy)) return reply(PROMPT_MS, responseTo(mad, dataOffset, Status.Busy));
    if (!isSubnetManagement(id) && this.#happens(faults.redirect)) {
      const back = ClassPortInfo.encode({ redirectLid: to.lid, redirectQp: 1 });
      return reply(PROMPT_MS, responseTo(mad, dataOffset, Status.Redirect, back));
    }
    this.inner.send(managementClass, mad, to, timeoutMs);
    for (let packet = this.inner.receive(faults.patienceMs ?? 0); packet; packet = this.inner.receive(0)) {
      const bytes = packet.mad.slice();
      if (packet.status === Echo.Timeout) continue;
      if (packet.status) reply(PROMPT_MS, bytes, packet.status);
      else if (this.#happens(faults.cut)) reply(PROMPT_MS, bytes.slice(0, this.#random.below(dataOffset)));
      else {
        faults.rewrite?.(bytes);
        const delay = faults.delay?.(sent) ?? this.#delay(timeoutMs);
        reply(delay, bytes);
        if (this.#happens(faults.duplicate)) reply(delay + 5 * this.#random.next(), bytes, 0, true);
      }
    }
  }

  #delay(timeoutMs: number): number {
    if (this.#happens(this.faults.late)) return timeoutMs * (1 + 2 * this.#random.next());
    return this.#happens(this.faults.reorder) ? 5 * this.#random.next() : PROMPT_MS;
  }

  #passesKernel({ packet: { mad, status }, of, isCopy }: Held): boolean {
    if (isCopy || mad.length < MadHeader.bytes || (status === 0 && !isResponse(mad))) return true;
    const waiting = this.#waiting.get(tidOf(mad));
    if (!waiting || (of && of !== waiting)) return false;
    this.#waiting.delete(tidOf(mad));
    this.#smps -= Number(isSubnetManagement(mad[1]));
    return !(of && this.faults.withoutEcho);
  }

  #happens(chance = 0): boolean {
    return chance > 0 && this.#random.chance(chance);
  }

  #hold(delay: number, held: Omit<Held, "due">): void {
    const due = this.#clock + delay;
    let low = 0;
    for (let high = this.#held.length; low < high;) {
      const middle = (low + high) >> 1;
      if (this.#held[middle].due <= due) low = middle + 1;
      else high = middle;
    }
    this.#held.splice(low, 0, { ...held, due });
  }
}
