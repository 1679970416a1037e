/** Follows a packet's way through the forwarding tables, by directed routes. */
import { IbtoolError } from "../../base/errors.ts";
import { stateText } from "../../mad/attributes/formats.ts";
import { NodeInfo, SwitchInfo } from "../../mad/attributes/node.ts";
import { PortState } from "../../mad/attributes/port_info.ts";
import { NO_ROUTE } from "../../mad/attributes/tables.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import { MadError } from "../../mad/wire/errors.ts";
import { type DirectedRoute, extendRoute, LOCAL_ROUTE, MAX_HOPS } from "../../mad/wire/route.ts";
import type { NameMap } from "../naming/name_map.ts";
import type { FabricPort } from "../topology/topology.ts";
import { readEndPort } from "./destinations.ts";
import { UnicastTable } from "./tables.ts";

/** A node on the way. */
export interface Stop {
  /** The port that has the LID: on a switch, port 0. */
  readonly port: FabricPort;
  readonly route: DirectedRoute;
  /** The port by which the packet comes in. */
  readonly inPort: number;
  /** The stop before, and the port by which the packet left it. The first has none. */
  readonly from?: { readonly stop: Stop; readonly outPort: number };
}

export interface TraceTarget {
  readonly lid: number;
  isAt(port: FabricPort): boolean;
}

/** The port with this GUID; where that is unknown or zero, whichever has the LID. */
export function traceTarget(lid: number, guid?: bigint): TraceTarget {
  return { lid, isAt: (port) => guid ? port.guid === guid : port.lid >> port.lmc === lid >> port.lmc };
}

/** The classic tool's limit, which decides how much of a loop is shown. */
const MAX_PATH = MAX_HOPS - 1;

/** The stops from the first to this one. */
export function wayTo(stop: Stop): Stop[] {
  return stop.from ? [...wayTo(stop.from.stop), stop] : [stop];
}

export class Tracer {
  constructor(readonly mad: MadClient, readonly names: NameMap) {}

  async start(route: DirectedRoute): Promise<Stop> {
    const port = await readEndPort(this.mad, route);
    return { port, route, inPort: NodeInfo.fields.localPort.get(port.node.info) };
  }

  /** The stop beyond a port. Rejects, naming that port, if there is no answer. */
  async step(stop: Stop, outPort: number): Promise<Stop> {
    const { path } = stop.route;
    // A remote adapter forwards nothing, so its neighbour is one hop back.
    const goesBack = !stop.port.node.isSwitch && path.length > 0;
    if (!goesBack && path.length >= MAX_PATH) {
      throw new IbtoolError(this.#loopText(stop) ?? `the way is longer than ${MAX_PATH} hops`);
    }
    try {
      const next = await this.start(
        goesBack ? { ...stop.route, path: path.slice(0, -1) } : extendRoute(stop.route, outPort),
      );
      return { ...next, inPort: goesBack ? path.at(-1)! : next.inPort, from: { stop, outPort } };
    } catch (error) {
      if (!(error instanceof MadError)) throw error;
      throw new IbtoolError(`cannot see beyond ${this.place(stop, outPort)}: ${error.reason}`);
    }
  }

  /** The directed route to a port, by the forwarding tables from the local one. Rejects where the way breaks off. */
  async routeTo(target: TraceTarget, onStop?: (stop: Stop) => void): Promise<DirectedRoute> {
    return (await this.unicast(await this.start(LOCAL_ROUTE), target, onStop)).route;
  }

  /** Calls `onStop` for each stop after the first, and returns the last. Rejects where the way breaks off. */
  async unicast(first: Stop, target: TraceTarget, onStop?: (stop: Stop) => void): Promise<Stop> {
    for (let stop = first;;) {
      const { port } = stop;
      const { node } = port;
      const outPort = node.isSwitch ? await this.#lookUp(stop, target.lid) : port.number;
      if (port.state !== PortState.Active && (!node.isSwitch || node.hasEnhancedPort0)) {
        throw new IbtoolError(
          `${this.place(stop, port.number)} is not active: its state is ${stateText(port.state)}`,
        );
      }
      if (stop !== first) onStop?.(stop);
      if (target.isAt(port)) return stop;
      if (node.isSwitch ? outPort === 0 : stop !== first) {
        throw new IbtoolError(
          `the way to LID ${target.lid} ends at ${this.place(stop, port.number)}, which has LID ${port.lid}`,
        );
      }
      stop = await this.step(stop, outPort);
    }
  }

  place({ port }: Stop, number?: number): string {
    return this.names.place(port.node, number);
  }

  async #lookUp(stop: Stop, lid: number): Promise<number> {
    const { port: { node }, route } = stop;
    const [table, switchInfo] = await Promise.all([
      new UnicastTable({ first: lid, last: lid }).read(this.mad, route),
      this.mad.getBytes({ attribute: SwitchInfo, route }),
    ]);
    node.switchInfo = switchInfo;
    const { linearFdbCap, linearFdbTop } = SwitchInfo.decode(switchInfo);
    const exit = table.port(lid);
    const isBeyond = lid >= linearFdbCap && lid > linearFdbTop;
    const [failed] = table.missing;
    if (failed && !isBeyond) {
      throw new IbtoolError(
        `cannot read the LFT of ${this.place(stop)}: ${failed.error.reason}`,
      );
    }
    if (isBeyond || exit === NO_ROUTE) {
      throw new IbtoolError(`${this.place(stop)} has no route to LID ${lid}`);
    }
    if (exit > node.portCount) {
      throw new IbtoolError(
        `${this.place(stop)} sends LID ${lid} to port ${exit}, but has ${node.portCount} ports`,
      );
    }
    return exit;
  }

  #loopText(last: Stop): string | undefined {
    const way = wayTo(last);
    const guids = way.map(({ port }) => port.guid);
    const again = way.find(({ port }, index) => guids.indexOf(port.guid) < index);
    return again && `the forwarding tables loop: the route comes back to ${this.place(again)}`;
  }
}
