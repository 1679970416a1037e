/**
 * Which end of each link to disable, and in which order. A disabled port can be enabled only by an SMP that reaches
 * its own switch, so that switch must stay within reach, or come back once other ports are enabled.
 */
import { memoized } from "../../base/collections.ts";
import type { FabricNode, FabricPort, Topology } from "../topology/topology.ts";
import { walk } from "../topology/walk.ts";
import { SwitchGraph } from "./switch_graph.ts";

/** The nodes that a walk from the local port reaches over the links that `counts` allows. Adapters forward nothing. */
export function reachable(
  { origin, localPort }: Topology,
  counts: (link: FabricPort) => boolean,
): Set<FabricNode> {
  return new Set(walk([origin], (port) => (port.node.isSwitch || port === localPort) && counts(port)).keys());
}

/**
 * Tells whether one more failure, of a link or a switch, could put the first end of a drained link out of reach but
 * not the second. The drained link could then mend the fabric, but only if it can be enabled from the second end.
 */
function exposureTest(
  { origin, localPort, switches }: Topology,
  drained: readonly FabricPort[],
  staying: ReadonlySet<FabricNode>,
): (end: FabricPort) => boolean {
  const graph = new SwitchGraph(switches, () => true);
  const source = graph.indexOf(localPort?.peer?.node ?? origin);
  const out = graph.indexesOf(drained);
  const isOut = new Set(drained.flatMap(({ ends }) => ends));
  const hops = graph.ranks([source], graph.maskOf(out));
  const hopsTo = (node: FabricNode): number => hops[graph.indexOf(node)];
  const failuresOnWayTo = (node: FabricNode): (FabricPort | FabricNode)[] => {
    const isNearer = (port: FabricPort): boolean =>
      port.peer?.node.isSwitch === true && !isOut.has(port) && hopsTo(port.peer.node) === hopsTo(node) - 1;
    const back = hopsTo(node) > 0 && node.externalPorts.find(isNearer);
    if (!back) return [];
    // Without the first switch, nothing is within reach.
    const previous = back.peer!.node;
    return hopsTo(previous) === 0 ? [back] : [back, previous, ...failuresOnWayTo(previous)];
  };
  const reachedAfter = (alsoOut: readonly number[]): (failure: FabricPort | FabricNode) => Int32Array =>
    memoized((failure) => {
      const links = graph.indexesOf("node" in failure ? [failure] : failure.externalPorts);
      return graph.components(graph.maskOf([...alsoOut, ...links]));
    });
  const withDrain = reachedAfter(out);
  const withoutDrain = reachedAfter([]);
  const isReached = ({ node }: FabricPort, labels: Int32Array): boolean =>
    labels[graph.indexOf(node)] === labels[source];
  return (end) => {
    const other = end.peer!;
    const labelsForOther = staying.has(other.node) ? withDrain : withoutDrain;
    return failuresOnWayTo(end.node).some((failure) =>
      !isReached(end, withDrain(failure)) && isReached(other, labelsForOther(failure))
    );
  };
}

/**
 * The ports to disable, one for each link, in the order of the Sets. Each link is given by the end that is preferred.
 * Ports on switches that go out of reach come first, the farthest first, and the local port comes last.
 */
export function drainOrder(topology: Topology, links: readonly FabricPort[]): FabricPort[] {
  const { localPort } = topology;
  const isLocal = (link: FabricPort): boolean => link.ends.includes(localPort!);
  const others = links.filter((link) => !isLocal(link));
  const out = new Set(others.flatMap(({ ends }) => ends));
  const staying = reachable(topology, (port) => !out.has(port));
  const depths = walk(staying, ({ node }) => node.isSwitch);
  const depthOf = ({ node }: FabricPort): number => depths.get(node) ?? Infinity;
  const isExposed = exposureTest(topology, others, staying);
  const endOf = (link: FabricPort): FabricPort => {
    const ends = link.ends.filter(({ node }) => node.isSwitch).sort((a, b) => depthOf(a) - depthOf(b));
    const [near = link, far] = ends;
    const isFarSafer = far && depthOf(near) === 0 && isExposed(near) &&
      !(depthOf(far) === 0 && isExposed(far));
    return isFarSafer ? far : near;
  };
  const chosen = new Set(others.map(endOf));
  // A switch that goes out of reach needs one link that is enabled from the side of the local port.
  for (const node of new Set([...chosen].filter((end) => depthOf(end) > 0).map(({ node }) => node))) {
    const entries = node.externalPorts.filter((port) =>
      port.peer?.node.isSwitch && depthOf(port.peer) < depthOf(port)
    );
    if (!entries.every((port) => chosen.has(port))) continue;
    const [entry] = entries.sort((a, b) => hopsOf(a.peer!) - hopsOf(b.peer!));
    chosen.delete(entry);
    chosen.add(entry.peer!);
  }
  const ordered = [...chosen].sort((a, b) => depthOf(b) - depthOf(a));
  return links.some(isLocal) ? [...ordered, localPort!] : ordered;
}

function hopsOf({ node }: FabricPort): number {
  return node.route?.path.length ?? 0;
}
