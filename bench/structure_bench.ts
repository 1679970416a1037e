import { AttributeStore } from "../fabric/capture/store.ts";
import { parseTopology } from "../fabric/files/topology_text/reader.ts";
import { assert } from "../tests/lab/assert.ts";
import { FabricBuilder } from "../tests/lab/fabrics.ts";
import { diagnosisOf } from "../tests/lab/health.ts";
import type { Row } from "./measure.ts";

const RAILS = 8;
/** The hosts on a leaf, the leaves and the spines of a pod, and the spines on a core. */
const HALF = 32;
const CORES_PER_SPINE = 8;

function range(length: number): number[] {
  return Array.from({ length }, (_, index) => index);
}

/** Each group of hosts has one with two rails swapped, and one leaf that lacks an uplink. */
function miscabled(pods: number): string {
  const fabric = new FabricBuilder();
  const addSwitch = (name: string): ReturnType<FabricBuilder["add"]> => fabric.add("Switch", name, 2 * HALF);
  const cores = range(HALF * CORES_PER_SPINE).map((core) => addSwitch(`core${core}`));
  for (const pod of range(pods)) {
    const spines = range(HALF).map((spine) => addSwitch(`spine${pod}-${spine}`));
    for (const [index, core] of cores.entries()) {
      fabric.cable(spines[index % HALF], HALF + 1 + Math.floor(index / HALF), core, pod + 1);
    }
    for (const row of range(HALF)) {
      const leaf = addSwitch(`leaf${pod}-${row}`);
      const rail = row % RAILS;
      for (const index of range(HALF)) {
        const device = index === 0 && rail < 2 ? 1 - rail : rail;
        const host = fabric.add("Ca", `gpu${pod}-${Math.floor(row / RAILS)}-${index} mlx5_${device}`, 1);
        fabric.cable(host, 1, leaf, index + 1);
        if (rail > 0 || index !== row) fabric.cable(leaf, HALF + 1 + index, spines[index], row + 1);
      }
    }
  }
  return fabric.toString();
}

/** Each fabric is checked once, as by the command. The time counts only if every fault was found. */
function timed(pods: number): { nodes: number; seconds: number } {
  const topology = parseTopology(miscabled(pods), "bench");
  const capture = { topology, attributes: new AttributeStore(), isFromText: true };
  const start = performance.now();
  const { findings } = diagnosisOf(capture, { only: ["structure"] });
  const seconds = (performance.now() - start) / 1000;
  assert.equal(findings.length, 2 * pods * HALF / RAILS);
  return { nodes: topology.nodes.length, seconds };
}

export default async function* (): AsyncGenerator<Row> {
  const runs = [5, 10, 30].map(timed);
  const [small, , large] = runs;
  yield {
    work: "the structure check, on a miscabled fabric of three levels",
    result: runs.map(({ nodes, seconds }) => `${nodes} nodes: ${seconds.toFixed(2)} s`).join("; "),
    target: {
      text: "at most 1 s at 5,000 nodes, and no more than 1.5 times as long for each node at 30,000",
      met: small.seconds <= 1 && large.seconds / large.nodes <= 1.5 * small.seconds / small.nodes,
    },
  };
}
