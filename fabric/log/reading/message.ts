/** What a record of the log can say. No key is ever part of it. */
import type { CounterName } from "../../counters/reading.ts";

/** GUIDs stay as the log spells them, since a million of them a second would cost too much as numbers. */
export interface NamedNode {
  readonly guid: string;
  readonly name: string;
}

export interface Trap {
  readonly type: "trap";
  readonly number: number;
  readonly lid: number;
  readonly port?: number;
  /** The low half of its id. Only the line that says that it was received has it. */
  readonly transaction?: number;
  /** Only the line that passes it on has it. */
  readonly guid?: string;
  /** For a key violation: the LIDs of the packet's source and destination. */
  readonly lids?: readonly number[];
}

export type SmChange =
  | "start"
  | "DISCOVERING"
  | "MASTER"
  | "STANDBY"
  | "NOT ACTIVE"
  | "exit"
  | "port down"
  | "port up";

export type Message =
  | Trap
  | { readonly type: "bad-packet"; readonly lids: readonly number[] }
  | NamedNode & { readonly type: "port-found" | "port-removed"; readonly lid: number }
  | NamedNode & {
    readonly type: "port-state";
    readonly port: number;
    readonly from: string;
    readonly to: string;
  }
  | NamedNode & { readonly type: "silent-port"; readonly port: number }
  | NamedNode & {
    readonly type: "counter";
    readonly port: number;
    readonly counter: CounterName;
    readonly gain: bigint;
  }
  /** A directed route, such as `0,1,5`: to the switch of the message before, or of an SMP that failed. */
  | { readonly type: "switch-route" | "timeout" | "refused-smp"; readonly route: string }
  | { readonly type: "sweep-done"; readonly hasFailed: boolean }
  | { readonly type: "routed" | "engine-failed" | "engine-missing"; readonly engine: string }
  | { readonly type: "engine-reason" | "join-reason"; readonly reason: string }
  | { readonly type: "sm"; readonly change: SmChange; readonly version?: string }
  | { readonly type: "sm-port"; readonly guid: string }
  | { readonly type: "join"; readonly reason: string; readonly group?: string; readonly member?: NamedNode }
  | { readonly type: "error" | "harmless"; readonly meaning: string }
  | { readonly type: "routine" | "unknown" | "saved" };

export const ROUTINE: Message = { type: "routine" };
export const UNKNOWN_MESSAGE: Message = { type: "unknown" };

/** A pattern that captures one. */
export const GUID = "(0x[0-9a-fA-F]{1,16})\\b";
