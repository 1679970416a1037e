import { assert } from "../tests/lab/assert.ts";
import type { FabricBuilder } from "../tests/lab/fabrics.ts";
import { BINARY, Scratch } from "../tests/lab/process.ts";
import { costOf, type Measurement, median, type Row } from "./measure.ts";
import { HALF, threeLevels } from "./shapes.ts";

const CORES_PER_SPINE = 16;
const MOST_TIMES_A_CHECK = 3;

/** Three levels, with many single points of failure: a host on a core, and in each pod a leaf with one uplink. */
function fabricOf(pods: number): FabricBuilder {
  const numberOf = (pod: number, row: number, index: number): number => (pod * HALF + row) * HALF + index;
  return threeLevels(pods, CORES_PER_SPINE, {
    adapterAt: (pod, row, index) => `n${numberOf(pod, row, index)} mlx5_0`,
    lacksUplink: (pod, row, index) => index > 0 && (row === 0 || numberOf(pod, row, index) % 101 === 0),
    onCore: "ufm mlx5_0",
  });
}

async function timed(args: readonly string[], scratch: Scratch): Promise<Measurement> {
  const runs: Measurement[] = [];
  while (runs.length < 3) runs.push(await costOf([...BINARY, ...args], scratch, 1));
  return { ...runs[0], seconds: median(runs.map(({ seconds }) => seconds)) };
}

export default async function* (): AsyncGenerator<Row> {
  using scratch = new Scratch();
  for (const pods of [4, 37]) {
    const fabric = fabricOf(pods);
    const file = scratch.write("fabric.topo", String(fabric));
    const check = await timed(["check", file], scratch);
    const impact = await timed(["impact", "--fabric", file], scratch);
    // The time counts only if it has found the lone uplinks, and the spines and cores that they lead to.
    assert(Number.parseInt(impact.stdout) >= 2 * pods, impact.stdout);
    const ratio = impact.seconds / check.seconds;
    yield {
      work: `the single points of failure of ${fabric.nodes.length} nodes`,
      result: `${Number.parseInt(impact.stdout)} found in ${impact.seconds.toFixed(2)} s; ` +
        `check takes ${check.seconds.toFixed(2)} s; ${ratio.toFixed(1)} times`,
      target: {
        text: `at most ${MOST_TIMES_A_CHECK} times a check of the same file`,
        met: ratio <= MOST_TIMES_A_CHECK,
      },
    };
  }
}
