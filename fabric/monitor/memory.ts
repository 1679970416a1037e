/** The fabric at its best: every link that has been seen, at the highest rate that it has had. */
import { InputError } from "../../base/errors.ts";
import { monotonicMs } from "../../base/time.ts";
import type { Capture } from "../capture/capture.ts";
import { AttributeStore } from "../capture/store.ts";
import { portKey } from "../history/port_key.ts";
import { diffFabrics } from "../topology/diff.ts";
import { connectPorts, type FabricPort, Topology } from "../topology/topology.ts";
import { walk } from "../topology/walk.ts";

function takeOver(port: FabricPort, { info, mlnxInfo }: FabricPort): void {
  port.info = info;
  port.mlnxInfo = mlnxInfo;
}

/** The lost links, and the nodes at their ends, belong to a copy that is no longer needed, and are moved over. */
function withLinks(best: Topology, lost: readonly FabricPort[]): Topology {
  const all = lost.map(({ ends }) => ends);
  const stillFree = all.filter((ends) => !ends.some((end) => best.counterpart(end)?.peer));
  for (const { node } of stillFree.flat()) {
    for (const port of best.node(node.guid) ? [] : node.externalPorts) port.peer = undefined;
  }
  for (const ends of stillFree) {
    const [a, b] = ends.map((end) => best.node(end.node.guid)?.port(end.number, end.guid) ?? end);
    takeOver(a, ends[0]);
    takeOver(b, ends[1]);
    connectPorts(a, b);
  }
  return new Topology(
    [...new Set([...best.nodes, ...walk([best.origin]).keys()])],
    best.origin,
    best.originPort,
  );
}

/** It serves as a baseline that needs no upkeep: what is added, moved or replaced is accepted, and what is lost is not. */
export class FabricMemory {
  #topology: Topology | undefined;
  /** When each link was first missed, or found slower. */
  #worseSince = new Map<string, number>();

  /** `saved` is an earlier {@link capture}, from the file `source`. */
  constructor(readonly forgetSeconds: number, saved?: Capture, source?: string) {
    // A snapshot that someone took has a time or tables, and must not be overwritten.
    if (saved?.takenAt || saved?.parts?.length || saved?.isFromText) {
      throw new InputError(
        `${source} is no state file, so it was left alone; a snapshot to compare with goes with --baseline`,
      );
    }
    this.#topology = saved?.topology;
  }

  get capture(): Capture | undefined {
    return this.#topology && { topology: this.#topology, attributes: new AttributeStore() };
  }

  /** Whether something that is remembered has expired. */
  get isDue(): boolean {
    return [...this.#worseSince.values()].some((since) => monotonicMs() - since > 1000 * this.forgetSeconds);
  }

  /** Returns whether what is remembered has changed. */
  absorb(current: Topology): boolean {
    const earlier = this.#topology;
    const best = current.copy();
    best.gaps = [];
    this.#topology = best;
    if (!earlier) return true;
    const { lost, slowed } = diffFabrics(earlier.copy(), best);
    const kept = this.#stillRemembered([...lost, ...slowed.map(({ before }) => before)]);
    for (const { before, after } of slowed.filter(({ before }) => kept.has(before))) {
      after.ends.forEach((end, index) => takeOver(end, before.ends[index]));
    }
    this.#topology = withLinks(best, lost.filter((link) => kept.has(link)));
    return Object.values(diffFabrics(earlier, this.#topology)).some((changes) => changes.length > 0);
  }

  #stillRemembered(links: readonly FabricPort[]): Set<FabricPort> {
    const now = monotonicMs();
    const sinceOf = (link: FabricPort): number => this.#worseSince.get(portKey(link)) ?? now;
    const kept = links.filter((link) => now - sinceOf(link) <= 1000 * this.forgetSeconds);
    this.#worseSince = new Map(kept.map((link) => [portKey(link), sinceOf(link)]));
    return new Set(kept);
  }
}
