/** The tiers and the roots by which the routing engines updn and ftree would route a fabric. */
import { most } from "../../base/collections.ts";
import type { Cabling } from "../cabling/cabling.ts";
import { levelsOf } from "../structure/blocks.ts";
import { joinedGroups } from "../topology/islands.ts";
import { terminalPorts } from "../topology/roles.ts";
import type { FabricNode } from "../topology/topology.ts";
import { SwitchGraph, UNRANKED } from "./switch_graph.ts";
import { UpDown, WORD_BITS } from "./up_down.ts";

function bitCount(word: number): number {
  let count = 0;
  for (let rest = word; rest !== 0; rest &= rest - 1) count++;
  return count;
}

/** How many ordered pairs of `ends` have a path that climbs the tiers, to `top` at most, and then descends. */
function pairsJoined(graph: SwitchGraph, tiers: Int32Array, top: number, ends: readonly number[]): number {
  const upDown = new UpDown(graph, tiers.map((tier) => tier > top ? UNRANKED : top - tier), graph.maskOf());
  let pairs = -ends.length;
  for (let from = 0; from < ends.length; from += WORD_BITS) {
    const starts = new Int32Array(tiers.length);
    for (const [bit, at] of ends.slice(from, from + WORD_BITS).entries()) starts[at] = 1 << bit;
    const reached = upDown.reach(starts, { sideways: false });
    for (const at of ends) pairs += bitCount(reached[at]);
  }
  return pairs;
}

/** Rails that meet only at a storage leaf are trees all the same. The groups of a dragonfly+ meet at their spines. */
function hasTreesSideBySide({ boxes }: Cabling): boolean {
  const top = levelsOf(boxes).length;
  const uppers = boxes.filter(({ tier }) => tier === top);
  return top > 0 && !most(uppers, (box) => box.neighboursIn(top).length > 0);
}

const CORE_TIER = 2;

/**
 * The tier of each chip. In a small tree that lacks many cables, a core resembles a leaf whose hosts are off, and may
 * be given that tier. But its spines are in pods that no leaf with hosts joins, or it has only one spine left.
 */
export function routingTiers(cabling: Cabling): Map<FabricNode, number> {
  const tiers = cabling.chipTiers();
  const isEmptyLeaf = (chip: FabricNode): boolean =>
    tiers.get(chip) === 0 && cabling.boxOf(chip).hostPorts.length === 0;
  const inPods = [...tiers.keys()].filter((chip) => tiers.get(chip)! < CORE_TIER && !isEmptyLeaf(chip));
  const pods = joinedGroups(inPods).filter(({ length }) => length > 1);
  const podOf = new Map(pods.flatMap((pod) => pod.map((chip) => [chip, pod])));
  for (const chip of [...tiers.keys()].filter(isEmptyLeaf)) {
    const spines = chip.externalPorts.flatMap(({ peer }) =>
      peer && tiers.get(peer.node) === 1 ? peer.node : []
    );
    const joinsPods = new Set(spines.map((spine) => podOf.get(spine)).filter(Boolean)).size > 1;
    if (joinsPods || (pods.length > 1 && new Set(spines).size === 1)) tiers.set(chip, CORE_TIER);
  }
  return tiers;
}

/**
 * The switches that a root file would list: those of the highest tier that joins hosts which no lower one does. There
 * are none where the fabric is no tree, since most of its leaves have no up-and-down path between them.
 */
export function routingRoots(cabling: Cabling, chipTiers: ReadonlyMap<FabricNode, number>): FabricNode[] {
  const { topology } = cabling;
  const graph = new SwitchGraph(topology.switches, () => true);
  const tiers = Int32Array.from(graph.switches, (node) => chipTiers.get(node)!);
  const hosted = new Set(terminalPorts(topology.nodes).map(({ peer }) => peer?.node));
  const ends = [...graph.switches.keys()].filter((at) => hosted.has(graph.switches[at]));
  const highest = Math.max(0, ...new Set(tiers));
  const joined = Array.from({ length: highest + 1 }, (_, top) => pairsJoined(graph, tiers, top, ends));
  const top = joined.indexOf(joined[highest]);
  const labels = graph.components(graph.maskOf());
  const islands = [...Map.groupBy(ends, (at) => labels[at]).values()];
  const pairs = islands.reduce((sum, { length }) => sum + length * (length - 1), 0);
  if (top === 0 || (2 * joined[top] <= pairs && !hasTreesSideBySide(cabling))) return [];
  return graph.switches.filter((_, at) => tiers[at] === top);
}
