/** A warm scrape beside the C ibqueryerrors, and the exporter's memory over 500 sweeps. */
import { Exporter, samples } from "../tests/lab/exporter.ts";
import { fatTree } from "../tests/lab/fabrics.ts";
import { BINARY } from "../tests/lab/process.ts";
import { MODELLED_WIRE, Simulator } from "../tests/lab/simulator.ts";
import { measure, median, type Row, summary } from "./measure.ts";

async function scrapeSeconds(exporter: Exporter): Promise<number> {
  const seconds: number[] = [];
  for (let run = 0; run < 9; run++) {
    const start = performance.now();
    await exporter.discardScrape();
    seconds.push((performance.now() - start) / 1000);
  }
  return median(seconds);
}

function megabytesOf(text: string): string {
  return `${(text.length / 1e6).toFixed(0)} MB`;
}

async function speed(): Promise<Row> {
  await using simulator = await Simulator.start(fatTree(20, 20), { sm: "once" });
  const theirs = await measure(simulator, ["ibqueryerrors", "--skip-sl"], { wire: MODELLED_WIRE, runs: 3 });
  // A server cannot go through `run`, so ask what that preloads.
  const { stdout } = await simulator.run(["printenv", "LD_PRELOAD"], { wire: MODELLED_WIRE });
  const env = { ...simulator.env, ...MODELLED_WIRE, LD_PRELOAD: stdout.trim() };
  await using exporter = await Exporter.start([], { cwd: simulator.scratch.path, env });
  const seconds = await scrapeSeconds(exporter);
  const text = await exporter.scrape();
  const ports = samples(text, "(?:switch|hca)_port_symbol_error_total").length;
  if (ports !== 12_000) throw new Error(`the exporter read ${ports} of 12000 ports`);
  const lean =
    (await simulator.run([...BINARY, "exporter", "--once", "--skip-zeros", "--skip-checks"])).stdout;
  return {
    work: "exporter: a warm scrape of 12,000 ports, 2,500 nodes, modelled wire",
    result: `${(theirs.seconds / seconds).toFixed(1)}x. ibtool: ${seconds.toFixed(2)} s, ` +
      `${exporter.residentMegabytes.toFixed(0)} MB resident; ${megabytesOf(text)} of metrics, or ` +
      `${megabytesOf(lean)} with --skip-zeros. The C ibqueryerrors: ${summary(theirs)}`,
    target: { text: "a fifth of the time of ibqueryerrors", met: 5 * seconds <= theirs.seconds },
  };
}

async function memory(): Promise<Row> {
  await using simulator = await Simulator.start(fatTree(8, 8), { sm: "once" });
  await using exporter = await Exporter.start(["--rescan", "1"], {
    cwd: simulator.scratch.path,
    env: simulator.env,
  });
  const megabytes: number[] = [];
  for (let sweep = 0; sweep < 600; sweep++) {
    await exporter.discardScrape();
    megabytes.push(exporter.residentMegabytes);
  }
  // The first hundred let the heap reach its working size. Collections make single readings jump.
  const early = median(megabytes.slice(100, 200));
  const late = median(megabytes.slice(500));
  return {
    work: "exporter: memory over 500 sweeps, 208 nodes, scanning again each second",
    result: `${early.toFixed(0)} MB in the first hundred, ${late.toFixed(0)} MB in the last`,
    target: { text: "growth of under 10%", met: late < 1.1 * early },
  };
}

export default async function* (): AsyncGenerator<Row> {
  yield await speed();
  yield await memory();
}
