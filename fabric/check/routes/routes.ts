/** Unicast routes that end nowhere, or loop. */
import { distinct } from "../../../base/collections.ts";
import { counted } from "../../../base/text.ts";
import { findingKind, type Kind } from "../../../diagnosis/kind.ts";
import { isFault } from "../../../diagnosis/severity.ts";
import { routesAdaptively } from "../../routing/adaptive_routing.ts";
import type { RouteFault } from "../../routing/analysis.ts";
import { managers } from "../../sources/managers.ts";
import { routesOf, unicast } from "../../sources/unicast.ts";
import { statesText } from "../../naming/describe.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { adaptiveLines, adaptiveRoutingFor } from "./adaptive.ts";
import { check } from "../check.ts";
import { checkableRoutes } from "./checkable_routes.ts";
import type { Evidence } from "../evidence.ts";
import { type Finding, isPort, nodesAt } from "../finding.ts";
import type { Findings } from "../findings.ts";
import { clusters, fewOrAll } from "../grouping.ts";
import { MissingPaths } from "./no_path.ts";
import { RESWEEP } from "../remedies.ts";

const MISSING_ROUTE = findingKind("missing-route");
const DEAD_ROUTE = findingKind("dead-route");
const MISDIRECTED_ROUTE = findingKind("misdirected-route");
const ROUTING_LOOP = findingKind("routing-loop", { isCycle: true });

interface Wording {
  readonly kind: Kind;
  /** `where` is one switch or many, and `entries` a count with its noun. */
  title(where: string, entries: string, isPlural: boolean): string;
  readonly action: string;
}

const WORDINGS: Readonly<Record<RouteFault["kind"], Wording>> = {
  "no-entry": {
    kind: MISSING_ROUTE,
    title: (where, entries, isPlural) =>
      `Routes are dead ends: ${where} ${isPlural ? "lack" : "lacks"} ${entries}`,
    action: `${RESWEEP}.`,
  },
  "dead-port": {
    kind: DEAD_ROUTE,
    title: (where, entries) =>
      `Routes are dead ends: ${entries} of ${where} lead to a port that carries no data`,
    action: `If a cable or a switch was lost there, restore it. ${RESWEEP}.`,
  },
  "wrong-node": {
    kind: MISDIRECTED_ROUTE,
    title: (where, entries) => `Routes end at the wrong node: ${entries} of ${where}`,
    action: `${RESWEEP}, and see whether cables have moved.`,
  },
  "loop": {
    kind: ROUTING_LOOP,
    title: (where) => `Routes loop through ${where}`,
    action: `${RESWEEP}, and look for a second subnet manager.`,
  },
};

/** No new sweep adds the routes that the engine leaves out. */
const ABOVE_LEAVES: Wording = {
  kind: MISSING_ROUTE,
  title: (where, entries, isPlural) =>
    `Routes between spines are left out: ${where} ${isPlural ? "lack" : "lacks"} ${entries}`,
  action: "Set connect_roots TRUE in opensm.conf (opensm -z), or move what is attached to a spine to a leaf.",
};

function harmText({ isAboveLeaves }: RouteFault, affectsHosts: boolean): string[] {
  const harm = affectsHosts
    ? "Packets on these routes never arrive."
    : "No traffic between hosts comes this way.";
  if (!isAboveLeaves) return [harm];
  return [
    "The engines updn and ftree give no route that goes down and up again, so an SM or a tool on a spine cannot " +
    "reach the other spines by LID.",
    harm,
  ];
}

function entryCount(faults: readonly RouteFault[]): number {
  return faults.reduce((sum, { count }) => sum + count, 0);
}

const ADAPTED = "traffic that is routed adaptively may still arrive, and the rest does not";

function report(evidence: Evidence, findings: Findings, faults: readonly RouteFault[]): void {
  const { topology, names } = evidence;
  const [{ kind, isAboveLeaves }] = faults;
  const wording = isAboveLeaves ? ABOVE_LEAVES : WORDINGS[kind];
  const ownerOf = (lid: number): FabricPort => topology.lidOwners.get(lid)![0];
  const destinations = ({ lids, count }: RouteFault): string => {
    const named = lids.map((lid) => `LID ${lid} (${names.node(ownerOf(lid).node)})`);
    return named.join(", ") + (count > named.length ? ` and ${count - named.length} more` : "");
  };
  const nodes = distinct(faults.map(({ node }) => node));
  const where = nodes.length > 1 ? `${nodes.length} switches` : `switch ${names.node(nodes[0])}`;
  const affectsHosts = faults.some((fault) => fault.affectsHosts);
  const unneeded = kind === "no-entry" ? "advice" : "warning";
  const portless = faults.filter(({ ports }) => ports.length === 0);
  const lacks = kind === "no-entry" ? "has no entry" : "names a port that it does not have";
  findings.report({
    kind: wording.kind,
    severity: affectsHosts ? "critical" : unneeded,
    title: wording.title(where, counted(entryCount(faults), "entry", "entries"), nodes.length > 1),
    links: faults.flatMap((fault) =>
      fault.ports.map((port) => ({
        port,
        note: `${kind === "dead-port" ? `${statesText(port)}, but is ` : ""}the way to ${
          destinations(fault)
        }`,
      }))
    ),
    nodes: portless.map(({ node }) => node),
    evidence: [
      ...portless.slice(0, 4).map((fault) =>
        `${names.node(fault.node)} ${lacks} for ${destinations(fault)}.`
      ),
      ...harmText(faults[0], affectsHosts),
      ...adaptiveLines(evidence, nodes, ADAPTED),
    ],
    measurements: faults.map(({ node, ports, count }) => ({
      name: "routes",
      value: count,
      limit: 0,
      where: ports[0] ?? node,
    })),
    action: wording.action,
    // A destination that has just gone leaves the same gaps in the tables.
    restsOn: distinct(faults.flatMap(({ lids }) => lids)).flatMap((lid) => ownerOf(lid).ends),
  });
}

/** Routes that lead into a fault make it worse: traffic is lost there, and not only capacity. */
function addToCause(
  evidence: Evidence,
  findings: Findings,
  cause: Finding,
  faults: readonly RouteFault[],
): void {
  const harmful = faults.filter(({ affectsHosts }) => affectsHosts);
  if (harmful.length === 0) return;
  const count = entryCount(harmful);
  findings.absorb(cause, {
    severity: "critical",
    evidence: [
      `The subnet manager has not routed around it: traffic is dropped on ${
        counted(count, "route")
      } that still lead there.`,
      ...adaptiveLines(evidence, harmful.map(({ node }) => node), ADAPTED),
    ],
    measurements: [{ name: "routes", value: count, limit: 0 }],
  });
}

/** Reports the entries that are missing because cables are, and gives the other faults. */
function withPathsLeft(evidence: Evidence, findings: Findings, faults: RouteFault[]): RouteFault[] {
  const missing = faults.filter(({ kind }) => kind === "no-entry");
  if (missing.length === 0) return faults;
  const { draft, explained } = new MissingPaths(evidence, missing);
  if (draft) findings.report({ kind: MISSING_ROUTE, ...draft });
  return faults.filter((fault) => !explained.includes(fault));
}

/** Its own faults, and the causes to which it has added routes. */
function isAboutRoutes(finding: Finding): boolean {
  return isFault(finding) && finding.measurements.some(({ name }) => name === "routes");
}

export default check({
  name: "routes",
  kinds: [MISSING_ROUTE, DEAD_ROUTE, MISDIRECTED_ROUTE, ROUTING_LOOP],
  needs: [unicast],
  // Routes to switches are judged from where the master is.
  uses: () => [managers],
  onDemand: adaptiveRoutingFor(isAboutRoutes),
  isMain: true,
  // Whom a broken route harms depends on all the tables. Stale routes show at the switches next to a fault.
  widens: ({ evidence, findings, accepted }) => ({
    whole: routesOf(evidence.capture).faults.length ? [unicast] : [],
    around: [...findings, ...accepted.map(({ finding }) => finding)]
      .filter(({ traits }) => traits.upsetsRoutes)
      .flatMap((
        { subjects, links },
      ) => [...subjects.map((one) => isPort(one) ? one.node : one), ...links.flatMap(nodesAt)])
      .flatMap(({ guid }) => evidence.topology.node(guid) ?? []),
  }),
  run(evidence, findings): void {
    const adaptive = evidence.topology.switches.filter((node) => routesAdaptively(evidence.capture, node));
    if (adaptive.length) findings.notLookedAt("the other paths that adaptive routing may take");
    const causeOf = ({ node, ports }: RouteFault): Finding | undefined =>
      [findings.causeIn(node), ...ports.map((port) => findings.causeAt(port))].find((cause) =>
        cause?.traits.upsetsRoutes
      );
    const byCause = Map.groupBy(checkableRoutes(evidence, findings)?.faults ?? [], causeOf);
    for (const [cause, faults] of byCause) if (cause) addToCause(evidence, findings, cause, faults);
    const unexplained = byCause.get(undefined) ?? [];
    const leftOut = unexplained.filter(({ isAboveLeaves }) => isAboveLeaves);
    if (leftOut.length) report(evidence, findings, leftOut);
    const broken = withPathsLeft(
      evidence,
      findings,
      unexplained.filter(({ isAboveLeaves }) => !isAboveLeaves),
    );
    for (const [kind, alike] of Map.groupBy(broken, ({ kind }) => kind)) {
      // One lost cable or switch shows at all its ends, and one new host on every switch.
      const groups = kind === "dead-port" ? [alike] : clusters(alike, ({ node, lids }) => [node, ...lids]);
      for (const group of fewOrAll(groups)) report(evidence, findings, group.flat());
    }
  },
});
