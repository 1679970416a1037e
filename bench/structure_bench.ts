import { AttributeStore } from "../fabric/capture/store.ts";
import { parseTopology } from "../fabric/files/topology_text/reader.ts";
import { assert } from "../tests/lab/assert.ts";
import { diagnosisOf } from "../tests/lab/health.ts";
import type { Row } from "./measure.ts";
import { HALF, threeLevels } from "./shapes.ts";

const RAILS = 8;
const CORES_PER_SPINE = 8;

/** Each group of hosts has one with two rails swapped, and one leaf that lacks an uplink. */
function miscabled(pods: number): string {
  return threeLevels(pods, CORES_PER_SPINE, {
    adapterAt(pod, row, index): string {
      const rail = row % RAILS;
      return `gpu${pod}-${Math.floor(row / RAILS)}-${index} mlx5_${
        index === 0 && rail < 2 ? 1 - rail : rail
      }`;
    },
    lacksUplink: (_, row, index) => row % RAILS === 0 && index === row,
  }).toString();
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
