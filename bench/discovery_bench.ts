import { fatTree } from "../tests/lab/fabrics.ts";
import { BINARY, mustRun, ROOT, Scratch } from "../tests/lab/process.ts";
import { MODELLED_WIRE, type SimRunOptions, Simulator } from "../tests/lab/simulator.ts";
import { compare, measure, type Measurement, median, type Row, summary } from "./measure.ts";

const WINDOWS = [4, 8, 16, 64];

/** iblinkinfo beside the C tool at its defaults, and at the best of its windows. */
async function linkRow(
  work: string,
  simulator: Simulator,
  flags: readonly string[],
  options: SimRunOptions,
  target: { ratio: number; also?: string; holds?: (ours: Measurement) => boolean },
): Promise<Row> {
  const { ours, theirs, ratio } = await compare(simulator, ["iblinkinfo", ...flags], options);
  let best = { window: 2, run: theirs };
  for (const window of WINDOWS) {
    const run = await measure(simulator, ["iblinkinfo", ...flags, "-o", String(window)], {
      ...options,
      runs: 1,
    });
    if (run.stdout === theirs.stdout && run.seconds < best.run.seconds) best = { window, run };
  }
  return {
    work,
    result: `${ratio.toFixed(1)}x. ibtool: ${summary(ours)}. C: ${summary(theirs)}. ` +
      `C at its best, -o ${best.window}: ${summary(best.run)} (${
        (best.run.seconds / ours.seconds).toFixed(1)
      }x)`,
    target: {
      text: `at least ${target.ratio}x${target.also ?? ""}`,
      met: ratio >= target.ratio && (target.holds?.(ours) ?? true),
    },
  };
}

async function startUpRow(): Promise<Row> {
  using scratch = new Scratch();
  const empty = `${scratch.path}/empty`;
  await mustRun([
    Deno.execPath(),
    "run",
    "-A",
    "scripts/build.ts",
    empty,
    "--entry",
    scratch.write("empty.ts", ""),
  ], { cwd: ROOT });
  const times: [number[], number[]] = [[], []];
  for (let round = 0; round < 31; round++) {
    [empty, BINARY[0]].forEach((program, index) => {
      const start = performance.now();
      new Deno.Command(program, { args: ["--version"] }).outputSync();
      times[index].push(performance.now() - start);
    });
  }
  const [floor, ours] = times.map(median);
  return {
    work: "ibtool --version",
    result: `${ours.toFixed(0)} ms; an empty compiled program, ${floor.toFixed(0)} ms`,
    target: { text: "at most 25 ms more", met: ours - floor <= 25 },
  };
}

export default async function* (): AsyncGenerator<Row> {
  yield await startUpRow();
  {
    await using simulator = await Simulator.start(fatTree(20, 20), { sm: "once" });
    const options = { wire: MODELLED_WIRE };
    yield await linkRow("iblinkinfo, 2,500 nodes, modelled wire", simulator, [], options, {
      ratio: 4,
      also: ", no overflow, at most 22,500 MADs",
      holds: ({ wire }) => wire!.overflows === 0 && wire!.mads <= 22_500,
    });
    await simulator.console(...Array.from({ length: 20 }, (_, pod) => `Error "h${pod}-3-4"[1] 100`));
    yield await linkRow("The same with 20 silent hosts and -t 200", simulator, ["-t", "200"], options, {
      ratio: 6,
    });
  }
  await using simulator = await Simulator.start(fatTree(36, 36), { sm: "none" });
  yield await linkRow("iblinkinfo, 13,284 nodes, bare ibsim", simulator, [], {}, {
    ratio: 1.8,
    also: ", within 250 MB",
    holds: ({ megabytes }) => megabytes <= 250,
  });
}
