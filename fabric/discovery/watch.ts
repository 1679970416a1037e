/**
 * When a link goes down, every request whose directed route crosses it times out, and waiting for them all could take
 * minutes. So on each timeout the route is walked hop by hop, ahead of all other work, to find the link that went down.
 */
import { Queue } from "../../base/queue.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import type { Request } from "../../mad/wire/packet.ts";
import { directedRoute } from "../../mad/wire/route.ts";
import type { FabricNode, FabricPort, Topology } from "../topology/topology.ts";
import { type Change, reread } from "./changes.ts";

const MAX_WAITING_ROUTES = 64;

export class RouteWatch implements Disposable {
  /** The local node, from which the links that are known so far lead. */
  origin: FabricNode | undefined;
  /** Once discovery is over, it says where LIDs are. */
  topology: Topology | undefined;
  readonly #listener: Disposable;
  readonly #paths = new Queue<readonly number[]>();
  readonly #checkedAt = new Map<FabricPort, number>();
  readonly #changed = new Set<FabricPort>();
  #isWalking = false;
  #isClosed = false;

  constructor(readonly mad: MadClient, readonly onChange: (change: Change) => void) {
    this.#listener = mad.onLoss((request) => this.#takeLoss(request));
  }

  [Symbol.dispose](): void {
    this.#listener[Symbol.dispose]();
    this.#isClosed = true;
  }

  #takeLoss({ route, isUrgent }: Request): void {
    const way = route.kind === "directed" ? route : this.topology?.nodeAt(route)?.route;
    if (isUrgent || !way || way.viaLid !== undefined || this.#paths.length >= MAX_WAITING_ROUTES) return;
    this.#paths.push(way.path);
    if (!this.#isWalking) this.#walkNext();
  }

  #walkNext(): void {
    this.#isWalking = true;
    while (this.#paths.length > 0) {
      if (this.#checkFrom(this.#paths.shift()!, 0)) return;
    }
    this.#isWalking = false;
  }

  /** The port by which a path leaves each node; and last, if it ends at a switch, that switch's own port. */
  #portsAlong(path: readonly number[]): FabricPort[] {
    const ports: FabricPort[] = [];
    let node = this.origin;
    for (const number of [...path, 0]) {
      const port: FabricPort | undefined = node?.ports[number];
      if (!port?.isRead) break;
      ports.push(port);
      node = port.peer?.node;
    }
    return ports;
  }

  /**
   * Asks for the next port of the path that has not just been checked, and returns whether there was one. Each
   * answer leads to the next request at once, which thus gets the place in the window that the answer freed.
   */
  #checkFrom(path: readonly number[], firstHop: number): boolean {
    const { mad } = this;
    const ports = this.#portsAlong(path);
    const recently = mad.transport.now() - mad.settings.timeoutMs / 2;
    if (this.#isClosed || mad.isClosed || ports.some((port) => this.#changed.has(port))) return false;
    const hop = ports.findIndex((port, at) =>
      at >= firstHop && (this.#checkedAt.get(port) ?? -Infinity) < recently
    );
    if (hop < 0) return false;
    const port = ports[hop];
    reread(mad, port, directedRoute(path.slice(0, hop)), { isUrgent: true }, (change) => {
      this.#checkedAt.set(port, mad.transport.now());
      if (change && !this.#isClosed) {
        this.#changed.add(port);
        this.onChange(change);
      }
      if (!this.#checkFrom(path, hop + 1)) this.#walkNext();
    });
    return true;
  }
}
