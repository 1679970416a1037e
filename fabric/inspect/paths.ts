/** The ways between two targets, hop by hop, with what is known of each link. */
import { InputError } from "../../base/errors.ts";
import { isFault, SEVERITIES } from "../../diagnosis/severity.ts";
import { usageAt } from "../check/congestion/spans.ts";
import { rootsOf } from "../check/congestion/tree.ts";
import type { Diagnosis } from "../check/diagnose.ts";
import type { Finding } from "../check/finding.ts";
import { Focus } from "../check/focus.ts";
import { COUNTER_KINDS } from "../check/links/symptoms.ts";
import { ERROR_COUNTERS } from "../counters/reading.ts";
import { Forwarding, type Path } from "../routing/forwarding.ts";
import { endPortsOf, railsOf } from "../routing/rails.ts";
import { countersOf } from "../sources/port_counters.ts";
import { rateJson } from "../naming/describe.ts";
import type { NameMap } from "../naming/name_map.ts";
import type { Target } from "../naming/targets.ts";
import type { FabricPort } from "../topology/topology.ts";

export interface Hop {
  /** The port that sends. Its `peer` receives. */
  readonly exit: FabricPort;
  readonly findings: readonly Finding[];
  readonly isWeakest: boolean;
}

export interface Way {
  readonly source: FabricPort;
  readonly target: FabricPort;
  readonly hops: readonly Hop[];
  readonly outcome: Path["outcome"];
}

/** One port of each target, with the way there and the way back, which may differ. */
export interface RailPaths {
  readonly there: Way;
  readonly back: Way;
}

/** Two hosts talk rail by rail. A single port or a switch is paired with each port of the other. */
export function pairsOf(a: Target, b: Target, names: NameMap): FabricPort[][] {
  const [ours, theirs] = [a, b].map((target) => endPortsOf(target, names));
  const pairs = ours.length > 1 && theirs.length > 1
    ? railsOf([ours, theirs], names).flatMap(([one, other]) => one && other ? [[one, other]] : [])
    : ours.flatMap((one) => theirs.map((other) => [one, other]));
  const distinctPairs = pairs.filter(([one, other]) => one !== other);
  if (distinctPairs.length === 0) throw new InputError(`${a.name} and ${b.name} are the same`);
  return distinctPairs;
}

/** Higher is weaker: by the worst fault, a lower rate, errors, being the root of congestion, and waiting. */
function weaknessOf({ evidence }: Diagnosis, exit: FabricPort, findings: readonly Finding[]): number[] {
  const counters = countersOf(evidence.capture);
  const worst = findings.filter(isFault).map(({ severity }) =>
    SEVERITIES.length - SEVERITIES.indexOf(severity)
  );
  const damage = ERROR_COUNTERS.filter((name) => COUNTER_KINDS[name] === "cable" && name !== "linkDowned");
  const errors = exit.ends.flatMap((end) => damage.map((name) => counters.get(end)?.count(name) ?? 0));
  const isRoot = findings.some(({ trees = [] }) => trees.flatMap(rootsOf).includes(exit));
  const waited = usageAt(evidence, exit)?.waitedSeconds ?? 0;
  return [
    Math.max(0, ...worst),
    -(rateJson(exit).rateGbps ?? 0),
    Math.max(...errors),
    Number(isRoot),
    waited,
  ];
}

/** Congestion goes one way, so the way back over a congested link is not in its tree. */
function findingsAt({ evidence, findings }: Diagnosis, exit: FabricPort): Finding[] {
  const onLink = Focus.at(evidence, exit, findings).filter(({ traits }) => traits.isNamedBy !== "root");
  const isInTree = ({ trees = [] }: Finding): boolean =>
    trees.some(({ branches }) => branches.some(({ port }) => port === exit));
  return findings.filter((finding) => onLink.includes(finding) || isInTree(finding));
}

function compare(a: readonly number[], b: readonly number[]): number {
  return a.map((value, index) => value - b[index]).find(Boolean) ?? 0;
}

export function pathsBetween(diagnosis: Diagnosis, a: Target, b: Target): RailPaths[] {
  const { evidence } = diagnosis;
  const forwarding = new Forwarding(evidence.capture);
  return pairsOf(a, b, evidence.names).map(([one, other]) => {
    const ways = [[one, other], [other, one]].map(([source, target]) => ({
      source,
      target,
      ...forwarding.likelyPath(source, target),
    }));
    const links = new Map(
      ways.flatMap(({ exits }) => exits).map((exit) => {
        const own = findingsAt(diagnosis, exit);
        return [exit, { findings: own, weakness: weaknessOf(diagnosis, exit, own) }];
      }),
    );
    const weaknesses = Array.from(links.values(), ({ weakness }) => weakness).sort(compare);
    // Where all the links are alike, none is the weakest.
    const isWeakest = (weakness: number[]): boolean =>
      compare(weakness, weaknesses.at(-1)!) === 0 && compare(weakness, weaknesses[0]) > 0;
    const hopOf = (exit: FabricPort): Hop => ({
      exit,
      findings: links.get(exit)!.findings,
      isWeakest: isWeakest(links.get(exit)!.weakness),
    });
    const [there, back] = ways.map(({ exits, ...way }): Way => ({ ...way, hops: exits.map(hopOf) }));
    return { there, back };
  });
}
