/** Chooses the events that concern some hosts, switches or ports, and the links between them. */
import { expandHostlist, shortList } from "../../base/lists.ts";
import { guidOf, guidText } from "../../base/text.ts";
import type { EventKind, EventLink, FabricEvent } from "../history/event.ts";
import { portKey, portKeyOfJson } from "../history/port_key.ts";
import type { EndJson } from "../naming/describe.ts";
import type { NameMap } from "../naming/name_map.ts";
import {
  portsOf,
  type Resolution,
  type Target,
  TargetResolver,
  UnknownTargetError,
} from "../naming/targets.ts";
import { endPortsOf, railsOf } from "../routing/rails.ts";
import { foldName, parseDescription, switchName } from "../topology/description.ts";
import type { FabricNode, FabricPort, Topology } from "../topology/topology.ts";
import { walk } from "../topology/walk.ts";

/** What an SM does concerns every host, wherever it runs. */
const OF_THE_SM: readonly EventKind[] = [
  "new-master",
  "sm-started",
  "sm-standby",
  "sm-exited",
  "sm-port-down",
  "sm-port-up",
];

/** Every shortest path, since the routes of that time are not known. */
function linksBetween(ends: readonly FabricPort[]): FabricPort[] {
  const edges = new Set(
    ends.flatMap((end) => end.node.isSwitch ? end.node : end.planes.flatMap(({ peer }) => peer?.node ?? [])),
  );
  const used = new Set<FabricPort>();
  for (const start of edges) {
    const distances = walk([start], (_, peer) => peer.node.isSwitch);
    const onTheWay = new Set<FabricNode>(edges);
    for (const node of onTheWay) {
      for (const port of node.ports) {
        if (!port?.peer || distances.get(port.peer.node) !== distances.get(node)! - 1) continue;
        used.add(port);
        onTheWay.add(port.peer.node);
      }
    }
  }
  return [...used];
}

/** A name that the fabric lacks, or that there is no fabric to look up. */
interface Typed {
  readonly text: string;
  readonly port?: number;
  isMet: boolean;
}

export class Narrowing {
  readonly #ports = new Set<string>();
  /** The GUIDs of the nodes that were named. */
  readonly #nodes = new Set<string>();
  /** By folded name or GUID. */
  readonly #typed = new Map<string, Typed[]>();
  readonly #hosts = new Set<string>();
  readonly #isPath: boolean;

  /** Each of the `lists` is a host list, a switch or a port. */
  constructor(lists: readonly string[], readonly topology: Topology | undefined, readonly names: NameMap) {
    const resolutions = lists.map((list) => this.#resolve(list));
    const targets = resolutions.flatMap(({ found }) => found);
    const unknown = resolutions.flatMap(({ unknown }) => unknown);
    for (const target of targets) this.#addTarget(target);
    for (const text of unknown) this.#addTyped(text);
    const ends = targets.map((target) => endPortsOf(target, names));
    const hasSwitch = ends.flat().some(({ node }) => node.isSwitch);
    for (const rail of hasSwitch ? [ends.flat()] : railsOf(ends, names)) {
      this.#addLinks(linksBetween(rail.filter((end) => end !== undefined)));
    }
    this.#isPath = targets.length + unknown.length > 1;
  }

  /** What could not be narrowed, or was never found. */
  get notes(): string[] {
    const unmet = [...new Set([...this.#typed.values()].flat())].filter(({ isMet }) => !isMet).map((
      { text },
    ) => text);
    const where = this.topology ? "Neither the fabric nor any event names" : "No event names";
    return [
      ...unmet.length ? [`${where} ${shortList(unmet, 8)}.`] : [],
      ...this.#isPath && !this.topology ? ["Without a fabric, all events between switches are shown."] : [],
    ];
  }

  has({ kind, links, candidates = [], nodes }: FabricEvent): boolean {
    const ends = [...links, ...candidates].flatMap(endsOf);
    // Each is asked, so that every typed name that has an event is noted.
    const named = [...ends, ...nodes].filter((end) =>
      this.#isNamed(end, !links.some(({ from }) => from.port))
    );
    if (named.length || ends.length + nodes.length === 0 || OF_THE_SM.includes(kind)) return true;
    // Nothing can rule out a switch whose place is not known.
    const isOfSwitches = [...ends, ...nodes].every(({ type }) => type !== "ca");
    return this.#isPath && isOfSwitches && [...ends, ...nodes].some((end) => !this.#isInFabric(end));
  }

  #resolve(list: string): Resolution {
    try {
      if (this.topology) return new TargetResolver(this.topology, this.names).hostList(list);
    } catch (error) {
      if (!(error instanceof UnknownTargetError)) throw error;
    }
    return { found: [], unknown: expandHostlist(list) };
  }

  #addTarget(target: Target): void {
    this.#addLinks(portsOf(target));
    if (target.port?.node.isSwitch) return;
    for (const node of target.nodes) this.#nodes.add(guidText(node.guid));
    // A host may have lost an adapter for good.
    const { host, device } = parseDescription(target.name);
    if (host && !device && !target.port && !target.nodes[0].isSwitch) this.#hosts.add(foldName(host));
  }

  #addLinks(ports: readonly FabricPort[]): void {
    for (const end of ports.flatMap(({ ends }) => ends)) this.#ports.add(portKey(end));
  }

  #addTyped(text: string): void {
    const [, name = text, port] = /^(.+?)(?:\/| port )(\d{1,3})$/.exec(text) ?? [];
    const guid = /^0x/i.test(name) ? guidOf(name) : undefined;
    const key = guid === undefined ? keysOfName(name)[0] : guidText(guid);
    const typed = { text, port: port === undefined ? undefined : Number(port), isMet: false };
    this.#typed.set(key, [...this.#typed.get(key) ?? [], typed]);
  }

  #isInFabric({ guid }: EndJson): boolean {
    return this.topology?.node(guidOf(guid ?? "") ?? 0n) !== undefined;
  }

  /** `isPortless` says that the event gives no port, so that it may concern any of the node's. */
  #isNamed(end: EndJson, isPortless: boolean): boolean {
    const { name, type, guid = "", portGuid = "", port } = end;
    const keys = keysOfName(name);
    const typed = [...keys, guid, portGuid].flatMap((key) => this.#typed.get(key) ?? [])
      .filter((wanted) =>
        wanted.port === undefined || wanted.port === port || (port === undefined && isPortless)
      );
    for (const wanted of typed) wanted.isMet = true;
    return typed.length > 0 || this.#ports.has(portKeyOfJson(end)) || this.#nodes.has(guid) ||
      (type === "ca" && this.#hosts.has(keys[1]));
  }
}

function endsOf({ from, to }: EventLink): EndJson[] {
  return to ? [from, to] : [from];
}

/** The node's own key, then its host's, then its chassis'. */
function keysOfName(name: string): string[] {
  const { host, device, chassis } = parseDescription(name);
  const own = host === undefined ? switchName(name) : `${host} ${device}`;
  return [own, host ?? "", chassis].map(foldName);
}
