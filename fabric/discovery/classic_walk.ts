/**
 * The C tools list nodes in the order that a first-in, first-out queue of queries finds them, and their hop
 * limit depends on that order too. This replays that queue over a survey, sending nothing.
 */
import { Queue } from "../../base/queue.ts";
import { NodeInfo } from "../../mad/attributes/node.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { type DirectedRoute, extendRoute, MAX_HOPS } from "../../mad/wire/route.ts";
import { type FabricNode, type FabricPort, type Gap, Topology } from "../topology/topology.ts";
import type { Survey } from "./survey.ts";

/** The walk reaching a port, and what it knew by then. */
export interface WalkArrival {
  readonly route: DirectedRoute;
  readonly port: FabricPort;
  readonly isNewNode: boolean;
  readonly knewDescription: boolean;
  readonly knewPort: boolean;
}

export interface WalkOptions {
  /** Stop this many hops from the start. */
  readonly maxHops?: number;
  readonly onArrival?: (arrival: WalkArrival) => void;
}

/** A node that the walk has reached. */
interface Visit {
  readonly node: FabricNode;
  readonly entry: FabricPort;
  readonly route: DirectedRoute;
  readonly failures: readonly Gap[] | undefined;
  isDescribed: boolean;
  /** `READ` and `CROSSED`, by port number. */
  readonly marks: number[];
}

const READ = 1;
const CROSSED = 2;

type Query = "probe" | "description" | "port" | "mlnx";

export class ClassicWalk {
  /** Ports that the walk would cross, but the survey has not probed. The result lacks what is behind them. */
  readonly wanted: [FabricPort, DirectedRoute][] = [];
  /** The number of MADs that the C tools spend on this walk. */
  queries = 1;
  readonly #steps = new Queue<{ query: Query; visit: Visit; number: number }>();
  readonly #visits = new Map<FabricNode, Visit>();
  readonly #gaps: Gap[] = [];
  /** Hops count from the start or, if that is a remote adapter, from its neighbour. */
  readonly #startHops: number;
  #hops = 0;

  constructor(readonly survey: Survey, readonly from: DirectedRoute, readonly options: WalkOptions) {
    this.#startHops = Math.max(0, from.path.length - (survey.start.node.isSwitch ? 0 : 1));
    this.#arrive(survey.start, undefined, 0);
    for (let step = this.#steps.shift(); step !== undefined; step = this.#steps.shift()) {
      const { query, visit, number } = step;
      if (query === "port") this.#read(visit, number);
      else if (query === "probe") this.#probe(visit, number);
      else if (query === "mlnx") this.#leave(visit, number);
      else visit.isDescribed = true;
    }
  }

  /** Makes the survey's nodes into the result, which ends the survey's use. */
  finish(): Topology {
    const nodes = Array.from(this.#visits.values(), settle).reverse();
    const { start } = this.survey;
    const topology = new Topology(nodes, start.node, start.number);
    topology.maxHops = this.#hops + this.#startHops;
    // A probe that failed from one end leaves no gap if it succeeded from the other.
    topology.gaps = this.#gaps.filter((gap) =>
      gap.attribute !== NodeInfo.name || !gap.node.ports[gap.port!]?.peer
    );
    return topology;
  }

  #queue(query: Query, visit: Visit, number: number): void {
    this.queries++;
    this.#steps.push({ query, visit, number });
  }

  /** The route of a probe. A remote adapter forwards nothing, so its neighbour is one hop back. */
  #routeThrough(visit: Visit | undefined, number: number): DirectedRoute {
    if (visit === undefined) return this.from;
    const { node, route } = visit;
    return node.isSwitch || route.path.length === 0
      ? extendRoute(route, number)
      : { ...route, path: route.path.slice(0, -1) };
  }

  #arrive(port: FabricPort, from: Visit | undefined, exit: number): Visit {
    const { node } = port;
    const known = this.#visits.get(node);
    const visit = known ?? this.#visit(port, this.#routeThrough(from, exit));
    this.options.onArrival?.({
      route: this.#routeThrough(from, exit),
      port,
      isNewNode: !known,
      knewDescription: visit.isDescribed,
      knewPort: (visit.marks[port.number] & READ) !== 0,
    });
    if (!node.isSwitch) this.#queue("port", visit, port.number);
    return visit;
  }

  #visit(entry: FabricPort, route: DirectedRoute): Visit {
    const { node } = entry;
    const failures = this.survey.gaps.get(node);
    const marks = new Array<number>(node.portCount + 1).fill(0);
    const visit = { node, entry, route, failures, isDescribed: false, marks };
    this.#visits.set(node, visit);
    const own = failures?.filter((gap) => gap.attribute !== NodeInfo.name);
    own?.sort((a, b) => (a.port ?? -1) - (b.port ?? -1) || (a.attribute < b.attribute ? -1 : 1))
      .forEach((gap) => this.#gaps.push({ ...gap, route }));
    this.#queue("description", visit, 0);
    if (node.isSwitch) {
      // SwitchInfo leads to nothing more, so it is only counted.
      this.queries++;
      this.#queue("port", visit, 0);
    }
    return visit;
  }

  #read(visit: Visit, number: number): void {
    const { node } = visit;
    const port = node.ports[number];
    if (port === undefined || !port.isRead) return;
    visit.marks[number] |= READ;
    if (this.survey.mayBeFdr10(port)) this.#queue("mlnx", visit, number);
    else this.#leave(visit, number);
    for (let other = 1; number === 0 && other <= node.portCount; other++) this.#queue("port", visit, other);
  }

  /** Queues a probe through a port, if the C tools would. */
  #leave(visit: Visit, number: number): void {
    const { node, route, entry, marks } = visit;
    const port = node.ports[number]!;
    const { maxHops } = this.options;
    const hops = route.path.length;
    if (number === 0 || !port.isLinkUp || (maxHops && this.#hops > maxHops)) return;
    if (port !== this.survey.start && (!node.isSwitch || port === entry)) return;
    if (!node.isSwitch && marks[number] & CROSSED) return;
    if (node.isSwitch && hops === MAX_HOPS) {
      const reason = `it is more than ${MAX_HOPS} hops away, the limit of a directed route`;
      this.#gaps.push({
        kind: "too-far",
        attribute: NodeInfo.name,
        node,
        port: number,
        route,
        reason,
      });
      return;
    }
    if (hops + 1 - this.#startHops > this.#hops && (node.isSwitch || hops === 0)) this.#hops++;
    this.#queue("probe", visit, number);
  }

  #probe(visit: Visit, number: number): void {
    const { node } = visit;
    const port = node.ports[number]!;
    const { peer } = port;
    const failure = visit.failures?.find((gap) => gap.attribute === NodeInfo.name && gap.port === number);
    if (failure) this.#gaps.push({ ...failure, route: this.#routeThrough(visit, number) });
    else if (peer === undefined) this.wanted.push([port, this.#routeThrough(visit, number)]);
    else {
      visit.marks[number] |= CROSSED;
      this.#arrive(peer, visit, number).marks[peer.number] |= CROSSED;
    }
  }
}

/** Removes what the walk did not see, and the traces of the survey's own way in, which was a matter of timing. */
function settle({ node, entry, route, marks }: Visit): FabricNode {
  const isRerouted = NodeInfo.fields.localPort.get(node.info) !== entry.number;
  node.route = route;
  NodeInfo.fields.localPort.set(node.info, entry.number);
  if (!node.isSwitch && node.portCount > 1) NodeInfo.fields.portGuid.set(node.info, entry.guid);
  for (let number = 0; number < marks.length; number++) {
    const port = node.ports[number];
    if (port === undefined) continue;
    if (marks[number] === 0 && port !== entry) node.ports[number] = undefined;
    if ((marks[number] & CROSSED) === 0) port.peer = undefined;
    if (isRerouted && node.isSwitch && port.isRead) PortInfo.fields.localPort.set(port.info, entry.number);
  }
  return node;
}
