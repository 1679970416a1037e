/** Links that could share a switch's traffic evenly, and do not. */
import { findingKind } from "../../../diagnosis/kind.ts";
import { routesAdaptively } from "../../routing/adaptive_routing.ts";
import type { RouteAnalysis } from "../../routing/analysis.ts";
import { Forwarding } from "../../routing/forwarding.ts";
import { managers } from "../../sources/managers.ts";
import { unicast } from "../../sources/unicast.ts";
import { rateGbps } from "../../topology/link.ts";
import { isHost } from "../../topology/roles.ts";
import type { FabricNode, FabricPort } from "../../topology/topology.ts";
import { adaptiveLines, adaptiveRoutingFor } from "./adaptive.ts";
import { check } from "../check.ts";
import { checkableRoutes } from "./checkable_routes.ts";
import { fewOrAll } from "../grouping.ts";

const UNBALANCED_UPLINKS = findingKind("unbalanced-uplinks");

/** The busiest link must have this many times its share, and this many more destinations than the idlest. */
const OVERLOAD = 1.75;
const MIN_SPREAD = 4;

/**
 * For each switch, a hash of its distances to all the switches that have hosts. Neighbours with the same hash are
 * equally good ways to anywhere, so only the links to those are compared. In a tree, they are the uplinks.
 */
function positions({ channels, edges }: RouteAnalysis): Int32Array {
  const hashes = new Int32Array(channels.switches.length);
  for (const edge of edges.keys()) {
    const distances = channels.distancesFrom(edge);
    for (let index = 0; index < hashes.length; index++) {
      hashes[index] = Math.imul(hashes[index] ^ distances[index], 0x01000193) + 1;
    }
  }
  return hashes;
}

function mean(counts: readonly number[]): number {
  return counts.reduce((sum, count) => sum + count) / counts.length;
}

function isLopsided(counts: readonly number[]): boolean {
  const most = Math.max(...counts);
  return most >= OVERLOAD * mean(counts) && most - Math.min(...counts) >= MIN_SPREAD;
}

/** The switches that have hosts, each with the LID of one, and with how many LIDs they have. */
function hostLidsByLeaf({ channels, edges }: RouteAnalysis): { lid: number; count: number }[] {
  return Array.from(edges, ([index, lid]) => {
    const ends = channels.switches[index].externalPorts.flatMap(({ peer }) => peer ?? []);
    return { lid, count: ends.filter(({ node }) => isHost(node)).flatMap(({ lids }) => lids).length };
  });
}

/**
 * The most destinations that one of these links has under an engine that routes each leaf as if it were as full as
 * the fullest, as ftree does. The first hosts of all leaves may then share a link.
 */
function shareIfFull(
  ports: readonly FabricPort[],
  leaves: readonly { lid: number; count: number }[],
  forwarding: Forwarding,
): number {
  const fullest = Math.max(...leaves.map(({ count }) => count));
  const behind = leaves.filter(({ lid }) => ports.includes(forwarding.exit(ports[0].node, lid)!));
  const fromOneLeaf = Math.ceil(fullest / ports.length);
  const spread = behind.reduce((sum, { count }) => sum + Math.min(count, fromOneLeaf), 0);
  // The leaves that are not behind these links take their turns too.
  return Math.min(spread, Math.ceil(leaves.length * fullest / ports.length));
}

/** A group of the switch's equally good links that is lopsided, the busiest first. */
function lopsidedLinks(
  routes: RouteAnalysis,
  position: Int32Array,
  node: FabricNode,
  allowance: (ports: readonly FabricPort[]) => number,
): FabricPort[] | undefined {
  const { channels } = routes;
  const farSwitch = (port: FabricPort): number => channels.next[channels.channelOf(port)!];
  const trunks = node.externalPorts.filter((port) => farSwitch(port) >= 0 && port.peer!.node !== node);
  // An engine may rightly give a slower link less.
  const groups = Map.groupBy(trunks, (port) => `${position[farSwitch(port)]} ${rateGbps(port)}`);
  // Engines balance either the table or the routes in use, and the other is then uneven by design.
  const lopsided = [...groups.values()].find((ports) =>
    isLopsided(ports.map((port) => routes.entriesOf(port))) &&
    isLopsided(ports.map((port) => routes.destinationsVia(port))) &&
    Math.max(...ports.map((port) => routes.entriesOf(port))) > allowance(ports)
  );
  return lopsided?.sort((a, b) => routes.destinationsVia(b) - routes.destinationsVia(a));
}

export default check({
  name: "balance",
  kinds: [UNBALANCED_UPLINKS],
  needs: [unicast],
  ofWholeFabric: "the balance of routes",
  uses: () => [managers],
  onDemand: adaptiveRoutingFor(({ kind }) => kind === UNBALANCED_UPLINKS.name),
  run(evidence, findings): void {
    const { names, live } = evidence;
    const routes = checkableRoutes(evidence, findings);
    if (!routes) return;
    const position = positions(routes);
    const leaves = hostLidsByLeaf(routes);
    const forwarding = new Forwarding(evidence.capture);
    const allowance = (ports: readonly FabricPort[]): number => shareIfFull(ports, leaves, forwarding);
    const upset = new Set([...routes.unread, ...routes.faults.map(({ node }) => node)]);
    const lopsided = routes.channels.switches.filter((node) => !upset.has(node))
      .map((node) => lopsidedLinks(routes, position, node, allowance) ?? []).filter(({ length }) =>
        length > 0
      );
    if (lopsided.length && live?.unrest.changes.some(({ kind }) => kind === "up" || kind === "state")) {
      return findings.missed(
        "a link came up during the check, and the subnet manager may not have routed over it yet",
      );
    }
    lopsided.sort(([a], [b]) => routes.destinationsVia(b) - routes.destinationsVia(a));
    for (const group of fewOrAll(lopsided)) {
      const [ports] = group;
      const loads = ports.map((port) => routes.destinationsVia(port));
      const name = names.node(ports[0].node);
      const nodes = group.map(([port]) => port.node);
      const states = nodes.flatMap((node) => routesAdaptively(evidence.capture, node) ?? []);
      findings.report({
        kind: UNBALANCED_UPLINKS,
        severity: states.length && states.every(Boolean) ? "advice" : "warning",
        title: `The uplinks of ${
          group.length > 1 ? `${group.length} switches` : `switch ${name}`
        } are unbalanced`,
        links: ports.map((port, index) => ({ port, note: `${loads[index]} destinations` })),
        nodes,
        evidence: [
          `${name} has ${ports.length} equally good links. The busiest carries the routes to ${
            loads[0]
          } host LIDs, ` +
          `and the idlest to ${loads.at(-1)}.`,
          ...adaptiveLines(evidence, nodes, "only the traffic that is not routed adaptively is unbalanced"),
        ],
        measurements: ports.map((port, index) => ({
          name: "destinations",
          value: loads[index],
          limit: Math.ceil(OVERLOAD * mean(loads)),
          where: port,
        })),
        action:
          "At a quiet time, make the subnet manager route afresh, with an engine that suits the topology.",
      });
    }
  },
});
