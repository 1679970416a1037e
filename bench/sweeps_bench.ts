/** The sweeps of the classic tools, beside the C tool at its defaults and, where it takes one, with our window of 8. */
import { fatTree } from "../tests/lab/fabrics.ts";
import { MODELLED_WIRE, type SimRunOptions, Simulator } from "../tests/lab/simulator.ts";
import { compare, measure, type Row, summary } from "./measure.ts";

interface Sweep {
  readonly line: string;
  /** What the fabric is like, where that differs from 2,500 healthy nodes on the modelled wire. */
  readonly setting?: string;
  readonly options?: SimRunOptions;
  readonly ratio?: number;
  readonly maxLost?: number;
  readonly maxMegabytes?: number;
}

async function rowOf(simulator: Simulator, sweep: Sweep): Promise<Row> {
  const { line, setting = "2,500 nodes", options = { wire: MODELLED_WIRE } } = sweep;
  const { maxLost = 10, maxMegabytes = 300 } = sweep;
  const args = line.split(" ");
  const { ours, theirs, ratio } = await compare(simulator, args, options);
  const results = [`${ratio.toFixed(1)}x. ibtool: ${summary(ours)}`, `C: ${summary(theirs)}`];
  if (/^(iblinkinfo|ibqueryerrors)/.test(line)) {
    const wide = await measure(simulator, [...args, "-o", "8"], { ...options, runs: 3 });
    results.push(`C with -o 8: ${summary(wide)} (${(wide.seconds / ours.seconds).toFixed(1)}x)`);
  }
  const isRestrained = (ours.wire?.overflows ?? 0) <= maxLost && ours.megabytes <= maxMegabytes;
  return {
    work: `${line}, ${setting}`,
    result: results.join(". "),
    target: sweep.ratio === undefined ? undefined : {
      text: `at least ${sweep.ratio}x, within ${maxMegabytes} MB, with at most ${maxLost} SMPs lost`,
      met: ratio >= sweep.ratio && isRestrained,
    },
  };
}

async function* onModelledWire(): AsyncGenerator<Row> {
  await using simulator = await Simulator.start(fatTree(20, 20), { sm: "once" });
  const sweeps: Sweep[] = [
    { line: "iblinkinfo", ratio: 3.7 },
    {
      line: "iblinkinfo",
      setting: "a shared queue of 4",
      options: { wire: { ...MODELLED_WIRE, WIRE_SHARED_QUEUE: "4" } },
      ratio: 1.2,
      maxLost: 25,
    },
    { line: "ibqueryerrors --skip-sl", ratio: 3.5 },
    { line: "dump_fts", ratio: 5 },
    { line: "ibroute -D 0,1" },
  ];
  for (const sweep of sweeps) yield await rowOf(simulator, sweep);
  await simulator.console(...Array.from({ length: 20 }, (_, pod) => `Error "h${pod}-3-4"[1] 100`));
  yield await rowOf(simulator, { line: "iblinkinfo -t 200", setting: "20 silent hosts", ratio: 4.5 });
}

export default async function* (): AsyncGenerator<Row> {
  yield* onModelledWire();
  await using simulator = await Simulator.start(fatTree(36, 36), { sm: "none" });
  const setting = "13,284 nodes, bare ibsim";
  yield await rowOf(simulator, { line: "iblinkinfo", setting, options: {}, ratio: 1.8, maxMegabytes: 250 });
}
