/** What `show` and `path` ask of a check. Names can be resolved only once the fabric has been discovered. */
import type { Evidence } from "../check/evidence.ts";
import { Focus } from "../check/focus.ts";
import type { Question } from "../check/question.ts";
import { portsOf, type Target } from "../naming/targets.ts";
import { Forwarding } from "../routing/forwarding.ts";
import type { FabricPort } from "../topology/topology.ts";
import { pairsOf } from "./paths.ts";

export function aboutTargets(targets: (evidence: Evidence) => readonly Target[]): Question {
  return {
    targets,
    hasRoutes: false,
    focus(evidence): Focus {
      const own = targets(evidence);
      const wholeHosts = own.every(({ port }) => !port);
      return new Focus(evidence, own.flatMap(portsOf), own.flatMap(({ nodes }) => nodes), { wholeHosts });
    },
    closeLook: (evidence) =>
      targets(evidence).flatMap((target) => [
        ...portsOf(target),
        ...target.port ? [] : target.nodes.filter(({ isSwitch }) => isSwitch),
      ]),
  };
}

export function aboutPath(targets: (evidence: Evidence) => readonly [Target, Target]): Question {
  const exitsIn = (evidence: Evidence): FabricPort[] => {
    const forwarding = new Forwarding(evidence.capture);
    return pairsOf(...targets(evidence), evidence.names).flatMap(([one, other]) => [
      ...forwarding.likelyPath(one, other).exits,
      ...forwarding.likelyPath(other, one).exits,
    ]);
  };
  return {
    targets,
    hasRoutes: true,
    focus(evidence): Focus {
      const exits = exitsIn(evidence);
      return new Focus(evidence, exits, exits.map(({ node }) => node));
    },
    closeLook: (evidence) =>
      exitsIn(evidence).flatMap((exit) => exit.node.isSwitch ? [exit, exit.node] : [exit]),
  };
}
