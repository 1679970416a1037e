import { portKey } from "../history/port_key.ts";
import type { NameMap } from "../naming/name_map.ts";
import { portsOf, TargetResolver, UnknownTargetError } from "../naming/targets.ts";
import type { FabricPort, Topology } from "../topology/topology.ts";

/** The ports at both ends of the links of some targets. A port stays watched when its link goes. */
export class WatchedPorts {
  /** The names of a host list that the fabric lacked when it was last scanned. */
  absent: readonly string[] = [];
  /** Why nothing has ever been watched, if so. */
  failure: UnknownTargetError | undefined;
  readonly #keys = new Set<string>();

  /** Without `typed`, every port is watched. The ports that `alsoMatches` finds, if any, take the place of the targets. */
  constructor(
    readonly typed: readonly string[],
    readonly names: NameMap,
    readonly alsoMatches?: (port: FabricPort) => boolean,
  ) {}

  has(port: FabricPort): boolean {
    return this.typed.length === 0 || this.#keys.has(portKey(port));
  }

  /** Takes in a new topology, and gives those of its ports that are watched. */
  choose(ports: readonly FabricPort[], topology: Topology): readonly FabricPort[] {
    if (this.typed.length === 0) return ports;
    const resolver = new TargetResolver(topology, this.names);
    const matching = this.alsoMatches ? ports.filter(this.alsoMatches) : [];
    const failures: UnknownTargetError[] = [];
    const lists = resolver.joined(this.typed).flatMap((text) => {
      try {
        return matching.length ? [] : resolver.some(text);
      } catch (error) {
        if (!(error instanceof UnknownTargetError)) throw error;
        failures.push(error);
        return { found: [], unknown: [text] };
      }
    });
    const named = lists.flatMap(({ found }) => found.flatMap(portsOf));
    for (const end of [...matching, ...named].flatMap((port) => port.ends)) this.#keys.add(portKey(end));
    this.absent = lists.flatMap(({ unknown }) => unknown);
    this.failure = this.#keys.size ? undefined : failures[0];
    return ports.filter((port) => this.has(port));
  }
}
