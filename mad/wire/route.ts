import { InputError } from "../../base/errors.ts";
import { parseInteger } from "../../base/text.ts";
import type { GlobalRoute } from "../../ffi/umad_port.ts";

/** A route given hop by hop. It needs no subnet manager, and carries subnet management only. */
export interface DirectedRoute {
  readonly kind: "directed";
  /** The port by which each node is left. Empty means the local node. */
  readonly path: readonly number[];
  /** Travel to this LID first, and follow the path from there. */
  readonly viaLid?: number;
}

/** A route through the switches' forwarding tables. An absent member takes the usual value for the class. */
export interface LidRoute {
  readonly kind: "lid";
  readonly lid: number;
  readonly sl?: number;
  readonly qp?: number;
  readonly qkey?: number;
  readonly pkeyIndex?: number;
  readonly global?: GlobalRoute;
}

export type Route = DirectedRoute | LidRoute;

export const MAX_HOPS = 63;
export const MAX_UNICAST_LID = 0xbfff;
export const PERMISSIVE_LID = 0xffff;

export const LOCAL_ROUTE: DirectedRoute = { kind: "directed", path: [] };

export function isUnicastLid(lid: number): boolean {
  return Number.isInteger(lid) && lid > 0 && lid <= MAX_UNICAST_LID;
}

/** Throws unless `lid` is a unicast LID. */
export function lidRoute(lid: number, options: Omit<LidRoute, "kind" | "lid"> = {}): LidRoute {
  if (!isUnicastLid(lid)) throw new InputError(`${lid} is not a unicast LID (1 to ${MAX_UNICAST_LID})`);
  return { kind: "lid", lid, ...options };
}

/** Throws if the path is longer than 63 hops, or names an impossible port. */
export function directedRoute(path: readonly number[], viaLid?: number): DirectedRoute {
  if (path.length > MAX_HOPS) {
    throw new InputError(`a directed route has at most ${MAX_HOPS} hops, not ${path.length}`);
  }
  const bad = path.find((port) => !Number.isInteger(port) || port < 0 || port > 255);
  if (bad !== undefined) throw new InputError(`${bad} is not a port number (0 to 255)`);
  return viaLid === undefined ? { kind: "directed", path } : { kind: "directed", path, viaLid };
}

/** One hop further. The caller must keep within {@link MAX_HOPS}. */
export function extendRoute(route: DirectedRoute, port: number): DirectedRoute {
  const path = [...route.path, port];
  return route.viaLid === undefined ? { kind: "directed", path } : { ...route, path };
}

/** Reads the classic `0,1,4`, whose first entry stands for the local node. */
export function parseDirectedRoute(text: string): DirectedRoute {
  const entries = text.trim().replace(/,$/, "").split(/\s*,\s*|\s+/);
  const ports = entries.map((entry) =>
    parseInteger(entry.replace(/^0+(?=\d)/, ""), `each port of "${text}"`, 0, 255)
  );
  return directedRoute(ports.slice(1));
}

/** The classic `0,1,4`. */
export function pathText(route: DirectedRoute): string {
  return [0, ...route.path].join(",");
}

/** For messages: `LID 7`, or `directed route 0,1,4`. */
export function routeText(route: Route): string {
  if (route.kind === "lid") return `LID ${route.lid}`;
  return `directed route ${pathText(route)}${route.viaLid === undefined ? "" : ` from LID ${route.viaLid}`}`;
}
