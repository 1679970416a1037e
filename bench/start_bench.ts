/** What starting costs: `--version` beside an empty compiled program, and the node check beside `--version`. */
import { assert } from "../tests/lab/assert.ts";
import { gpuServer, LOSSLESS, MadeUpHost, roce, times } from "../tests/lab/hosts.ts";
import { BINARY, mustRun, ROOT, run, Scratch } from "../tests/lab/process.ts";
import { median, type Row } from "./measure.ts";

const ROUNDS = 31;

/** The median milliseconds of each. They take turns, so that a busy moment slows all alike. */
async function timesOf(runs: readonly (() => Promise<{ status: number }>)[]): Promise<number[]> {
  const times = runs.map((): number[] => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, run] of runs.entries()) {
      const start = performance.now();
      assert.equal((await run()).status, 0);
      times[index].push(performance.now() - start);
    }
  }
  return times.map(median);
}

export default async function* (): AsyncGenerator<Row> {
  using scratch = new Scratch();
  const empty = `${scratch.path}/empty`;
  const entry = scratch.write("empty.ts", "");
  await mustRun([Deno.execPath(), "run", "-A", "scripts/build.ts", empty, "--entry", entry], { cwd: ROOT });
  // Real GID tables have 256 entries, and real servers some hundreds of PCI functions.
  const others = times(
    400,
    (index) => [`bus/pci/devices/0000:ff:${index >> 2}.${index & 3}/class`, "0x088000"],
  );
  const design = gpuServer((index) => roce(index, { ...LOSSLESS, gidSlots: 256 }));
  using host = new MadeUpHost({ ...design, files: Object.fromEntries(others) });
  const check = ["check", "--local", "--expect", "8x400", "--state", `${scratch.path}/state`];
  const lines = [[empty], [...BINARY, "--version"], [...BINARY, ...check]];
  const [floor, version, local] = await timesOf(lines.map((line) => () => run([...host.prefix, ...line])));
  yield {
    work: "ibtool --version",
    result: `${version.toFixed(0)} ms; an empty compiled program, ${floor.toFixed(0)} ms`,
    target: { text: "at most 25 ms more", met: version - floor <= 25 },
  };
  yield {
    work: "check --local, 12 adapters and 8 GPUs",
    result: `${(local - version).toFixed(0)} ms over --version`,
    target: { text: "at most 100 ms over --version", met: local - version <= 100 },
  };
}
