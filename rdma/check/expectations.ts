/** What `--expect` demands, and which ports have to meet it. */
import { InputError } from "../../base/errors.ts";
import { expandHostlist } from "../../base/lists.ts";
import type { PortFacts } from "../host/facts.ts";
import { isActive, isNamedBy } from "../host/ports.ts";
import { portSetKey, type Roles } from "../host/roles.ts";

/** So many ports at so many Gb/s, or the one device or port that is named. Any rate meets 0 Gb/s. */
export interface Expectation {
  readonly count: number;
  readonly gbps: number;
  readonly name?: string;
}

const RATE = String.raw`(\d+(?:\.\d+)?)\s*(?:g|gb|gbps|gb/s)?`;
const COUNTED = new RegExp(String.raw`^([1-9]\d*)\s*[x×*]\s*${RATE}$`, "i");
const NAMED = new RegExp(String.raw`^([a-z][^\s=@]*)(?:\s*[=@]\s*${RATE})?$`, "i");

/** `mlx5_[0-3],mlx5_8/1`. A port may also be written `mlx5_8:1`, as NCCL and UCX take it. */
export function parsePortNames(text: string): string[] {
  return expandHostlist(text).map((name) => name.replace(/:(\d+)$/, "/$1"));
}

/** `8x400,2x200`, or `mlx5_[0-7]=400,mlx5_8/1`. */
export function parseExpectations(text: string): Expectation[] {
  return text.split(/[,+](?![^[]*\])/).flatMap((part) => {
    const [, count, gbps] = COUNTED.exec(part.trim()) ?? [];
    if (Number(gbps)) return { count: Number(count), gbps: Number(gbps) };
    const [, names, rate = "0"] = NAMED.exec(part.trim()) ?? [];
    if (names) return parsePortNames(names).map((name) => ({ count: 1, gbps: Number(rate), name }));
    throw new InputError(
      `expected a count of ports and their Gb/s, as in 8x400,2x200, or devices, as in mlx5_[0-7]=400, not "${text}"`,
    );
  });
}

/** The ports that an expectation is about. Those that are down or slow are among them, if there are no better. */
export interface Assignment {
  readonly expectation: Expectation;
  readonly ports: PortFacts[];
}

export function meets(port: PortFacts, { gbps }: Expectation): boolean {
  return isActive(port) && (port.rateGbps ?? 0) >= gbps;
}

/** The set that comes nearest to meeting it; of equals, that with the most ports for it, and then the slowest. */
function bestSet(sets: readonly PortFacts[][], expectation: Expectation): PortFacts[] {
  const { count } = expectation;
  const ranked = sets.map((set) => {
    const fitting = set.filter((port) => meets(port, expectation));
    return {
      set,
      size: Math.min(set.length, count),
      fit: Math.min(fitting.length, count),
      gbps: Math.min(...fitting.map(({ rateGbps = 0 }) => rateGbps), Number.MAX_VALUE),
    };
  });
  ranked.sort((a, b) => b.size + b.fit - a.size - a.fit || a.gbps - b.gbps);
  return ranked[0]?.set ?? [];
}

/** Ports of one board and link layer meet a count, so that storage ports cannot stand in for rails. */
export function assign(
  expected: readonly Expectation[],
  ports: readonly PortFacts[],
  roles: Roles,
): Assignment[] {
  const named = expected.flatMap((expectation) => {
    const { name } = expectation;
    return name ? { expectation, ports: ports.filter(({ key }) => isNamedBy([name], key)) } : [];
  });
  const free = new Set(roles.physical);
  const take = (candidates: readonly PortFacts[], count: number): PortFacts[] =>
    candidates.filter((port) => free.has(port)).slice(0, count).filter((port) => free.delete(port));
  const counts = expected.filter(({ name }) => !name).sort((a, b) => b.count - a.count || b.gbps - a.gbps);
  const counted = counts.map((expectation) => {
    const set = bestSet([...Map.groupBy(free, portSetKey).values()], expectation);
    const fitting = set.filter((port) => meets(port, expectation)).sort((a, b) => a.rateGbps! - b.rateGbps!);
    return { expectation, set, ports: take(fitting, expectation.count) };
  });
  // Only now is it known which ports are left over to take the blame.
  const isSpare = (port: PortFacts): number => Number(roles.of(port) === "spare");
  for (const { expectation, set, ports } of counted) {
    ports.push(...take(set.toSorted((a, b) => isSpare(a) - isSpare(b)), expectation.count - ports.length));
  }
  return [...named, ...counted];
}
