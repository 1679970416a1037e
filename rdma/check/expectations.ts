/** Which ports have to meet what `--expect` demands. */
import type { Expectation } from "../../diagnosis/expected_ports.ts";
import type { PortFacts } from "../host/facts.ts";
import { isActive, isNamedBy } from "../host/ports.ts";
import { portSetKey, type Roles } from "../host/roles.ts";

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
