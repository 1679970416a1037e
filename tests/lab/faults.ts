/** A seeded fault injector that wraps any transport. Its clock skips idle waits, so timeouts cost no time. */
import { ClassPortInfo } from "../../mad/attributes/class_port_info.ts";
import { isSubnetManagement, type ManagementClass, Status } from "../../mad/classes.ts";
import { MadHeader, responseTo } from "../../mad/packet.ts";
import { type Address, Echo, type Incoming, type LocalPort, type Transport } from "../../mad/transport.ts";
import { Random } from "./random.ts";

/** Numbers are chances for each packet. */
export interface Faults {
  readonly seed?: number;
  readonly loss?: number;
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
  /** May alter a reply in place. */
  readonly rewrite?: (reply: Uint8Array) => void;
  /** How long the wrapped transport may take to answer. The model needs no time. */
  readonly patienceMs?: number;
}

export interface Sent {
  readonly mad: Uint8Array;
  readonly to: Address;
  readonly at: number;
}

export class FaultInjector implements Transport {
  readonly port: LocalPort;
  readonly sent: Sent[] = [];
  readonly #random: Random;
  /** Soonest first. */
  readonly #held: { due: number; packet: Incoming }[] = [];
  #clock = 0;

  constructor(readonly inner: Transport, readonly faults: Faults = {}) {
    this.port = inner.port;
    this.#random = new Random(faults.seed ?? 1);
  }

  send(managementClass: ManagementClass, request: Uint8Array, to: Address, timeoutMs: number): void {
    const { faults } = this, mad = request.slice(), sent = { mad, to, at: this.#clock };
    const happens = (chance = 0): boolean => chance > 0 && this.#random.chance(chance);
    const hold = (delay: number, bytes: Uint8Array, status = 0): void =>
      this.#hold(delay, { mad: bytes, from: to, status });
    const echo = (): void =>
      void (faults.withoutEcho || hold(timeoutMs, mad.slice(0, MadHeader.bytes), Echo.Timeout));
    const { dataOffset, id } = managementClass;
    this.sent.push(sent);
    if (faults.drop?.(sent, this.sent.length - 1)) return echo();
    if (timeoutMs === 0) return this.inner.send(managementClass, mad, to, 0);
    if (happens(faults.loss)) return echo();
    if (happens(faults.busy)) return hold(0.1, responseTo(mad, dataOffset, Status.Busy));
    if (!isSubnetManagement(id) && happens(faults.redirect)) {
      return hold(
        0.1,
        responseTo(
          mad,
          dataOffset,
          Status.Redirect,
          ClassPortInfo.encode({ redirectLid: to.lid, redirectQp: 1 }),
        ),
      );
    }
    this.inner.send(managementClass, mad, to, timeoutMs);
    for (let packet = this.inner.receive(faults.patienceMs ?? 0); packet; packet = this.inner.receive(0)) {
      const reply = packet.mad.slice();
      if (packet.status) hold(packet.status === Echo.Timeout ? timeoutMs : 0.1, reply, packet.status);
      else if (happens(faults.cut)) hold(0.1, reply.slice(0, this.#random.below(dataOffset)));
      else {
        faults.rewrite?.(reply);
        const isLate = happens(faults.late);
        if (isLate) echo();
        hold(
          isLate
            ? timeoutMs * (1 + 2 * this.#random.next())
            : happens(faults.reorder)
            ? 5 * this.#random.next()
            : 0.1,
          reply,
        );
        if (happens(faults.duplicate)) hold(5 * this.#random.next(), reply);
      }
    }
  }

  receive(timeoutMs: number): Incoming | undefined {
    const due = this.#held[0]?.due ?? Infinity;
    if (due <= this.#clock + timeoutMs) {
      this.#clock = Math.max(this.#clock, due);
      return this.#held.shift()!.packet;
    }
    this.#clock += timeoutMs;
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

  #hold(delay: number, packet: Incoming): void {
    const due = this.#clock + delay;
    this.#held.splice(this.#held.findLastIndex((held) => held.due <= due) + 1, 0, { due, packet });
  }
}
