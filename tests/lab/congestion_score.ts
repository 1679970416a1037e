/** Gives the counters of a simulated case to `check`, and compares its roots with the queues of the simulation. */
import { isFault } from "../../diagnosis/severity.ts";
import { rootsOf } from "../../fabric/check/congestion/tree.ts";
import { LinearForwardingTable } from "../../mad/attributes/tables.ts";
import {
  AdaptiveRoutingInfo,
  CAPABILITY_BLOCK,
  SmpCapability,
  SmpGeneralInfo,
} from "../../mad/vendor/mellanox/attributes.ts";
import type { Case } from "./congested_fabrics.ts";
import { FabricBuilder } from "./fabrics.ts";
import { nodeOf, portOf } from "./health.ts";
import { Random } from "./random.ts";
import { WaitingFabric } from "./waiting.ts";

const MODES = { 1: "4xHDR", 0.5: "2xHDR", 0.25: "1xHDR" };

export function fabricOf({ network, outcomes }: Case, seed: number) {
  const builder = new FabricBuilder(), random = new Random(seed);
  const sketches = new Map([...new Set(network.links.map(({ from }) => from))].map((name) => [
    name,
    network.hosts.includes(name) ? builder.add("Ca", `${name} mlx5_0`, 1) : builder.add("Switch", name, 24),
  ]));
  const numberOf = (from, to) => 1 + network.exits(from).findIndex((link) => link.to === to);
  for (const { from, to, rate } of network.links) {
    builder.cable(sketches.get(from), numberOf(from, to), sketches.get(to), numberOf(to, from), MODES[rate]);
  }
  const fabric = new WaitingFabric(builder.toString()), { capture } = fabric, { attributes } = capture;
  const ports = new Map(
    network.links.map((link) => [link, portOf(capture, link.from, numberOf(link.from, link.to))]),
  );
  const lids = network.hosts.map((host) => nodeOf(capture, host).ports[1].lid);
  for (const node of capture.topology.switches) {
    const table = attributes.table(node, LinearForwardingTable);
    network.hosts.forEach((host, index) =>
      table[lids[index]] = ports.get(network.ways(node.description, host)[0]).number
    );
    if (network.routing !== "adaptive") continue;
    const capabilities = SmpGeneralInfo.encode({ capabilityMask: [SmpCapability.AdaptiveRouting, 0, 0, 0] });
    attributes.set(node, SmpGeneralInfo, { modifier: CAPABILITY_BLOCK }, capabilities);
    attributes.set(node, AdaptiveRoutingInfo, {}, AdaptiveRoutingInfo.encode({ enabled: 1, groupCap: 64 }));
  }
  for (const [link, { sent, waited }] of outcomes) {
    // No two ports are timed alike, and flow control packets take a little of each link.
    const error = 0.995 + 0.01 * random.next();
    fabric.spend(ports.get(link), 0.99 * error * sent, error * waited);
  }
  return { fabric, ports };
}

/** The full links from one switch to others count as one root. */
const keyOf = (port, cause) =>
  `${cause} ${port.node.description}${cause === "oversubscribed-link" ? "" : `/${port.number}`}`;

/** `missed` has the roots that no finding names with their cause; `wrong`, the faults that name no bottleneck at all. */
export function score(simulated: Case, seed: number) {
  const { fabric, ports } = fabricOf(simulated, seed);
  const { findings } = fabric.overInterval();
  const roots = [...new Set(simulated.roots.map(({ link, cause }) => keyOf(ports.get(link), cause)))];
  const queued = new Set(
    [...simulated.roots.map(({ link }) => link), ...simulated.marginal].map((link) => ports.get(link)),
  );
  const named = findings.flatMap(({ trees: [tree] }) =>
    rootsOf(tree).filter((port) => queued.has(port)).map((port) => keyOf(port, tree.cause))
  );
  const faults = findings.filter(isFault);
  const wrong = faults.filter(({ trees: [tree] }) => !rootsOf(tree).some((port) => queued.has(port)));
  const missed = roots.filter((root) => !named.includes(root));
  const hasWorst = !missed.includes(roots[0]);
  return { roots, hasWorst, missed, wrong, faults, findings, isRight: missed.length + wrong.length === 0 };
}
