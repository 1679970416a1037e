/** Timing of whole commands, ours beside the C tool's, in one run. */
import { assertSameText } from "../tests/lab/assert.ts";
import { BINARY, run, type Scratch } from "../tests/lab/process.ts";
import type { SimRunOptions, Simulator, WireStatistics } from "../tests/lab/simulator.ts";

export interface Measurement {
  /** The median of the runs. */
  readonly seconds: number;
  /** In the program and the kernel, with the simulator's and the timing model's libraries, which both tools load. */
  readonly cpuSeconds: number;
  readonly megabytes: number;
  readonly status: number;
  readonly stdout: string;
  /** Overflows are the most of any run. */
  readonly wire?: WireStatistics;
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/** The median times of some runs, with the most memory and the most losses of any. */
export function typical(runs: readonly Measurement[]): Measurement {
  return {
    ...runs.toSorted((a, b) => (b.wire?.overflows ?? 0) - (a.wire?.overflows ?? 0))[0],
    seconds: median(runs.map(({ seconds }) => seconds)),
    cpuSeconds: median(runs.map(({ cpuSeconds }) => cpuSeconds)),
    megabytes: Math.max(...runs.map(({ megabytes }) => megabytes)),
  };
}

/** One run in a scratch folder, without a simulator. It throws unless the status is at most `mostStatus`. */
export async function costOf(
  command: readonly string[],
  { path: cwd }: Scratch,
  mostStatus = 0,
): Promise<Measurement> {
  const script = `/usr/bin/time -q -f '%e %U %S %M' -o usage "$@" >output`;
  const { status, stderr } = await run(["sh", "-c", script, "sh", ...command], { cwd, timeoutMs: 600_000 });
  if (status > mostStatus) throw new Error(`${command.join(" ")}: ${stderr}`);
  const [seconds, user, system, kilobytes] = Deno.readTextFileSync(`${cwd}/usage`).split(" ").map(Number);
  const stdout = Deno.readTextFileSync(`${cwd}/output`);
  return { seconds, cpuSeconds: user + system, megabytes: kilobytes / 1024, status, stdout };
}

/** Output goes to a file, so that no reader's speed counts. */
export async function measure(
  simulator: Simulator,
  command: readonly string[],
  options: SimRunOptions & { runs?: number } = {},
): Promise<Measurement> {
  const file = (name: string): string => `${simulator.scratch.path}/${name}`;
  const script =
    `TIMEFORMAT='%R %U %S'; { time /usr/bin/time -q -f %M -o memory.txt "$@" >stdout.txt 2>/dev/null; } 2>seconds.txt`;
  const runs: Measurement[] = [];
  while (runs.length < (options.runs ?? 5)) {
    const { status } = await simulator.run(["bash", "-c", script, "bash", ...command], {
      timeoutMs: 600_000,
      ...options,
    });
    const [seconds, user, system] = Deno.readTextFileSync(file("seconds.txt")).split(" ").map(Number);
    const kilobytes = Number(Deno.readTextFileSync(file("memory.txt")));
    runs.push({
      seconds,
      cpuSeconds: user + system,
      megabytes: kilobytes / 1024,
      status,
      stdout: "",
      wire: options.wire && simulator.wireStatistics,
    });
  }
  return { ...typical(runs), stdout: Deno.readTextFileSync(file("stdout.txt")) };
}

/** Measures a classic command line as the C tool and as ours. Throws if their outputs differ. */
export async function compare(
  simulator: Simulator,
  args: readonly string[],
  options: SimRunOptions & { runs?: number } = {},
): Promise<{ ours: Measurement; theirs: Measurement; ratio: number }> {
  const theirs = await measure(simulator, args, { runs: 3, ...options });
  const ours = await measure(simulator, [...BINARY, ...args], options);
  assertSameText(ours.stdout, theirs.stdout, args.join(" "));
  return { ours, theirs, ratio: theirs.seconds / ours.seconds };
}

export function summary({ seconds, cpuSeconds, megabytes, wire }: Measurement): string {
  const cost = `${seconds.toFixed(2)} s, ${megabytes.toFixed(0)} MB`;
  if (!wire) return cost;
  const cpuPerMad = (1e6 * cpuSeconds / wire.mads).toFixed(0);
  return `${cost}, ${wire.mads} MADs at ${cpuPerMad} µs of CPU, ${wire.overflows} lost`;
}

/** One line of the results. `target` is given where there is one. */
export interface Row {
  readonly work: string;
  readonly result: string;
  readonly target?: { readonly text: string; readonly met: boolean };
}

/** The default export of each `*_bench.ts`. */
export type Benchmark = () => AsyncGenerator<Row>;
