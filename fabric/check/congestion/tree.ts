/** A congestion tree: the links at its root, and the ports that wait because of them. */
import type { Usage } from "../../counters/usage.ts";
import { type EndJson, endJson } from "../../naming/describe.ts";
import type { NameMap } from "../../naming/name_map.ts";
import type { FabricPort } from "../../topology/topology.ts";

/** With `unknown`, the waiting ends at a switch whose counters show no reason. */
export type Cause =
  | "slow-receiver"
  | "many-senders"
  | "slow-link"
  | "oversubscribed-link"
  | "credit-loop"
  | "unknown";

/** One link, in the direction in which its port sends. */
export interface Branch {
  readonly port: FabricPort;
  readonly usage: Usage | undefined;
  /** The branch by which its traffic goes on towards the root. A root has none. */
  readonly parent?: Branch;
}

export interface Tree {
  readonly cause: Cause;
  /** Nearest to the root first. */
  readonly branches: readonly Branch[];
  /** Links that the counters fit as well as they do the root. */
  readonly otherSuspects: readonly FabricPort[];
}

export interface TreeWithHosts extends Tree {
  /** The hosts that wait, and whose routes run along the tree to its root. */
  readonly feeders: readonly string[];
  /** The other hosts that wait in it, or whose routes share its links. */
  readonly bystanders: readonly string[];
}

export function rootsOf({ branches }: Tree): FabricPort[] {
  return branches.filter(({ parent }) => !parent).map(({ port }) => port);
}

export type TreeJson = {
  cause: Cause;
  /** `parent` is a place in this list. */
  branches: ({ from: EndJson; to: EndJson; parent?: number } & SharesJson)[];
  otherSuspects: EndJson[];
  feeders: string[];
  bystanders: string[];
};

export type SharesJson = { utilization?: number; waitShare?: number; waitShareOfBusy?: number };

export function sharesJson(usage: Usage | undefined): SharesJson {
  const { utilization, waitShare, waitShareOfBusy }: SharesJson = usage ?? {};
  return { utilization, waitShare, waitShareOfBusy };
}

export function treeJson(tree: TreeWithHosts, names: NameMap): TreeJson {
  const places = new Map(tree.branches.map((branch, place) => [branch, place]));
  return {
    cause: tree.cause,
    branches: tree.branches.map(({ port, usage, parent }) => ({
      from: endJson(port, names),
      to: endJson(port.peer!, names),
      parent: parent && places.get(parent),
      ...sharesJson(usage),
    })),
    otherSuspects: tree.otherSuspects.map((port) => endJson(port, names)),
    feeders: [...tree.feeders],
    bystanders: [...tree.bystanders],
  };
}
