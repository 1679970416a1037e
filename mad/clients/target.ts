import { InputError } from "../../base/errors.ts";
import { lidRoute, parseDirectedRoute, type Route } from "../wire/route.ts";

/** A LID such as `7`, a directed route such as `"0,1,4"`, or a route such as a discovered node's. */
export type Address = number | string | Route;

export function routeOf(target: Address): Route {
  if (typeof target === "number") return lidRoute(target);
  // "7" would otherwise be read as the route to the local node, and a Set would go there.
  if (typeof target === "string" && /^\s*0\s*(,|$)/.test(target)) return parseDirectedRoute(target);
  if (typeof target === "object" && target?.kind) return target;
  throw new InputError(`a target is a LID such as 7, or a directed route such as "0,1,4", not ${target}`);
}
