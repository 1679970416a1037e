/** Traffic between endpoints, before it is laid on the routes. */

/** Flows between endpoints, by their numbers. */
export interface Flows {
  readonly senders: Int32Array;
  /** The target of each sender. Without them, each sender sends to all the others but those of its own host. */
  readonly targets?: Int32Array;
  /** What each flow would send if nothing held it back. */
  readonly gbps: number;
}

/** Flows that run at the same time. */
export type Stage = readonly Flows[];
