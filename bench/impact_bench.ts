import { assert } from "../tests/lab/assert.ts";
import { FabricBuilder } from "../tests/lab/fabrics.ts";
import { BINARY, run, Scratch } from "../tests/lab/process.ts";
import { median, type Row } from "./measure.ts";

/** The hosts on a leaf, the leaves and the spines of a pod, and the cores above a spine. */
const HALF = 32;
const CORES_PER_SPINE = 16;
const MOST_TIMES_A_CHECK = 3;

function range(length: number): number[] {
  return Array.from({ length }, (_, index) => index);
}

/** Three levels, with many single points of failure: a host on a core, and in each pod a leaf with one uplink. */
function fabricOf(pods: number): FabricBuilder {
  const fabric = new FabricBuilder();
  const addSwitch = (name: string): ReturnType<FabricBuilder["add"]> => fabric.add("Switch", name, 2 * HALF);
  const cores = range(HALF * CORES_PER_SPINE).map((core) => addSwitch(`core${core}`));
  fabric.cable(fabric.add("Ca", "ufm mlx5_0", 1), 1, cores[0], 2 * HALF);
  for (const pod of range(pods)) {
    const spines = range(HALF).map((spine) => addSwitch(`spine${pod}-${spine}`));
    for (const [index, core] of cores.entries()) {
      fabric.cable(spines[index % HALF], HALF + 1 + Math.floor(index / HALF), core, pod + 1);
    }
    for (const row of range(HALF)) {
      const leaf = addSwitch(`leaf${pod}-${row}`);
      for (const index of range(HALF)) {
        fabric.cable(fabric.add("Ca", `n${(pod * HALF + row) * HALF + index} mlx5_0`, 1), 1, leaf, index + 1);
        const isMissing = index > 0 && (row === 0 || ((pod * HALF + row) * HALF + index) % 101 === 0);
        if (!isMissing) fabric.cable(leaf, HALF + 1 + index, spines[index], row + 1);
      }
    }
  }
  return fabric;
}

async function timed(args: readonly string[]): Promise<{ seconds: number; stdout: string }> {
  const runs: { seconds: number; stdout: string }[] = [];
  for (const _ of range(3)) {
    const start = performance.now();
    const { stdout } = await run([...BINARY, ...args], { timeoutMs: 600_000 });
    runs.push({ seconds: (performance.now() - start) / 1000, stdout });
  }
  return { ...runs[0], seconds: median(runs.map(({ seconds }) => seconds)) };
}

export default async function* (): AsyncGenerator<Row> {
  using scratch = new Scratch();
  for (const pods of [4, 37]) {
    const fabric = fabricOf(pods);
    const file = scratch.write("fabric.topo", String(fabric));
    const check = await timed(["check", file]);
    const impact = await timed(["impact", "--fabric", file]);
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
