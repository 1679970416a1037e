import type { UmadAddress } from "../transport/transport.ts";
import { isSubnetManagement, Method } from "../wire/classes.ts";
import type { MadError } from "../wire/errors.ts";
import type { Request } from "../wire/packet.ts";
import type { RequestQueue } from "./lanes.ts";

/** Gets the whole reply, valid only during the call, or the reason why there is none. */
export type Completion = (result: Uint8Array | MadError) => void;

/** The low bits of a transaction id tell apart the ids of one request; the rest are its serial number. */
const RENEWAL_BITS = 5;
export const SERIALS = 1 << 25;

export function serialOf(tid: number): number {
  return tid >>> RENEWAL_BITS;
}

/** Whether the subnet administrator answers with a table, which may take it seconds to build and to send. */
export function asksForTable({ method = Method.Get }: Request): boolean {
  return method >= Method.GetTable && method <= Method.GetMulti;
}

/** Where a transaction counts. An overdue SMP is unanswered but out of the window; between tries it is neither. */
export type WindowStatus = "none" | "window" | "overdue";

/** One request, from when it is submitted until its last packet is accounted for. */
export class Transaction {
  readonly isSmp: boolean;
  lane!: RequestQueue<Transaction>;
  next: Transaction | undefined = undefined;
  redirect: UmadAddress | undefined = undefined;
  serial = 0;
  renewals = 0;
  place: WindowStatus = "none";
  holdsDestination = false;
  /** Tries that went unanswered. */
  losses = 0;
  busyReplies = 0;
  redirects = 0;
  /** The number of its latest packet among all that were sent, and the time of that packet. */
  sendNumber = 0;
  sentAt = 0;
  firstSentAt = 0;
  /** The end of the try, or of the pause after a busy reply. */
  deadline = 0;
  /** By how much the SMP window was narrowed on the suspicion that this request was lost. */
  narrowedBy = 0;

  /** `done` is cleared once called. A cancelled request keeps its place until its packet is accounted for. */
  constructor(readonly request: Request, public done: Completion | undefined) {
    this.isSmp = isSubnetManagement(request.attribute.class.id);
  }

  get isUrgent(): boolean {
    return this.request.isUrgent === true;
  }

  get tid(): number {
    return this.serial << RENEWAL_BITS | this.renewals & ((1 << RENEWAL_BITS) - 1);
  }
}
