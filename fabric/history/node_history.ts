/** What a series of events adds up to, for each switch and each host. */
import { memoized } from "../../base/collections.ts";
import type { NodeJson } from "../naming/describe.ts";
import { hostName, isFactoryName, switchName } from "../topology/description.ts";
import type { EventKind, FabricEvent } from "./event.ts";

export type NodeSummary = {
  readonly name: string;
  /** How often it was lost, or all of a host's links went down. */
  losses: number;
  /** The SMPs that it did not answer. */
  timeouts: number;
  keyViolations: number;
};

const TALLIES: Partial<Record<EventKind, Exclude<keyof NodeSummary, "name">>> = {
  "node-lost": "losses",
  "link-flapped": "losses",
  "no-answer": "timeouts",
  "key-violation": "keyViolations",
};

/** The adapters of a host share it. */
const ownerName = memoized(({ name, type, guid }: NodeJson): string => {
  if (isFactoryName(name)) return guid;
  return type === "ca" ? hostName(name) ?? name : switchName(name);
});

/** The hosts of a lost switch are not to blame, and neither is an adapter for its one cable. */
function culprits({ kind, nodes, links }: FabricEvent): readonly NodeJson[] {
  if (kind === "link-flapped" && nodes.length === 1 && links.length === 1 && nodes[0].type === "ca") {
    return [];
  }
  const others = nodes.filter(({ type }) => type !== "ca");
  return TALLIES[kind] === "losses" && others.length ? others : nodes;
}

export class NodeHistory {
  readonly #byName = new Map<string, NodeSummary>();

  /** First those that gave trouble most often. */
  get troubled(): NodeSummary[] {
    const weight = ({ timeouts, keyViolations }: NodeSummary): number => timeouts + keyViolations;
    return [...this.#byName.values()].sort((a, b) => b.losses - a.losses || weight(b) - weight(a));
  }

  add(event: FabricEvent): void {
    const tally = TALLIES[event.kind];
    if (!tally) return;
    const names = new Set(culprits(event).map(ownerName));
    // The count of an event that names many nodes is not that of each.
    const count = tally === "losses" || names.size === 1 ? event.count ?? 1 : 1;
    for (const name of names) {
      const summary = this.#byName.get(name) ?? { name, losses: 0, timeouts: 0, keyViolations: 0 };
      summary[tally] += count;
      this.#byName.set(name, summary);
    }
  }
}
