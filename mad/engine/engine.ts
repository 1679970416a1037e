/**
 * The transaction engine. It does no I/O: it takes packets and the time, and yields packets and its next
 * deadline. It owns transaction ids, retransmission, busy and redirect replies, and the windows.
 */
import { Queue } from "../../base/queue.ts";
import { Echo, type OpenPort, type UmadAddress } from "../transport/transport.ts";
import { isSubnetManagement, type Keys, Status } from "../wire/classes.ts";
import { MadError, MadStatusError, MadTimeoutError } from "../wire/errors.ts";
import {
  addressOf,
  classIdOf,
  isResponse,
  MadHeader,
  type Request,
  statusOf,
  tidOf,
  wireClass,
} from "../wire/packet.ts";
import type { Route } from "../wire/route.ts";
import { Lanes, routeKey } from "./lanes.ts";
import { Outbox } from "./outbox.ts";
import { redirectedAddress } from "./redirect.ts";
import {
  asksForTable,
  type Completion,
  serialOf,
  SERIALS,
  Transaction,
  type WindowStatus,
} from "./transaction.ts";
import { Windows } from "./window.ts";

/** What may be changed between requests. */
export interface Settings extends Keys {
  /** For each try. */
  timeoutMs: number;
  /** Four if left out, and more on a fabric that is seen to lose packets. */
  tries?: number;
  /** The most SMPs in flight; 8 if left out. Below 8 it caps the requests of all classes together. */
  outstanding?: number;
  pkeyIndex: number;
}

export interface Statistics {
  sent: number;
  answered: number;
  /** Tries that timed out. */
  lost: number;
  /** Tries that timed out, though their request was answered in the end. */
  recovered: number;
  /** Late, duplicate, foreign and cut replies. */
  discarded: number;
}

export const DEFAULT_TIMEOUT_MS = 1000;
const DEFAULT_TRIES = 4;
const MAX_TRIES = 12;
/** The first try for an SA table waits as long as this many, since asking again makes a slow SA slower. */
const TABLE_PATIENCE = 3;
/** An SMP that a later one has overtaken for this long gives up its place, so silent nodes hold up no others. */
const OVERDUE_MS = 25;
/** While nothing at all is answered, SMPs may be stuck in a shared queue, so they keep their places longer. */
const STALLED_MS = 100;
const MAX_BUSY_REPLIES = 8;
const FIRST_BACKOFF_MS = 4;
const MAX_REDIRECTS = 4;
/** After this many timeouts in a row, queued requests for the same attribute of that node fail unsent. */
const SILENT_AFTER = 4;

export class Engine {
  readonly statistics: Statistics = { sent: 0, answered: 0, lost: 0, recovered: 0, discarded: 0 };
  /** Says which node a route leads to, so that all routes to one node share its limit. */
  nodeAt: (route: Route) => object | undefined = () => undefined;
  /** Told of each try that times out. */
  readonly lossObservers = new Set<(request: Request) => void>();
  readonly windows = new Windows();
  readonly #lanes = new Lanes<Transaction>();
  /** By serial number: every request that has been sent and is not finished. */
  readonly #started = new Map<number, Transaction>();
  readonly #smpRetries = new Queue<Transaction>();
  readonly #gmpRetries = new Queue<Transaction>();
  readonly #outbox = new Outbox();
  #serial = Math.floor(Math.random() * SERIALS);
  /** The send number of the latest SMP that has been answered. */
  #latestAnsweredSmp = 0;
  #unfinished = 0;
  #deadline = Infinity;

  constructor(readonly settings: Settings, readonly port: OpenPort) {}

  /** Whether every request has completed. */
  get idle(): boolean {
    return this.#unfinished === 0;
  }

  /** How many requests have not been sent yet. */
  get backlog(): number {
    return this.#unfinished - this.#started.size;
  }

  /** When {@link expire} next has work. */
  get deadline(): number {
    return this.#deadline;
  }

  submit(request: Request, done: Completion): void {
    const transaction = new Transaction(request, done);
    const destination = request.node ?? request.beyond ?? this.nodeAt(request.route) ??
      routeKey(request.route);
    this.#unfinished++;
    transaction.lane = this.#lanes.add(destination, transaction.isSmp, transaction);
  }

  /** Every packet that the windows allow now. They are valid until the next call. */
  transmit(now: number): Outbox {
    this.#outbox.length = 0;
    this.windows.setLimit(this.settings.outstanding);
    // A request that ends unsent may lead to others, of either kind.
    let unfinished;
    do {
      unfinished = this.#unfinished;
      this.#fillWindow(true, this.#smpRetries, now);
      this.#fillWindow(false, this.#gmpRetries, now);
    } while (unfinished !== this.#unfinished);
    return this.#outbox;
  }

  /** Fails the request behind a packet that could not be sent. */
  refuse(mad: Uint8Array, reason: string): void {
    const transaction = this.#started.get(serialOf(tidOf(mad)));
    if (transaction) this.#finish(transaction, new MadError("not-sent", transaction.request, reason));
  }

  /** Takes a reply, or a request that has come back with a nonzero `echo` status. */
  receive(mad: Uint8Array, echo: number, now: number): void {
    const transaction = mad.length < MadHeader.bytes ? undefined : this.#started.get(serialOf(tidOf(mad)));
    const isOurs = transaction !== undefined && classIdOf(mad) === wireClass(transaction.request).id;
    const isTaken = isOurs &&
      (echo ? this.#takeEcho(transaction, mad, echo) : this.#takeReply(transaction, mad, now));
    if (!isTaken) this.statistics.discarded++;
  }

  /** Acts on deadlines. Call it only when no packet is waiting, or a slow reader would see false timeouts. */
  expire(now: number): void {
    if (now < this.#deadline) return;
    this.#deadline = Infinity;
    for (const transaction of this.#started.values()) {
      if (transaction.isSmp && transaction.place === "window") this.#checkOverdue(transaction, now);
      if (now < transaction.deadline) this.#wakeAt(transaction.deadline);
      else if (transaction.place === "none") this.#queueRetry(transaction);
      else {
        // No echo came, so the kernel may still hold the id, and would refuse it.
        transaction.renewals++;
        this.#lose(transaction);
      }
    }
  }

  /** Fails the matching requests at once. */
  cancel(matches: (request: Request) => boolean, error: (request: Request) => MadError = cancellation): void {
    const started = [...this.#started.values()].filter(({ request }) => matches(request));
    const waiting = this.#lanes.remove(({ request }) => matches(request));
    for (const transaction of [...started, ...waiting]) {
      this.#complete(transaction, error(transaction.request));
    }
  }

  #fillWindow(isSmp: boolean, retries: Queue<Transaction>, now: number): void {
    while (this.windows.hasRoom(isSmp)) {
      const transaction = this.#lanes.take(isSmp, retries.length > 0);
      const retry = transaction ? undefined : retries.shift();
      if (transaction) this.#start(transaction, now);
      else if (retry?.done) this.#send(retry, now);
      else if (retry) this.#release(retry);
      else return;
    }
  }

  #start(transaction: Transaction, now: number): void {
    const { request } = transaction;
    transaction.holdsDestination = true;
    if (request.signal?.aborted || request.stillNeeded?.() === false) {
      this.#leaveDestination(transaction);
      return this.#complete(
        transaction,
        request.signal?.aborted ? cancellation(request) : notNeeded(request),
      );
    }
    this.#serial = (this.#serial + 1) % SERIALS;
    transaction.serial = this.#serial;
    transaction.firstSentAt = now;
    this.#started.set(transaction.serial, transaction);
    this.#send(transaction, now);
  }

  #send(transaction: Transaction, now: number): void {
    const { request } = transaction;
    const { settings, statistics } = this;
    const timeoutMs = (request.timeoutMs ?? settings.timeoutMs) * this.#patience(transaction);
    statistics.sent++;
    transaction.sendNumber = statistics.sent;
    transaction.sentAt = now;
    // The kernel's echo normally ends a try. This later deadline covers sends that fail without one.
    transaction.deadline = now + timeoutMs * 1.25 + 20;
    this.#move(transaction, "window");
    this.#wakeAt(transaction.isSmp ? Math.min(now + OVERDUE_MS, transaction.deadline) : transaction.deadline);
    const packet = this.#outbox.next();
    packet.pack(request, transaction.tid, settings, this.port.lid);
    packet.managementClass = wireClass(request);
    packet.to = transaction.redirect ?? addressOf(request, settings.pkeyIndex);
    packet.timeoutMs = timeoutMs;
  }

  /** How many timeouts the next try lasts. */
  #patience({ request, losses }: Transaction): number {
    return losses === 0 && asksForTable(request) ? Math.min(TABLE_PATIENCE, this.#triesFor(request)) : 1;
  }

  /** An echo, a busy reply or a redirect may cause another try only if it is about the try in flight. */
  #isAboutLatestTry(transaction: Transaction, mad: Uint8Array): boolean {
    return transaction.place !== "none" && tidOf(mad) === transaction.tid;
  }

  #takeEcho(transaction: Transaction, mad: Uint8Array, echo: number): boolean {
    if (!this.#isAboutLatestTry(transaction, mad)) return false;
    if (echo === Echo.NotCaptured) {
      const reason = "not captured in the fabric file";
      this.#finish(transaction, new MadError("not-captured", transaction.request, reason));
    } else {
      // The kernel has released the id. The next try keeps it, so that a late reply to this one is still heard.
      this.#lose(transaction);
    }
    return true;
  }

  #takeReply(transaction: Transaction, mad: Uint8Array, now: number): boolean {
    if (!isResponse(mad)) return false;
    const { request } = transaction;
    const status = request.acceptsAnyStatus ? 0 : statusOf(mad);
    const isBusy = (status & Status.Busy) !== 0;
    if (isBusy || ((status & Status.Redirect) !== 0 && !transaction.isSmp)) {
      if (!this.#isAboutLatestTry(transaction, mad)) return false;
      // The kernel queues a reply before it releases the id, so another try needs a new one.
      transaction.renewals++;
      if (isBusy) this.#backOff(transaction, status, now);
      else this.#follow(transaction, mad);
      return true;
    }
    if (!answers(request, mad)) return false;
    if (status === 0 && isCut(request, mad)) {
      if (!this.#isAboutLatestTry(transaction, mad)) return false;
      transaction.renewals++;
      this.#lose(transaction);
      return false;
    }
    this.statistics.answered++;
    this.statistics.recovered += transaction.losses;
    transaction.lane.timeouts = 0;
    if (transaction.isSmp) this.#learnFromAnswer(transaction, now);
    this.#finish(transaction, status ? new MadStatusError(request, status) : mad);
    return true;
  }

  /** A prompt answer to a retry proves that the earlier try was lost. A slow answer proves only a slow node. */
  #learnFromAnswer(transaction: Transaction, now: number): void {
    const isPrompt = now - transaction.sentAt < OVERDUE_MS;
    const wasLost = isPrompt && transaction.losses > 0;
    this.#latestAnsweredSmp = Math.max(this.#latestAnsweredSmp, transaction.sendNumber);
    transaction.lane.destination.isPrompt = isPrompt;
    if (wasLost) this.windows.narrow(transaction.firstSentAt, now);
    else this.windows.widen(transaction.narrowedBy);
    this.windows.countSmpAnswer();
  }

  #checkOverdue(transaction: Transaction, now: number): void {
    const { request, sentAt, lane: { destination } } = transaction;
    const isOvertaken = transaction.sendNumber < this.#latestAnsweredSmp;
    const timeoutMs = request.timeoutMs ?? this.settings.timeoutMs;
    const overdueAt = sentAt + (isOvertaken ? OVERDUE_MS : Math.min(STALLED_MS, timeoutMs / 4));
    if (now < overdueAt) return this.#wakeAt(Math.min(overdueAt, now + OVERDUE_MS));
    this.#move(transaction, "overdue");
    // Each probe beyond a switch may reach another node, so a silent one must not block the next.
    if (request.beyond) return this.#leaveDestination(transaction);
    // Waiting for the timeout would leave the window too wide for a second, while more SMPs are lost.
    if (isOvertaken && destination.isPrompt) transaction.narrowedBy += this.windows.narrow(sentAt, now);
    destination.isPrompt = false;
  }

  #lose(transaction: Transaction): void {
    const { request, lane } = transaction;
    const extraTries = asksForTable(request) ? TABLE_PATIENCE - 1 : 0;
    this.statistics.lost++;
    transaction.losses++;
    if (transaction.done) { for (const observe of this.lossObservers) observe(request); }
    if (transaction.losses + extraTries < this.#triesFor(request)) return this.#queueRetry(transaction);
    // The node is dead, so its silence said nothing about the queues on the way.
    this.windows.widen(transaction.narrowedBy);
    lane.timeouts++;
    const isSilent = lane.timeouts >= SILENT_AFTER && !request.beyond;
    const abandoned = isSilent ? lane.remove((other) => isAlike(other.request, request)) : [];
    this.#finish(transaction, this.#timeout(request, transaction.losses));
    for (const other of abandoned) this.#complete(other, this.#timeout(other.request, 0));
  }

  #timeout(request: Request, tries: number): MadTimeoutError {
    const hasKey = Boolean(request.key ?? this.settings.mKey);
    return new MadTimeoutError(request, tries, { hasKey, port: this.port });
  }

  /** Enough tries that, at the rate of loss seen so far, one request in 10^8 fails by chance. */
  #triesFor(request: Request): number {
    const { recovered, answered } = this.statistics;
    const needed = recovered && Math.ceil(-8 / Math.log10(recovered / (recovered + answered)));
    return request.tries ?? this.settings.tries ?? Math.min(Math.max(needed, DEFAULT_TRIES), MAX_TRIES);
  }

  #backOff(transaction: Transaction, status: number, now: number): void {
    if (transaction.busyReplies === MAX_BUSY_REPLIES) {
      return this.#finish(transaction, new MadStatusError(transaction.request, status));
    }
    this.#move(transaction, "none");
    transaction.deadline = now + FIRST_BACKOFF_MS * 2 ** transaction.busyReplies;
    transaction.busyReplies++;
    this.#wakeAt(transaction.deadline);
  }

  #follow(transaction: Transaction, mad: Uint8Array): void {
    const { request } = transaction;
    const from: UmadAddress = transaction.redirect ?? addressOf(request, this.settings.pkeyIndex);
    transaction.redirects++;
    const to = transaction.redirects > MAX_REDIRECTS
      ? `redirected more than ${MAX_REDIRECTS} times`
      : redirectedAddress(mad.subarray(request.attribute.class.dataOffset), from, this.port.pkeys);
    if (typeof to === "string") return this.#finish(transaction, new MadError("redirect", request, to));
    transaction.redirect = to;
    this.#queueRetry(transaction);
  }

  /** A retry waits for a place in the window like any other packet, but goes first. */
  #queueRetry(transaction: Transaction): void {
    if (!transaction.done) return this.#release(transaction);
    this.#move(transaction, "none");
    transaction.deadline = Infinity;
    (transaction.isSmp ? this.#smpRetries : this.#gmpRetries).push(transaction);
  }

  #wakeAt(time: number): void {
    if (time < this.#deadline) this.#deadline = time;
  }

  #move(transaction: Transaction, place: WindowStatus): void {
    this.windows.count(transaction.isSmp, transaction.place, -1);
    this.windows.count(transaction.isSmp, place, 1);
    transaction.place = place;
  }

  #leaveDestination(transaction: Transaction): void {
    if (transaction.holdsDestination) this.#lanes.release(transaction.lane.destination);
    transaction.holdsDestination = false;
  }

  #release(transaction: Transaction): void {
    this.#move(transaction, "none");
    this.#leaveDestination(transaction);
    this.#started.delete(transaction.serial);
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

let sharedCancellation: MadError | undefined;

/** One error serves all requests that were no longer needed: a scan drops thousands, and reads none of them. */
function notNeeded(request: Request): MadError {
  sharedCancellation ??= cancellation(request);
  return sharedCancellation;
}

function cancellation(request: Request): MadError {
  return new MadError("cancelled", request, "cancelled");
}

function isAlike(a: Request, b: Request): boolean {
  return a.attribute === b.attribute && routeKey(a.route) === routeKey(b.route);
}

function answers(request: Request, mad: Uint8Array): boolean {
  if (MadHeader.fields.attributeId.get(mad) !== request.attribute.id) return false;
  return !isSubnetManagement(classIdOf(mad)) ||
    MadHeader.fields.modifier.get(mad) === (request.modifier ?? 0);
}

function isCut(request: Request, mad: Uint8Array): boolean {
  const { attribute } = request;
  return mad.length < attribute.class.dataOffset + (asksForTable(request) ? 0 : attribute.bytes);
}
