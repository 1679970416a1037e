/**
 * The C tools list nodes in the order that a first-in, first-out queue of queries finds them, and their hop
 * limit depends on that order too. This replays that queue over a survey, sending nothing.
 */
import { NodeInfo } from "../../mad/attributes/node.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { Queue } from "../../base/queue.ts";
import { type DirectedRoute, extendRoute, MAX_HOPS } from "../../mad/route.ts";
import { connect, FabricNode, type FabricPort, type Gap, Topology, UNREAD } from "../topology.ts";
import type { Survey } from "./survey.ts";

export interface WalkOptions {
  /** Stop this many hops from the start. */
  readonly maxHops?: number;
  /** Do not look beyond an adapter that is the start, as a scan that starts at its LID cannot. */
  readonly stopAtAdapter?: boolean;
  /** Called at each arrival, with the port as far as it is known by then. */
  readonly onArrival?: (route: DirectedRoute, port: FabricPort, isNewNode: boolean) => void;
}

/** `seen` is in the survey; `node` is its copy in the result. */
interface Step {
  readonly query: "probe" | "description" | "port" | "mlnx";
  readonly seen: FabricNode;
  readonly node: FabricNode;
  readonly number: number;
  readonly route: DirectedRoute;
}

export class ClassicWalk {
  /** Ports that the walk would cross, but the survey has not probed. The result lacks what is behind them. */
  readonly wanted: [FabricPort, DirectedRoute][] = [];
  /** The number of MADs that the C tools spend on this walk. */
  queries = 1;
  readonly topology: Topology;
  readonly #steps = new Queue<Step>();
  readonly #copies = new Map<FabricNode, FabricNode>();
  readonly #gaps: Gap[] = [];
  #hops = 0;

  constructor(readonly survey: Survey, readonly from: DirectedRoute, readonly options: WalkOptions) {
    const origin = this.#arrive(survey.start, from).node;
    for (let step = this.#steps.shift(); step; step = this.#steps.shift()) this.#take(step);
    this.topology = new Topology([...this.#copies.values()].reverse(), origin, survey.start.number);
    this.topology.maxHops = this.#hops + from.path.length;
    // A probe that failed from one end leaves no gap if it succeeded from the other.
    this.topology.gaps = this.#gaps.filter((gap) =>
      gap.attribute !== NodeInfo.name || !gap.node.ports[gap.port!]?.peer
    );
  }

  #queue(
    query: Step["query"],
    seen: FabricNode,
    node: FabricNode,
    number: number,
    route: DirectedRoute,
  ): void {
    this.queries++;
    this.#steps.push({ query, seen, node, number, route });
  }

  #take(step: Step): void {
    const { query, seen, node, number, route } = step, port = seen.ports[number];
    if (query === "description") node.descriptionBytes = seen.descriptionBytes;
    else if (query === "probe") this.#probe(step, port!);
    else if (query === "mlnx") this.#leave(step, port!);
    else if (port?.isRead) {
      const copy = node.port(number, port.guid);
      copy.info = port.info;
      copy.mlnxInfo = port.mlnxInfo;
      if (node.isSwitch) PortInfo.fields.localPort.set(copy.info, NodeInfo.fields.localPort.get(node.info));
      if (this.survey.mayBeFdr10(port)) this.#queue("mlnx", seen, node, number, route);
      else this.#leave(step, port);
      for (let other = 1; number === 0 && other <= node.portCount; other++) {
        this.#queue("port", seen, node, other, route);
      }
    }
  }

  #arrive(port: FabricPort, route: DirectedRoute): FabricPort {
    const seen = port.node, known = this.#copies.get(seen), node = known ?? this.#copy(port, route);
    const copy = node.port(port.number, port.guid);
    this.options.onArrival?.(route, copy, !known);
    if (!known) this.#queue("description", seen, node, 0, route);
    if (!known && node.isSwitch) this.queries++;
    if (!known || !node.isSwitch) this.#queue("port", seen, node, node.isSwitch ? 0 : port.number, route);
    return copy;
  }

  #copy({ node: seen, number, guid }: FabricPort, route: DirectedRoute): FabricNode {
    // These fields name the way in, which for the survey was a matter of timing.
    NodeInfo.fields.localPort.set(seen.info, number);
    NodeInfo.fields.portGuid.set(seen.info, guid);
    const node = new FabricNode(seen.info);
    node.route = route;
    node.switchInfo = seen.switchInfo;
    node.descriptionBytes = UNREAD;
    this.#copies.set(seen, node);
    const own = this.survey.gaps.get(seen)?.filter((gap) => gap.attribute !== NodeInfo.name);
    own?.sort((a, b) => (a.port ?? -1) - (b.port ?? -1) || a.attribute.localeCompare(b.attribute));
    for (const gap of own ?? []) this.#gaps.push({ ...gap, node, route });
    return node;
  }

  /** Queues a probe through a port, if the C tools would. */
  #leave({ seen, node, number, route }: Step, port: FabricPort): void {
    const { maxHops, stopAtAdapter } = this.options, isStart = port === this.survey.start;
    if (number === 0 || !port.isLinkUp || (maxHops && this.#hops > maxHops)) return;
    if (!isStart && (!node.isSwitch || number === NodeInfo.fields.localPort.get(node.info))) return;
    if (!node.isSwitch && stopAtAdapter) return;
    if (!node.isSwitch && route.path.length > 0) {
      // A remote adapter forwards nothing, so its neighbour is one hop back.
      if (port.peer && route !== this.from) return;
      this.#hops++;
      this.#queue("probe", seen, node, number, { ...route, path: route.path.slice(0, -1) });
    } else if (route.path.length < MAX_HOPS) {
      if (route.path.length + 1 - this.from.path.length > this.#hops) this.#hops++;
      this.#queue("probe", seen, node, number, extendRoute(route, number));
    } else {
      const reason = `it is more than ${MAX_HOPS} hops away, the limit of a directed route`;
      this.#gaps.push({ kind: "too-far", attribute: NodeInfo.name, node, port: number, route, reason });
    }
  }

  #probe({ seen, node, number, route }: Step, port: FabricPort): void {
    const failure = this.survey.gaps.get(seen)?.find((gap) =>
      gap.attribute === NodeInfo.name && gap.port === number
    );
    if (failure) this.#gaps.push({ ...failure, node, route });
    else if (port.peer) connect(node.ports[number]!, this.#arrive(port.peer, route));
    else if (!this.survey.probed.has(port)) this.wanted.push([port, route]);
  }
}
