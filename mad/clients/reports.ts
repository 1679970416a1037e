import { Queue } from "../../base/queue.ts";
import { detailsLayoutOf, SaNotice } from "../attributes/notice.ts";
import { InformInfo } from "../attributes/service_records.ts";
import { EVERY_NOTICE, isSubscribedTo } from "../attributes/subscription.ts";
import type { Inbound, MadClient } from "../engine/client.ts";
import { Method, SUBNET_ADMINISTRATION } from "../wire/classes.ts";
import { MadHeader, type Request } from "../wire/packet.ts";
import type { LidRoute } from "../wire/route.ts";

/** A notice, as the subnet administrator passed it on. */
export interface SaReport extends SaNotice {
  /** The fields of `details`, for the standard traps. */
  readonly decoded?: Readonly<Record<string, unknown>>;
}

/** Bounds what a trap storm can cost a reader that has fallen behind. */
const MAX_WAITING = 65536;
/** The reports remembered, so that one sent again for want of our reply is not told twice. */
const REMEMBERED = 256;

/** The reports of one subscription, in order of arrival. Leaving a `for await` loop closes it. */
export class Subscription implements AsyncIterable<SaReport>, Disposable {
  /** Reports that were dropped because 65,536 were already waiting. */
  dropped = 0;
  readonly #mad: MadClient;
  readonly #route: LidRoute;
  readonly #info: InformInfo;
  readonly #open: Set<Subscription>;
  readonly #waiting = new Queue<SaReport>();
  readonly #recent: bigint[] = [];
  readonly #copiesToCome = new Map<string, number>();
  readonly #sleepers: (() => void)[] = [];
  readonly #listener: Disposable;

  /** Use `session.sa.subscribe`. */
  static async start(
    mad: MadClient,
    route: LidRoute,
    filter: Partial<InformInfo>,
    open: Set<Subscription>,
  ): Promise<Subscription> {
    // Listening starts first, since a report may overtake the reply.
    const subscription = new Subscription(mad, route, { ...EVERY_NOTICE, ...filter }, open);
    try {
      await mad.request(subscription.#request(1));
      return subscription;
    } catch (error) {
      subscription.#stop();
      throw error;
    }
  }

  private constructor(mad: MadClient, route: LidRoute, info: InformInfo, open: Set<Subscription>) {
    this.#mad = mad;
    this.#route = route;
    this.#info = InformInfo.decode(InformInfo.encode(info));
    this.#listener = mad.listen(SUBNET_ADMINISTRATION, [Method.Report], (report) => this.#take(report));
    this.#open = open.add(this);
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<SaReport> {
    try {
      while (this.#open.has(this) || this.#waiting.length) {
        const report = this.#waiting.shift();
        if (report) yield report;
        else await new Promise<void>((resolve) => this.#sleepers.push(resolve));
      }
    } finally {
      this.close();
    }
  }

  /** Unsubscribes, and ends the iteration after the reports that have come. */
  close(): void {
    if (!this.#open.has(this)) return;
    this.#stop();
    // The subnet manager keeps one subscription for all that are alike.
    const isShared = [...this.#open].some((other) =>
      JSON.stringify(other.#info) === JSON.stringify(this.#info)
    );
    if (!isShared) this.#mad.requestAllSync([{ ...this.#request(0), tries: 2 }]);
  }

  [Symbol.dispose](): void {
    this.close();
  }

  #request(subscribe: number): Request {
    const data = InformInfo.encode({ ...this.#info, subscribe });
    return { attribute: InformInfo, route: this.#route, method: Method.Set, data };
  }

  #stop(): void {
    this.#open.delete(this);
    this.#listener[Symbol.dispose]();
    this.#wake();
  }

  #wake(): void {
    for (const resolve of this.#sleepers.splice(0)) resolve();
  }

  /** A notice is reported once for each subscription that it fits, and every one of them sees all the copies. */
  #isSpareCopy(notice: SaNotice): boolean {
    const key = String(SaNotice.encode(notice));
    const expected = this.#copiesToCome.get(key) ?? 0;
    const fitting = [...this.#open].map((other) => other.#info).filter((info) =>
      isSubscribedTo(info, notice)
    );
    const left = (expected || new Set(fitting.map((info) => JSON.stringify(info))).size) - 1;
    if (left > 0) this.#copiesToCome.set(key, left);
    else this.#copiesToCome.delete(key);
    return expected > 0;
  }

  #take({ mad, respond }: Inbound): void {
    const { dataOffset } = SUBNET_ADMINISTRATION;
    const { attributeId, transactionId } = MadHeader.decode(mad);
    if (attributeId !== SaNotice.id || mad.length < dataOffset + SaNotice.bytes) return;
    const notice = SaNotice.decode(mad, dataOffset);
    if (!isSubscribedTo(this.#info, notice)) return;
    respond();
    if (this.#recent.includes(transactionId)) return;
    this.#recent.push(transactionId);
    if (this.#recent.length > REMEMBERED) this.#recent.shift();
    if (this.#isSpareCopy(notice)) return;
    if (this.#waiting.length >= MAX_WAITING) {
      this.dropped++;
      return;
    }
    this.#waiting.push({ ...notice, decoded: detailsLayoutOf(notice)?.decode(notice.details) });
    this.#wake();
  }
}
