/** Where the directed routes in the log lead. They start at the SM, whose place the log tells only when it starts. */
import { PortInfo } from "../../../mad/attributes/port_info.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { detached } from "../reading/records.ts";
import { endPortOf, type LogDirectory } from "./directory.ts";

/** Several for each switch of a full subnet. */
const MAX_ROUTES = 50_000;

export class DirectedRoutes {
  /** What the log says beside a switch's trap, or beside its silent port. */
  readonly #switches = new Map<string, FabricPort>();
  readonly #exits = new Map<string, FabricPort | undefined>();
  #origin: FabricPort | undefined;
  /** The origin is only where the master is now. */
  #isAssumed = true;

  constructor(readonly directory: LogDirectory) {
    const local = directory.topology?.localPort;
    this.#origin = local &&
      directory.topology!.lidOwners.get(PortInfo.fields.smLid.get(local.endPortInfo))?.[0];
  }

  /** Another SM has become master. Its port is undefined if the log does not say. */
  startAt(port: FabricPort | undefined): void {
    this.#switches.clear();
    this.#exits.clear();
    if (port || !this.#isAssumed) this.#origin = port;
    this.#isAssumed &&= port === undefined;
  }

  learn(route: string, endPort: FabricPort): void {
    if (this.#switches.get(route) === endPort) return;
    if (this.#switches.size >= MAX_ROUTES) this.#switches.clear();
    this.#exits.clear();
    this.#switches.set(detached(route), endPort);
    const reached = this.#isAssumed && this.directory.isInFabric(endPort) ? this.#walk(route) : undefined;
    if (reached && reached.node !== endPort.node) this.#origin = undefined;
  }

  /** The port by which the last hop leaves. Old versions log a route of zeros, which leads nowhere. */
  exitOf(route: string): FabricPort | undefined {
    if (this.#exits.size >= MAX_ROUTES) this.#exits.clear();
    if (!this.#exits.has(route)) this.#exits.set(detached(route), this.#follow(route));
    return this.#exits.get(route);
  }

  #follow(route: string): FabricPort | undefined {
    const comma = route.lastIndexOf(",");
    const number = Number(route.slice(comma + 1));
    if (comma < 0 || number === 0) return undefined;
    const start = route.slice(0, comma);
    const last = this.#switches.get(start) ?? this.#walk(start);
    return last && this.directory.portAt(last, number);
  }

  #walk(route: string): FabricPort | undefined {
    let port = this.#origin;
    for (const hop of route.split(",").slice(1)) port = port?.node.ports[Number(hop)]?.peer;
    return port && endPortOf(port);
  }
}
