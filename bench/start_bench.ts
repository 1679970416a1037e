/** What starting costs: `--version` beside an empty compiled program, and the node check beside `--version`. */
import { assert } from "../tests/lab/assert.ts";
import { FakeMachine } from "../tests/lab/fake_sysfs.ts";
import { BINARY, mustRun, ROOT, Scratch } from "../tests/lab/process.ts";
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
  const adapters = Array.from({ length: 8 }, (_, index) => ({
    name: `mlx5_${index}`,
    guid: 0x100n + 0x10n * BigInt(index),
    ports: { 1: { rate: "400 Gb/sec (4X NDR)", "counters/symbol_error": "0" } },
  }));
  using machine = await FakeMachine.create(adapters, { umad: false });
  const lines = [[empty], [...BINARY, "--version"], [...BINARY, "check", "--local", "--expect", "8x400"]];
  const [floor, version, local] = await timesOf(lines.map((line) => () => machine.run(line)));
  yield {
    work: "ibtool --version",
    result: `${version.toFixed(0)} ms; an empty compiled program, ${floor.toFixed(0)} ms`,
    target: { text: "at most 25 ms more", met: version - floor <= 25 },
  };
  yield {
    work: "check --local, 8 adapters",
    result: `${local.toFixed(0)} ms`,
    target: { text: "at most 100 ms over --version", met: local - version <= 100 },
  };
}
