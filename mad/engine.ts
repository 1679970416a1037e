/**
 * The transaction engine. It does no I/O: it takes packets and the time, and yields packets and its next
 * deadline. It owns transaction ids, retransmission, busy and redirect replies, and both windows.
 */
import { Outbox } from "./outbox.ts";
import { isSubnetManagement, type Keys, Method, Status } from "./classes.ts";
import { MadError, MadStatusError, MadTimeoutError } from "./errors.ts";
import { type Lane, Lanes } from "./lanes.ts";
import { addressOf, isResponse, MadHeader, type Request, statusOf, tidOf, wireClass } from "./packet.ts";
import { redirectedAddress } from "./redirect.ts";
import { type Address, Echo, type LocalPort } from "./transport.ts";

/** What may be changed between requests. */
export interface Settings extends Keys {
  /** For each try. */
  timeoutMs: number;
  /** Four if left out, and more on a fabric that is seen to lose packets. */
  tries?: number;
  /** Caps the requests in flight across the fabric. */
  outstanding?: number;
  pkeyIndex: number;
}

/** Gets the whole reply, valid only during the call, or the reason why there is none. */
export type Completion = (result: Uint8Array | MadError) => void;

export interface Statistics {
  sent: number;
  answered: number;
  /** Tries that were lost, though a later one was answered. */
  recovered: number;
  /** Late, duplicate, foreign and cut replies. */
  discarded: number;
}

export const DEFAULT_TIMEOUT_MS = 1000;
const DEFAULT_TRIES = 4, MAX_TRIES = 12;
const WINDOW = 96;
/** A request unanswered for this long gives up its place in the window, so silent nodes hold up no others. */
const OVERDUE_MS = 25;
const MAX_IN_FLIGHT = 192;
const MAX_BUSY_REPLIES = 8, FIRST_BACKOFF_MS = 4;
const MAX_REDIRECTS = 4;
/** After this many unanswered requests in a row, the like ones waiting for that node fail unsent. */
const SILENT_AFTER = 4;
/** The low bits of a transaction id count the sends: the kernel refuses an id that it still holds. */
const SEND_BITS = 5, SERIALS = 1 << 25;

/** Splits a transaction id into the request's serial number and the number of earlier sends. */
export function splitTid(tid: number): { serial: number; resend: number } {
  return { serial: tid >>> SEND_BITS, resend: tid & ((1 << SEND_BITS) - 1) };
}

class Transaction {
  lane!: Lane<Transaction>;
  next: Transaction | undefined = undefined;
  redirect: Address | undefined = undefined;
  serial = 0;
  tid = -1;
  sends = 0;
  losses = 0;
  busyReplies = 0;
  redirects = 0;
  deadline = 0;
  overdueAt = 0;
  inWindow = false;
  /** The deadline ends a pause, not a try. */
  pausing = false;

  /** `done` is cleared once called. A cancelled request keeps its place until its packet is accounted for. */
  constructor(readonly request: Request, public done: Completion | undefined) {}
}

export class Engine {
  readonly statistics: Statistics = { sent: 0, answered: 0, recovered: 0, discarded: 0 };
  readonly #lanes = new Lanes<Transaction>();
  readonly #inFlight = new Map<number, Transaction>();
  readonly #outbox = new Outbox();
  #resends: Transaction[] = [];
  #serial = Math.floor(Math.random() * SERIALS);
  #inWindow = 0;
  #unfinished = 0;
  #deadline = Infinity;

  constructor(readonly settings: Settings, readonly port: LocalPort) {}

  /** Whether every request has completed. */
  get idle(): boolean {
    return this.#unfinished === 0;
  }

  /** When {@link expire} next has work. */
  get deadline(): number {
    return this.#deadline;
  }

  submit(request: Request, done: Completion): void {
    const transaction = new Transaction(request, done);
    this.#unfinished++;
    transaction.lane = this.#lanes.add(request.route, transaction);
  }

  /** Every packet that the windows allow now. They are valid until the next call. */
  transmit(now: number): Outbox {
    this.#outbox.length = 0;
    while (this.#resends.length) {
      const due = this.#resends;
      this.#resends = [];
      for (const transaction of due) {
        if (this.#inFlight.has(transaction.serial)) this.#send(transaction, now);
      }
    }
    const limit = Math.min(this.settings.outstanding || Infinity, MAX_IN_FLIGHT);
    while (this.#inWindow < WINDOW && this.#inFlight.size < limit) {
      const transaction = this.#lanes.take();
      if (!transaction) break;
      const { request } = transaction;
      if (request.signal?.aborted || request.stillNeeded?.() === false) {
        this.#lanes.release(transaction.lane);
        this.#complete(
          transaction,
          request.signal?.aborted ? cancellation(request) : notNeeded ??= cancellation(request),
        );
        continue;
      }
      transaction.serial = this.#serial = (this.#serial + 1) % SERIALS;
      transaction.inWindow = true;
      transaction.overdueAt = now + OVERDUE_MS;
      this.#deadline = Math.min(this.#deadline, transaction.overdueAt);
      this.#inWindow++;
      this.#inFlight.set(transaction.serial, transaction);
      this.#send(transaction, now);
    }
    return this.#outbox;
  }

  /** Fails the request behind a packet that could not be sent. */
  refuse(mad: Uint8Array, reason: string): void {
    const transaction = this.#inFlight.get(tidOf(mad) >>> SEND_BITS);
    if (transaction) this.#finish(transaction, new MadError("not-sent", transaction.request, reason));
  }

  /** Takes a reply, or a request that has come back with a nonzero `echo` status. */
  receive(mad: Uint8Array, echo: number, now: number): void {
    const tid = mad.length < MadHeader.bytes ? -1 : tidOf(mad);
    const transaction = this.#inFlight.get(tid >>> SEND_BITS);
    if (!transaction || mad[1] !== wireClass(transaction.request).id || !(echo || isResponse(mad))) {
      this.statistics.discarded++;
      return;
    }
    const { request } = transaction, status = statusOf(mad);
    const redirected = (status & Status.Redirect) !== 0 && !isSubnetManagement(mad[1]);
    // An answer to any try will do, but only news of the latest may cause another.
    const isLatest = tid === transaction.tid && !transaction.pausing;
    if (echo || status & Status.Busy || redirected ? !isLatest : !answers(request, mad)) {
      this.statistics.discarded++;
    } else if (echo === Echo.NotCaptured) {
      this.#finish(transaction, new MadError("not-captured", request, "not captured in the fabric file"));
    } else if (echo) {
      this.#lose(transaction);
    } else if (status & Status.Busy) {
      this.#backOff(transaction, status, now);
    } else if (redirected) {
      this.#follow(transaction, mad);
    } else if (status === 0 && isCut(request, mad)) {
      this.statistics.discarded++;
      if (isLatest) this.#lose(transaction);
    } else {
      this.statistics.answered++;
      this.statistics.recovered += transaction.losses;
      transaction.lane.unanswered = 0;
      this.#finish(transaction, status ? new MadStatusError(request, status) : mad);
    }
  }

  /** Acts on deadlines. Call it only when no packet is waiting, or a slow reader would see false timeouts. */
  expire(now: number): void {
    if (now < this.#deadline) return;
    this.#deadline = Infinity;
    for (const transaction of this.#inFlight.values()) {
      if (now >= transaction.overdueAt) this.#leaveWindow(transaction);
      if (now < transaction.deadline) {
        const overdueAt = transaction.inWindow ? transaction.overdueAt : Infinity;
        this.#deadline = Math.min(this.#deadline, transaction.deadline, overdueAt);
      } else if (transaction.pausing) this.#resend(transaction);
      else this.#lose(transaction);
    }
  }

  /** Fails the matching requests at once. */
  cancel(matches: (request: Request) => boolean, error: (request: Request) => MadError = cancellation): void {
    const sent = [...this.#inFlight.values()].filter(({ request }) => matches(request));
    for (const transaction of [...sent, ...this.#lanes.remove(({ request }) => matches(request))]) {
      this.#complete(transaction, error(transaction.request));
    }
  }

  #send(transaction: Transaction, now: number): void {
    const { request } = transaction, { settings } = this;
    const timeoutMs = request.timeoutMs ?? settings.timeoutMs;
    transaction.tid = transaction.serial << SEND_BITS | transaction.sends++ & ((1 << SEND_BITS) - 1);
    transaction.pausing = false;
    // The kernel's echo normally ends a try. This later deadline covers sends that fail without one.
    transaction.deadline = now + timeoutMs * 1.25 + 20;
    this.#deadline = Math.min(this.#deadline, transaction.deadline);
    const packet = this.#outbox.next();
    packet.pack(request, transaction.tid, settings, this.port.lid);
    packet.managementClass = wireClass(request);
    packet.to = transaction.redirect ?? addressOf(request, settings.pkeyIndex);
    packet.timeoutMs = timeoutMs;
    this.statistics.sent++;
  }

  #resend(transaction: Transaction): void {
    if (!transaction.done) return this.#release(transaction);
    transaction.deadline = Infinity;
    transaction.tid = -1;
    this.#resends.push(transaction);
  }

  #lose(transaction: Transaction): void {
    const { request, lane } = transaction;
    this.#leaveWindow(transaction);
    if (++transaction.losses < (request.tries ?? this.#tries())) return this.#resend(transaction);
    const keyed = Boolean(request.key ?? this.settings.mKey);
    const abandoned = ++lane.unanswered < SILENT_AFTER
      ? []
      : lane.remove((other) => other.request.attribute === request.attribute);
    this.#finish(transaction, new MadTimeoutError(request, transaction.losses, keyed));
    for (const other of abandoned) this.#complete(other, new MadTimeoutError(other.request, 0, keyed));
  }

  /** Enough tries that, at the rate of loss seen so far, one request in 10^8 fails by chance. */
  #tries(): number {
    const { recovered, answered } = this.statistics;
    const needed = recovered && Math.ceil(-8 / Math.log10(recovered / (recovered + answered)));
    return this.settings.tries ?? Math.min(Math.max(needed, DEFAULT_TRIES), MAX_TRIES);
  }

  #backOff(transaction: Transaction, status: number, now: number): void {
    if (transaction.busyReplies === MAX_BUSY_REPLIES) {
      return this.#finish(transaction, new MadStatusError(transaction.request, status));
    }
    transaction.pausing = true;
    transaction.deadline = now + FIRST_BACKOFF_MS * 2 ** transaction.busyReplies++;
    this.#deadline = Math.min(this.#deadline, transaction.deadline);
  }

  #follow(transaction: Transaction, mad: Uint8Array): void {
    const { request } = transaction;
    const from = transaction.redirect ?? addressOf(request, this.settings.pkeyIndex);
    const to = ++transaction.redirects > MAX_REDIRECTS
      ? `redirected more than ${MAX_REDIRECTS} times`
      : redirectedAddress(mad.subarray(request.attribute.class.dataOffset), from, this.port.pkeys);
    if (typeof to === "string") return this.#finish(transaction, new MadError("redirect", request, to));
    transaction.redirect = to;
    this.#resend(transaction);
  }

  #leaveWindow(transaction: Transaction): void {
    if (transaction.inWindow) this.#inWindow--;
    transaction.inWindow = false;
  }

  #release(transaction: Transaction): void {
    this.#leaveWindow(transaction);
    this.#inFlight.delete(transaction.serial);
    this.#lanes.release(transaction.lane);
  }

  #finish(transaction: Transaction, result: Uint8Array | MadError): void {
    this.#release(transaction);
    this.#complete(transaction, result);
  }

  #complete(transaction: Transaction, result: Uint8Array | MadError): void {
    const { done } = transaction;
    if (!done) return;
    transaction.done = undefined;
    this.#unfinished--;
    done(result);
  }
}

/** Shared by all requests that were no longer needed: a scan drops thousands, and reads none of the errors. */
let notNeeded: MadError | undefined;

function cancellation(request: Request): MadError {
  return new MadError("cancelled", request, "cancelled");
}

function answers(request: Request, mad: Uint8Array): boolean {
  if ((mad[16] << 8 | mad[17]) !== request.attribute.id) return false;
  return !isSubnetManagement(mad[1]) || MadHeader.fields.modifier.get(mad) === (request.modifier ?? 0);
}

function isCut({ attribute, method }: Request, mad: Uint8Array): boolean {
  const mayBeEmpty = method !== undefined && method >= Method.GetTable && method <= Method.GetMulti;
  return mad.length < attribute.class.dataOffset + (mayBeEmpty ? 0 : attribute.bytes);
}
