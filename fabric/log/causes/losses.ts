/** What is lost at each moment. It joins what one cause takes, or gives back, over several sweeps. */
import { distinct } from "../../../base/collections.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { LogDirectory } from "./directory.ts";
import type { NodeChange } from "./node_change.ts";

/** A host that shuts down takes its adapters down within this time. */
const SHUTDOWN_MS = 30_000;
/** What was lost together comes back within this time: links train and drivers load one by one. */
export const RETURN_MS = 120_000;

export class LoggedLosses {
  /** By end port. */
  readonly #causes = new Map<FabricPort, NodeChange>();

  constructor(readonly directory: LogDirectory) {}

  has(port: FabricPort): boolean {
    return this.#causes.has(port);
  }

  /** Whether a return ends a loss in which the links stayed up, and so needs no trap. */
  wasSilent({ ports }: NodeChange): boolean {
    return ports.every((port) => this.#causes.get(port)?.isSilent);
  }

  clear(): void {
    this.#causes.clear();
  }

  /** The change is left without ports if it turns out to be part of an earlier one. */
  add(change: NodeChange): void {
    if (change.isReturn) this.#end(change);
    else this.#start(change);
  }

  #start(change: NodeChange): void {
    for (const port of change.ports) this.#causes.set(port, change);
    const [host, otherHost] = distinct(change.ports.map((port) => this.directory.hostOf(port) ?? ""));
    const adapters = host && otherHost === undefined ? this.directory.adaptersOf(host) : [];
    if (adapters.length < 2 || !adapters.every((port) => this.has(port))) return;
    const isPart = (loss: NodeChange): boolean =>
      !loss.isReleased && change.time - loss.time < SHUTDOWN_MS && loss.isSilent === change.isSilent &&
      loss.ports.every((port) => adapters.includes(port));
    const earlier = distinct(adapters.map((port) => this.#causes.get(port)!))
      .filter((loss) => loss !== change && isPart(loss)).sort((a, b) => a.time - b.time);
    const [first, ...rest] = [...earlier, change];
    for (const loss of rest) first.absorb(loss);
    for (const port of first.ports) this.#causes.set(port, first);
    first.isWholeHost = first.ports.length === adapters.length;
  }

  #end(change: NodeChange): void {
    const [loss, ...others] = distinct(change.ports.map((port) => this.#causes.get(port)));
    for (const port of change.ports) this.#causes.delete(port);
    if (!loss || others.length) return;
    const earlier = loss.counterpart;
    const joins = earlier !== undefined && !earlier.isReleased && change.time - earlier.time < RETURN_MS;
    const whole = joins ? earlier : change;
    if (joins) earlier.absorb(change);
    loss.counterpart = whole;
    whole.counterpart = loss;
    whole.isSilent = loss.isSilent;
    whole.isWholeHost = loss.isWholeHost && whole.ports.length === loss.ports.length;
  }
}
