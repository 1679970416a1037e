/** What the operator asks of a prediction. */
import { InputError } from "../../base/errors.ts";
import type { NameMap } from "../naming/name_map.ts";
import { quoted } from "../naming/typed.ts";
import { ORDERED_PATTERNS, type PatternName, type PatternOptions, PATTERNS } from "./patterns.ts";

const ROUTINGS = ["lft", "spread"] as const;
export type RoutingMode = typeof ROUTINGS[number];

export interface TrafficOptions extends PatternOptions {
  /** A host list, in the order of the job. By default, the fabric's compute hosts by name. */
  readonly hosts?: string;
  /** `lft` or `spread`. By default flows follow the LFTs, unless there are none or adaptive routing is on. */
  readonly routing?: string;
  readonly bestOrder?: boolean;
}

export interface TrafficSettings extends TrafficOptions {
  readonly pattern: PatternName;
  readonly routing?: RoutingMode;
  readonly names: NameMap;
}

/** `all-to-all` and `AllToAll` are `alltoall`. */
function oneOf<T extends string>(known: readonly T[], typed: string, what: string): T {
  const found = known.find((name) => name === typed.toLowerCase().replace(/[-_]/g, ""));
  if (found) return found;
  throw new InputError(
    `${quoted(typed)} is no ${what}; give ${known.slice(0, -1).join(", ")} or ${known.at(-1)}`,
  );
}

/** Throws an `InputError` for what makes no sense on any fabric, so that none is swept in vain. */
export function trafficSettings(typed: string, options: TrafficOptions, names: NameMap): TrafficSettings {
  const { hosts, crossRail, seed, bothWays, bestOrder } = options;
  const pattern = oneOf(Object.keys(PATTERNS) as PatternName[], typed, "pattern");
  const routing = options.routing === undefined ? undefined : oneOf(ROUTINGS, options.routing, "routing");
  if (bestOrder && !ORDERED_PATTERNS.includes(pattern)) {
    throw new InputError(
      `the order of the hosts does not matter to ${pattern}, only to ${ORDERED_PATTERNS.join(", ")}`,
    );
  }
  if (pattern !== "bisection" && (bothWays || seed !== undefined)) {
    throw new InputError("only bisection has random pairs, which take a seed and can send both ways");
  }
  return { pattern, hosts, routing, crossRail, seed, bothWays, bestOrder, names };
}
